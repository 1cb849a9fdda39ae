#include "support/fixture.hpp"

#include <cmath>
#include <iomanip>
#include <iostream>
#include <sstream>

namespace strewn::tests {
namespace {

void write_nested(std::ostream& stream, const Array& array, int64_t axis, int64_t& next) {
  if (axis == array.ndim()) {
    const double value = array[next++];
    stream << (value == 0 || std::isnan(value) ? std::abs(value) : value);
    return;
  }
  stream << '[';
  for (int64_t i = 0; i < array.shape[axis]; ++i) {
    if (i > 0) stream << ',';
    write_nested(stream, array, axis + 1, next);
  }
  stream << ']';
}

}  // namespace

CleanProcess::CleanProcess()
    : live_tensors_(stw_memory_count(STW_LIVE_TENSORS)),
      live_bytes_(stw_memory_count(STW_LIVE_BYTES)) {}

CleanProcess::~CleanProcess() {
  const int64_t leaked_tensors = stw_memory_count(STW_LIVE_TENSORS) - live_tensors_;
  const int64_t leaked_bytes = stw_memory_count(STW_LIVE_BYTES) - live_bytes_;
  CHECK(leaked_tensors == 0);
  CHECK(leaked_bytes == 0);
  stw_context* context = nullptr;
  stw_context_create(&context);
  stw_memory_set_limit(context, 0);
  stw_set_num_threads(context, 0);
  stw_set_simd_target(context, nullptr);
  stw_context_release(context);
}

Tensor Fixture::make(stw_dtype dtype, const Shape& shape, const Values& elements) const {
  Array array(dtype, shape, elements);
  for (double& value : array.values) value = round_to(dtype, value);
  return upload(context, array);
}

Tensor Fixture::f32(const Shape& shape, const Values& elements) const {
  return make(STW_F32, shape, elements);
}

Tensor Fixture::i64(const Shape& shape, const Values& elements) const {
  return make(STW_I64, shape, elements);
}

Tensor Fixture::f32(const Values& elements) const { return f32({std::ssize(elements)}, elements); }

Tensor Fixture::i64(const Values& elements) const { return i64({std::ssize(elements)}, elements); }

Tensor Fixture::learned(const Tensor& source) const { return parameter(context, source); }

Tensor Fixture::table() const { return f32({4, 2}, {1, 2, 3, 4, 5, 6, 7, 8}); }

Values Fixture::values(const Tensor& source) const { return download(context, source).values; }

Bytes Fixture::bytes(const Tensor& source) const { return read_bytes(context, source); }

std::string Fixture::text(const Tensor& source) const {
  if (!source) return "null";
  std::ostringstream stream;
  stream << std::setprecision(is_float(source.dtype()) ? 7 : 19);
  int64_t next = 0;
  write_nested(stream, download(context, source), 0, next);
  return stream.str();
}

std::string Fixture::gradient(const Tensor& output, const Tensor& input,
                              const Tensor& output_grad) const {
  return text(grad(context, output, Tensors{input}, output_grad)[0]);
}

void Fixture::set_threads(int64_t count) const {
  REQUIRE(stw_set_num_threads(context.get(), count) == STW_OK);
}

Optimizer Fixture::optimizer_for(const Tensors& parameters, stw_algorithm algorithm,
                                 double rate) const {
  stw_optimizer_options options = optimizer_options(algorithm);
  options.learning_rate = rate;
  return {context, parameters, options};
}

void skip(const std::string& reason) {
  std::cout << "SKIPPED: " << Catch::getResultCapture().getCurrentTestName() << " (" << reason
            << ")\n";
}

double largest_difference(const Values& first, const Values& second) {
  if (first.size() != second.size()) return kInfinity;
  double largest = 0;
  for (size_t i = 0; i < first.size(); ++i) {
    if (std::isnan(first[i]) != std::isnan(second[i])) return kInfinity;
    if (first[i] != second[i]) largest = std::fmax(largest, std::abs(first[i] - second[i]));
  }
  return largest;
}

}  // namespace strewn::tests
