#include "onnx/write/encoder.hpp"

#include <protozero/pbf_writer.hpp>

#include "onnx/definition.hpp"
#include "onnx/message.hpp"
#include "onnx/names.hpp"
#include "onnx/read/leftovers.hpp"
#include "onnx/read/value_reader.hpp"
#include "onnx/schema.hpp"
#include "ops/operands.hpp"

namespace stw::onnx {
namespace {

// Before it, every initializer had to be listed as an input.
constexpr int64_t kFirstIrWithDefaults = 4;

// One message. Any of the schema's enums names a field.
class Fields {
 public:
  struct Tag {
    template <class Field>
    Tag(Field field) : number(static_cast<uint32_t>(field)) {}
    uint32_t number;
  };

  Fields& integer(Tag tag, int64_t value) {
    protozero::pbf_writer(bytes).add_int64(tag.number, value);
    return *this;
  }
  Fields& real(Tag tag, double value) {
    protozero::pbf_writer(bytes).add_float(tag.number, static_cast<float>(value));
    return *this;
  }
  Fields& text(Tag tag, std::string_view value) {
    open(tag, std::ssize(value)).bytes += value;
    return *this;
  }
  Fields& message(Tag tag, const Fields& value) { return text(tag, value.bytes); }
  // A field whose `length` bytes are yet to come.
  Fields& open(Tag tag, int64_t length) {
    constexpr auto kWire = static_cast<uint32_t>(protozero::pbf_wire_type::length_delimited);
    protozero::add_varint_to_buffer(&bytes, tag.number << 3U | kWire);
    protozero::add_varint_to_buffer(&bytes, static_cast<uint64_t>(length));
    return *this;
  }
  Fields& entry(Tag tag, std::string_view key, std::string_view value) {
    return message(tag, Fields().text(EntryField::kKey, key).text(EntryField::kValue, value));
  }
  Fields& pad(Tag tag, size_t spaces) {
    return spaces > 0 ? text(tag, std::string(spaces, ' ')) : *this;
  }
  // Whole fields. Of two with one number that is not repeated, readers take the later.
  Fields& append(std::string_view fields) {
    bytes += fields;
    return *this;
  }

  std::string bytes;
};

const Leftovers& leftovers_of(const Graph& graph) {
  static const Leftovers none;
  return graph.leftovers ? *graph.leftovers : none;
}

std::string_view fields_for(const Leftovers::FieldsByName& all, const std::string& name) {
  const auto found = all.find(name);
  return found == all.end() ? std::string_view() : found->second;
}

int32_t element_type_in_file(const Leftovers& leftovers, const std::string& name, stw_dtype dtype) {
  const auto found = leftovers.widened.find(name);
  return found == leftovers.widened.end() ? element_type_of(dtype)
                                          : kWidenedTypes[static_cast<int>(found->second)];
}

Fields describe(const Tensor& tensor, const std::string& name) {
  Fields fields;
  for (const int64_t dim : tensor.shape()) fields.integer(TensorField::kDims, dim);
  fields.integer(TensorField::kDataType, element_type_of(tensor.dtype()));
  if (!name.empty()) fields.text(TensorField::kName, name);
  return fields;
}

// Of the main graph. An opaque initializer has no type here, since its leftovers give that.
Fields describe(const Graph& graph, const Value& value, size_t padding) {
  const Leftovers& leftovers = leftovers_of(graph);
  Fields fields;
  if (!leftovers.opaque.contains(value.name)) {
    for (const int64_t dim : value.initializer.shape()) fields.integer(TensorField::kDims, dim);
    fields.integer(TensorField::kDataType,
                   element_type_in_file(leftovers, value.name, value.initializer.dtype()));
  }
  fields.text(TensorField::kName, value.name)
      .pad(TensorField::kDocumentation, padding)
      .append(fields_for(leftovers.tensors, value.name));
  return fields;
}

Fields whole(const Tensor& tensor, const std::string& name = "") {
  const Tensor host = ops::contiguous_on_host(tensor, tensor.dtype());
  Fields fields = describe(tensor, name);
  fields.text(TensorField::kRawData, {host.data<char>(), static_cast<size_t>(host.bytes())});
  return fields;
}

Fields declaration(const Value& value, const std::string& name, const Leftovers& leftovers) {
  Fields fields;
  fields.text(ValueInfoField::kName, name);
  if (value.dtype == 0) return fields;
  Fields type;
  type.integer(TensorTypeField::kElementType,
               element_type_in_file(leftovers, value.name, value.dtype));
  if (value.shape) {
    Fields shape;
    for (const Dim& dim : *value.shape) {
      Fields field;
      if (dim.size >= 0) {
        field.integer(DimField::kValue, dim.size);
      } else if (!dim.name.empty()) {
        field.text(DimField::kName, dim.name);
      }
      shape.message(ShapeField::kDim, field);
    }
    type.message(TensorTypeField::kShape, shape);
  }
  fields.message(ValueInfoField::kType, Fields().message(TypeField::kTensor, type));
  return fields;
}

// A file's own declarations, which may say more than Strewn reads of them.
class OldDeclarations {
 public:
  explicit OldDeclarations(const Leftovers& leftovers) {
    for (Message message(leftovers.declarations); message.next();) {
      const auto field = message.field<GraphField>();
      const std::string_view bytes = message.bytes();
      all_.emplace(std::pair(field_of(bytes, ValueInfoField::kName), field), bytes);
    }
  }

  // Nothing if there is none, or if it is no longer true of the value.
  std::string_view find(const Value& value, GraphField field) const {
    const auto found = all_.find({value.name, field});
    if (found == all_.end()) return {};
    const Value old = read_value(found->second, "", true, true);
    return old.dtype == value.dtype && has_shape(value, old) ? found->second : std::string_view();
  }

 private:
  static bool has_shape(const Value& value, const Value& old) {
    if (value.initializer) {
      const auto fits = [](const Dim& dim, int64_t size) {
        return dim.size < 0 || dim.size == size;
      };
      return !old.shape || std::ranges::equal(*old.shape, value.initializer.shape(), fits);
    }
    const auto same = [](const Dim& a, const Dim& b) {
      return a.size == b.size && a.name == b.name;
    };
    return old.shape && value.shape ? std::ranges::equal(*old.shape, *value.shape, same)
                                    : !old.shape && !value.shape;
  }

  std::map<std::pair<std::string_view, GraphField>, std::string_view> all_;
};

// A graph and its subgraphs, whose values all get different names.
class GraphEncoder {
 public:
  explicit GraphEncoder(const Leftovers& leftovers) : leftovers_(leftovers), old_(leftovers) {}

  // A subgraph's last inputs are not declared: they have the names of the values around it.
  Fields encode(const Graph& graph, std::span<const std::string> captured, bool is_subgraph) {
    const std::span<const ValueId> inputs(graph.inputs.data(),
                                          graph.inputs.size() - captured.size());
    std::vector<std::string> names(graph.values.size());
    for (size_t i = 0; i < captured.size(); ++i)
      names[graph.inputs[inputs.size() + i]] = captured[i];
    for (size_t value = 0; value < names.size(); ++value) {
      if (names[value].empty()) names[value] = names_.claim(graph.values[value].name);
    }

    Fields fields;
    std::vector<uint8_t> is_inner(names.size(), false);
    for (const Node& node : graph.nodes) {
      Fields encoded = encode_node(node, names);
      if (!node.outputs.empty() && node.outputs[0] != kAbsent)
        encoded.append(fields_for(leftovers_.nodes, graph.values[node.outputs[0]].name));
      fields.message(GraphField::kNode, encoded);
      for (const ValueId output : node.outputs) {
        if (output != kAbsent) is_inner[output] = true;
      }
    }
    const auto declare = [&](GraphField field, ValueId value) {
      const Value& known = graph.values[value];
      const std::string_view old = known.name == names[value] ? old_.find(known, field) : "";
      fields.text(field, old.empty() ? declaration(known, names[value], leftovers_).bytes : old);
      is_inner[value] = false;
    };
    for (const ValueId input : inputs) declare(GraphField::kInput, input);
    for (const ValueId output : graph.outputs) declare(GraphField::kOutput, output);
    for (ValueId value = 0; value < std::ssize(names); ++value) {
      const Value& known = graph.values[value];
      if (is_inner[value] &&
          (known.dtype != 0 || !old_.find(known, GraphField::kValueInfo).empty()))
        declare(GraphField::kValueInfo, value);
      if (is_subgraph && known.initializer)
        fields.message(GraphField::kInitializer,
                       whole(known.initializer, names[value])
                           .append(fields_for(leftovers_.tensors, known.name)));
      if (is_subgraph || !known.initializer) continue;
      // An initializer that is an input too is that input's default, to other runtimes.
      const bool has_defaults = leftovers_.ir_version >= kFirstIrWithDefaults;
      if (has_defaults && !old_.find(known, GraphField::kInput).empty())
        declare(GraphField::kInput, value);
      if (!old_.find(known, GraphField::kValueInfo).empty()) declare(GraphField::kValueInfo, value);
    }
    const std::string_view own =
        is_subgraph ? fields_for(leftovers_.subgraphs, graph.values[graph.outputs.back()].name)
                    : leftovers_.main_graph;
    fields.append(own);
    if (field_of(own, GraphField::kName).empty())
      fields.text(GraphField::kName, is_subgraph ? "body" : "main");
    return fields;
  }

  Domains domains;

 private:
  Fields encode_node(const Node& node, const std::vector<std::string>& names) {
    std::vector<std::string> inputs;
    inputs.reserve(node.inputs.size());
    for (const ValueId input : node.inputs) inputs.push_back(input == kAbsent ? "" : names[input]);
    const auto* count = std::get_if<int64_t>(node.attributes.find(kCapturedAttribute));
    const std::span<const std::string> captured = std::span(inputs).last(count ? *count : 0);
    const bool is_strewn = node.op->domain != Domain::kOnnx;
    const std::string_view domain = is_strewn ? kStrewnDomain : operator_of(node).file_domain;
    domains.strewn |= is_strewn;
    domains.microsoft |= domain == kMicrosoftDomain;

    Fields fields;
    for (size_t i = 0; i < inputs.size() - captured.size(); ++i)
      fields.text(NodeField::kInput, inputs[i]);
    for (const ValueId output : node.outputs)
      fields.text(NodeField::kOutput, output == kAbsent ? std::string_view() : names[output]);
    if (!node.name.empty()) fields.text(NodeField::kName, node_names_.claim(node.name));
    fields.text(NodeField::kOperator, is_strewn ? node.op->name : operator_of(node).file_name);
    for (const auto& [name, attribute] : node.attributes.entries()) {
      if (name == kCapturedAttribute) continue;
      Fields encoded;
      encoded.text(AttributeField::kName, name);
      const AttributeType type = encode_attribute(encoded, attribute, is_strewn, captured);
      fields.message(NodeField::kAttribute,
                     encoded.integer(AttributeField::kType, static_cast<int64_t>(type)));
    }
    if (!domain.empty()) fields.text(NodeField::kDomain, domain);
    return fields;
  }

  AttributeType encode_attribute(Fields& fields, const Attribute& attribute, bool is_strewn,
                                 std::span<const std::string> captured) {
    if (const auto* integer = std::get_if<int64_t>(&attribute)) {
      fields.integer(AttributeField::kInt, *integer);
      return AttributeType::kInt;
    }
    if (const auto* real = std::get_if<double>(&attribute)) {
      if (is_strewn && static_cast<float>(*real) != *real) {
        Context host;
        return encode_attribute(fields, ops::upload(host, STW_F64, {}, real), is_strewn, {});
      }
      fields.real(AttributeField::kFloat, *real);
      return AttributeType::kFloat;
    }
    if (const auto* text = std::get_if<std::string>(&attribute)) {
      fields.text(AttributeField::kString, *text);
      return AttributeType::kString;
    }
    if (const auto* integers = std::get_if<std::vector<int64_t>>(&attribute)) {
      for (const int64_t integer : *integers) fields.integer(AttributeField::kInts, integer);
      return AttributeType::kInts;
    }
    if (const auto* reals = std::get_if<std::vector<double>>(&attribute)) {
      for (const double real : *reals) fields.real(AttributeField::kFloats, real);
      return AttributeType::kFloats;
    }
    if (const auto* texts = std::get_if<std::vector<std::string>>(&attribute)) {
      for (const std::string& text : *texts) fields.text(AttributeField::kStrings, text);
      return AttributeType::kStrings;
    }
    if (const auto* tensor = std::get_if<Tensor>(&attribute)) {
      fields.message(AttributeField::kTensor, whole(*tensor));
      return AttributeType::kTensor;
    }
    const Graph& body = *std::get<std::shared_ptr<const Graph>>(attribute);
    fields.message(AttributeField::kGraph, encode(body, captured, true));
    return AttributeType::kGraph;
  }

  const Leftovers& leftovers_;
  const OldDeclarations old_;
  ValueNames names_, node_names_;
};

// The oldest that has the opset, and no older than 8, so that the most runtimes take the file.
int64_t ir_version_for(int64_t opset) {
  constexpr int64_t kFirstOpsets[] = {19, 21, 23, 24, 25};  // of versions 9 and up
  return 8 + std::ranges::count_if(kFirstOpsets, [&](int64_t first) { return first <= opset; });
}

}  // namespace

EncodedNodes encode_nodes(const Graph& graph) {
  GraphEncoder encoder(leftovers_of(graph));
  return {encoder.encode(graph, {}, false).bytes, encoder.domains};
}

std::string encode_model_head(const Graph& graph, Domains domains, int64_t graph_bytes,
                              int64_t alignment) {
  const Leftovers& leftovers = leftovers_of(graph);
  Fields model;
  model.integer(ModelField::kIrVersion, std::max(ir_version_for(graph.opset), leftovers.ir_version))
      .text(ModelField::kProducerName, "strewn")
      .text(ModelField::kProducerVersion, stw_version());
  const auto import = [&](std::string_view domain, int64_t version) {
    model.message(
        ModelField::kOpsetImport,
        Fields().text(OpsetField::kDomain, domain).integer(OpsetField::kVersion, version));
  };
  import("", graph.opset);
  if (domains.strewn) import(kStrewnDomain, kStrewnDomainVersion);
  if (domains.microsoft && !leftovers.imports_microsoft)
    import(kMicrosoftDomain, kMicrosoftDomainVersion);
  for (const auto& [key, value] : graph.metadata.entries())
    model.entry(ModelField::kMetadata, key, value);
  for (size_t spaces = 0;; ++spaces) {
    Fields end;
    end.pad(ModelField::kDocumentation, spaces)
        .append(leftovers.model)
        .open(ModelField::kGraph, graph_bytes);
    if ((model.bytes.size() + end.bytes.size()) % alignment == 0) return model.bytes + end.bytes;
  }
}

std::string encode_initializer_head(const Graph& graph, const Value& value, int64_t offset,
                                    int64_t alignment) {
  const int64_t bytes = value.initializer.bytes();
  for (size_t spaces = 0;; ++spaces) {
    Fields tensor = describe(graph, value, spaces);
    tensor.open(TensorField::kRawData, bytes);
    std::string head =
        Fields().open(GraphField::kInitializer, std::ssize(tensor.bytes) + bytes).bytes;
    head += tensor.bytes;
    if ((offset + std::ssize(head)) % alignment == 0) return head;
  }
}

std::string encode_external_initializer(const Graph& graph, const Value& value,
                                        const std::string& location, int64_t offset) {
  Fields tensor = describe(graph, value, 0);
  tensor.entry(TensorField::kExternalData, "location", location)
      .entry(TensorField::kExternalData, "offset", join({offset}))
      .entry(TensorField::kExternalData, "length", join({value.initializer.bytes()}))
      .integer(TensorField::kDataLocation, kExternalLocation);
  return Fields().message(GraphField::kInitializer, tensor).bytes;
}

}  // namespace stw::onnx
