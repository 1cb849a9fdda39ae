#include "harness/experiment.hpp"

#include <algorithm>
#include <cmath>

#include "harness/derivatives.hpp"
#include "support/failure.hpp"

namespace strewn::tests {
namespace {

Expectation after_step(const Array& start, Expectation gradient) {
  gradient.name = "the step with " + gradient.name;
  for (int64_t i = 0; i < start.size(); ++i) gradient.array[i] = start[i] - gradient.array[i];
  gradient.tolerance.relative = epsilon(start.dtype);
  return gradient;
}

}  // namespace

Experiment::Experiment(const Context& context, const Case& example, Draw& draw,
                       bool second_derivatives)
    : context_(context), example_(example), operands_{context, {}} {
  // An in-place form is recorded on a tensor of its own, so there it must do all that the call
  // does.
  if (example.call && example.in_place && draw.one_in(3)) {
    example_.call = [in_place = example.in_place](Operands operands) {
      operands.tensors[0] = copy(operands.context, operands[0]);
      in_place(operands);
      return operands[0];
    };
  }
  place_inputs(draw);

  for (Array& output : example.expected(example.inputs)) {
    for (double& value : output.values) {
      if (output.positions) value += static_cast<double>(context.index_base());
    }
    const Tolerance tolerance = tolerance_for(output.dtype, example.rounding);
    expectations_.push_back(
        {"result " + std::to_string(expectations_.size()), std::move(output), tolerance});
  }
  first_ = expectations_[0];
  if (!example.call) expectations_.clear();
  if (example.into) {
    const Array blank(first_.array.dtype, first_.array.shape, gap_value(first_.array.dtype));
    expect_destination(into_, "the buffer of the _into form", blank, draw);
  }
  if (example.in_place) {
    expect_destination(in_place_, "the buffer of the in-place form", example.inputs[0], draw);
  }
  if (has_derivatives(example, first_.array)) expect_gradients(draw, second_derivatives);
}

void Experiment::place_inputs(Draw& draw) {
  const Context host;
  host.set_index_base(context_.index_base());
  for (const Array& input : example_.inputs) {
    const Context& home = input.positions && draw.one_in(4) ? host : context_;
    const Tensor placed = Layout(draw, input, true).place(home, input);
    operands_.tensors.push_back(placed);
    input_bytes_.push_back(placed ? read_bytes(context_, placed) : Bytes());
  }
}

void Experiment::expect_destination(std::optional<Destination>& destination,
                                    const std::string& name, const Array& initial, Draw& draw) {
  const Layout layout(draw, initial, false);
  destination = {layout, upload(context_, layout.buffer(initial))};
  expectations_.push_back({name, layout.buffer(first_.array), first_.tolerance});
}

void Experiment::expect_gradients(Draw& draw, bool second_derivatives) {
  const Array output_grad = draw.values(first_.array.dtype, first_.array.shape);
  output_grad_ = Layout(draw, output_grad, true).place(context_, output_grad);
  route_ = static_cast<Route>(draw.below(3));
  expectations_.push_back({"the recorded result", first_.array, first_.tolerance});

  std::vector<Expectation> gradients = checked_gradients(context_, example_, output_grad, draw);
  // The mean of nothing is NaN, and so may be its derivative with respect to the incoming gradient.
  const bool defined =
      std::ranges::none_of(first_.array.values, [](double value) { return std::isnan(value); });
  if (second_derivatives && example_.second_derivatives && defined) {
    check_second_derivatives(context_, example_, output_grad, draw);
  }
  // The other inputs stay frozen, which takes other paths through a gradient rule.
  const int64_t surely = draw.below(std::ssize(gradients));
  for (int64_t i = 0; i < std::ssize(gradients); ++i) {
    if (i != surely && draw.one_in(3)) continue;
    const int64_t input = learned_.emplace_back(example_.differentiable[i]);
    set_requires_grad(context_, operands_[input], true);
    expectations_.push_back(route_ == Route::kStep
                                ? after_step(example_.inputs[input], std::move(gradients[i]))
                                : std::move(gradients[i]));
  }
}

void Experiment::write_into(const Operands& operands, const Tensor& buffer) const {
  example_.into(operands, into_->layout.view(context_, buffer));
}

void Experiment::write_in_place(Operands operands, const Tensor& buffer) const {
  operands.tensors[0] = in_place_->layout.view(context_, buffer);
  example_.in_place(operands);
}

Tensors Experiment::results() const {
  const NoGrad unrecorded(context_);
  Tensors results;
  if (example_.call) results = example_.call(operands_);
  if (into_) write_into(operands_, results.emplace_back(copy(context_, into_->initial)));
  if (in_place_)
    write_in_place(operands_, results.emplace_back(copy(context_, in_place_->initial)));
  return results;
}

Tensors Experiment::recorded_results() const {
  if (learned_.empty()) return {};
  Operands operands = operands_;
  Tensors parameters;
  for (const int64_t input : learned_) {
    Tensor& own = operands.tensors[input];
    if (route_ == Route::kStep) own = parameter(context_, copy(context_, detach(context_, own)));
    parameters.push_back(own);
  }
  Tensor output = example_.call(operands)[0];
  if (route_ != Route::kGrad) backward(context_, output, output_grad_);

  Tensors results = parameters;
  if (route_ == Route::kGrad) {
    results = grad(context_, output, parameters, output_grad_);
  } else if (route_ == Route::kPending) {
    for (Tensor& result : results) {
      const Tensor pending = pending_grad(context_, result);
      result = pending ? pending : full(context_, result.dtype(), result.shape(), 0);
    }
    clear_grad(context_);
  } else {
    output = copy(context_, output);  // it may be a view of a parameter
    stw_optimizer_options options = optimizer_options(STW_SGD);
    options.learning_rate = 1;
    Optimizer(context_, parameters, options).step(context_);
  }
  results.insert(results.begin(), output);
  return results;
}

std::vector<Bytes> Experiment::run() {
  Tensors all = results();
  for (const Tensor& result : recorded_results()) all.push_back(result);
  if (all.size() != expectations_.size()) throw Mismatch("the number of results is wrong");
  std::vector<Bytes> bytes;
  for (size_t i = 0; i < all.size(); ++i) {
    bytes.push_back(read_bytes(context_, all[i]));
    if (!accepted_.empty() && bytes[i] == accepted_[i]) continue;
    expectations_[i].check({all[i].dtype(), all[i].shape(), decode(all[i].dtype(), bytes[i])});
  }
  accepted_ = bytes;
  return bytes;
}

void Experiment::check_bad_index(Draw& draw) const {
  const Bound& bound = example_.bound;
  if (bound.input < 0 || first_.array.size() == 0) return;
  Array indices = example_.inputs[bound.input];
  if (indices.size() == 0) return;
  const auto limit_at = [&](int64_t i) { return bound.limits[i % std::ssize(bound.limits)]; };
  const int64_t position = draw.below(indices.size());
  const int64_t value = limit_at(position) + draw.among({0, 1, 1 << 30});
  indices[indices.size() - 1] = static_cast<double>(limit_at(indices.size() - 1));
  indices[position] = static_cast<double>(value);
  Operands operands = operands_;
  operands.tensors[bound.input] = Layout(draw, indices, false).place(context_, indices);

  const int64_t base = context_.index_base();
  const auto require_fault = [&](const std::string& form, const std::function<void()>& call) {
    const Context& context = context_;
    const Failure failure = FAILURE_OF(call());
    if (failure.status == STW_ERROR_INDEX && failure.argument == bound.argument &&
        failure.value == value + base && failure.position == position + base &&
        failure.limit == limit_at(position)) {
      return;
    }
    throw Mismatch(form + " with " + bound.argument + " spoilt by " + std::to_string(value + base) +
                   " at " + std::to_string(position + base) + " gave \"" + failure.message +
                   "\" (" + failure.fields() + ")");
  };
  const auto require_no_write = [&](const std::string& form, const Destination& destination,
                                    const std::function<void(const Tensor&)>& write) {
    const NoGrad unrecorded(context_);
    const Tensor buffer = copy(context_, destination.initial);
    require_fault(form, [&] { write(buffer); });
    if (read_bytes(context_, buffer) != read_bytes(context_, destination.initial)) {
      throw Mismatch(form + " wrote before it failed");
    }
  };
  if (example_.call) require_fault("the call", [&] { example_.call(operands); });
  if (into_) {
    require_no_write("the _into form", *into_, [&](const Tensor& to) { write_into(operands, to); });
  }
  if (in_place_) {
    require_no_write("the in-place form", *in_place_,
                     [&](const Tensor& to) { write_in_place(operands, to); });
  }
}

void Experiment::check_inputs_intact() const {
  for (int64_t i = 0; i < std::ssize(input_bytes_); ++i) {
    if (operands_[i] && read_bytes(context_, operands_[i]) != input_bytes_[i]) {
      throw Mismatch("input " + std::to_string(i) + " was changed");
    }
  }
}

std::string Experiment::input_strides() const {
  std::string text = "strides";
  for (const Tensor& input : operands_.tensors) text += " " + shape_text(input.strides());
  return text;
}

}  // namespace strewn::tests
