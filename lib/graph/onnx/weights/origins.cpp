#include "graph/onnx/weights/origins.hpp"

#include <charconv>
#include <unordered_map>

#include "graph/onnx/calls.hpp"
#include "graph/onnx/message.hpp"
#include "graph/onnx/schema.hpp"

namespace stw::graph::onnx {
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
Placeholders read_placeholders(std::string_view signature) {
  Placeholders names;
  while (!signature.empty()) {
    std::string_view line = take_until('\n', signature);
    const std::string_view placeholder = take_until(':', line);
    if (!line.starts_with(" PARAMETER") && !line.starts_with(" BUFFER")) continue;
    line = text_after("target='", line);
    if (!line.empty()) names.emplace(placeholder, take_until('\'', line));
  }
  return names;
}

Origin read_origin(std::string_view call, const Placeholders& names) {
  const std::string_view function = text_after("[target=torch.ops.aten.", call);
  Origin origin = {!call.empty(), function.starts_with("linear.")};
  std::string_view arguments = text_after("(args = (", call);
  arguments = take_until(')', arguments);
  for (int64_t place = 0; !arguments.empty(); ++place) {
    const std::string_view argument = take_until(',', arguments);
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

Origins read_origins(std::string_view graph) {
  const Placeholders names = read_placeholders(
      note_of<GraphField>(graph, "pkg.torch.export.ExportedProgram.graph_signature"));
  Origins origins;
  for (const auto& entry : names) origins.parameters.emplace(entry.second);
  for (Message message(graph); message.next();) {
    if (message.field<GraphField>() != GraphField::kNode) continue;
    origins.nodes.push_back(
        read_origin(note_of<NodeField>(message.bytes(), "pkg.torch.onnx.fx_node"), names));
  }
  return origins;
}

}  // namespace stw::graph::onnx
