#include "onnx/export/calls.hpp"

#include <charconv>
#include <unordered_map>

#include "keys/key_set.hpp"
#include "onnx/definition.hpp"
#include "onnx/message.hpp"
#include "onnx/schema.hpp"
#include "ops/operands.hpp"

namespace stw::onnx {
namespace {

constexpr std::string_view kUnrecorded = "unrecorded";
constexpr std::string_view kPart = "part:";

// Always with an exponent or a word, which tells it from an integer.
std::string exact_text(double number) {
  char digits[32];
  return {digits,
          std::to_chars(digits, std::end(digits), number, std::chars_format::scientific).ptr};
}

void add_connections(std::string& text, const Graph& graph, char mark,
                     std::span<const ValueId> values) {
  for (const ValueId value : values) {
    (text += ' ') += mark;
    if (value != kAbsent) text += as_word(graph.values[value].name);
  }
}

// Each value that the file has in the place of a given one, and that one.
void add_replacements(std::string& text, char mark, const Graph& file,
                      std::span<const ValueId> stored, const Graph& given,
                      std::span<const ValueId> values) {
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i] == kAbsent || file.values[stored[i]].name == given.values[values[i]].name)
      continue;
    add_connections(text, file, mark, stored.subspan(i, 1));
    add_connections(text, given, mark, values.subspan(i, 1));
  }
}

// The kinds that Strewn's operators have.
void add_attribute(std::string& text, const std::string& name, const Attribute& attribute) {
  text += join({" ", name, "="});
  if (const auto* integer = std::get_if<int64_t>(&attribute)) text += join({*integer});
  if (const auto* real = std::get_if<double>(&attribute)) text += exact_text(*real);
  if (const auto* list = std::get_if<std::vector<int64_t>>(&attribute)) {
    text += '[';
    for (const int64_t integer : *list) text += join({integer, ","});
  }
}

// Of what the nodes do, whatever the bytes that encode them. Weights are no part of it.
std::string checksum_of(const Graph& graph, std::string_view lines) {
  uint64_t sum =
      keys::checksum(lines.data(), std::ssize(lines), static_cast<uint64_t>(graph.opset));
  std::string text;
  const auto absorb = [&] {
    sum = keys::checksum(text.data(), std::ssize(text), sum);
    text.clear();
  };
  for (const Node& node : graph.nodes) {
    text = node.op->name;
    // What subgraphs capture is in the reader's order, and in no file.
    const int64_t captured = integer_of(node.attributes, kCapturedAttribute, 0);
    add_connections(text, graph, '<', std::span(node.inputs).first(node.inputs.size() - captured));
    add_connections(text, graph, '>', node.outputs);
    for (const auto& [name, attribute] : node.attributes.entries()) {
      if (name == kCapturedAttribute) continue;
      const auto* real = std::get_if<double>(&attribute);
      add_attribute(text, name, real ? Attribute(double{static_cast<float>(*real)}) : attribute);
      if (const auto* word = std::get_if<std::string>(&attribute)) text += *word;
      // The constants of standard forms are short, and a long one may lie unread in a mapping.
      constexpr int64_t kMaxBytes = 1024;
      const auto* tensor = std::get_if<Tensor>(&attribute);
      if (tensor && tensor->bytes() <= kMaxBytes)
        text.append(ops::contiguous_on_host(*tensor, tensor->dtype()).data<char>(),
                    tensor->bytes());
    }
    absorb();
  }
  add_connections(text, graph, '<', graph.inputs);
  add_connections(text, graph, '>', graph.outputs);
  absorb();
  return join({sum});
}

int64_t parse_integer(std::string_view word) {
  int64_t integer = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), integer);
  if (error != std::errc() || end != word.data() + word.size())
    refuse("\"", word, "\" is no integer");
  return integer;
}

// Reads what `exact_text` wrote. Clang's library has no from_chars for this, and strtod takes the
// decimal point from the host's locale, so the point moves into the exponent.
double parse_real(std::string_view word) {
  std::string text(word);
  const size_t point = word.find('.');
  const size_t mark = word.find('e');
  if (point < mark && mark != word.npos) {
    const std::string_view fraction = word.substr(point + 1, mark - point - 1);
    std::string_view exponent = word.substr(mark + 1);
    if (exponent.starts_with('+')) exponent.remove_prefix(1);
    const int64_t power = std::max<int64_t>(parse_integer(exponent), INT32_MIN);
    text = join({word.substr(0, point), fraction, "e", power - std::ssize(fraction)});
  }
  char* end = nullptr;
  const double real = std::strtod(text.c_str(), &end);
  if (end != text.data() + text.size()) refuse("\"", word, "\" is no number");
  return real;
}

Attribute parse_attribute(std::string_view word) {
  if (word.starts_with('[')) {
    std::vector<int64_t> list;
    for (word.remove_prefix(1); !word.empty();)
      list.push_back(parse_integer(take_until(',', word)));
    return list;
  }
  if (word.find_first_of("en") == std::string_view::npos) return parse_integer(word);
  return parse_real(word);
}

// Makes the checks of a node that the reader makes, since a checksum is no proof.
class CallReader {
 public:
  explicit CallReader(const Graph& graph)
      : rest_(graph.nodes), defined_(graph.values.size(), false) {
    for (ValueId value = 0; value < std::ssize(graph.values); ++value) {
      values_.emplace(as_word(graph.values[value].name), value);
      defined_[value] = static_cast<bool>(graph.values[value].initializer);
    }
    for (const ValueId input : graph.inputs) defined_[input] = true;
  }

  Node read(std::string_view line) {
    const int64_t count = parse_integer(take_until(' ', line));
    if (count < 1 || count > std::ssize(rest_))
      refuse("a call takes ", count, " of ", rest_.size(), " nodes");
    const std::span<const Node> nodes = std::exchange(rest_, rest_.subspan(count)).first(count);
    const std::string_view op = take_until(' ', line);
    Node node = {nullptr, nodes.back().name};
    while (!line.empty()) read_word(node, take_until(' ', line));
    if (op.starts_with('@')) {
      const int64_t own = parse_integer(op.substr(1));
      if (own < 0 || own >= count) refuse("a call has no node ", own);
      const Node changes = std::exchange(node, nodes[own]);
      reconnect(node.inputs, changes.inputs);
      reconnect(node.outputs, changes.outputs);
      node.unrecorded = changes.unrecorded;
      node.part = changes.part;
    } else {
      node.op = find_strewn_operator(op);
      if (!node.op) refuse("Strewn has no operator ", op);
      node.op->bind(node, 0);
    }
    for (const ValueId input : node.inputs) {
      if (input != kAbsent && !defined_[input]) refuse("a value is used before it is defined");
    }
    for (const ValueId output : node.outputs) {
      if (output != kAbsent && std::exchange(defined_[output], true))
        refuse("a value is defined twice");
    }
    return node;
  }

  void finish(const Graph& graph) const {
    const auto is_defined = [&](ValueId value) { return defined_[value] != 0; };
    if (!rest_.empty() || !std::ranges::all_of(graph.outputs, is_defined))
      refuse("it ends too soon");
  }

 private:
  ValueId find(std::string_view name) const {
    if (name.empty()) return kAbsent;
    const auto found = values_.find(std::string(name));
    if (found == values_.end()) refuse("there is no value \"", name, "\"");
    return found->second;
  }

  static void reconnect(std::vector<ValueId>& values, const std::vector<ValueId>& pairs) {
    if (pairs.size() % 2 != 0 || std::ranges::count(pairs, kAbsent) > 0)
      refuse("a node's values are not replaced in pairs");
    for (size_t i = 0; i < pairs.size(); i += 2)
      std::ranges::replace(values, pairs[i], pairs[i + 1]);
  }

  void read_word(Node& node, std::string_view word) const {
    if (word.starts_with('<') || word.starts_with('>')) {
      (word[0] == '<' ? node.inputs : node.outputs).push_back(find(word.substr(1)));
    } else if (word == kUnrecorded) {
      node.unrecorded = true;
    } else if (word.starts_with(kPart)) {
      node.part = parse_integer(word.substr(kPart.size()));
    } else {
      const std::string_view name = take_until('=', word);
      node.attributes.set(name, parse_attribute(word));
    }
  }

  std::span<const Node> rest_;
  std::unordered_map<std::string, ValueId> values_;
  std::vector<uint8_t> defined_;
};

}  // namespace

std::string as_word(std::string_view name) {
  constexpr char kDigits[] = "0123456789ABCDEF";
  std::string word;
  for (const unsigned char byte : name) {
    if (byte > ' ' && byte != '%') {
      word += static_cast<char>(byte);
    } else {
      word += {'%', kDigits[byte / 16], kDigits[byte % 16]};
    }
  }
  return word;
}

std::string_view take_until(char separator, std::string_view& text) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

std::string list_calls(const Graph& given, const forms::Standardized& file) {
  std::string lines;
  bool is_needed = false;
  for (size_t place = 0, first = 0; place < given.nodes.size();
       first += file.spans[place++].count) {
    const Node& node = given.nodes[place];
    const auto [count, own] = file.spans[place];
    const bool is_onnx = node.op->domain == Domain::kOnnx;
    is_needed |= !is_onnx || count > 1 || node.unrecorded || node.part != 0;
    if (is_onnx) {
      const Node& stored = file.graph.nodes[first + own];
      lines += join({count, " @", own});
      add_replacements(lines, '<', file.graph, stored.inputs, given, node.inputs);
      add_replacements(lines, '>', file.graph, stored.outputs, given, node.outputs);
    } else {
      lines += join({count, " ", node.op->name});
      add_connections(lines, given, '<', node.inputs);
      add_connections(lines, given, '>', node.outputs);
      for (const auto& [name, attribute] : node.attributes.entries())
        add_attribute(lines, name, attribute);
    }
    if (node.unrecorded) (lines += ' ') += kUnrecorded;
    if (node.part != 0) lines += join({" ", kPart, node.part});
    lines += '\n';
  }
  return is_needed ? join({checksum_of(file.graph, lines), "\n", lines}) : "";
}

bool restore_calls(Graph& graph, std::string_view calls) {
  const std::string_view checksum = take_until('\n', calls);
  if (checksum != checksum_of(graph, calls)) return false;
  try {
    CallReader reader(graph);
    std::vector<Node> nodes;
    while (!calls.empty()) nodes.push_back(reader.read(take_until('\n', calls)));
    reader.finish(graph);
    graph.nodes = std::move(nodes);
  } catch (Error& error) {
    error.message = "its list of calls: " + error.message;
    throw;
  }
  return true;
}

}  // namespace stw::onnx
