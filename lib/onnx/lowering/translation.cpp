// Strewn's spelling of single ONNX nodes, where the two agree on every input that can reach them.

#include <cmath>

#include "onnx/lowering/lowering.hpp"
#include "onnx/operators/batch_norm.hpp"
#include "onnx/operators/shapes.hpp"
#include "onnx/schema.hpp"

namespace stw::graph::onnx {
namespace {

// Operators with no attributes that mean the same in both.
struct Twin {
  char onnx[16];
  char strewn[14];
  bool floats_only = false;
};

constexpr Twin kTwins[] = {
    {"Abs", "abs"},
    {"Add", "add"},
    {"And", "logical_and"},
    {"Ceil", "ceil"},
    {"Cos", "cos"},
    {"Div", "divide", true},
    {"Equal", "equal"},
    {"Erf", "erf"},
    {"Exp", "exp"},
    {"Floor", "floor"},
    {"Greater", "greater"},
    {"GreaterOrEqual", "greater_equal"},
    {"IsNaN", "is_nan"},
    {"Less", "less"},
    {"LessOrEqual", "less_equal"},
    {"Log", "log"},
    {"MatMul", "matmul"},
    {"Mul", "multiply"},
    {"Neg", "negate"},
    {"Not", "logical_not"},
    {"Or", "logical_or"},
    {"Reciprocal", "reciprocal"},
    {"Relu", "relu", true},
    {"Round", "round"},
    {"Sigmoid", "sigmoid"},
    {"Sign", "sign"},
    {"Sin", "sin"},
    {"Softplus", "softplus"},
    {"Sub", "subtract"},
    {"Tanh", "tanh"},
    {"Where", "where"},
};

std::vector<int64_t> list_of(const Tensor& tensor) {
  const Integers values(tensor);
  return {values.begin(), values.end()};
}

class Translation {
 public:
  Translation(Lowering& lowering, const Node& node)
      : lowering_(lowering), node_(node), data_(lowering.input(node, 0)) {}

  bool run() {
    for (const Twin& twin : kTwins) {
      if (is(node_, twin.onnx))
        return (!twin.floats_only || data_.is_float()) && plainly(twin.strewn);
    }
    static constexpr struct {
      char name[20];
      bool (*rule)(Translation&);
    } kRules[] = {
        {"BatchNormalization", by<&Translation::batch_norm>},
        {"Cast", by<&Translation::cast>},
        {"CastLike", by<&Translation::cast>},
        {"Clip", by<&Translation::clip>},
        {"Concat", by<&Translation::concat>},
        {"Dropout", by<&Translation::dropout>},
        {"Gather", by<&Translation::gather>},
        {"GatherND", by<&Translation::gather_nd>},
        {"Gelu", by<&Translation::gelu>},
        {"Gemm", by<&Translation::gemm>},
        {"Identity", by<&Translation::identity>},
        {"LayerNormalization", by<&Translation::layer_norm>},
        {"LogSoftmax", by<&Translation::softmax>},
        {"Pow", by<&Translation::power>},
        {"ReduceMax", by<&Translation::reduction>},
        {"ReduceMean", by<&Translation::reduction>},
        {"ReduceMin", by<&Translation::reduction>},
        {"ReduceSum", by<&Translation::reduction>},
        {"Reshape", by<&Translation::reshape>},
        {"Softmax", by<&Translation::softmax>},
        {"TopK", by<&Translation::top_k>},
        {"Transpose", by<&Translation::transpose>},
    };
    for (const auto& [name, rule] : kRules) {
      if (is(node_, name)) return rule(*this);
    }
    return false;
  }

 private:
  // A table of pointers to members would make GCC warn about a virtual call that cannot happen.
  template <bool (Translation::*kRule)()>
  static bool by(Translation& translation) {
    return (translation.*kRule)();
  }

  ValueId in(size_t place) const {
    return place < node_.inputs.size() ? node_.inputs[place] : kAbsent;
  }
  ValueId out() const { return node_.outputs[0]; }
  int64_t integer(const char* name, int64_t otherwise) const {
    return integer_of(node_.attributes, name, otherwise);
  }
  bool is_read(size_t output) const {
    return output < node_.outputs.size() && lowering_[node_.outputs[output]].reads > 0;
  }
  bool is_last(int64_t axis) const {
    return axis == -1 || (data_.shape && axis == data_.ndim() - 1);
  }

  // The same call by Strewn's name, with the first `count` inputs.
  Node& as(const char* name, size_t count = SIZE_MAX) {
    const std::span<const ValueId> inputs = node_.inputs;
    return lowering_.emit(find_strewn_operator(name), inputs.first(std::min(count, inputs.size())),
                          out());
  }
  bool plainly(const char* name, size_t count = SIZE_MAX) {
    as(name, count);
    return true;
  }
  static bool with(Node& node, const char* name, Attribute value) {
    node.attributes.set(name, std::move(value));
    return true;
  }

  bool identity() {
    const bool may_train =
        (data_.dtype == 0 || data_.is_float()) && !data_.constant && !lowering_.is_quantized(in(0));
    if (node_.unrecorded && may_train) return plainly("detach");
    lowering_.forward(node_, in(0));
    return true;
  }

  bool is_initializer(ValueId value) const {
    return value != kAbsent && lowering_.graph().values[value].initializer;
  }

  bool dropout() {
    const Tensor training = Lowering::setting(node_, 2);
    const bool never = in(2) == kAbsent && (!training || number_in(training, "training_mode") == 0);
    if (never && !is_read(1)) return identity();
    Node& node = lowering_.emit(node_.op, node_.inputs, out());
    if (is_read(1)) node.outputs = node_.outputs;
    node.attributes = node_.attributes;
    const bool fed = lowering_.outermost && in(2) != kAbsent && !is_initializer(in(2));
    return with(node, kOnRequestAttribute, int64_t{fed});
  }

  // A graph that reads the new statistics, or that is fed the old ones, keeps them itself.
  bool batch_norm() {
    if (integer("training_mode", 0) == 0 || is_read(1) || is_read(2) || !lowering_.outermost ||
        !is_initializer(in(3)) || !is_initializer(in(4))) {
      return false;
    }
    const ValueId stores[][2] = {{lowering_.add_value(), in(3)}, {lowering_.add_value(), in(4)}};
    Node& node = lowering_.emit(&kTrackedBatchNorm, node_.inputs, out());
    node.attributes = node_.attributes;
    for (const auto& store : stores) {
      node.outputs.push_back(store[0]);
      lowering_.emit(&kStoreStatistic, store, kAbsent);
    }
    return true;
  }

  bool cast() {
    const stw_dtype dtype = lowering_[out()].dtype;
    if (dtype == 0 || data_.dtype == 0) return false;
    return dtype == data_.dtype ? identity() : with(as("cast", 1), "dtype", dtype);
  }

  bool clip() {
    double bounds[] = {real_of(node_.attributes, "min", -INFINITY),
                       real_of(node_.attributes, "max", INFINITY)};
    for (size_t i = 0; i < 2; ++i) {
      if (in(1 + i) == kAbsent) continue;
      const Tensor bound = lowering_.constant(in(1 + i));
      if (!bound || bound.ndim() != 0) return false;
      bounds[i] = number_in(bound, "");
    }
    if (!data_.is_float() || !(bounds[0] <= bounds[1])) return false;
    Node& node = as("clip", 1);
    return with(node, "low", bounds[0]) && with(node, "high", bounds[1]);
  }

  bool power() {
    return data_.is_float() && lowering_[in(1)].ndim() == 0 && lowering_.is_number(in(1), 2) &&
           plainly("square", 1);
  }

  bool gelu() {
    const auto* form = find_attribute<std::string>(node_.attributes, "approximate");
    return (!form || *form == "none") && plainly("gelu");
  }

  bool concat() { return with(as("concat"), "axis", integer("axis", 0)); }

  bool transpose() {
    const Attribute* order = node_.attributes.find("perm");
    return with(as("transpose"), "axes", order ? *order : std::vector<int64_t>());
  }

  bool reshape() {
    const Tensor fixed = Lowering::setting(node_, 1);
    const std::vector<int64_t> shape = list_of(fixed);
    const bool copies_dims = integer("allowzero", 0) == 0 && std::ranges::count(shape, 0) > 0;
    return fixed && !copies_dims && with(as("reshape", 1), "shape", shape);
  }

  // One slice at a constant place is a view. A table keeps its `take`, for the sparse gradient.
  bool select(int64_t axis) {
    const Tensor index = lowering_.constant(in(1));
    if (!index || index.ndim() != 0 || !is_index(index.dtype()) || data_.changed ||
        is_initializer(in(0)) || lowering_[out()].output) {
      return false;
    }
    const int64_t dim = data_.dim(axis);
    const int64_t given = ops::read_integer(index);
    if (dim <= 0 || given < -dim || given >= dim) return false;
    const int64_t start = given < 0 ? given + dim : given;
    const ValueId slice = lowering_.add_value();
    Node& node = lowering_.emit("slice", {in(0)}, slice);
    return with(node, "axis", axis) && with(node, "start", start) &&
           with(node, "stop", start + 1) && with(node, "step", int64_t{1}) &&
           with(lowering_.emit(find_operator("Squeeze"), {&slice, 1}, out()), "axes", axis);
  }

  bool gather() {
    const int64_t axis = integer("axis", 0);
    if (lowering_.is_quantized(in(0))) return plainly("embedding");
    const int64_t padding = integer_of(node_.attributes, kPaddingAttribute, -1);
    const bool padded = padding >= 0 && padding < data_.dim(0);
    const int64_t scaled = integer_of(node_.attributes, kFrequencyAttribute, 0);
    if ((padded || scaled != 0) && !data_.frozen) {
      Node& lookup = as("embedding");
      return (!padded || with(lookup, "padding_index", padding)) &&
             (scaled == 0 || with(lookup, "scale_by_frequency", scaled));
    }
    // A value of which nothing is known may be a quantised table that a subgraph takes.
    return data_.dtype != 0 && (select(axis) || with(as("take"), "axis", axis));
  }

  bool gather_nd() { return with(as("gather_nd"), "batch_dims", integer("batch_dims", 0)); }

  bool gemm() {
    const int64_t outputs = lowering_[out()].dim(1);
    const Facts& bias = lowering_[in(2)];
    if (real_of(node_.attributes, "alpha", 1) != 1 || real_of(node_.attributes, "beta", 1) != 1 ||
        integer("transA", 0) != 0 || data_.ndim() != 2 ||
        (in(2) != kAbsent && (bias.ndim() != 1 || outputs < 0 || bias.dim(0) != outputs))) {
      return false;
    }
    ValueId weight = in(1);
    if (integer("transB", 0) == 0) {
      weight = lowering_.add_value();
      with(lowering_.emit("transpose", {in(1)}, weight), "axes", std::vector<int64_t>());
    }
    lowering_.emit("linear", {in(0), weight, in(2)}, out());
    return true;
  }

  bool softmax() {
    const bool one_axis = lowering_.graph().opset >= kFirstSoftmaxAlongOneAxis;
    const int64_t axis = integer("axis", one_axis ? -1 : 1);
    const Operator* op =
        is(node_, "Softmax") ? softmax_for(lowering_[out()]) : find_strewn_operator("log_softmax");
    return (one_axis || is_last(axis)) &&
           with(lowering_.emit(op, node_.inputs, out()), "axis", axis);
  }

  bool layer_norm() {
    const auto spans_a_row = [&](ValueId value) {
      const int64_t width = lowering_[value].dim(0);
      return value == kAbsent ||
             (lowering_[value].ndim() == 1 && (width > 1 || (width == 1 && data_.dim(-1) == 1)));
    };
    return is_last(integer("axis", -1)) && !is_read(1) && !is_read(2) && spans_a_row(in(1)) &&
           spans_a_row(in(2)) &&
           with(as("layer_norm"), "epsilon", real_of(node_.attributes, "epsilon", 1e-5));
  }

  bool reduction() {
    const std::vector<int64_t> axes = list_of(Lowering::setting(node_, 1));
    if (!data_.is_float() || in(1) != kAbsent || axes.empty()) return false;
    const bool extreme = is(node_, "ReduceMax") || is(node_, "ReduceMin");
    // Only ONNX has an extreme of nothing.
    if (extreme && std::ranges::any_of(axes, [&](int64_t axis) { return data_.dim(axis) <= 0; }))
      return false;
    const char* name = extreme ? (is(node_, "ReduceMax") ? "max" : "min")
                               : (is(node_, "ReduceSum") ? "sum" : "mean");
    Node& node = as(name, 1);
    return with(node, "axes", axes) && with(node, "keep_axes", integer("keepdims", 1));
  }

  // The top of a whole axis is how ONNX spells a sort.
  bool top_k() {
    if (!data_.shape || (is_read(0) && is_read(1))) return false;
    const int64_t axis = resolve_axis(integer("axis", -1), *data_.shape);
    const std::vector<Term> k = terms_of_setting(lowering_, node_, 1);
    if (k.size() != 1 || k[0] != dim_term(lowering_, in(0), axis)) return false;
    const ValueId output = node_.outputs[is_read(1) ? 1 : 0];
    Node& node = lowering_.emit(is_read(1) ? "argsort" : "sort", {in(0)}, output);
    return with(node, "axis", axis) && with(node, "descending", integer("largest", 1));
  }

  Lowering& lowering_;
  const Node& node_;
  const Facts& data_;
};

}  // namespace

bool translate(Lowering& lowering, const Node& node) { return Translation(lowering, node).run(); }

}  // namespace stw::graph::onnx
