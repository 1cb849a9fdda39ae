// The types and shapes that ONNX nodes give whenever they succeed, as far as they can be known.

#include "onnx/lowering/lowering.hpp"
#include "onnx/operators/shapes.hpp"
#include "onnx/schema.hpp"

namespace stw::graph::onnx {
namespace {

using Known = std::optional<Shape>;

constexpr int64_t kUnknown = -1;

Shape unknown(int64_t ndim) { return Shape::filled(ndim, kUnknown); }

// The product of some sizes.
int64_t count_of(const Shape& shape) {
  return std::ranges::count(shape, kUnknown) > 0 ? kUnknown : checked_count(shape);
}

Shape broadcast_known(const Shape& a, const Shape& b) {
  if (a.ndim() < b.ndim()) return broadcast_known(b, a);
  Shape shape = a;
  for (int64_t axis = 0; axis < b.ndim(); ++axis) {
    int64_t& dim = shape[axis + a.ndim() - b.ndim()];
    if (b[axis] == 1 || b[axis] == dim) continue;
    if (dim == 1 || dim == kUnknown) {
      dim = b[axis];
    } else if (b[axis] != kUnknown) {
      fail(STW_ERROR_SHAPE, "", "the shapes do not broadcast");
    }
  }
  return shape;
}

class Inference {
 public:
  Inference(Lowering& lowering, const Node& node) : lowering_(lowering), node_(node) {}

  stw_dtype dtype() const {
    if (operator_of(node_).kind == Kind::kPredicate) return STW_BOOL;
    if (among("ArgMax ArgMin NonZero Shape Size")) return STW_I64;
    if (among("CastLike RMSNormalization Where")) return input(1).dtype;
    if (among("Cast")) return dtype_of(integer("to", 0));
    if (among("OneHot")) return input(2).dtype;
    if (among("ConstantOfShape")) {
      const auto* value = find_attribute<Tensor>(node_.attributes, "value");
      return value ? value->dtype() : stw_dtype{STW_F32};
    }
    if (const Tensor start = among("Range") ? Lowering::setting(node_, 0) : Tensor())
      return start.dtype();
    return among("EyeLike If Loop") ? 0 : input(0).dtype;
  }

  Known shape() const {
    const Kind kind = operator_of(node_).kind;
    if (kind == Kind::kElementwise || kind == Kind::kPredicate || among("Where"))
      return common_shape();
    if (among("Size")) return Shape();
    if (among("Range")) return unknown(1);
    if (among("ConstantOfShape")) return dims_in(0);
    if (among("Reshape")) return reshaped();
    if (among("Gemm")) {
      return Shape{input(0).dim(integer("transA", 0) ? 1 : 0),
                   input(1).dim(integer("transB", 0) ? 0 : 1)};
    }
    const Known data = input(0).shape;
    if (!data || kind == Kind::kLikeFirst || among("Cast CastLike EyeLike")) return data;
    if (kind == Kind::kReduction) return after_reduction(*data);
    const Known second = input(1).shape;
    if (among("Gather GatherElements GatherND MatMul"))
      return second ? of_pair(*data, *second) : Known();
    return of_one(*data);
  }

 private:
  bool among(std::string_view names) const { return is_among(node_, names); }
  const Facts& input(size_t place) const { return lowering_.input(node_, place); }
  int64_t integer(const char* name, int64_t otherwise) const {
    return integer_of(node_.attributes, name, otherwise);
  }
  Integers setting(size_t place) const { return Integers(Lowering::setting(node_, place)); }
  // Whether a setting is constant, or absent.
  bool is_fixed(size_t place) const {
    return place >= node_.inputs.size() || node_.inputs[place] == kAbsent;
  }

  // The sizes that a setting lists.
  Known dims_in(size_t place) const {
    Shape shape;
    for (const Term& term : terms_of_setting(lowering_, node_, place)) {
      shape.push_back(is_number(term) ? std::max(term[0].argument, kUnknown) : kUnknown);
    }
    if (shape.ndim() > 0 || (is_fixed(place) && setting(place).empty())) return shape;
    const int64_t ndim = input(place).ndim() == 1 ? input(place).dim(0) : kUnknown;
    return ndim >= 0 ? unknown(ndim) : Known();
  }

  Known common_shape() const {
    Shape shape;
    for (const ValueId value : node_.inputs) {
      if (value == kAbsent) continue;
      const Known other = lowering_[value].shape;
      if (!other) return {};
      shape = broadcast_known(shape, *other);
    }
    return shape;
  }

  Known reshaped() const {
    Known shape = dims_in(1);
    if (!shape) return {};
    const Shape data = input(0).shape.value_or(unknown(STW_MAX_NDIM));
    if (integer("allowzero", 0) == 0) shape = with_zeros_copied(*shape, data);
    const int64_t* free = std::ranges::find(*shape, kUnknown);
    if (free == shape->end()) return shape;
    const int64_t axis = free - shape->begin();
    const int64_t others = count_of(shape->with(axis, 1));
    return others > 0 && count_of(data) >= 0 ? shape->with(axis, count_of(data) / others) : shape;
  }

  Known after_reduction(const Shape& data) const {
    const bool keep_axes = integer("keepdims", 1) != 0;
    if (!is_fixed(1)) return keep_axes ? unknown(data.ndim()) : Known();
    if (setting(1).empty() && integer("noop_with_empty_axes", 0)) return data;
    return reduced(data, setting(1), keep_axes);
  }

  Known of_pair(const Shape& a, const Shape& b) const {
    if (among("GatherElements")) return b;
    if (among("Gather")) {
      const int64_t axis = resolve_axis(integer("axis", 0), a);
      return a.part(0, axis) + b + a.part(axis + 1, a.ndim());
    }
    if (a.ndim() == 0 || b.ndim() == 0) return {};
    if (among("GatherND")) {
      const int64_t batch = integer("batch_dims", 0);
      if (batch < 0 || batch > a.ndim() || b.back() < 0 || b.back() > a.ndim()) return {};
      return b.part(0, b.ndim() - 1) + a.part(batch + b.back(), a.ndim());
    }
    Shape shape = broadcast_known(a.part(0, a.ndim() - 2), b.part(0, b.ndim() - 2));
    if (a.ndim() > 1) shape.push_back(a[a.ndim() - 2]);
    if (b.ndim() > 1) shape.push_back(b.back());
    return shape;
  }

  Shape joined(Shape shape) const {
    const int64_t axis = resolve_axis(integer("axis", 0), shape);
    for (size_t part = 1; part < node_.inputs.size(); ++part) {
      for (int64_t other = 0; other < shape.ndim(); ++other) {
        const int64_t dim = input(part).dim(other);
        int64_t& total = shape[other];
        if (other != axis) {
          total = std::max(total, dim);
        } else if (total < 0 || dim < 0 || __builtin_add_overflow(total, dim, &total)) {
          total = kUnknown;
        }
      }
    }
    return shape;
  }

  Shape sliced(const Shape& data) const {
    if (!is_fixed(3)) return unknown(data.ndim());
    Shape shape = data;
    if (!is_fixed(1) || !is_fixed(2) || !is_fixed(4)) {
      for (const int64_t axis : setting(3)) shape[resolve_axis(axis, data)] = kUnknown;
      return setting(3).empty() ? unknown(data.ndim()) : shape;
    }
    const Cuts cuts = {setting(1), setting(2), setting(3), setting(4)};
    Context host;
    for (size_t place = 0, count = cuts.count(data); place < count; ++place) {
      const auto [axis, start, stop, step] = cuts.at(place, data);
      if (data[axis] == kUnknown) continue;
      shape[axis] =
          ops::slice(host, ops::constant(host, STW_U8, {data[axis]}, 0), 0, start, stop, step)
              .size();
    }
    return shape;
  }

  Shape transposed(const Shape& data) const {
    const auto* order = find_attribute<std::vector<int64_t>>(node_.attributes, "perm");
    Shape shape;
    for (int64_t i = 0; i < data.ndim(); ++i) {
      const bool listed = order && std::ssize(*order) == data.ndim();
      shape.push_back(data[resolve_axis(listed ? (*order)[i] : -1 - i, data)]);
    }
    return shape;
  }

  Known of_one(const Shape& data) const {
    if (among("Concat")) return joined(data);
    if (among("Slice")) return sliced(data);
    if (among("Transpose")) return transposed(data);
    if (among("Pad Tile")) return unknown(data.ndim());
    if (among("NonZero")) return Shape{data.ndim(), kUnknown};
    if (among("Split")) return data.with(resolve_axis(integer("axis", 0), data), kUnknown);
    if (among("TopK")) return data.with(resolve_axis(integer("axis", -1), data), kUnknown);
    if (among("Unsqueeze") && is_fixed(1)) return unsqueezed(data, setting(1));
    if (among("Squeeze") && is_fixed(1) && (!setting(1).empty() || count_of(data) >= 0)) {
      return squeezed(data, setting(1));
    }
    if (among("ArgMax ArgMin")) {
      const int64_t axis = integer("axis", 0);
      return reduced(data, {&axis, 1}, integer("keepdims", 1) != 0);
    }
    if (among("Shape")) {
      const auto [first, last] = listed_axes(node_.attributes, data.ndim());
      return Shape{last - first};
    }
    if (among("Flatten")) {
      const int64_t axis = flatten_axis(node_.attributes, data);
      return Shape{count_of(data.part(0, axis)), count_of(data.part(axis, data.ndim()))};
    }
    const Known wanted = among("Expand") ? dims_in(1) : Known();
    return wanted ? broadcast_known(data, *wanted) : Known();
  }

  Lowering& lowering_;
  const Node& node_;
};

}  // namespace

void infer(Lowering& lowering, const Node& node) {
  const Inference inference(lowering, node);
  const stw_dtype dtype = inference.dtype();
  const Known shape = inference.shape();
  const size_t alike = is(node, "Split") || is(node, "TopK") ? node.outputs.size() : 1;
  for (size_t i = 0; i < alike; ++i) {
    if (node.outputs[i] == kAbsent) continue;
    Facts& facts = lowering[node.outputs[i]];
    facts.dtype = i > 0 && is(node, "TopK") ? stw_dtype{STW_I64} : dtype;
    facts.shape = shape;
  }
}

}  // namespace stw::graph::onnx
