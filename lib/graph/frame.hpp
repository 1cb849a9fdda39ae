// The values of one run of a Program.
#pragma once

#include "core/memory.hpp"
#include "graph/program.hpp"

namespace stw::graph {

// Inputs, initializers and arguments are only lent to their slots, since threads that serve one
// model would all write the counts of its weights.
class Frame {
 public:
  Frame(const Program& program, Context& context, std::span<const Tensor> inputs);
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  // Puts the context's settings back, and its seed too unless the run was finished.
  ~Frame();

  const Tensor& operator[](Slot slot) const { return slots_[slot]; }
  // The slot of an input or an initializer only borrows the tensor.
  void put(Slot slot, const Tensor& tensor);

  // Runs those steps, and releases each value after its last reader.
  void execute(std::span<const Program::Step> steps);
  void release(std::span<const Slot> slots);
  void finish(std::span<Tensor> outputs);
  // For a run whose outputs were made elsewhere.
  void finish() { seed_ = context_.seed; }

 private:
  void lend(Slot slot, const Tensor& tensor) {
    std::construct_at(slots_ + slot, Ref<stw_tensor>::adopt(tensor.get()));
  }
  void execute(const Program::Step& step);
  void restore_settings();
  const Tensor& placed(const Program::Source& source, const Tensor& tensor);

  const Program& program_;
  Context& context_;
  const bool recording_ = context_.recording;
  const bool training_ = context_.training;
  const int64_t index_base_ = context_.index_base;
  const char* const function_ = context_.function;
  int64_t seed_ = context_.seed;
  Vector<stw_tensor*> space_;
  Tensor* slots_;
  Vector<Tensor> uploads_;
  int64_t released_bytes_ = 0;
};

}  // namespace stw::graph
