// Graph-only operators: general forms that the operator table lacks, such as a reshape whose sizes
// are a tensor, branches and loops. Importers emit them, and only plans hold them. They are linked
// with the ONNX part of the library.
#pragma once

#include "graph/builder.hpp"
#include "graph/invoke.hpp"
#include "ops/internal.hpp"

namespace stw::graph {

// An inference rule here may also ask for constants and formulas.
struct KnownOperands : Operands {
  ValueId value(size_t input) const { return has(input) ? node.inputs[input] : kAbsent; }
  // The elements of a constant list, or none for an absent one.
  std::optional<Shape> integers(size_t input) const;

  Builder& builder;
};

using TypeRule = Type (*)(const KnownOperands& in, size_t output);

struct GraphOperator : StrewnOperator {
  TypeRule infer;  // or null
};

enum Trait : uint8_t { kNoTraits = 0, kView = 1, kRandom = 2, kDataDependent = 4 };

// One that reads its node itself.
constexpr GraphOperator graph_operator(const char* name, decltype(Operator::bind) bind,
                                       TypeRule infer = nullptr, unsigned traits = kNoTraits) {
  return {{{Domain::kGraphOnly, name, bind, -1, (traits & kRandom) != 0, (traits & kView) != 0,
            (traits & kDataDependent) != 0}},
          infer};
}

// One that is a plain function, called as those of the table are.
template <auto kFunction>
constexpr GraphOperator graph_operator(const char* name, std::span<const Parameter> parameters,
                                       TypeRule infer = nullptr, unsigned traits = kNoTraits) {
  GraphOperator op = graph_operator(name, bind_strewn, infer, traits);
  op.parameters = parameters;
  op.invoke = invoke<kFunction>;
  return op;
}

// The entries of their parameter lists. A `kHost` tensor is read on the host, from any device.
namespace parameters {
using enum Parameter::Kind;
using enum Parameter::Form;
constexpr Parameter::Kind kHost = Parameter::Kind::kForeign;
constexpr Parameter kData = {"data", Parameter::Kind::kTensor};
constexpr Parameter kAxis = {"axis", Parameter::Kind::kInteger};
constexpr Parameter kOut = {"out", Parameter::Kind::kOutput};
}  // namespace parameters

// There must be one of that name.
const GraphOperator& find_graph_operator(std::string_view name);

std::span<const GraphOperator> arithmetic_operators();
std::span<const GraphOperator> batch_norm_operators();
std::span<const GraphOperator> control_operators();
std::span<const GraphOperator> einsum_operators();
std::span<const GraphOperator> indexing_operators();
std::span<const GraphOperator> loop_bag_operators();
std::span<const GraphOperator> multi_head_operators();
std::span<const GraphOperator> padding_operators();
std::span<const GraphOperator> recurrent_operators();
std::span<const GraphOperator> quantized_operators();
std::span<const GraphOperator> reduction_operators();
std::span<const GraphOperator> shape_operators();
std::span<const GraphOperator> window_operators();

// What `batch_norm` normalises by.
enum class Statistics : int64_t {
  kRunning,
  kBatch,    // it also gives the next running ones
  kTracked,  // likewise in training, as PyTorch's layer does; in serving, the running ones
};
// Copies its first input, unless that is null, into the initializer that is its second.
extern const Operator kStoreStatistic;

enum class PadMode : int64_t { kConstant, kReflect, kEdge, kWrap };

// Of `conv` and `pool`: whether padding keeps the length over the stride, and where an odd one
// goes.
enum class AutoPad : int64_t { kNone, kSameUpper, kSameLower };
constexpr char kOnlySequences[] =
    "Strewn slides a kernel along one axis only, since image models are out of its scope";

// Helpers that they share.

// The elements of an integer tensor of any device. None for a null one.
class HostIntegers : public std::span<const int64_t> {
 public:
  explicit HostIntegers(const Tensor& tensor);

 private:
  Tensor values_;
};

// For an operator that reads its node itself: an operand's values, on the context's device.
Tensor on_device(Context& context, const Tensor& tensor);

// The one element of a tensor of any device.
double read_number(const Tensor& tensor, const char* argument);
int64_t read_index(const Tensor& tensor, const char* argument);
// For each axis of `shape`, whether `axes` names it. None may be named twice.
Shape named_axes(std::span<const int64_t> axes, const Shape& shape);
// The sizes of axes [start, stop), which count as the bounds of a slice do.
Shape sizes_between(const Shape& shape, int64_t start, int64_t stop);

// The type that `widen` gives.
constexpr stw_dtype widened_type(stw_dtype dtype, bool to_floating) {
  return to_floating && !is_floating(dtype) ? stw_dtype{STW_F64} : compute_type(dtype);
}

// Type rules: the first input's type and shape, and its type and rank.
Type like_first(const KnownOperands& in, size_t output);
Type rank_of_first(const KnownOperands& in, size_t output);

}  // namespace stw::graph
