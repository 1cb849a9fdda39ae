// Recurrent layers, unrolled into the table's operators. The inputs of all steps are projected at
// once. Each gate has its own matrices, so every tensor of a step is a contiguous [batch, hidden]:
// nothing is sliced or copied between steps, and a plan can chain them.

#include "graph/operators/recurrent.hpp"

#include <cmath>

#include "graph/operators/operators.hpp"
#include "graph/operators/unrolling.hpp"
#include "ops/elementwise.hpp"
#include "ops/selection.hpp"

namespace stw::graph {
namespace {

// Each is its number of gates.
enum Cell : int64_t { kRnn = 1, kGru = 3, kLstm = 4 };

struct Activation {
  GateFunction function;
  double alpha, beta;

  // The same as a matmul's own activation, or none if a matmul lacks it.
  stw_activation fused() const {
    constexpr stw_activation kFirst[] = {STW_ACTIVATION_SIGMOID, STW_ACTIVATION_TANH,
                                         STW_ACTIVATION_RELU};
    return function <= GateFunction::kRelu ? kFirst[static_cast<int>(function)]
                                           : stw_activation{STW_ACTIVATION_NONE};
  }

  Tensor operator()(Context& context, const Tensor& x) const {
    switch (function) {
      case GateFunction::kSigmoid:
        return ops::sigmoid(context, x);
      case GateFunction::kTanh:
        return ops::tanh(context, x);
      case GateFunction::kRelu:
        return ops::relu(context, x);
      case GateFunction::kSoftsign:
        return ops::divide(context, x, ops::affine(context, ops::abs(context, x), 1, 1));
      case GateFunction::kSoftplus:
        return ops::softplus(context, x);
      case GateFunction::kLeakyRelu:
        return ops::leaky_relu(context, x, alpha);
      case GateFunction::kThresholdedRelu:
        return ops::choose(context,
                           ops::greater(context, x, ops::scalar(context, x.dtype(), alpha)), x, 0);
      case GateFunction::kElu: {
        const Tensor below = ops::expm1(context, ops::clip(context, x, -INFINITY, 0));
        return ops::add(context, ops::relu(context, x), ops::affine(context, below, alpha));
      }
      case GateFunction::kAffine:
        return ops::affine(context, x, alpha, beta);
      case GateFunction::kScaledTanh:
        return ops::affine(context, ops::tanh(context, ops::affine(context, x, beta)), alpha);
      case GateFunction::kHardSigmoid:
        return ops::clip(context, ops::affine(context, x, alpha, beta), 0, 1);
    }
    return x;
  }
};

struct Recurrence {
  Recurrence(Cell cell, const Node& node)
      : cell(cell),
        direction(static_cast<Direction>(Operands{node}.integer("direction"))),
        hidden_size(Operands{node}.integer("hidden_size")),
        batch_first(Operands{node}.integer("batch_first") != 0),
        linear_before_reset(Operands{node}.integer("linear_before_reset") != 0),
        input_forget(Operands{node}.integer("input_forget") != 0),
        clip(std::get<double>(*node.attributes.find("clip"))) {
    const auto& alphas = std::get<std::vector<double>>(*node.attributes.find("alphas"));
    const auto& betas = std::get<std::vector<double>>(*node.attributes.find("betas"));
    for (const int64_t function : Operands{node}.list("functions")) {
      const size_t i = activations.size();
      activations.push_back({static_cast<GateFunction>(function), alphas[i], betas[i]});
    }
  }

  int64_t directions() const { return direction == Direction::kBoth ? 2 : 1; }

  Cell cell;
  Direction direction;
  int64_t hidden_size;
  bool batch_first, linear_before_reset, input_forget;
  double clip;
  std::vector<Activation> activations;
};

// A node's inputs, checked, in the compute type, and with the steps or the directions first.
struct Layer {
  Layer(Context& context, const Recurrence& settings, std::span<const Tensor> inputs) {
    const auto input = [&](size_t place) {
      return place < inputs.size() && inputs[place] ? on_device(context, inputs[place]) : Tensor();
    };
    const auto batch_second = [&](const Tensor& tensor) {
      return tensor && settings.batch_first ? ops::swap_axes(context, tensor, 0, 1) : tensor;
    };
    x = input(0);
    dtype = x.dtype();
    ops::require_floating(dtype, "x");
    ops::require_ndim(x, 3, "x");
    ops::require_ndim(inputs[2], 3, "r");
    x = batch_second(ops::as_compute_type(context, x));
    steps = x.shape()[0];
    batch = x.shape()[1];
    hidden = inputs[2].shape()[2];
    if (settings.hidden_size != 0 && settings.hidden_size != hidden) {
      fail(STW_ERROR_SHAPE, "r", "hidden_size is ", settings.hidden_size, ", and r has shape ",
           inputs[2].shape());
    }
    const auto checked = [&](size_t place, const Shape& shape, const char* name) {
      const Tensor tensor = input(place);
      ops::require_optional(tensor, dtype, shape, name);
      return ops::as_compute_type(context, tensor);
    };
    const int64_t directions = settings.directions(), gates = settings.cell * hidden;
    const Shape state =
        settings.batch_first ? Shape{batch, directions, hidden} : Shape{directions, batch, hidden};
    r = checked(2, {directions, gates, hidden}, "r");
    w = checked(1, {directions, gates, x.shape()[2]}, "w");
    b = checked(3, {directions, 2 * gates}, "b");
    initial_h = batch_second(checked(5, state, "initial_h"));
    initial_c = batch_second(checked(6, state, "initial_c"));
    peepholes = checked(7, {directions, 3 * hidden}, "p");
    if (const Tensor lengths = input(4); lengths && batch * hidden > 0)
      mask_padding(context, lengths);
    x = ops::as_contiguous(context, x);
  }

  void mask_padding(Context& context, const Tensor& given) {
    ops::require_index_type(given.dtype(), "sequence_lens");
    ops::require_shape(given, {batch}, "sequence_lens");
    // The lookup checks the lengths where they lie, so a plan need not read them.
    const Tensor allowed = ops::positions(context, steps + 1);
    const ops::Selection selection = ops::select_axis(context, allowed.shape(), given, 0,
                                                      ops::id_rule(context, "sequence_lens"));
    const Tensor lengths =
        ops::reshape(context, ops::gather(context, allowed, selection), {batch, 1});
    is_real = ops::less(context, allowed.with_layout({steps, 1, 1}, {1, 0, 0}), lengths);
    is_filled = ops::differs(context, lengths, 0);
    // A NaN in the padding would otherwise reach the gradients.
    x = ops::choose(context, is_real, x, 0);
  }

  stw_dtype dtype;  // of the results
  int64_t steps, batch, hidden;
  Tensor x, w, r, b, initial_h, initial_c, peepholes;
  // With sequence_lens: [steps, batch, 1] and [batch, 1], false for padding and for empty
  // sequences.
  Tensor is_real, is_filled;
};

struct State {
  Tensor h, c;
};

// One direction of a layer.
class Pass {
 public:
  Pass(Context& context, const Recurrence& settings, const Layer& layer, int64_t direction)
      : context_(context),
        settings_(settings),
        layer_(layer),
        direction_(direction),
        activations_(&settings.activations[direction * std::ssize(settings.activations) /
                                           settings.directions()]),
        steps_(context, layer.steps) {
    for (int64_t gate = 0; gate < settings.cell; ++gate) {
      Tensor bias = block(layer.b, gate), hidden_bias = block(layer.b, settings.cell + gate);
      if (settings.linear_before_reset && gate == kCandidate) {
        candidate_bias_ = hidden_bias;
      } else if (bias) {
        bias = ops::add(context, bias, hidden_bias);
      }
      gates_[gate] = {ops::linear(context, layer.x, block(layer.w, gate), bias),
                      steps_.share(block(layer.r, gate), layer.batch),
                      gate < kCell ? block(layer.peepholes, gate) : Tensor()};
    }
  }

  // Puts each step's result into `results`, among those of the other direction.
  State run(std::span<Tensor> results) {
    const bool backwards = settings_.direction == Direction::kReverse || direction_ == 1;
    State state = {initial(layer_.initial_h),
                   settings_.cell == kLstm ? initial(layer_.initial_c) : Tensor()};
    for (int64_t turn = 0; turn < layer_.steps; ++turn) {
      step_ = backwards ? layer_.steps - 1 - turn : turn;
      State next = settings_.cell == kLstm  ? lstm(state)
                   : settings_.cell == kGru ? gru(state)
                                            : State{opened(0, state, activations_[0])};
      Tensor& result = results[step_ * settings_.directions() + direction_] = next.h;
      if (layer_.is_real) {
        const Tensor is_real = steps_.at(layer_.is_real, step_);
        result = ops::choose(context_, is_real, next.h, 0);
        next.h = ops::choose(context_, is_real, next.h, state.h);
        if (next.c) next.c = ops::choose(context_, is_real, next.c, state.c);
      }
      state = std::move(next);
    }
    return state;
  }

 private:
  enum : int64_t { kUpdate = 0, kReset, kCandidate };
  enum : int64_t { kInput = 0, kOutput, kForget, kCell };

  struct Gate {
    Tensor projected;  // [steps, batch, hidden], with the biases
    SharedWeight weight;
    Tensor peephole;
  };

  Tensor own_part(const Tensor& all) const {
    return ops::reshape(context_, ops::slice(context_, all, 0, direction_, direction_ + 1, 1),
                        all.shape().part(1, all.ndim()));
  }

  // One gate's share of a weight or a bias, which may be null.
  Tensor block(const Tensor& all, int64_t gate) const {
    if (!all) return all;
    return ops::slice(context_, own_part(all), 0, gate * layer_.hidden, (gate + 1) * layer_.hidden,
                      1);
  }

  Tensor initial(const Tensor& given) const {
    return given ? own_part(given)
                 : ops::full(context_, layer_.x.dtype(), {layer_.batch, layer_.hidden}, 0);
  }

  Tensor multiply_add(const Tensor& a, const Tensor& b, const Tensor& c) const {
    if (ops::wants_gradient(context_, a, b, c))
      return ops::add(context_, ops::multiply(context_, a, b), c);
    return ops::map(context_, STW_MAP_MULTIPLY_ADD, a.dtype(), {a, b, c}, a.dtype());
  }

  Tensor projected(int64_t gate) const { return steps_.at(gates_[gate].projected, step_); }

  Tensor activated(const Tensor& sum, const Activation& activation) const {
    const double clip = settings_.clip;
    return activation(context_, std::isinf(clip) ? sum : ops::clip(context_, sum, -clip, clip));
  }

  // The value of a gate that sees this state.
  Tensor opened(int64_t gate, const State& state, const Activation& activation) const {
    const auto& [all_steps, weight, peephole] = gates_[gate];
    // Serving one sequence costs mostly launches. Its projected input can be the matmul's bias.
    if (layer_.batch == 1 && !peephole && std::isinf(settings_.clip) &&
        activation.fused() != STW_ACTIVATION_NONE &&
        !ops::wants_gradient(context_, all_steps, weight.given, state.h)) {
      const Tensor bias = all_steps.with_layout({layer_.hidden}, {1}, step_ * layer_.hidden);
      return ops::linear(context_, state.h, weight.packed, bias, {activation.fused()});
    }
    const Tensor recalled = steps_.linear(state.h, weight, step_);
    const Tensor sum = ops::add(context_, projected(gate), recalled);
    return activated(peephole ? multiply_add(peephole, state.c, sum) : sum, activation);
  }

  State gru(const State& state) const {
    const Tensor reset = opened(kReset, state, activations_[0]);
    Tensor candidate;
    if (settings_.linear_before_reset) {
      Tensor recalled = steps_.linear(state.h, gates_[kCandidate].weight, step_);
      if (candidate_bias_) recalled = ops::add(context_, recalled, candidate_bias_);
      candidate = activated(multiply_add(reset, recalled, projected(kCandidate)), activations_[1]);
    } else {
      candidate = opened(kCandidate, {ops::multiply(context_, reset, state.h)}, activations_[1]);
    }
    const Tensor update = opened(kUpdate, state, activations_[0]);
    return {multiply_add(update, ops::subtract(context_, state.h, candidate), candidate)};
  }

  State lstm(const State& state) const {
    const Tensor input = opened(kInput, state, activations_[0]);
    const Tensor forget = settings_.input_forget ? ops::affine(context_, input, -1, 1)
                                                 : opened(kForget, state, activations_[0]);
    const Tensor added = ops::multiply(context_, input, opened(kCell, state, activations_[1]));
    const Tensor c = multiply_add(forget, state.c, added);
    const Tensor output = opened(kOutput, {state.h, c}, activations_[0]);
    return {ops::multiply(context_, output, activations_[2](context_, c)), c};
  }

  Context& context_;
  const Recurrence& settings_;
  const Layer& layer_;
  int64_t direction_;
  const Activation* activations_;
  Steps steps_;
  Gate gates_[kLstm];
  Tensor candidate_bias_;
  int64_t step_ = 0;
};

// A trace has launches for each step, so it never covers two lengths, and the batch may still vary.
void run_layer(Context& context, const Recurrence& settings, std::span<const Tensor> inputs,
               std::span<Tensor> outputs) {
  const Layer layer(context, settings, inputs);
  const Shape state = {settings.directions(), layer.batch, layer.hidden};
  const Shape all = Shape{layer.steps} + state;
  if (checked_count(all) == 0) {
    for (size_t i = 0; i < outputs.size(); ++i)
      outputs[i] = ops::full(context, layer.dtype, i == 0 ? all : state, 0);
  } else {
    Vector<Tensor> results(layer.steps * settings.directions()), last_h, last_c;
    for (int64_t direction = 0; direction < settings.directions(); ++direction) {
      const State last = Pass(context, settings, layer, direction).run(results);
      last_h.push_back(last.h);
      last_c.push_back(last.c);
    }
    outputs[0] = ops::reshape(context, ops::concat(context, results, 0), all);
    for (size_t i = 1; i < outputs.size(); ++i) {
      outputs[i] = ops::stack(context, i == 1 ? last_h : last_c, 0);
      // As in ONNX Runtime, an empty sequence ends in zeros, whatever it began with.
      if (layer.is_filled) outputs[i] = ops::choose(context, layer.is_filled, outputs[i], 0);
    }
  }
  for (Tensor& output : outputs) {
    output = ops::as_type(context, output, layer.dtype);
    if (settings.batch_first)
      output =
          ops::transpose(context, output, output.ndim() == 4 ? Axes{2, 0, 1, 3} : Axes{1, 0, 2});
  }
}

template <Cell kCell>
Runner bind_recurrent(const Node& node, int64_t /*opset*/) {
  return [settings = Recurrence(kCell, node)](Context& context, std::span<const Tensor> inputs,
                                              std::span<Tensor> outputs) {
    run_layer(context, settings, inputs, outputs);
  };
}

Type recurrent_type(const KnownOperands& in, size_t output) {
  const bool batch_first = in.integer("batch_first") != 0;
  const int64_t steps = in[0].size(batch_first ? 1 : 0), batch = in[0].size(batch_first ? 0 : 1);
  const int64_t directions =
      static_cast<Direction>(in.integer("direction")) == Direction::kBoth ? 2 : 1;
  const int64_t hidden = in[2].size(2);
  const Shape outer = output == 0 ? Shape{steps, directions} : Shape{directions};
  return {in[0].dtype,
          batch_first ? Shape{batch} + outer + Shape{hidden} : outer + Shape{batch, hidden}};
}

constexpr GraphOperator kRecurrentOperators[] = {
    graph_operator("rnn", bind_recurrent<kRnn>, recurrent_type),
    graph_operator("gru", bind_recurrent<kGru>, recurrent_type),
    graph_operator("lstm", bind_recurrent<kLstm>, recurrent_type),
};

}  // namespace

std::span<const GraphOperator> recurrent_operators() { return kRecurrentOperators; }

}  // namespace stw::graph
