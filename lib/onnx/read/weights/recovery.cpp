#include "onnx/read/weights/recovery.hpp"

#include <map>
#include <unordered_map>

#include "graph/uses.hpp"
#include "onnx/definition.hpp"
#include "onnx/names.hpp"
#include "onnx/read/weights/choices.hpp"
#include "onnx/read/weights/detaches.hpp"
#include "onnx/read/weights/linear_layers.hpp"
#include "onnx/read/weights/origins.hpp"
#include "onnx/schema.hpp"
#include "ops/internal.hpp"

namespace stw::onnx {
namespace {

// A larger mapped table is searched for its padding row only at its two ends, where vocabularies
// keep their special tokens, so that mapping it does not read it.
constexpr int64_t kMaxSearchedBytes = 1 << 20;
constexpr int64_t kSearchedEndRows = 1024;

bool holds_floats(const Value& value) {
  return value.initializer && is_floating(value.initializer.stored().dtype());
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

// Of floats of `size` bytes, which have their sign in the last one's top bit.
bool are_zeros(std::string_view bytes, size_t size) {
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (bytes[i] != 0 && (bytes[i] != '\x80' || (i + 1) % size != 0)) return false;
  }
  return true;
}

// A table's only row of zeros. Of several it is row 0, unless most of the table is still zero.
int64_t guess_padding_row(const Tensor& table) {
  const int64_t rows = table.shape()[0];
  const int64_t row_bytes = table.bytes() / rows;
  const bool whole = table.bytes() <= kMaxSearchedBytes || !table.storage().read_only();
  int64_t first = -1;
  int64_t zeros = 0;
  int64_t searched = 0;
  for (int64_t row = 0; row < rows; ++row, ++searched) {
    if (!whole && row == kSearchedEndRows) row = std::max(row, rows - kSearchedEndRows);
    const std::string_view bytes(table.data<char>() + row * row_bytes, row_bytes);
    if (are_zeros(bytes, size_of(table.dtype())) && zeros++ == 0) first = row;
  }
  if (zeros == 1) return rows > 1 ? first : -1;
  return first == 0 && 2 * zeros < searched ? 0 : -1;
}

// The module's part of a node's name, as "/encoder/fc" is of "/encoder/fc/MatMul".
std::string_view module_of(const Node& node) {
  return std::string_view(node.name).substr(0, node.name.rfind('/'));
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
      value = {value.name, tensor.dtype(), std::vector<Dim>(), tensor};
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
      if (is_matrix(graph_.values[value]) && may_be_transpose(value) && is_inner(value))
        folded.push_back(value);
    }
    for (ValueId value = 0; value < count && !folded.empty(); ++value) {
      if (is_matrix(graph_.values[value]) && !may_be_transpose(value))
        named.emplace(fingerprint(graph_.values[value].initializer), value);
    }
    for (const ValueId value : folded) {
      const Tensor weight = graph_.values[value].initializer;
      const auto found = named.find(fingerprint(weight));
      if (found == named.end()) continue;
      const Value& source = graph_.values[found->second];
      const Origin& origin = origins_.nodes[readers_[value]];
      // A reader's note names a Linear layer's weight, and the value's own note any other.
      const bool of_layer = origin.known && is_folded(value);
      const auto noted = origins_.folded_from.find(graph_.values[value].name);
      const bool is_noted = !of_layer && noted != origins_.folded_from.end();
      if ((of_layer && std::ranges::count(origin.parameters, source.name) == 0) ||
          (is_noted && std::ranges::count(noted->second, std::string_view(source.name)) == 0)) {
        continue;
      }
      const bool is_certain = of_layer || (is_noted && is_transpose_name(noted->first));
      const Tensor turned = ops::transpose(host_, source.initializer, {});
      if (turned.shape() == weight.shape() && are_equal(turned, weight) &&
          (is_certain || !is_uniform(weight))) {
        ties_.push_back(tie(graph_, value, found->second, true));
      }
    }
  }

  // Dynamo does not note how it worked out any other constant, such as a slice of a table.
  void list_folded_copies() {
    if (origins_.folded_from.empty()) return;
    std::unordered_set<std::string_view> weights;
    for (const Value& value : graph_.values) {
      if (holds_floats(value)) weights.insert(value.name);
    }
    for (const Value& value : graph_.values) {
      const auto noted = origins_.folded_from.find(value.name);
      if (!holds_floats(value) || noted == origins_.folded_from.end()) continue;
      for (const std::string_view source : noted->second) {
        if (weights.contains(source))
          graph_.metadata.set(join({kUntiedPrefix, value.name}), std::string(source));
      }
    }
  }

  // TorchScript keeps one of several equal parameters, and writes each other one as an Identity of
  // it. A parameter that modules share has one name, and needs none. A folded weight is written
  // anew for each call of its module, and those stay one. The second call of "fc" is named
  // "fc_1", as another module may be, so a layer is known by its bias if it has one.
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
        if (input != kAbsent && !is(node, "Identity") && holds_floats(graph_.values[input])) {
          of_module.emplace(std::pair(input, module_of(node)), input);
          if (const std::string_view bias = bias_after(node); !bias.empty())
            of_module.emplace(std::pair(input, bias), input);
        }
      }
    }
    std::ranges::sort(merges);
    for (const auto& [reader, place] : merges) {
      const ValueId source = graph_.nodes[place].inputs[0];
      const ValueId value = graph_.nodes[place].outputs[0];
      const Tensor weight = graph_.values[source].initializer;
      const std::string_view module = module_of(graph_.nodes[reader]);
      const std::string_view bias = bias_after(graph_.nodes[reader]);
      auto same = of_module.find({source, bias.empty() ? without_number(module) : bias});
      if (bias.empty() && without_number(module) == module && is_folded(value) &&
          is_uniform(weight))
        same = of_module.end();
      if (is_folded(value) && same != of_module.end()) {
        ties_.push_back(tie(graph_, value, same->second, false));
      } else {
        untie(host_, graph_, value, source, weight);
        of_module.emplace(std::pair(source, module), value);
        if (!bias.empty()) of_module.emplace(std::pair(source, bias), value);
      }
      dropped_[place] = true;
    }
  }

  // Dynamo has the readers of equal parameters read one initializer.
  void split_by_origin() {
    if (origins_.parameters.empty()) return;
    find_linear_layers(graph_, origins_);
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
    restore_biases(graph_, origins_);
  }

  // Dynamo notes an Embedding's padding_idx. TorchScript leaves only the zeros that it starts with.
  void choose_for_lookups() {
    std::unordered_map<ValueId, int64_t> guesses;
    for (size_t place = 0; place < graph_.nodes.size(); ++place) {
      const Node& node = graph_.nodes[place];
      if (origins_.nodes[place].known || !reads_table(node) || guesses.contains(node.inputs[0]))
        continue;
      const int32_t maker = uses_.producer(node.inputs[1]);
      if (maker < 0 || !is(graph_.nodes[maker], "Constant"))
        guesses[node.inputs[0]] = guess_padding_row(graph_.values[node.inputs[0]].initializer);
    }
    for (size_t place = 0; place < graph_.nodes.size(); ++place) {
      Node& node = graph_.nodes[place];
      const Origin& origin = origins_.nodes[place];
      if (!reads_table(node)) continue;
      const auto guess = guesses.find(node.inputs[0]);
      const bool guessed = !origin.known && guess != guesses.end();
      node.attributes.set(kPaddingAttribute, guessed ? guess->second : origin.padding_row);
      if (origin.scales_by_frequency) node.attributes.set(kFrequencyAttribute, int64_t{1});
    }
    list_lookup_choices(graph_);
  }

  void finish() && {
    std::vector<std::pair<size_t, Node>> detaches = restore_detaches(graph_, origins_);
    auto next = detaches.begin();
    std::vector<Node> nodes = std::move(ties_);
    for (size_t place = 0; place < graph_.nodes.size(); ++place) {
      for (; next != detaches.end() && next->first == place; ++next)
        nodes.push_back(std::move(next->second));
      if (!dropped_[place]) nodes.push_back(std::move(graph_.nodes[place]));
    }
    graph_.nodes = std::move(nodes);
  }

 private:
  // Whether a node reads it, and it is no output of the graph.
  bool is_inner(ValueId value) const { return value != kAbsent && readers_[value] >= 0; }
  bool is_folded(ValueId value) const { return is_folded_name(graph_.values[value].name); }

  bool may_be_transpose(ValueId value) const {
    const std::string& name = graph_.values[value].name;
    return is_folded(value) || (!origins_.declared.empty() && !origins_.parameters.contains(name) &&
                                (is_transpose_name(name) || without_number(name) == "detach"));
  }

  bool reads_table(const Node& node) const {
    return is_lookup(node) && is_matrix(graph_.values[node.inputs[0]]);
  }

  // The name of the bias that is added to a MatMul's result; empty if there is none.
  std::string_view bias_after(const Node& node) const {
    if (!is(node, "MatMul") || !is_inner(node.outputs[0])) return {};
    const Node& sum = graph_.nodes[readers_[node.outputs[0]]];
    if (!is(sum, "Add") || module_of(sum) != module_of(node)) return {};
    for (const ValueId input : sum.inputs) {
      if (graph_.values[input].name.ends_with("bias")) return graph_.values[input].name;
    }
    return {};
  }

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

void recover_weights(Graph& graph, std::string_view bytes, std::span<const size_t> places,
                     std::string_view producer) {
  const bool from_pytorch = producer == "pytorch";
  Recovery recovery(graph, from_pytorch ? read_origins(bytes, places) : Origins());
  // PyTorch writes parameters as initializers, so its constants are masks and the like.
  if (!from_pytorch || std::ranges::none_of(graph.values, holds_floats)) recovery.lift_constants();
  if (from_pytorch) {
    recovery.tie_folded_transposes();
    recovery.list_folded_copies();
    recovery.split_identities();
    recovery.split_by_origin();
    recovery.choose_for_lookups();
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

}  // namespace stw::onnx
