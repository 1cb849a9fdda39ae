// Runs an ONNX file for workloads/exports/released.py. A function that fails prints why, and
// returns null or -1.
#include <chrono>
#include <cstdio>

#include "array.hpp"

struct Export {
  strewn::Context context;
  strewn::Graph graph;
  std::vector<std::vector<strewn::Tensor>> batches;
};

// `arrays` holds the inputs of one batch after another.
STW_API Export* bench_export(const char* path, const Array* arrays, size_t count,
                             int64_t threads) try {
  const strewn::Context context;
  context.check(stw_set_num_threads(context.get(), threads));
  Export loaded{context, strewn::Graph::load(context, path)};
  const size_t inputs = stw_graph_input_count(loaded.graph.get());
  for (size_t first = 0; first < count; first += inputs) {
    loaded.batches.push_back(copied(context, {arrays + first, inputs}));
  }
  return new Export(std::move(loaded));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return nullptr;
}

// Seconds for `count` runs from batch `first`. If there is an `output`, it gets the result.
STW_API double bench_export_time(const Export* loaded, size_t first, size_t count,
                                 const Array* output) try {
  const auto& [context, graph, batches] = *loaded;
  const auto start = std::chrono::steady_clock::now();
  for (size_t run = first; run < first + count; ++run) {
    const std::vector<strewn::Tensor> results = graph.run(context, batches[run % batches.size()]);
    if (output != nullptr) read_into(context, results[0], *output);
  }
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return -1;
}

STW_API void bench_export_release(Export* loaded) { delete loaded; }
