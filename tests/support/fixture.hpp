// What a test starts from: a context, and short ways to write tensors down and read them back.
//
//   TEST_CASE_METHOD(Fixture, "take picks rows") {
//     CHECK(text(take(context, table(), i64({2}), 0)) == "[[5,6]]");
//   }
#pragma once

#include <catch2/catch.hpp>

#include "support/device.hpp"
#include "support/exchange.hpp"
#include "support/failure.hpp"

namespace strewn::tests {

using Catch::Matchers::Contains;

// Restores the settings of the process when a test ends, and fails the test if it leaked.
class CleanProcess {
 public:
  CleanProcess();
  CleanProcess(const CleanProcess&) = delete;
  CleanProcess& operator=(const CleanProcess&) = delete;
  ~CleanProcess();

 private:
  int64_t live_tensors_;
  int64_t live_bytes_;
};

class Fixture : CleanProcess {
 public:
  Tensor make(stw_dtype dtype, const Shape& shape, const Values& elements) const;
  Tensor f32(const Shape& shape, const Values& elements) const;
  Tensor i64(const Shape& shape, const Values& elements) const;
  Tensor f32(const Values& elements) const;
  Tensor i64(const Values& elements) const;
  Tensor learned(const Tensor& source) const;

  // [[1,2],[3,4],[5,6],[7,8]], as f32.
  Tensor table() const;

  Values values(const Tensor& source) const;
  Bytes bytes(const Tensor& source) const;
  // Nested lists with seven digits, as "[[1,2],[3,nan]]"; "null" for no tensor.
  std::string text(const Tensor& source) const;
  // The text of the gradient of `output` with respect to `input`.
  std::string gradient(const Tensor& output, const Tensor& input,
                       const Tensor& output_grad = {}) const;

  void set_threads(int64_t count) const;

  // An optimizer with one group, and its algorithm's defaults but for the rate.
  Optimizer optimizer_for(const Tensors& parameters, stw_algorithm algorithm, double rate) const;

  Context context;
};

// A fixture on the device under test.
class DeviceFixture : public Fixture {
 public:
  DeviceFixture() { context = device_context(); }
};

// Prints the line by which a test says that it did not run.
void skip(const std::string& reason);

// Infinity if the sizes differ, or only one side is NaN.
double largest_difference(const Values& first, const Values& second);

}  // namespace strewn::tests
