// Times calls that are too short to time through Python, as a C program makes them.
#include <strewn/strewn.h>

#include <chrono>

// The operands of one call, as the operator orders them. Unused ones are null.
struct Operands {
  stw_tensor* data;
  stw_tensor* indices;
  stw_tensor* offsets;
  const stw_graph* graph;
};

using Call = stw_status (*)(stw_context*, const Operands*, stw_tensor**);

STW_API stw_status bench_take(stw_context* context, const Operands* in, stw_tensor** out) {
  return stw_take(context, in->data, in->indices, 0, nullptr, out);
}

STW_API stw_status bench_sum_bag(stw_context* context, const Operands* in, stw_tensor** out) {
  return stw_embedding_bag(context, in->data, in->indices, in->offsets, nullptr, STW_REDUCE_SUM,
                           nullptr, out);
}

STW_API stw_status bench_max_bag(stw_context* context, const Operands* in, stw_tensor** out) {
  return stw_embedding_bag(context, in->data, in->indices, in->offsets, nullptr, STW_REDUCE_MAX,
                           nullptr, out);
}

STW_API stw_status bench_argsort(stw_context* context, const Operands* in, stw_tensor** out) {
  return stw_argsort(context, in->data, -1, nullptr, out);
}

STW_API stw_status bench_invert_permutation(stw_context* context, const Operands* in,
                                            stw_tensor** out) {
  return stw_invert_permutation(context, in->data, out);
}

// For a graph with one output, whose inputs are the operands in their order.
STW_API stw_status bench_run_graph(stw_context* context, const Operands* in, stw_tensor** out) {
  stw_tensor* const inputs[] = {in->data, in->indices, in->offsets};
  return stw_graph_run(context, in->graph, inputs, stw_graph_input_count(in->graph), out, 1);
}

// Seconds for `count` calls and the release of their results, going round the `set_count` sets from
// set `first`, until the device is done. Negative if a call fails; the context has the message.
STW_API double bench_time_calls(stw_context* context, Call call, const Operands* sets,
                                int64_t set_count, int64_t first, int64_t count) {
  int64_t set = first % set_count;
  if (stw_context_synchronize(context) != STW_OK) return -1;
  const auto start = std::chrono::steady_clock::now();
  for (int64_t done = 0; done < count; ++done) {
    stw_tensor* out = nullptr;
    if (call(context, &sets[set], &out) != STW_OK) return -1;
    stw_tensor_release(out);
    if (++set == set_count) set = 0;
  }
  if (stw_context_synchronize(context) != STW_OK) return -1;
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}
