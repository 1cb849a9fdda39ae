#include "graph/onnx/weights/recovery.hpp"

#include <map>
#include <unordered_map>

#include "graph/onnx/lowering/lowering.hpp"
#include "graph/onnx/names.hpp"
#include "graph/onnx/weights/choices.hpp"
#include "graph/onnx/weights/origins.hpp"
#include "graph/uses.hpp"

namespace stw::graph::onnx {
namespace {

// A larger table is searched for its padding row only at its two ends, where vocabularies keep
// their special tokens, so that mapping it does not read it.
constexpr int64_t kMaxSearchedBytes = 1 << 20;
constexpr int64_t kSearchedEndRows = 1024;

bool holds_floats(const Value& value) {
  return value.initializer && is_floating(value.initializer.dtype());
}

bool is_matrix(const Value& value) {
  return holds_floats(value) && value.initializer.ndim() == 2 && value.initializer.size() > 0;
}

bool are_equal(const Tensor& a, const Tensor& b) {
  Context host;
  return ops::read_integer(ops::sum(host, ops::not_equal(host, a, b), {})) == 0;
}

// As a weight that was filled with zeros or ones is. Two of those are equal without being one.
bool is_uniform(const Tensor& tensor) {
  return tensor.size() == 0 || are_equal(tensor, tensor.with_layout({}, {}));
}

// What a matrix has in common with its transpose: its type, its sizes and part of its diagonal.
std::string fingerprint(const Tensor& matrix) {
  const auto [low, high] = std::minmax({matrix.shape()[0], matrix.shape()[1]});
  const int64_t size = size_of(matrix.dtype());
  std::string print = join({matrix.dtype(), " ", low, " ", high, " "});
  for (int64_t i = 0; i < std::min<int64_t>(low, 4); ++i)
    print.append(matrix.data<char>() + i * (matrix.shape()[1] + 1) * size, size);
  return print.append(matrix.data<char>() + matrix.bytes() - size, size);
}

// A table's only row of zeros. Of several it is row 0, unless most of the table is still zero.
int64_t guess_padding_row(const Tensor& table) {
  const int64_t rows = table.shape()[0];
  const int64_t row_bytes = table.bytes() / rows;
  const bool whole = table.bytes() <= kMaxSearchedBytes;
  int64_t first = -1;
  int64_t zeros = 0;
  int64_t searched = 0;
  for (int64_t row = 0; row < rows; ++row, ++searched) {
    if (!whole && row == kSearchedEndRows) row = std::max(row, rows - kSearchedEndRows);
    const std::string_view bytes(table.data<char>() + row * row_bytes, row_bytes);
    if (bytes.find_first_not_of('\0') == std::string_view::npos && zeros++ == 0) first = row;
  }
  if (zeros == 1) return rows > 1 ? first : -1;
  return first == 0 && 2 * zeros < searched ? 0 : -1;
}

// The module's part of a node's name, as "/encoder/fc" is of "/encoder/fc/MatMul".
std::string_view module_of(const Node& node) {
  return std::string_view(node.name).substr(0, node.name.rfind('/'));
}

// TorchScript names the second call of a module "fc_1".
std::string_view first_call_of(std::string_view module) {
  const size_t mark = module.find_last_not_of("0123456789");
  const bool numbered = mark != std::string_view::npos && module[mark] == '_';
  return numbered ? module.substr(0, mark) : module;
}

class Recovery {
 public:
  Recovery(Graph& graph, Origins origins)
      : graph_(graph),
        origins_(std::move(origins)),
        uses_(graph),
        readers_(graph.values.size(), -1),
        dropped_(graph.nodes.size(), false) {
    origins_.nodes.resize(graph.nodes.size());
    for (int32_t place = static_cast<int32_t>(graph.nodes.size()) - 1; place >= 0; --place) {
      for (const ValueId input : graph.nodes[place].inputs) {
        if (input != kAbsent) readers_[input] = place;
      }
    }
    for (const ValueId output : graph.outputs) readers_[output] = -1;
  }

  // Paddle2ONNX and frozen models keep weights in Constant nodes. A single number is taken for part
  // of a formula, unless it is a layer's bias.
  void lift_constants() {
    for (size_t place = 0; place < graph_.nodes.size(); ++place) {
      const Node& node = graph_.nodes[place];
      if (!is(node, "Constant") || !is_inner(node.outputs[0])) continue;
      const Tensor tensor = constant_of(node.attributes);
      if (!tensor || !is_floating(tensor.dtype()) || tensor.ndim() == 0 ||
          (tensor.size() <= 1 && !is_bias(node.outputs[0]))) {
        continue;
      }
      Value& value = graph_.values[node.outputs[0]];
      value = {value.name, tensor.dtype(), std::vector<Extent>(), tensor};
      for (const int64_t size : tensor.shape()) value.shape->push_back({size});
      dropped_[place] = true;
    }
  }

  // Constant folding stores the transpose of a Linear layer's weight on its own, even where that
  // weight is also an Embedding's.
  void tie_folded_transposes() {
    std::unordered_map<std::string, ValueId> named;
    const auto count = static_cast<ValueId>(graph_.values.size());
    std::vector<ValueId> folded;
    for (ValueId value = 0; value < count; ++value) {
      if (is_matrix(graph_.values[value]) && is_folded(value) && is_inner(value))
        folded.push_back(value);
    }
    for (ValueId value = 0; value < count && !folded.empty(); ++value) {
      if (is_matrix(graph_.values[value]) && !is_folded(value))
        named.emplace(fingerprint(graph_.values[value].initializer), value);
    }
    for (const ValueId value : folded) {
      const Tensor weight = graph_.values[value].initializer;
      const auto found = named.find(fingerprint(weight));
      if (found == named.end()) continue;
      const Value& source = graph_.values[found->second];
      const Origin& origin = origins_.nodes[readers_[value]];
      if (origin.known && std::ranges::count(origin.parameters, source.name) == 0) continue;
      const Tensor turned = ops::transpose(host_, source.initializer, {});
      if (turned.shape() == weight.shape() && are_equal(turned, weight) &&
          (origin.known || !is_uniform(weight))) {
        ties_.push_back(tie(graph_, value, found->second, true));
      }
    }
  }

  // TorchScript keeps one of several equal parameters, and writes each other one as an Identity of
  // it. A parameter that modules share has one name, and needs none. A folded weight is written
  // anew for each call of its module, and those stay one.
  void split_identities() {
    std::map<std::pair<ValueId, std::string_view>, ValueId> of_module;
    std::vector<std::pair<int32_t, size_t>> merges;  // the first reader, and the Identity
    for (size_t place = 0; place < graph_.nodes.size(); ++place) {
      const Node& node = graph_.nodes[place];
      if (is(node, "Identity") && node.name.starts_with("Identity_") &&
          holds_floats(graph_.values[node.inputs[0]]) && is_inner(node.outputs[0])) {
        merges.emplace_back(readers_[node.outputs[0]], place);
      }
    }
    if (merges.empty()) return;
    for (const Node& node : graph_.nodes) {
      for (const ValueId input : node.inputs) {
        if (input != kAbsent && !is(node, "Identity") && holds_floats(graph_.values[input]))
          of_module.emplace(std::pair(input, module_of(node)), input);
      }
    }
    std::ranges::sort(merges);
    for (const auto& [reader, place] : merges) {
      const ValueId source = graph_.nodes[place].inputs[0];
      const ValueId value = graph_.nodes[place].outputs[0];
      const Tensor weight = graph_.values[source].initializer;
      const std::string_view module = module_of(graph_.nodes[reader]);
      auto same = of_module.find({source, first_call_of(module)});
      if (first_call_of(module) == module && is_folded(value) && is_uniform(weight))
        same = of_module.end();
      if (is_folded(value) && same != of_module.end()) {
        ties_.push_back(tie(graph_, value, same->second, false));
      } else {
        untie(host_, graph_, value, source, weight);
        of_module.emplace(std::pair(source, module), value);
      }
      dropped_[place] = true;
    }
  }

  // Dynamo has the readers of equal parameters read one initializer.
  void split_by_origin() {
    if (origins_.parameters.empty()) return;
    ValueNames names;
    for (const Value& value : graph_.values) names.claim(value.name);
    std::unordered_map<std::string, ValueId> weights;  // of each parameter
    std::unordered_map<std::string, ValueId> transposes;
    std::unordered_set<ValueId> taken;             // folded weights that a parameter has
    std::unordered_map<ValueId, ValueId> sources;  // of the copies
    for (ValueId value = 0; value < std::ssize(graph_.values); ++value) {
      if (graph_.values[value].initializer) weights.emplace(graph_.values[value].name, value);
    }
    for (size_t place = 0; place < graph_.nodes.size(); ++place) {
      for (const auto& [input, parameter] : parameters_read(place)) {
        const ValueId source = *input;
        const bool folded = is_folded(source);
        const auto [entry, is_new] = (folded ? transposes : weights).emplace(parameter, source);
        if (is_new && !(folded && taken.insert(source).second)) {
          entry->second = static_cast<ValueId>(graph_.values.size());
          graph_.values.push_back({names.claim(folded ? graph_.values[source].name : parameter)});
          untie(host_, graph_, entry->second, source, graph_.values[source].initializer);
          sources.emplace(entry->second, source);
        }
        const auto copy = sources.find(entry->second);
        if (copy != sources.end() && copy->second == source) *input = entry->second;
      }
    }
  }

  // Dynamo notes an Embedding's padding_idx. TorchScript leaves only the zeros that it starts with.
  void list_padding_rows() {
    std::unordered_set<ValueId> searched;
    for (size_t place = 0; place < graph_.nodes.size(); ++place) {
      const Node& node = graph_.nodes[place];
      if (!is_lookup(node) || !is_matrix(graph_.values[node.inputs[0]])) continue;
      const Value& table = graph_.values[node.inputs[0]];
      const Origin& origin = origins_.nodes[place];
      const int32_t maker = uses_.producer(node.inputs[1]);
      const bool fixed = maker >= 0 && is(graph_.nodes[maker], "Constant");
      if (!origin.known && (fixed || !searched.insert(node.inputs[0]).second)) continue;
      const int64_t row = origin.known ? origin.padding_row : guess_padding_row(table.initializer);
      if (row >= 0) graph_.metadata.set(join({kPaddingPrefix, table.name}), join({row}));
    }
  }

  void finish() && {
    std::vector<Node> nodes = std::move(ties_);
    for (size_t place = 0; place < graph_.nodes.size(); ++place) {
      if (!dropped_[place]) nodes.push_back(std::move(graph_.nodes[place]));
    }
    graph_.nodes = std::move(nodes);
  }

 private:
  // Whether a node reads it, and it is no output of the graph.
  bool is_inner(ValueId value) const { return value != kAbsent && readers_[value] >= 0; }
  bool is_folded(ValueId value) const { return is_folded_name(graph_.values[value].name); }

  bool is_bias(ValueId value) const {
    const Node& reader = graph_.nodes[readers_[value]];
    const auto is_product = [&](ValueId input) {
      return uses_.producer(input) >= 0 && is(graph_.nodes[uses_.producer(input)], "MatMul");
    };
    return is(reader, "Gemm") ||
           (is(reader, "Add") && std::ranges::any_of(reader.inputs, is_product));
  }

  // The node's inputs that stand for parameters, each with its name in the module.
  std::vector<std::pair<ValueId*, std::string>> parameters_read(size_t place) {
    Node& node = graph_.nodes[place];
    const Origin& origin = origins_.nodes[place];
    std::vector<std::pair<ValueId*, std::string>> found;
    for (ValueId& input : node.inputs) {
      if (input == kAbsent || !holds_floats(graph_.values[input])) continue;
      if (origins_.parameters.contains(graph_.values[input].name) ||
          (origin.linear && is(node, "MatMul") && is_folded(input))) {
        found.emplace_back(&input, "");
      }
    }
    // A Linear layer may be a product and a sum, or have lost a bias of zeros.
    std::span<const std::string> names = origin.parameters;
    if (origin.linear && found.size() == 1 && names.size() == 2)
      names = is(node, "Add") ? names.last(1) : names.first(1);
    if (names.size() != found.size()) return {};
    for (size_t i = 0; i < found.size(); ++i) found[i].second = names[i];
    return found;
  }

  Graph& graph_;
  Origins origins_;
  Context host_;
  const Uses uses_;
  std::vector<int32_t> readers_;  // the first of each value; -1 for an output, or if there is none
  std::vector<uint8_t> dropped_;  // for each node
  std::vector<Node> ties_;        // which go first
};

}  // namespace

void recover_weights(Graph& graph, std::string_view bytes, std::string_view producer) {
  const bool from_pytorch = producer == "pytorch";
  Recovery recovery(graph, from_pytorch ? read_origins(bytes) : Origins());
  // PyTorch writes parameters as initializers, so its constants are masks and the like.
  if (!from_pytorch || std::ranges::none_of(graph.values, holds_floats)) recovery.lift_constants();
  if (from_pytorch) {
    recovery.tie_folded_transposes();
    recovery.split_identities();
    recovery.split_by_origin();
    recovery.list_padding_rows();
  }
  std::move(recovery).finish();
}

void own_running_statistics(Graph& graph) {
  Context host;
  host.recording = false;
  for (const Node& node : graph.nodes) {
    if (!is(node, "BatchNormalization") || integer_of(node.attributes, "training_mode", 0) == 0)
      continue;
    for (const ValueId input : std::span(node.inputs).last(2)) {
      Tensor& tensor = graph.values[input].initializer;
      if (tensor && tensor.storage().read_only()) tensor = ops::transfer(host, tensor);
    }
  }
}

}  // namespace stw::graph::onnx
