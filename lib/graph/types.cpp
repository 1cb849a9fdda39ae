#include "graph/types.hpp"

#include "graph/uses.hpp"
#include "ops/internal.hpp"

namespace stw::graph {
namespace {

// Most rules need the rank of each operand. Without it the result's rank is unknown too.
struct UnknownRank : std::exception {};

Shape shape_at(const Operands& in, size_t input) {
  const Type type = in[input];
  if (!type.shape) throw UnknownRank();
  return *type.shape;
}

Shape spliced(const Shape& shape, int64_t first, int64_t last, const Shape& middle) {
  return shape.part(0, first) + middle + shape.part(last, shape.ndim());
}

Shape same_shape(const Operands& in, size_t /*output*/) { return shape_at(in, 0); }
Shape given_shape(const Operands& in, size_t /*output*/) {
  const Shape shape = in.list("shape");
  checked_count(shape);
  return shape;
}

Shape common_shape(const Operands& in, size_t /*output*/) {
  Shape shape;
  for (size_t i = 0; in.has(i); ++i) shape = broadcast_sizes(shape, shape_at(in, i));
  return shape;
}

Shape reshape_shape(const Operands& in, size_t /*output*/) {
  const Shape wanted = in.list("shape");
  if (std::ranges::any_of(wanted, NamedSize::is_one)) throw UnknownRank();
  return reshaped_sizes(in[0], wanted);
}

Shape transpose_shape(const Operands& in, size_t /*output*/) {
  const Shape data = shape_at(in, 0);
  const Axes axes = in.list("axes");
  Shape shape;
  for (int64_t i = 0; i < data.ndim(); ++i)
    shape.push_back(data[resolve_axis(i < axes.ndim() ? axes[i] : -1 - i, data)]);
  return shape;
}

// For slice, split and top_k.
Shape part_shape(const Operands& in, size_t output) {
  const Shape data = shape_at(in, 0);
  const int64_t axis = resolve_axis(in.integer("axis"), data);
  if (const auto* sizes = std::get_if<std::vector<int64_t>>(in.node.attributes.find("sizes")))
    return data.with(axis, std::max((*sizes)[output], kUnknownSize));
  if (in.node.attributes.find("k")) return data.with(axis, std::max(in.integer("k"), kUnknownSize));
  if (data[axis] < 0) return data.with(axis, kUnknownSize);
  Context host;
  const Tensor places = ops::constant(host, STW_U8, {data[axis]}, 0);
  return data.with(
      axis, ops::slice(host, places, 0, in.integer("start"), in.integer("stop"), in.integer("step"))
                .size());
}

Shape concat_shape(const Operands& in, size_t /*output*/) {
  Shape shape = shape_at(in, 0);
  const int64_t axis = resolve_axis(in.integer("axis"), shape);
  for (size_t part = 1; in.has(part); ++part) {
    for (int64_t other = 0; other < shape.ndim(); ++other) {
      const int64_t size = in[part].size(other);
      int64_t& total = shape[other];
      if (other != axis) {
        if (size >= 0) total = size;
      } else if (total < 0 || size < 0 || __builtin_add_overflow(total, size, &total)) {
        total = kUnknownSize;
      }
    }
  }
  return shape;
}

Shape stack_shape(const Operands& in, size_t /*output*/) {
  const Shape part = shape_at(in, 0);
  const Shape count = {std::ssize(in.node.inputs)};
  const int64_t axis = resolve_axis(in.integer("axis"), part + count);
  return spliced(part, axis, axis, count);
}

Shape take_shape(const Operands& in, size_t /*output*/) {
  if (in.integer("batch_dims") != 0) throw UnknownRank();
  const Shape data = shape_at(in, 0);
  const int64_t axis = resolve_axis(in.integer("axis"), data);
  return spliced(data, axis, axis + 1, shape_at(in, 1));
}

Shape gather_nd_shape(const Operands& in, size_t /*output*/) {
  const Shape data = shape_at(in, 0);
  const int64_t depth = in[1].size(-1);
  const int64_t batch = in.integer("batch_dims");
  if (depth < 0 || batch < 0 || depth > data.ndim() - batch) throw UnknownRank();
  return spliced(data, 0, batch + depth, shape_at(in, 1).part(0, in[1].ndim() - 1));
}

Shape take_along_shape(const Operands& in, size_t /*output*/) {
  const Shape data = shape_at(in, 0);
  return broadcast_sizes(data.with(resolve_axis(in.integer("axis"), data), 1), shape_at(in, 1));
}

Shape bag_shape(const Operands& in, size_t /*output*/) {
  int64_t bags = in[in.has(2) ? 2 : 1].size(0);
  if (in.has(2) && in.integer("include_last_offset") != 0)
    bags = bags > 0 ? bags - 1 : kUnknownSize;
  return {bags, in[0].size(1)};
}

Shape nonzero_shape(const Operands& in, size_t /*output*/) {
  return {kUnknownSize, shape_at(in, 0).ndim()};
}

Shape matmul_shape(const Operands& in, size_t /*output*/) {
  const Shape a = shape_at(in, 0);
  const Shape b = shape_at(in, 1);
  Shape shape = broadcast_sizes(a.part(0, a.ndim() - 2), b.part(0, b.ndim() - 2));
  if (a.ndim() > 1) shape.push_back(a[a.ndim() - 2]);
  if (b.ndim() > 1) shape.push_back(b.back());
  return shape;
}

Shape linear_shape(const Operands& in, size_t /*output*/) {
  const Shape data = shape_at(in, 0);
  return data.with(resolve_axis(-1, data), in[1].size(0));
}

Shape attention_shape(const Operands& in, size_t /*output*/) {
  Shape heads;
  for (size_t i = 0; i < in.node.inputs.size(); ++i) {
    if (in.has(i)) heads = broadcast_sizes(heads, shape_at(in, i).part(0, in[i].ndim() - 2));
  }
  return heads + Shape{in[0].size(-2), in[2].size(-1)};
}

Shape row_dots_shape(const Operands& in, size_t output) {
  return reduced_sizes(common_shape(in, output), {-1}, false);
}

Shape search_shape(const Operands& in, size_t /*output*/) {
  const Shape queries = shape_at(in, 1);
  return queries.with(resolve_axis(-1, queries), std::max(in.integer("k"), kUnknownSize));
}

Shape reduction_shape(const Operands& in, size_t /*output*/) {
  const Axes axes = in.node.attributes.find("axis") ? Axes{in.integer("axis")} : in.list("axes");
  return reduced_sizes(shape_at(in, 0), axes, in.integer("keep_axes") != 0);
}

// Where a result's type comes from.
enum class From : uint8_t {
  kFirst,
  kSecond,
  kAttribute,
  kBool,
  kPositions,
  kTotal,  // that of a sum of the first input
  kValuesAndPositions,
  kSecondAndPositions,
};

struct Rule {
  const char* operators;  // each between spaces
  Shape (*shape)(const Operands& in, size_t output);
  From type = From::kFirst;
};

constexpr Rule kRules[] = {
    {" abs bitwise_not ceil clip copy cos dequantize_rows detach dropout erf exp expm1 floor gelu"
     " index_add index_copy index_fill index_reduce l2_normalize layer_norm leaky_relu log log1p"
     " log_softmax negate reciprocal relu round scatter_along_axis scatter_nd segment_softmax"
     " sigmoid sign sin softmax softplus sort sqrt square tan tanh transfer"
     " unsorted_segment_softmax ",
     same_shape},
    {" cast ", same_shape, From::kAttribute},
    {" is_nan logical_not ", same_shape, From::kBool},
    {" argsort rank ", same_shape, From::kPositions},
    {" cumsum ", same_shape, From::kTotal},
    {" add bitwise_and bitwise_or bitwise_xor divide floor_divide maximum minimum multiply power"
     " remainder shift_left shift_right subtract ",
     common_shape},
    {" equal greater greater_equal less less_equal logical_and logical_or not_equal ", common_shape,
     From::kBool},
    {" where ", common_shape, From::kSecond},
    {" full random_integers random_normal random_uniform ", given_shape, From::kAttribute},
    {" expand ", given_shape},
    {" reshape ", reshape_shape},
    {" transpose ", transpose_shape},
    {" slice split ", part_shape},
    {" top_k ", part_shape, From::kValuesAndPositions},
    {" concat ", concat_shape},
    {" stack ", stack_shape},
    {" embedding take ", take_shape},
    {" gather_nd ", gather_nd_shape},
    {" take_along_axis ", take_along_shape},
    {" embedding_bag loop_bag ", bag_shape},
    {" nonzero ", nonzero_shape, From::kPositions},
    {" matmul ", matmul_shape},
    {" linear ", linear_shape},
    {" attention ", attention_shape},
    {" row_dots ", row_dots_shape},
    {" search ", search_shape, From::kSecondAndPositions},
    {" max mean min ", reduction_shape},
    {" prod sum ", reduction_shape, From::kTotal},
    {" argmax argmin ", reduction_shape, From::kPositions},
};

stw_dtype dtype_by(From from, const Operands& in, size_t output) {
  const stw_dtype first = in[0].dtype;
  switch (from) {
    case From::kSecond:
      return in[1].dtype;
    case From::kAttribute:
      return is_dtype(in.integer("dtype")) ? in.integer("dtype") : 0;
    case From::kBool:
      return STW_BOOL;
    case From::kPositions:
      return STW_I64;
    case From::kTotal:
      return first != 0 ? sum_type(first) : 0;
    case From::kValuesAndPositions:
      return output == 0 ? first : stw_dtype{STW_I64};
    case From::kSecondAndPositions:
      return output == 0 ? in[1].dtype : stw_dtype{STW_I64};
    default:
      return first;
  }
}

// Of all values, from the inputs' declarations and the initializers as they are now.
std::vector<Type> infer_types(const Graph& graph) {
  std::vector<Type> types(graph.values.size());
  for (ValueId value = 0; value < std::ssize(types); ++value) {
    if (graph.values[value].initializer) types[value] = type_of_source(graph, value);
  }
  for (const ValueId input : graph.inputs) types[input] = type_of_source(graph, input);
  for (const Node& node : graph.nodes) {
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (node.outputs[i] == kAbsent) continue;
      const Value& declared = graph.values[node.outputs[i]];
      Type& type = types[node.outputs[i]] = infer({node, types}, i);
      // A capture has seen the rank of each result, which is the same in every run.
      if (declared.shape && type.ndim() != std::ssize(*declared.shape))
        type.shape = Shape::filled(std::ssize(*declared.shape), kUnknownSize);
      type.name_sizes(node.outputs[i]);
    }
  }
  return types;
}

}  // namespace

int64_t Type::size(int64_t axis) const {
  if (!shape || axis < -ndim() || axis >= ndim()) return kUnknownSize;
  return (*shape)[axis < 0 ? axis + ndim() : axis];
}

void Type::name_sizes(ValueId value) {
  for (int64_t axis = 0; axis < ndim(); ++axis) {
    if ((*shape)[axis] == kUnknownSize) (*shape)[axis] = NamedSize{value, axis}.size();
  }
}

// Names that a file gives to its inputs' sizes are not checked at a run, so they are not used.
Type type_of_source(const Graph& graph, ValueId value) {
  const Value& source = graph.values[value];
  if (source.initializer) return {source.initializer.dtype(), source.initializer.shape()};
  Type type = {source.dtype};
  if (!source.shape) return type;
  Shape& shape = type.shape.emplace();
  for (const Dim& dim : *source.shape) shape.push_back(dim.size);
  type.name_sizes(value);
  // A quantised table is declared by its bytes, which say nothing of its values' type and width.
  if (type.dtype == STW_U8 && shape.ndim() == 2) return {0, shape.with(1, kUnknownSize)};
  return type;
}

Type Operands::operator[](size_t input) const {
  return has(input) ? types[node.inputs[input]] : Type();
}

int64_t Operands::integer(std::string_view attribute) const {
  const auto* number = std::get_if<int64_t>(node.attributes.find(attribute));
  return number ? *number : 0;
}

Shape Operands::list(std::string_view attribute) const {
  Shape numbers;
  if (const auto* given = std::get_if<std::vector<int64_t>>(node.attributes.find(attribute))) {
    for (const int64_t number : *given) numbers.push_back(number);
  }
  return numbers;
}

Type infer(const Operands& operands, size_t output) {
  const std::string word = join({" ", operands.node.op->name, " "});
  for (const Rule& rule : kRules) {
    if (std::string_view(rule.operators).find(word) == std::string_view::npos) continue;
    const stw_dtype dtype = dtype_by(rule.type, operands, output);
    try {
      return {dtype, rule.shape(operands, output)};
    } catch (const UnknownRank&) {
      return {dtype};
    } catch (const Error& error) {
      if (error.status == STW_ERROR_MEMORY) throw;
      return {dtype};  // the node will say what is wrong if it runs
    }
  }
  return {};
}

void declare_sizes(Graph& graph) {
  const std::vector<Type> types = infer_types(graph);
  const Uses uses(graph);
  const auto as_dim = [&](int64_t size) -> Dim {
    if (!NamedSize::is_one(size)) return {size};
    const auto [origin, axis] = NamedSize::of(size);
    if (uses.producer(origin) >= 0) return {};
    return {kUnknownSize, join({graph.values[origin].name, "_dim", axis})};
  };
  for (const Node& node : graph.nodes) {
    for (const ValueId output : node.outputs) {
      if (output == kAbsent || node.op->domain != Domain::kStrewn) continue;
      Value& value = graph.values[output];
      const Type& type = types[output];
      // As for an input, a quantised result is declared by its bytes.
      const bool encoded = value.dtype == STW_U8 && type.dtype != STW_U8;
      for (int64_t axis = 0; value.shape && axis < type.ndim(); ++axis) {
        Dim& dim = (*value.shape)[axis];
        if (!dim.read) dim = as_dim(encoded ? kUnknownSize : type.size(axis));
      }
    }
  }
}

// A file declares a quantised table by its bytes.
bool is_resized(const Value& declared, const Tensor& initializer) {
  if (!declared.shape) return false;
  const auto fits = [](const Dim& dim, int64_t size) { return dim.size == size; };
  const bool by_bytes = declared.dtype == STW_U8 && initializer.is_encoded();
  return !std::ranges::equal(*declared.shape, initializer.shape(), fits) &&
         !(by_bytes && std::ranges::equal(*declared.shape, initializer.stored().shape(), fits));
}

Shape broadcast_sizes(const Shape& a, const Shape& b) {
  if (a.ndim() < b.ndim()) return broadcast_sizes(b, a);
  Shape shape = a;
  for (int64_t axis = 0; axis < b.ndim(); ++axis) {
    int64_t& size = shape[axis + a.ndim() - b.ndim()];
    if (b[axis] == 1 || b[axis] == size) continue;
    // A size that varies may be 1, so two different ones give neither.
    if (size == 1 || (size < 0 && b[axis] >= 0)) {
      size = b[axis];
    } else if (size < 0) {
      size = kUnknownSize;
    } else if (b[axis] >= 0) {
      fail(STW_ERROR_SHAPE, "", "the shapes do not broadcast");
    }
  }
  return shape;
}

Shape reshaped_sizes(const Type& data, Shape wanted) {
  const int64_t free = std::ranges::find(wanted, kUnknownSize) - wanted.begin();
  if (free == wanted.ndim() || !data.shape) return wanted;
  Shape left = *data.shape;
  Shape others = wanted.with(free, 1);
  // Cancels the named sizes that both have. The numbers must then account for the rest.
  for (int64_t axis = 0; axis < others.ndim(); ++axis) {
    if (others[axis] >= 0) continue;
    const int64_t place = std::ranges::find(left, others[axis]) - left.begin();
    if (place == left.ndim() || others[axis] == kUnknownSize) return wanted;
    left[place] = others[axis] = 1;
  }
  int64_t named = 0;
  for (int64_t axis = 0; axis < left.ndim(); ++axis) {
    if (left[axis] >= 0) continue;
    if (named != 0) return wanted;
    named = std::exchange(left[axis], 1);
  }
  const int64_t have = checked_count(left);
  const int64_t taken = checked_count(others);
  if (taken == 0 || (named != 0 && have != taken)) return wanted;
  return wanted.with(free, named != 0 ? named : have / taken);
}

Shape reduced_sizes(const Shape& shape, const Axes& axes, bool keep_axes) {
  Shape reduced = Shape::filled(shape.ndim(), axes.ndim() == 0);
  for (const int64_t axis : axes) reduced[resolve_axis(axis, shape, "axes")] = 1;
  Shape out;
  for (int64_t axis = 0; axis < shape.ndim(); ++axis) {
    if (reduced[axis] == 0 || keep_axes) out.push_back(reduced[axis] != 0 ? 1 : shape[axis]);
  }
  return out;
}

}  // namespace stw::graph
