#include "graph/frame.hpp"

#include <chrono>

#include "graph/strewn_operator.hpp"
#include "ops/operators.hpp"

namespace stw::graph {

static_assert(sizeof(Tensor) == sizeof(void*));

Frame::Frame(const Program& program, Context& context, std::span<const Tensor> inputs)
    : program_(program),
      context_(context),
      space_(program.slot_count_),
      slots_(reinterpret_cast<Tensor*>(space_.data())) {
  std::uninitialized_value_construct_n(slots_, program.first_argument_);
  for (size_t i = 0; i < program.sources_.size(); ++i) {
    const Program::Source& source = program.sources_[i];
    const Tensor& tensor = i < inputs.size() ? inputs[i] : source.initializer;
    const bool ready =
        !tensor || tensor.stream() == context.stream.get() || !source.on_device || context.tracer;
    lend(static_cast<Slot>(i + 1), ready ? tensor : placed(source, tensor));
  }
}

Frame::~Frame() {
  std::destroy(slots_ + program_.first_result_, slots_ + program_.first_argument_);
  restore_settings();
  context_.seed = seed_;
}

void Frame::restore_settings() {
  context_.recording = recording_;
  context_.training = training_;
  context_.index_base = index_base_;
  context_.function = function_;
}

void Frame::put(Slot slot, const Tensor& tensor) {
  if (slot < program_.first_result_) return lend(slot, tensor);
  slots_[slot] = tensor;
}

const Tensor& Frame::placed(const Program::Source& source, const Tensor& tensor) {
  if (is_within_reach(context_, tensor, source.name)) return tensor;
  if (source.changed) fail_out_of_reach(context_, tensor, source.name);
  return uploads_.emplace_back(ops::transfer(context_, tensor));
}

void Frame::execute(std::span<const Program::Step> steps) {
  for (const Program::Step& step : steps) {
    execute(step);
    release(step.last_uses);
  }
  restore_settings();
}

void Frame::execute(const Program::Step& step) {
  Slot argument = step.arguments;
  for (const Slot operand : step.operands) lend(argument++, slots_[operand]);
  context_.recording = recording_ && !step.unrecorded;
  context_.training = training_ && !step.serves;
  context_.index_base = step.from_one ? 1 : 0;
  context_.function = step.function;
  try {
    step.runner(context_, {slots_ + step.arguments, step.operands.size()},
                {slots_ + step.results, static_cast<size_t>(step.result_count)});
  } catch (Error& error) {
    if (error.function) throw;
    error.function = step.function;
    if (!step.name.empty()) error.message += join({", in node \"", step.name, "\""});
    throw;
  }
}

void Frame::release(std::span<const Slot> slots) {
  for (const Slot slot : slots) {
    const Tensor value = std::move(slots_[slot]);
    if (!value || !value.is_contiguous()) continue;
    // An estimate will do: a view counts again.
    released_bytes_ += value.bytes() + static_cast<int64_t>(Storage::kInlineOffset);
    memory::allow_for_early_releases(released_bytes_);
  }
}

void Frame::finish(std::span<Tensor> outputs) {
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = slots_[program_.outputs_[i]];
  finish();
}

void Program::run(Context& context, std::span<const Tensor> inputs,
                  std::span<Tensor> outputs) const {
  Frame frame(*this, context, inputs);
  frame.execute(steps_);
  frame.finish(outputs);
}

[[gnu::cold]] void Program::profile(Context& context, std::span<const Tensor> inputs,
                                    std::span<Tensor> outputs, std::span<double> seconds) const {
  using Clock = std::chrono::steady_clock;
  Frame frame(*this, context, inputs);
  context.synchronize();
  for (size_t i = 0; i < seconds.size(); ++i) {
    const Clock::time_point start = Clock::now();
    frame.execute({&steps_[i], 1});
    context.synchronize();
    seconds[i] = std::chrono::duration<double>(Clock::now() - start).count();
  }
  frame.finish(outputs);
}

}  // namespace stw::graph
