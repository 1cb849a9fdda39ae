// A case set up on a device, in random layouts, with all that its forms and gradients must give.
#pragma once

#include <optional>

#include "harness/expectation.hpp"
#include "harness/layout.hpp"

namespace strewn::tests {

class Experiment {
 public:
  Experiment(const Context& context, const Case& example, Draw& draw, bool second_derivatives);

  // Runs every form and the backward pass, and returns the bytes of all results. Throws a Mismatch
  // unless they are as expected.
  std::vector<Bytes> run();

  // Spoils indices, and throws a Mismatch unless every form names the first and writes nothing.
  void check_bad_index(Draw& draw) const;

  // Throws a Mismatch if the calls so far have changed an input.
  void check_inputs_intact() const;

  std::string input_strides() const;

 private:
  // The buffer that an `_into` or in-place form writes.
  struct Destination {
    Layout layout;
    Tensor initial;
  };

  // How a gradient is seen: from `grad`, as pending, or by what a step of SGD at rate 1 leaves.
  enum class Route : uint8_t { kGrad, kPending, kStep };

  void place_inputs(Draw& draw);
  void expect_destination(std::optional<Destination>& destination, const std::string& name,
                          const Array& initial, Draw& draw);
  void expect_gradients(Draw& draw, bool second_derivatives);
  void write_into(const Operands& operands, const Tensor& buffer) const;
  void write_in_place(Operands operands, const Tensor& buffer) const;
  Tensors results() const;
  Tensors recorded_results() const;

  Context context_;
  Case example_;
  Operands operands_;
  std::vector<Bytes> input_bytes_;
  std::optional<Destination> into_;
  std::optional<Destination> in_place_;
  std::vector<int64_t> learned_;  // the inputs that are parameters
  Tensor output_grad_;
  Route route_ = Route::kGrad;
  Expectation first_;
  std::vector<Expectation> expectations_;
  std::vector<Bytes> accepted_;  // the last bytes that met each expectation
};

}  // namespace strewn::tests
