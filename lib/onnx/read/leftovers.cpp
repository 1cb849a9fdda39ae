#include "onnx/read/leftovers.hpp"

#include "io/safetensors_header.hpp"
#include "onnx/message.hpp"
#include "onnx/read/graph_reader.hpp"
#include "onnx/schema.hpp"

namespace stw::onnx {
namespace {

// Strewn aligns data with doc strings of spaces.
bool is_padding(std::string_view text) { return text.find_first_not_of(' ') == text.npos; }

class Collector {
 public:
  Collector(const Exemptions& exemptions, TensorReader& tensors)
      : exemptions_(exemptions), tensors_(tensors) {}

  Leftovers run(std::string_view model) && {
    std::string_view graph;
    for (Message message(model); message.next();) {
      if (message.field<ModelField>() == ModelField::kGraph) {
        graph = message.bytes();
      } else if (message.field<ModelField>() == ModelField::kIrVersion) {
        found_.ir_version = message.integer();
      } else if (is_left_over(message)) {
        found_.model += message.whole();
      }
    }
    found_.main_graph = add_graph(graph);
    found_.widened = exemptions_.widened;
    return std::move(found_);
  }

 private:
  bool is_left_over(Message& model) {
    switch (model.field<ModelField>()) {
      case ModelField::kProducerName:
      case ModelField::kProducerVersion:
        return false;
      case ModelField::kDocumentation:
        return !is_padding(model.bytes());
      case ModelField::kMetadata:
        return !is_text_entry(model.bytes());
      case ModelField::kOpsetImport: {
        const std::string_view domain = field_of(model.bytes(), OpsetField::kDomain);
        found_.imports_microsoft |= domain == kMicrosoftDomain;
        return !is_standard_domain(domain) && domain != kStrewnDomain;
      }
      default:
        return true;
    }
  }

  // Gives the graph's own leftovers.
  std::string add_graph(std::string_view graph) {
    std::string own;
    for (Message message(graph); message.next();) {
      const auto field = message.field<GraphField>();
      const bool is_declaration = field == GraphField::kInput || field == GraphField::kOutput ||
                                  field == GraphField::kValueInfo;
      if (!is_declaration && field != GraphField::kNode && field != GraphField::kInitializer) {
        own += message.whole();
      } else if (const std::string_view part = message.bytes(); exemptions_.skips(part)) {
        if (field != GraphField::kInitializer || !add_opaque(part)) own += message.whole();
      } else if (field == GraphField::kNode) {
        add_node(part);
      } else if (field == GraphField::kInitializer) {
        add_tensor(part, false);
      } else {
        found_.declarations += message.whole();
      }
    }
    return own;
  }

  void add_node(std::string_view node) {
    std::string_view output;
    std::string own;
    for (Message message(node); message.next();) {
      switch (message.field<NodeField>()) {
        case NodeField::kOutput:
          if (output.empty()) output = message.bytes();
          break;
        case NodeField::kAttribute:
          if (const auto body = field_of(message.bytes(), AttributeField::kGraph); !body.empty())
            add_subgraph(body);
          break;
        case NodeField::kInput:
        case NodeField::kName:
        case NodeField::kOperator:
        case NodeField::kDomain:
          break;
        default:
          own += message.whole();
      }
    }
    if (!own.empty()) found_.nodes.emplace(output, std::move(own));
  }

  void add_subgraph(std::string_view body) {
    std::string own = add_graph(body);
    found_.subgraphs.emplace(field_of(field_of(body, GraphField::kOutput), ValueInfoField::kName),
                             std::move(own));
  }

  void add_tensor(std::string_view tensor, bool is_opaque) {
    std::string own;
    for (Message message(tensor); message.next();) {
      const auto field = message.field<TensorField>();
      const bool is_kept = field == TensorField::kDocumentation ? !is_padding(message.bytes())
                           : field == TensorField::kDims || field == TensorField::kDataType
                               ? is_opaque
                               : field >= TensorField::kMetadata;
      if (is_kept) own += message.whole();
    }
    if (!own.empty()) found_.tensors.emplace(field_of(tensor, TensorField::kName), std::move(own));
  }

  bool add_opaque(std::string_view tensor) {
    Tensor bytes = tensors_.read_opaque(tensor);
    if (!bytes) return false;
    add_tensor(tensor, true);
    found_.opaque.emplace(field_of(tensor, TensorField::kName), std::move(bytes));
    return true;
  }

  const Exemptions& exemptions_;
  TensorReader& tensors_;
  Leftovers found_;
};

}  // namespace

bool is_text_entry(std::string_view entry) {
  const auto is_text = [](std::string_view text) {
    return text.find('\0') == text.npos && io::is_utf8(text);
  };
  return is_text(field_of(entry, EntryField::kKey)) && is_text(field_of(entry, EntryField::kValue));
}

Leftovers find_leftovers(std::string_view model, const Exemptions& exemptions,
                         TensorReader& tensors) {
  return Collector(exemptions, tensors).run(model);
}

}  // namespace stw::onnx
