// Finds the Loop that PyTorch exports for an EmbeddingBag:
//
//   bounds = Concat(offsets, [length of ids])    or the offsets alone, if they include the last
//   ends = bounds[1:]
//   for i in range(length of ends):
//     yield Reduce(table[ids[bounds[i]:ends[i]]] * weights[bounds[i]:ends[i], None], axis 0)

#include "onnx/lowering/loop_bag.hpp"
#include "onnx/lowering/lowering.hpp"
#include "onnx/schema.hpp"

namespace stw::graph::onnx {
namespace {

constexpr size_t kMaxBodyNodes = 40;

bool lists(const Tensor& setting, int64_t only) {
  const Integers values(setting);
  return values.size() == 1 && values[0] == only;
}

// A Slice along the first axis, in steps of 1.
const Node* run_of_rows(Lowering& lowering, ValueId value) {
  const Node* slice = lowering.made_by(value, "Slice");
  for (size_t input = 3; slice && input < 5; ++input) {
    const Tensor fixed = Lowering::setting(*slice, input);
    const bool computed = input < slice->inputs.size() && slice->inputs[input] != kAbsent;
    if (computed || (fixed && !lists(fixed, input == 3 ? 0 : 1))) return nullptr;
  }
  return slice;
}

// What the Unsqueeze that makes the value adds `axis` to, or kAbsent.
ValueId before_unsqueeze(Lowering& lowering, ValueId value, int64_t axis) {
  const Node* node = lowering.made_by(value, "Unsqueeze");
  return node && lists(Lowering::setting(*node, 1), axis) ? node->inputs[0] : kAbsent;
}

const Node* lookup(Lowering& lowering, ValueId value) {
  const Node* take = lowering.made_by(value, "take");
  return take && take->attributes.entries().size() == 1 &&
                 integer_of(take->attributes, "axis", 1) == 0
             ? take
             : nullptr;
}

// In the values of the graph around the Loop.
struct BagParts {
  ValueId table = kAbsent, ids = kAbsent, bounds = kAbsent, ends = kAbsent, weights = kAbsent;
  stw_reduce reduce = STW_REDUCE_NONE;
};

// The body, lowered with what is known of the values that it captures.
class Body {
 public:
  Body(Lowering& around, const Node& loop, const Graph& given)
      : loop_(loop), graph_(given), lowering_(graph_, {}) {
    lowering_[graph_.inputs[0]] = {STW_I64, Shape()};
    for (size_t i = 2; i < loop.inputs.size(); ++i) {
      const Facts& outer = around[loop.inputs[i]];
      lowering_[graph_.inputs[i]] = {outer.dtype, outer.shape, outer.constant};
    }
    lowering_.run();
  }

  std::optional<BagParts> parts() {
    const ValueId going = source_of(graph_.outputs[0]);
    if (going != graph_.inputs[1] && !lowering_.is_number(going, 1)) return {};
    BagParts parts;
    ValueId rows = reduced_rows(source_of(graph_.outputs[1]), parts.reduce);
    const Node* weights = nullptr;
    if (const Node* product = lowering_.made_by(rows, "multiply")) {
      rows = product->inputs[0];
      weights = run_of_rows(lowering_, before_unsqueeze(lowering_, product->inputs[1], 1));
      if (!weights || parts.reduce != STW_REDUCE_SUM) return {};
      parts.weights = captured(weights->inputs[0]);
      if (parts.weights == kAbsent) return {};
    }
    const Node* take = lookup(lowering_, rows);
    const Node* ids = take ? run_of_rows(lowering_, take->inputs[1]) : nullptr;
    if (!ids) return {};
    parts.table = captured(take->inputs[0]);
    parts.ids = captured(ids->inputs[0]);
    parts.bounds = list_behind(*ids, 1);
    parts.ends = list_behind(*ids, 2);
    if (weights &&
        (list_behind(*weights, 1) != parts.bounds || list_behind(*weights, 2) != parts.ends))
      return {};
    return parts;
  }

 private:
  ValueId source_of(ValueId output) {
    return lowering_[output].same_as != kAbsent ? lowering_[output].same_as : output;
  }

  ValueId captured(ValueId value) const {
    const auto found = std::find(graph_.inputs.begin() + 2, graph_.inputs.end(), value);
    return found == graph_.inputs.end() ? kAbsent : loop_.inputs[found - graph_.inputs.begin()];
  }

  // The list whose element for this turn is a bound of the slice.
  ValueId list_behind(const Node& slice, size_t input) {
    const ValueId bound = input < slice.inputs.size() ? slice.inputs[input] : kAbsent;
    const Node* take = lookup(lowering_, before_unsqueeze(lowering_, bound, 0));
    return take && take->inputs[1] == graph_.inputs[0] ? captured(take->inputs[0]) : kAbsent;
  }

  ValueId reduced_rows(ValueId result, stw_reduce& reduce) {
    if (const Node* node = lowering_.made_by(result, "ReduceMax")) {
      reduce = STW_REDUCE_MAX;
      const bool fits =
          lists(Lowering::setting(*node, 1), 0) && integer_of(node->attributes, "keepdims", 1) == 0;
      return fits ? node->inputs[0] : kAbsent;
    }
    const Node* sum = lowering_.made_by(result, "sum");
    const Node* node = sum ? sum : lowering_.made_by(result, "mean");
    reduce = sum ? STW_REDUCE_SUM : STW_REDUCE_MEAN;
    const bool fits = node && lists(tensor_of(*node->attributes.find("axes")), 0) &&
                      integer_of(node->attributes, "keep_axes", 0) == 0;
    return fits ? node->inputs[0] : kAbsent;
  }

  const Node& loop_;
  Graph graph_;
  Lowering lowering_;
};

bool is_list(const Facts& facts) { return facts.ndim() == 1 && !facts.changed; }
bool is_index_list(const Facts& facts) { return is_list(facts) && is_index(facts.dtype); }

bool is_length_of(Lowering& lowering, const std::vector<Term>& terms, ValueId list) {
  return terms.size() == 1 && terms[0] == dim_term(lowering, list, 0);
}

// Whether `ends` is `bounds` without its first element.
bool follows(Lowering& lowering, ValueId ends, ValueId bounds) {
  if (const Node* tail = run_of_rows(lowering, ends)) {
    return tail->inputs[0] == bounds && lists(Lowering::setting(*tail, 1), 1) &&
           lists(Lowering::setting(*tail, 2), INT64_MAX);
  }
  const Integers all(lowering.constant(bounds));
  return lowering[ends].constant && !all.empty() &&
         std::ranges::equal(all.subspan(1), Integers(lowering.constant(ends)));
}

}  // namespace

bool replace_bag_loop(Lowering& lowering, const Node& node) {
  if (!is(node, "Loop")) return false;
  const Graph& body = **find_attribute<std::shared_ptr<const Graph>>(node.attributes, "body");
  const Tensor going = Lowering::setting(node, 1);
  const auto is_onnx = [](const Node& inner) { return inner.op->domain == Domain::kOnnx; };
  if (std::ssize(node.inputs) != 2 + integer_of(node.attributes, kCapturedAttribute, 0) ||
      node.inputs[1] != kAbsent || (going && number_in(going, "cond") == 0) ||
      body.outputs.size() != 2 || body.nodes.size() > kMaxBodyNodes ||
      !std::ranges::all_of(body.nodes, is_onnx)) {
    return false;
  }
  const std::optional<BagParts> parts = Body(lowering, node, body).parts();
  if (!parts) return false;
  const auto [table, ids, bounds, ends, weights, reduce] = *parts;
  if (!lowering[table].is_float() || lowering[table].ndim() != 2 || !is_index_list(lowering[ids]) ||
      !is_index_list(lowering[bounds]) || !is_index_list(lowering[ends]) ||
      (weights != kAbsent && !is_list(lowering[weights])) || !follows(lowering, ends, bounds) ||
      !is_length_of(lowering, terms_of_setting(lowering, node, 0), ends)) {
    return false;
  }

  const Node* joined = lowering.made_by(bounds, "concat");
  const bool to_the_end = joined && joined->inputs.size() == 2 &&
                          is_length_of(lowering, terms_of(lowering, joined->inputs[1]), ids);
  const ValueId inputs[] = {table, ids, to_the_end ? joined->inputs[0] : bounds, weights};
  Node& bag = lowering.emit(&kLoopBag, inputs, node.outputs[0]);
  bag.attributes.set("reduce", reduce);
  bag.attributes.set("include_last_offset", int64_t{!to_the_end});
  Facts& out = lowering[node.outputs[0]];
  out.dtype = lowering[table].dtype;
  out.shape = Shape{lowering[ends].dim(0), lowering[table].dim(1)};
  return true;
}

}  // namespace stw::graph::onnx
