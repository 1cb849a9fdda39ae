// Finds the Loops that PyTorch's exporters write for an EmbeddingBag. Each body is imported in line
// with stand-ins for its own inputs, only to be matched: nothing reads those nodes afterwards.

#include "onnx/import/idioms.hpp"
#include "onnx/import/pattern.hpp"

namespace stw::onnx {
namespace {

// Dynamo's unoptimised bodies have about 80, with their subgraphs.
constexpr int64_t kMaxBodyNodes = 200;

// Whether the body is small, and has only nodes that can be dropped if nothing reads them.
bool is_plain_body(const Graph& body, int64_t& budget) {
  for (const Node& node : body.nodes) {
    if (--budget < 0 || node.op->domain != Domain::kOnnx || node.op->random) return false;
    for (const auto& entry : node.attributes.entries()) {
      const auto* inner = std::get_if<std::shared_ptr<const Graph>>(&entry.second);
      if (inner && !is_plain_body(**inner, budget)) return false;
    }
  }
  return true;
}

// Gives the body's inputs and its outputs. A carried scalar is taken for an i64 counter.
std::pair<std::vector<ValueId>, std::vector<ValueId>> flatten_body(NodeImport& loop) {
  std::vector<ValueId> inputs = loop.inputs;
  for (size_t i = 0; i < kLoopHead + carried_count(loop.node); ++i) {
    const bool is_counter = i < kLoopHead || loop.type(i).ndim() == 0;
    inputs[i] =
        loop.builder.add_value(is_counter ? Type{i == 1 ? STW_BOOL : STW_I64, Shape()} : Type());
  }
  return {inputs,
          loop.builder.add_graph(subgraph_of(loop.node, "body"), inputs, Nesting::kFlattened)};
}

// The patterns name the operands `table`, `ids`, `bounds` and `weights`. Bag i has the ids from
// bounds[i] to bounds[i + 1].
class BagMatch {
 public:
  explicit BagMatch(NodeImport& loop)
      : loop_(loop),
        builder_(loop.builder),
        match_(builder_),
        first_inner_(static_cast<ValueId>(builder_.graph().values.size())) {
    std::tie(inputs_, results_) = flatten_body(loop);
    match_.define("lookup",
                  "take[axis=0](table,chosen)|"
                  "embedding[padding_index=-1,scale_by_frequency=0](table,chosen)");
  }

  //   for i in range(len(ends)):
  //     yield reduce(table[ids[bounds[i]:ends[i]]] * weights[bounds[i]:ends[i], None])
  std::optional<ValueId> from_torchscript() {
    match_.bind("i", inputs_[0]);
    match_.define("start", "unsqueeze(take[axis=0](bounds,i),0)");
    match_.define("end", "unsqueeze(take[axis=0](ends,i),0)");
    if (results_.size() != 2 || (results_[0] != inputs_[1] && builder_.number(results_[0]) != 1) ||
        (loop_[1] != kAbsent && builder_.number(loop_[1]) != 1) ||
        !match_reduction(results_[1], false) ||
        !match_(match_["part"],
                "$lookup|multiply($lookup,unsqueeze(slice_by(weights,$start,$end),1))") ||
        !match_(match_["chosen"], "slice_by(ids,$start,$end)") || !ends_follow_bounds() ||
        !equals(loop_[0], length_of("ends"))) {
      return {};
    }
    return emit_bag();
  }

  //   rows = table[ids] * weights[:, None]
  //   while i < count:
  //     part = rows[bounds[i]:bounds[i + 1]]    or, with a padding row, those of the other ids
  //     results.append(reduce(part) if len(part) else zeros); i += 1
  std::optional<ValueId> from_dynamo(size_t sequence) {
    const size_t counter = 1 - sequence;
    match_.bind("i", inputs_[kLoopHead + counter]);
    if (loop_[0] != kAbsent || loop_.is_read(counter) ||
        builder_.number(loop_[kLoopHead + counter]) != 0 ||
        !match_(results_[1 + counter], "next=add(i,1)") ||
        !match_(results_[0], "less(next,count)") ||
        !(match_(loop_[1], "less(0,count)") ||
          (builder_.number(loop_[1]) == 1 && builder_.number(match_["count"]) > 0)) ||
        !match_(results_[1 + sequence], "where(empty,zeros,pooled)") ||
        !is_filled_with(match_["zeros"], 0) || !(match_slices() || match_padded_bags()) ||
        !match_rows() || !counts_bags()) {
      return {};
    }
    const auto bag = emit_bag();
    if (!bag) return {};
    loop_.give(sequence, builder_.cast_like(*bag, match_["rows"]));
    return loop_.outputs[0];
  }

 private:
  SizeFormula length_of(std::string_view list) const {
    return size_formula(builder_.type(match_[list]).size(0));
  }

  bool equals(ValueId value, const SizeFormula& formula) {
    const auto formulas = builder_.formulas(value);
    return formulas && formulas->size() == 1 && (*formulas)[0] == formula;
  }

  bool is_filled_with(ValueId value, double number) {
    while (const Node* node = builder_.producer(value)) {
      if (!is_among(*node, " cast detach expand_to reshape unsqueeze ")) return false;
      value = node->inputs[0];
    }
    const Tensor& tensor = builder_.graph().values[value].initializer;
    if (!builder_.is_frozen(value) || tensor.is_encoded()) return false;
    const Tensor elements = ops::contiguous_on_host(tensor, STW_F64);
    return std::all_of(elements.data<double>(), elements.data<double>() + elements.size(),
                       [&](double element) { return element == number; });
  }

  // A reduction of `part` over its first axis.
  bool match_reduction(ValueId value, bool keep_axes) {
    const Node* node = builder_.producer(value);
    if (!node || (integer_of(node->attributes, "keep_axes", 0) != 0) != keep_axes) return false;
    reduce_ = is(*node, "sum")    ? STW_REDUCE_SUM
              : is(*node, "mean") ? STW_REDUCE_MEAN
                                  : STW_REDUCE_MAX;
    static_assert(STW_REDUCE_MAX == 5);
    return match_(value, "sum[axes=0](part)|mean[axes=0](part)|reduce_by[reduce=5](part,0)");
  }

  bool ends_follow_bounds() {
    if (match_(match_["ends"], "slice[axis=0,start=1,step=1](bounds)"))
      return integer_of(match_.node("ends").attributes, "stop", 0) == INT64_MAX;
    const auto all = builder_.integers(match_["bounds"]), ends = builder_.integers(match_["ends"]);
    return all && ends && !all->empty() && std::ranges::equal(std::span(*all).subspan(1), *ends);
  }

  // The last bag of a mean or a max is spelled out, to run to the end of the ids.
  bool match_slices() {
    if (!match_(match_["empty"],
                "equal(start=slice_by(bounds,at=reshape(i),add(at,1)),"
                "end=slice_by(bounds,add(at,1),add(at,2)))")) {
      return false;
    }
    match_.define("rows", "slice_by(rows,start,end)");
    match_.define("last_mean",
                  "where(greater(left=subtract(length,start),0),divide(total,cast(left)),"
                  "total=sum[axes=0,keep_axes=1]($rows))");
    const bool is_mean = match_(match_["pooled"], "where(equal(i,last),$last_mean,usual)");
    if (!match_reduction(match_[is_mean ? "usual" : "pooled"], true)) return false;
    if (is_mean && reduce_ != STW_REDUCE_MEAN) return false;
    return match_(match_["part"], "$rows|where(equal(i,last),slice_by(rows,start,length),$rows)");
  }

  // An inner loop lists the places of the ids that are not the padding row.
  bool match_padded_bags() {
    match_.define("id", "take[axis=0](ids,j)");
    match_.define(
        "listed",
        "where(logical_not(equal($id|where(less($id,0),add($id,table_rows),$id),padding)),"
        "concat(list,reshape(j)),list)");
    if (!match_(match_["empty"], "equal(prod(shape_of(places)),0)") ||
        !match_(match_["places"],
                "loop(less(start=take[axis=0](bounds,i),end=take[axis=0](bounds,add(i,1))),"
                "none,start,list,j,$listed,after=add(j,1),less(after,end))") ||
        builder_.type(match_["none"]).shape != Shape{0} ||
        !(builder_.number(match_["padding"]) >= 0)) {
      return false;
    }
    return match_reduction(match_["pooled"], true) &&
           match_(match_["part"], "take[axis=0](rows,places)");
  }

  bool match_rows() {
    if (!match_(match_["rows"], "cast(weighted)|weighted") ||
        !match_(match_["weighted"], "$lookup|multiply($lookup,column)") ||
        !match_(match_["chosen"], "ids")) {
      return false;
    }
    const ValueId column = match_["column"];
    if (column == kAbsent) return true;
    const Type type = builder_.type(column);
    if (type.ndim() != 2 || type.size(1) != 1) return false;
    if (is_filled_with(column, 1)) return true;
    if (column >= first_inner_ || (type.size(0) == 1 && length_of("ids") != number_formula(1)))
      return false;
    weights_ = match_(column, "unsqueeze(weights,1)")
                   ? kAbsent
                   : builder_.emit("reshape", {column}, {Shape{-1}});
    return true;
  }

  // Whether the loop has a turn for each bag, and its other numbers are what they should be.
  bool counts_bags() {
    const auto count = builder_.formulas(match_["count"]);
    if (!count || count->size() != 1) return false;
    const auto less_one = [](const SizeFormula& formula) {
      return combined(SizeStep::kSubtract, formula, number_formula(1));
    };
    const auto is = [&](std::string_view name, const SizeFormula& formula) {
      return match_[name] == kAbsent || equals(match_[name], formula);
    };
    find_offsets();
    return (*count)[0] ==
               (has_last_offset_ ? less_one(length_of("offsets")) : length_of("offsets")) &&
           is("last", less_one((*count)[0])) && is("length", length_of("ids")) &&
           is("table_rows", length_of("table"));
  }

  // The bounds are often the offsets, followed by the number of ids.
  void find_offsets() {
    Match joined(builder_);
    has_last_offset_ = !joined(match_["bounds"], "concat(offsets,end)") ||
                       !equals(joined["end"], length_of("ids"));
    match_.bind("offsets", has_last_offset_ ? match_["bounds"] : joined["offsets"]);
  }

  std::optional<ValueId> emit_bag() {
    find_offsets();
    const auto is_outer = [&](std::string_view name, int64_t ndim, bool (*has_type)(stw_dtype)) {
      const Type type = builder_.type(match_[name]);
      return match_[name] < first_inner_ && type.ndim() == ndim && has_type(type.dtype);
    };
    const ValueId weights = weights_ != kAbsent ? weights_ : match_["weights"];
    if (!is_outer("table", 2, is_floating) || !is_outer("ids", 1, is_index) ||
        !is_outer("offsets", 1, is_index) || (weights != kAbsent && reduce_ != STW_REDUCE_SUM) ||
        (match_["weights"] != kAbsent && !is_outer("weights", 1, is_floating))) {
      return {};
    }
    const auto padding = builder_.integers(match_["padding"]);
    if (!padding) return {};
    return builder_.emit("loop_bag", {match_["table"], match_["ids"], match_["offsets"], weights},
                         {reduce_, has_last_offset_, padding->empty() ? -1 : (*padding)[0]});
  }

  NodeImport& loop_;
  Builder& builder_;
  Match match_;
  ValueId first_inner_;
  std::vector<ValueId> inputs_, results_;  // of the body
  stw_reduce reduce_ = STW_REDUCE_NONE;
  ValueId weights_ = kAbsent;  // if the file has them only as a column
  bool has_last_offset_ = false;
};

}  // namespace

std::optional<ValueId> import_embedding_bag(NodeImport& loop) {
  const Graph& body = subgraph_of(loop.node, "body");
  if (int64_t budget = kMaxBodyNodes; !is_plain_body(body, budget)) return {};
  if (carried_count(loop.node) == 0) return BagMatch(loop).from_torchscript();
  const std::vector<int64_t> sequences = grown_sequences(loop.node);
  if (carried_count(loop.node) != 2 || sequences.size() != 1 || body.outputs.size() != 3) return {};
  return BagMatch(loop).from_dynamo(sequences[0]);
}

// A while loop with two carried values gives, for each of them, a node that patterns can match:
// loop(condition, its start, the other's, it in the body, the other, both next values, the next
// condition). The results of any other loop match nothing.
ValueId flatten_inner_loop(NodeImport& loop) {
  for (ValueId& output : loop.outputs) output = loop.builder.add_value();
  if (carried_count(loop.node) != 2 || loop[0] != kAbsent || loop[1] == kAbsent)
    return loop.outputs[0];
  const auto [in, out] = flatten_body(loop);
  for (size_t own = 0; own < 2; ++own) {
    const size_t other = 1 - own;
    loop.give(own, loop.emit("loop", {loop[1], loop[2 + own], loop[2 + other], in[2 + own],
                                      in[2 + other], out[1 + own], out[1 + other], out[0]}));
  }
  return loop.outputs[0];
}

}  // namespace stw::onnx
