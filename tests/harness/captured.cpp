#include "harness/captured.hpp"

#include <map>
#include <memory>

namespace strewn::tests {
namespace {

using Form = std::function<Results<Tensor>(const Operands&)>;

Graph capture_form(const Form& form, const Operands& operands) {
  const Context& context = operands.context;
  Operands examples = {context, {}};
  for (const Tensor& operand : operands.tensors) {
    examples.tensors.push_back(operand ? transfer(context, operand) : operand);
  }
  const int64_t seed = context.seed();
  const Tensor weight = parameter(context, full(context, STW_F32, {}, 0));
  Capture capture(context);
  capture.parameter("so that it trains", weight);
  for (size_t i = 0; i < examples.tensors.size(); ++i) {
    if (examples.tensors[i]) capture.input("input " + std::to_string(i), examples.tensors[i]);
  }
  const Tensors results = form(examples);
  for (size_t i = 0; i < results.size(); ++i)
    capture.output("output " + std::to_string(i), results[i]);
  Graph graph = capture.end();
  context.set_seed(seed);
  for (const Tensor& example : examples.tensors) {
    if (example) fill(context, example, 0);
  }
  return graph;
}

Form captured(const Form& form) {
  const auto graphs = std::make_shared<std::map<std::vector<stw_dtype>, Graph>>();
  return [form, graphs](const Operands& operands) {
    std::vector<stw_dtype> types;
    Tensors inputs;
    for (const Tensor& operand : operands.tensors) {
      types.push_back(operand.dtype());
      if (operand) inputs.push_back(operand);
    }
    if (!graphs->contains(types)) graphs->emplace(types, capture_form(form, operands));
    return graphs->at(types).run(operands.context, inputs);
  };
}

}  // namespace

Case through_graphs(Case example) {
  example.settings += " (in a graph)";
  if (example.call) example.call = captured(example.call);
  if (example.seed) {
    // A graph drops out only in a run that records.
    example.call = [call = example.call](const Operands& operands) {
      const bool recording = operands.context.recording();
      operands.context.set_recording(true);
      const Results<Tensor> results = call(operands);
      operands.context.set_recording(recording);
      return results;
    };
  }
  if (example.in_place) {
    example.in_place = captured([in_place = example.in_place](const Operands& operands) {
      in_place(operands);
      return Tensors();
    });
  }
  if (example.into) {
    const Form form = captured([into = example.into](Operands operands) {
      const Tensor out = operands.tensors.back();
      operands.tensors.pop_back();
      into(operands, out);
      return Tensors();
    });
    example.into = [form](Operands operands, const Tensor& out) {
      operands.tensors.push_back(out);
      form(operands);
    };
  }
  return example;
}

}  // namespace strewn::tests
