#include <iostream>

#include "commands.hpp"
#include "inputs.hpp"
#include "literal.hpp"
#include "model.hpp"
#include "sources.hpp"
#include "text.hpp"

namespace command {
namespace {

// A word is a file, or NAME=FILE, where both may hold "=".
void require_new_output(const Arguments& arguments) {
  if (!is_archive(arguments.output) || is_shard_index(arguments.output)) {
    throw std::runtime_error(arguments.output + " must end in .npy, .npz or .safetensors");
  }
  require_apart(arguments.output, arguments.file);
  for (const std::string& word : arguments.inputs) {
    require_apart(arguments.output, word);
    for (size_t at = word.find('='); at != word.npos; at = word.find('=', at + 1))
      require_apart(arguments.output, word.substr(at + 1));
  }
}

void require_all(const strewn::Graph& graph, const std::vector<strewn::Tensor>& inputs) {
  const std::vector<Declaration> declared = graph.inputs();
  std::vector<std::string> missing;
  for (size_t input = 0; input < inputs.size(); ++input) {
    const Declaration& value = declared[input];
    if (!inputs[input])
      missing.push_back(value.name + " (" + type_text(value) + " " + shape_text(value) + ")");
  }
  if (!missing.empty()) {
    throw std::runtime_error("give NAME=NUMBERS or NAME=FILE for " + joined(missing));
  }
}

}  // namespace

void run(const strewn::Context& context, const Arguments& arguments) {
  if (!arguments.output.empty()) require_new_output(arguments);
  const strewn::Graph graph = open_model(context, arguments.file);
  const std::vector<strewn::Tensor> inputs = read_inputs(context, graph, arguments.inputs);
  require_all(graph, inputs);
  const std::vector<strewn::Tensor> outputs = graph.run(context, inputs);
  context.synchronize();

  const std::vector<Declaration> declared = graph.outputs();
  if (!arguments.output.empty()) {
    const strewn::Archive archive(context);
    for (size_t output = 0; output < outputs.size(); ++output) {
      archive.set_tensor(context, declared[output].name, outputs[output]);
    }
    archive.save(context, arguments.output);
  }
  for (size_t output = 0; output < outputs.size(); ++output) {
    const strewn::Tensor& tensor = outputs[output];
    print_rows(
        {{declared[output].name, stw_dtype_name(tensor.dtype()), shape_text(tensor.shape())}});
    if (!arguments.output.empty()) continue;
    print_literal(context, tensor, std::cout);
    std::cout << '\n';
  }
}

}  // namespace command
