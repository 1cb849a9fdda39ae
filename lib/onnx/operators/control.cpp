// Operators that run subgraphs.

#include "compile/rewrites/rewrites.hpp"
#include "graph/program.hpp"
#include "onnx/lowering/lower.hpp"
#include "onnx/message.hpp"
#include "onnx/operators/definition.hpp"
#include "onnx/schema.hpp"

namespace stw::graph::onnx {
namespace {

// The count of turns and the condition, which come before the values that a Loop carries.
constexpr size_t kLoopHead = 2;

const Graph& body_of(const Attributes& attributes, const char* name) {
  return **find_attribute<std::shared_ptr<const Graph>>(attributes, name);
}

size_t captured_count(const Attributes& attributes) {
  return integer_of(attributes, kCapturedAttribute, 0);
}

bool is_true(const Tensor& condition) { return number_in(condition, "cond") != 0; }

Tensor branch(const Call& call) {
  const Runner& body = call.bound.bodies[is_true(call.setting(0)) ? 1 : 0];
  body(call.context, call.inputs.subspan(1), call.outputs);
  return call.outputs[0];
}

// What a Loop that never turns gives for the value that it would have stacked.
Tensor no_layers(Context& context, const Graph& body, std::span<const Tensor> inputs,
                 size_t output) {
  const Value layer = expected_output(body, inputs, output);
  Shape shape = {0};
  for (const Dim& dim : layer.shape.value_or(std::vector<Dim>())) {
    shape.push_back(std::max<int64_t>(dim.size, 0));
  }
  return context.allocate(layer.dtype != 0 ? layer.dtype : stw_dtype{STW_F32}, shape);
}

Tensor loop(const Call& call) {
  Context& context = call.context;
  const Graph& body = body_of(call.bound.attributes, "body");
  const size_t carried = call.inputs.size() - captured_count(call.bound.attributes) - kLoopHead;
  const int64_t turns = call.setting(0) ? call.integer(0, "trip_count") : INT64_MAX;
  const bool conditional = static_cast<bool>(call.setting(1));

  Vector<Tensor> inputs(call.inputs.begin(), call.inputs.end());
  Vector<Tensor> outputs(body.outputs.size());
  Vector<Vector<Tensor>> layers(call.outputs.size());
  inputs[0] = ops::scalar(context, STW_I64, 0);
  inputs[1] = ops::scalar(context, STW_BOOL, 1);
  bool going = !conditional || is_true(call.setting(1));
  for (int64_t turn = 0; going && turn < turns; ++turn) {
    inputs[0] = ops::upload(context, STW_I64, {}, &turn);
    call.bound.bodies[0](context, inputs, outputs);
    going = !conditional || is_true(outputs[0]);
    std::copy_n(outputs.begin() + 1, carried, inputs.begin() + kLoopHead);
    for (size_t i = carried; i < layers.size(); ++i) layers[i].push_back(outputs[1 + i]);
  }
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    call.outputs[i] = i < carried         ? inputs[kLoopHead + i]
                      : layers[i].empty() ? no_layers(context, body, inputs, 1 + i)
                                          : ops::stack(context, layers[i], 0);
  }
  return call.outputs[0];
}

constexpr Definition kControlOperators[] = {
    {"If #cond else_branch:graph! then_branch:graph!", branch, Kind::kOther, -1},
    {"Loop #trip_count? #cond? initial* body:graph!", loop, Kind::kOther, -1},
};

void require_fit(const Graph& body, size_t inputs, size_t min_outputs, size_t max_outputs) {
  if (body.inputs.size() != inputs) refuse("its subgraph takes another number of inputs");
  if (body.outputs.size() < min_outputs || body.outputs.size() > max_outputs) {
    refuse("its subgraph gives another number of outputs");
  }
  for (const Node& node : body.nodes) {
    if (node.op->mutated_input >= 0) refuse("its subgraph changes a tensor in place");
  }
}

}  // namespace

Runner bind_body(const Graph& body) {
  Graph lowered = lowered_body(body);
  compile::prune(lowered);
  return [program = std::make_shared<const Program>(lowered)](
             Context& context, std::span<const Tensor> inputs, std::span<Tensor> outputs) {
    program->run(context, inputs, outputs);
  };
}

void check_bodies(const Node& node) {
  const size_t captured = captured_count(node.attributes);
  const size_t outputs = node.outputs.size();
  const size_t own = node.inputs.size() - captured;
  const size_t least = operator_of(node).run == branch ? 1 : kLoopHead;
  if (own < least) refuse("it has ", own, " inputs, and takes at least ", least);
  if (operator_of(node).run == branch) {
    for (const char* name : {"else_branch", "then_branch"}) {
      require_fit(body_of(node.attributes, name), captured, outputs, outputs);
    }
    return;
  }
  require_fit(body_of(node.attributes, "body"), node.inputs.size(),
              1 + std::max(outputs, own - kLoopHead), SIZE_MAX);
}

std::span<const Definition> control_operators() { return kControlOperators; }

}  // namespace stw::graph::onnx
