// `run-export FOLDER` runs its model.onnx on the batches in its inputs.npz, and answers the lines
// that bindings/README.md describes. It calls nothing that is newer than version 0.1.
#include <chrono>
#include <iomanip>
#include <iostream>
#include <strewn/strewn.hpp>

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: run-export FOLDER");
  const std::string folder = argv[1];
  const strewn::Context context;
  const auto graph = strewn::Graph::load(context, folder + "/model.onnx");
  const auto archive = strewn::Archive::load(context, folder + "/inputs.npz");
  const auto inputs = graph.inputs();
  std::vector<std::vector<strewn::Tensor>> batches(archive.tensor_names().size() / inputs.size());
  for (size_t set = 0; set < batches.size(); ++set) {
    for (const auto& input : inputs) {
      batches[set].push_back(archive.tensor(context, input.name + std::to_string(set)));
    }
  }
  const auto run = [&](size_t number) {
    return graph.run(context, batches[number % batches.size()]);
  };

  std::string verb, call;
  for (size_t first = 0, count = 0; std::cin >> verb >> call >> first;) {
    double answer = 0;
    if (verb == "check") {
      for (const double value : strewn::read<double>(context, run(first)[0])) {
        answer += value * value;
      }
    } else {
      std::cin >> count;
      const auto start = std::chrono::steady_clock::now();
      for (size_t number = first; number < first + count; ++number) run(number);
      answer = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }
    std::cout << std::setprecision(17) << answer << '\n' << std::flush;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
