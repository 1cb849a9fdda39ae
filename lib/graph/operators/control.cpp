// Operators that run other graphs. Those take the values that they need from outside as their last
// inputs.

#include "graph/operators/operators.hpp"
#include "graph/program.hpp"

namespace stw::graph {
namespace {

using SharedGraph = std::shared_ptr<const Graph>;

const SharedGraph& body_named(const Node& node, const char* name) {
  return std::get<SharedGraph>(*node.attributes.find(name));
}

bool is_true(const Tensor& condition) { return read_number(condition, "cond") != 0; }

// The inputs are the condition, and then those of the graphs `then` and `else`.
Runner bind_if(const Node& node, int64_t /*opset*/) {
  return [yes = std::make_shared<const Program>(*body_named(node, "then")),
          no = std::make_shared<const Program>(*body_named(node, "else"))](
             Context& context, std::span<const Tensor> inputs, std::span<Tensor> outputs) {
    (is_true(inputs[0]) ? yes : no)->run(context, inputs.subspan(1), outputs);
  };
}

// The inputs are a number of turns and a condition, which may both be absent, and the `carried`
// values. The body takes the turn's number, a true and those values. It gives the next condition,
// the next values, and any further results, which the loop stacks. For a carried value that
// `concatenated` lists, the loop gives what all turns gave, joined along the first axis.
class Loop {
 public:
  explicit Loop(const Node& node)
      : body_(body_named(node, "body")),
        program_(std::make_shared<const Program>(*body_)),
        carried_(Operands{node}.integer("carried")),
        is_collected_(node.outputs.size(), true) {
    std::fill_n(is_collected_.begin(), std::min(carried_, is_collected_.size()), false);
    for (const int64_t place :
         std::get<std::vector<int64_t>>(*node.attributes.find("concatenated")))
      is_collected_[place] = true;
  }

  void operator()(Context& context, std::span<const Tensor> inputs,
                  std::span<Tensor> outputs) const {
    const int64_t turns = inputs[0] ? read_index(inputs[0], "trip_count") : INT64_MAX;
    const bool conditional = static_cast<bool>(inputs[1]);
    Vector<Tensor> state(inputs.begin(), inputs.end());
    Vector<Tensor> results(body_->outputs.size());
    Vector<Vector<Tensor>> collected(outputs.size());
    state[0] = ops::integer(context, 0);
    state[1] = ops::scalar(context, STW_BOOL, 1);
    bool going = !conditional || is_true(inputs[1]);
    for (int64_t turn = 0; going && turn < turns; ++turn) {
      state[0] = ops::integer(context, turn);
      program_->run(context, state, results);
      going = !conditional || is_true(results[0]);
      std::copy_n(results.begin() + 1, carried_, state.begin() + 2);
      for (size_t i = 0; i < outputs.size(); ++i) {
        if (is_collected_[i]) collected[i].push_back(on_device(context, results[1 + i]));
      }
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
      outputs[i] = !is_collected_[i]      ? state[2 + i]
                   : collected[i].empty() ? empty_result(context, state, i)
                   : i < carried_         ? ops::concat(context, collected[i], 0)
                                          : ops::stack(context, collected[i], 0);
    }
  }

 private:
  // For a loop with no turns. What inference cannot tell is as the body declares it, or else 0.
  Tensor empty_result(Context& context, std::span<const Tensor> state, size_t output) const {
    Graph body = {body_->values};
    Builder builder(body);
    for (ValueId value = 0; value < std::ssize(body.values); ++value) {
      if (body.values[value].initializer) builder.freeze(value);
    }
    for (size_t i = 0; i < state.size(); ++i)
      builder.set_type(body_->inputs[i], {state[i].dtype(), state[i].shape()});
    for (const Node& node : body_->nodes) builder.add(node);
    const Type inferred = builder.type(body_->outputs[1 + output]);
    const Value& declared = body.values[body_->outputs[1 + output]];
    const std::vector<Dim> dims = declared.shape.value_or(std::vector<Dim>());
    const int64_t ndim = inferred.shape ? inferred.ndim() : std::ssize(dims);
    Shape shape = {0};
    for (int64_t axis = output < carried_ ? 1 : 0; axis < ndim; ++axis) {
      const int64_t otherwise =
          ndim == std::ssize(dims) ? std::max<int64_t>(dims[axis].size, 0) : 0;
      shape.push_back(inferred.size(axis) >= 0 ? inferred.size(axis) : otherwise);
    }
    const stw_dtype dtype = inferred.dtype != 0 ? inferred.dtype : declared.dtype;
    return context.allocate(dtype != 0 ? dtype : stw_dtype{STW_F32}, shape);
  }

  SharedGraph body_;
  std::shared_ptr<const Program> program_;
  size_t carried_;
  std::vector<uint8_t> is_collected_;  // for each output
};

Runner bind_loop(const Node& node, int64_t /*opset*/) { return Loop(node); }

constexpr GraphOperator kControlOperators[] = {
    graph_operator("if", bind_if, nullptr, kView | kDataDependent),
    graph_operator("loop", bind_loop, nullptr, kView | kDataDependent),
};

}  // namespace

std::span<const GraphOperator> control_operators() { return kControlOperators; }

}  // namespace stw::graph
