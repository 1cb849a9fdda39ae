// One run of an ONNX node, as its operator sees it.
#pragma once

#include "graph/graph.hpp"
#include "ops/internal.hpp"

namespace stw::graph::onnx {

using Attributes = io::Dictionary<Attribute>;

// Null if there is none of that name and type.
template <class T>
const T* find_attribute(const Attributes& attributes, std::string_view name) {
  return std::get_if<T>(attributes.find(name));
}
int64_t integer_of(const Attributes& attributes, std::string_view name, int64_t otherwise);
double real_of(const Attributes& attributes, std::string_view name, double otherwise);

// An attribute that is a tensor; a host tensor for a number or a list of them; or else null.
Tensor tensor_of(const Attribute& attribute);

// The elements of an integer tensor of any device. None for a null one.
class Integers : public std::span<const int64_t> {
 public:
  explicit Integers(const Tensor& tensor);
  Shape shape() const;

 private:
  Tensor values_;
};

// The one element of a tensor of any device.
double number_in(const Tensor& tensor, const char* argument);

// What stays the same from one run of a node to the next.
struct Bound {
  static constexpr size_t kMaxSettings = 5;

  Attributes attributes;
  int64_t opset = 0;
  std::array<Tensor, kMaxSettings> settings;  // inputs that an attribute stands in for
  std::vector<Runner> bodies;                 // its subgraphs, in the order of their names
  bool takes_tables = false;  // if not, it gets a quantised table's values, and never its bytes
};

struct Call {
  Context& context;
  std::span<const Tensor> inputs;
  std::span<Tensor> outputs;
  const Bound& bound;

  // Null if it is absent.
  const Tensor& operator[](size_t input) const;
  const Tensor& indices(size_t input) const;
  // An input that is read on the host.
  const Tensor& setting(size_t input) const;
  Integers integers(size_t input) const { return Integers(setting(input)); }
  int64_t integer(size_t input, const char* argument) const;

  int64_t integer(const char* name, int64_t otherwise = 0) const;
  double real(const char* name, double otherwise) const;
  // The place of a string attribute among `choices`, of which the first is the default.
  int64_t choice(const char* name, std::initializer_list<std::string_view> choices) const;
  // The attribute "axis" of `data`, from 0.
  int64_t axis(const Tensor& data, int64_t otherwise) const;

  // For outputs after the first, which an operator returns.
  bool wants(size_t output) const { return output < outputs.size(); }
  void give(size_t output, const Tensor& tensor) const;

  // A 0-d tensor of the type of `tensor`.
  Tensor like(const Tensor& tensor, double value) const;
  // The tensor itself if it is on the context's device, and otherwise a copy there.
  Tensor placed(const Tensor& tensor) const;
  // The values of `data`, which get no gradient where `mask` is false: not even one that is NaN.
  Tensor with_gradient_where(const Tensor& mask, const Tensor& data) const;
  // The square root, whose gradient at 0 is 0, as that of PyTorch's norms is.
  Tensor root(const Tensor& data) const;
  // 0 to `count` - 1 along one of `ndim` axes.
  Tensor positions_along(int64_t axis, int64_t ndim, int64_t count) const;
};

// `run` returns the first output.
Runner bind_call(Bound bound, Tensor (*run)(const Call& call));

// For each axis of `shape`, whether `axes` names it. None may be named twice.
Shape named_axes(std::span<const int64_t> axes, const Shape& shape);

}  // namespace stw::graph::onnx
