// Makes a Trace of what operators launch.
//
//   Recorder recorder(context);
//   const Tensor x = recorder.add_input(STW_F32, {8, 3}, {3, 1});
//   recorder.add_output(ops::exp(recorder.context(), x));
//   Trace trace = std::move(recorder).finish();
#pragma once

#include <unordered_map>

#include "compile/argument_writer.hpp"

namespace stw::compile {

// Thrown where a run would depend on something that a trace cannot hold, such as an input's values.
// It is no Error, so that no operator takes it for its own failure.
struct Untraceable : std::exception {};

class Recorder final : public Tracer {
 public:
  // With `optimistic`, `rarely_true` gives false and leaves a guard. Otherwise it gives true.
  Recorder(const Context& settings, bool optimistic);

  Context& context() { return context_; }

  // Each gives the stand-in for the next source. All sources come before the first operator.
  Tensor add_input(stw_dtype dtype, const Shape& shape, const Strides& strides);
  Tensor add_initializer(const Tensor& tensor, bool is_constant);
  bool is_source(const Tensor& tensor) const;

  void add_output(const Tensor& tensor);
  Trace finish() &&;

  const Stream* device() const override { return device_; }
  Tensor allocate(stw_dtype dtype, const Shape& shape) override;
  Tensor upload(stw_dtype dtype, const Shape& shape, const void* values) override;
  void launch(stw_kernel kernel, const void* arguments, bool is_built_in) override;
  Tensor values_of(const Tensor& tensor) override;
  bool rarely_true(const Tensor& flag) override;
  void pin_sizes() override { trace_.is_pinned = true; }

 private:
  struct Facts {
    WordId upload = -1;  // where its values lie among the words
    bool is_constant = false;
    bool is_written = false;
    bool is_output = false;
    bool is_irregular = false;  // its values follow from sizes by more than sums and products
  };

  Ref<Storage> add_buffer(stw_dtype dtype, WordId bytes, int64_t start = 0);
  WordId add_words(std::span<const int64_t> values);
  void note_upload(const void* values, int64_t bytes);
  Place place_of(const void* address) const;
  Place operand_at(const void* address, bool writes) const;
  void count_draws();
  void record(stw_kernel kernel, const void* arguments, int64_t tile_axis);
  stw_matmul_args with_packed_weight(stw_matmul_args args);
  void evaluate_if_known(const Launch& launch);

  Context context_;
  const Stream* device_;
  bool optimistic_;
  Trace trace_;
  ArgumentWriter writer_;
  std::vector<Facts> facts_;   // of each buffer
  std::vector<void*> values_;  // likewise; null unless they follow from sizes and constants alone
  std::vector<std::vector<int64_t>> known_values_;
  Context drawn_;  // its seed follows the context's
  std::unordered_map<uint64_t, int32_t> draws_;
};

}  // namespace stw::compile
