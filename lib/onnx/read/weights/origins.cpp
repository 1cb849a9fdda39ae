#include "onnx/read/weights/origins.hpp"

#include <charconv>
#include <unordered_map>

#include "onnx/export/calls.hpp"
#include "onnx/message.hpp"
#include "onnx/schema.hpp"

namespace stw::onnx {
namespace {

using Placeholders = std::unordered_map<std::string_view, std::string_view>;

// The value of an entry among a message's metadata; empty if it has none.
template <class Field>
std::string_view note_of(std::string_view bytes, std::string_view key) {
  for (Message message(bytes); message.next();) {
    if (message.field<Field>() != Field::kMetadata) continue;
    std::string_view name;
    std::string_view value;
    for (Message entry(message.bytes()); entry.next();) {
      if (entry.field<EntryField>() == EntryField::kKey) name = entry.bytes();
      if (entry.field<EntryField>() == EntryField::kValue) value = entry.bytes();
    }
    if (name == key) return value;
  }
  return {};
}

// Empty if there is no `mark`.
std::string_view text_after(std::string_view mark, std::string_view text) {
  const size_t place = text.find(mark);
  return place == std::string_view::npos ? std::string_view() : text.substr(place + mark.size());
}

// From lines such as: p_items_weight: PARAMETER target='items.weight'
Placeholders read_placeholders(std::string_view signature, Origins& origins) {
  Placeholders names;
  while (!signature.empty()) {
    std::string_view line = take_until('\n', signature);
    const std::string_view placeholder = take_until(':', line);
    if (!line.starts_with(" PARAMETER") && !line.starts_with(" BUFFER")) continue;
    line = text_after("target='", line);
    if (line.empty()) continue;
    const std::string_view name = take_until('\'', line);
    names.emplace(placeholder, name);
    origins.parameters.emplace(name);
    origins.declared.push_back(name);
  }
  return names;
}

// From a list such as: ['', 'layers', 'layers.0']
std::vector<std::string_view> read_list(std::string_view list) {
  std::vector<std::string_view> items;
  for (take_until('\'', list); !list.empty(); take_until('\'', list))
    items.push_back(take_until('\'', list));
  return items;
}

void read_folding(std::string_view declaration, Origins& origins) {
  std::vector<std::string_view> sources =
      read_list(note_of<ValueInfoField>(declaration, "pkg.onnxscript.optimizer.folded_from"));
  std::erase_if(sources,
                [&](auto name) { return !origins.parameters.contains(std::string(name)); });
  for (Message message(declaration); !sources.empty() && message.next();) {
    if (message.field<ValueInfoField>() == ValueInfoField::kName)
      origins.folded_from.emplace(message.bytes(), sources);
  }
}

Origin read_origin(std::string_view node, const Placeholders& names) {
  const std::string_view call = note_of<NodeField>(node, "pkg.torch.onnx.fx_node");
  const std::string_view function = text_after("[target=torch.ops.aten.", call);
  Origin origin = {!call.empty(), function.starts_with("linear.")};
  origin.detaches = function.starts_with("detach.");
  origin.call = call;
  const auto scopes = read_list(note_of<NodeField>(node, "pkg.torch.onnx.name_scopes"));
  if (scopes.size() > 1) origin.module = scopes[scopes.size() - 2];
  std::string_view arguments = text_after("(args = (", call);
  arguments = take_until(')', arguments);
  for (int64_t place = 0; !arguments.empty(); ++place) {
    const std::string_view argument = take_until(',', arguments);
    std::string_view name = text_after("%", argument);
    origin.arguments.push_back(take_until(']', name));
    if (place == 3 && function.starts_with("embedding."))
      origin.scales_by_frequency = argument == " True";
    if (const auto found = names.find(text_after("%", argument)); found != names.end())
      origin.parameters.emplace_back(found->second);
    if (place == 2 && function.starts_with("embedding.")) {
      const std::string_view digits = text_after(" ", argument);
      std::from_chars(digits.data(), digits.data() + digits.size(), origin.padding_row);
    }
  }
  return origin;
}

}  // namespace

std::string_view without_number(std::string_view name) {
  const size_t mark = name.find_last_not_of("0123456789");
  const bool numbered = mark != std::string_view::npos && name[mark] == '_';
  return numbered ? name.substr(0, mark) : name;
}

Origins read_origins(std::string_view graph, std::span<const size_t> places) {
  Origins origins;
  const Placeholders names = read_placeholders(
      note_of<GraphField>(graph, "pkg.torch.export.ExportedProgram.graph_signature"), origins);
  const std::vector<std::string_view> nodes = fields_of(graph, GraphField::kNode);
  for (size_t i = 0; i < places.size(); ++i) {
    // The nodes of one call of a function share its notes.
    const bool repeats = i > 0 && places[i] == places[i - 1];
    origins.nodes.push_back(repeats ? origins.nodes.back() : read_origin(nodes[places[i]], names));
  }
  for (const std::string_view declaration : fields_of(graph, GraphField::kValueInfo)) {
    if (!names.empty()) read_folding(declaration, origins);
  }
  return origins;
}

}  // namespace stw::onnx
