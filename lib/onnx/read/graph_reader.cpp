#include "onnx/read/graph_reader.hpp"

#include <cstring>
#include <unordered_map>

#include "io/safetensors_header.hpp"
#include "onnx/definition.hpp"
#include "onnx/message.hpp"
#include "onnx/read/sequences.hpp"
#include "onnx/read/value_reader.hpp"
#include "onnx/schema.hpp"

namespace stw::onnx {
namespace {

constexpr int64_t kMaxValues = 2'000'000;
constexpr int64_t kMaxAttributes = 64;
constexpr int64_t kMaxExpandedBytes = 256 << 20;

using Names = std::unordered_map<std::string, ValueId>;

struct Reading : GraphSettings {
  TensorReader& tensors;
  std::vector<size_t>& places;
  int64_t values = 0;
  int64_t calls = 0;
  int64_t expanded_bytes = 0;
  int64_t depth = 0;
  const FunctionCall* call = nullptr;  // the one whose nodes are being read

  std::string expanded(std::string name) {
    if (!call) return name;
    name = call->expanded(name);
    count_expansion(name.size());
    return name;
  }

  // Each call reads its function's nodes and tensors anew.
  void count_expansion(size_t bytes) {
    expanded_bytes += static_cast<int64_t>(bytes);
    if (expanded_bytes <= kMaxExpandedBytes) return;
    refuse("the calls of its functions expand to more than ", kMaxExpandedBytes, " bytes");
  }

  // Reads a subgraph, or the nodes of a function.
  template <class Read>
  void nest(const FunctionCall* inner, const Read& read) {
    require_depth(++depth);
    const FunctionCall* outer = std::exchange(call, inner);
    read();
    call = outer;
    --depth;
  }
};

// The fields of an attribute, of which its type picks one.
struct AttributeFields {
  std::string name;
  AttributeType type{};
  int64_t integer = 0;
  double real = 0;
  std::string_view bytes;  // of a string, a tensor or a graph
  std::vector<int64_t> integers;
  std::vector<double> reals;
  std::vector<std::string> strings;
  const FunctionCall* call = nullptr;  // within which a graph is written
};

AttributeFields read_attribute_fields(std::string_view bytes) {
  AttributeFields fields;
  for (Message message(bytes); message.next();) {
    switch (message.field<AttributeField>()) {
      case AttributeField::kName:
        fields.name = message.text();
        break;
      case AttributeField::kType:
        fields.type = static_cast<AttributeType>(message.integer());
        break;
      case AttributeField::kInt:
        fields.integer = message.integer();
        break;
      case AttributeField::kFloat:
        fields.real = message.real();
        break;
      case AttributeField::kInts:
        for (std::string_view rest = message.numbers(Message::Wire::varint); !rest.empty();) {
          fields.integers.push_back(take_integer(rest));
        }
        break;
      case AttributeField::kStrings:
        fields.strings.push_back(message.text());
        break;
      case AttributeField::kFloats:
        for (std::string_view rest = message.numbers(Message::Wire::fixed32); !rest.empty();) {
          float real = 0;
          if (rest.size() < sizeof real) refuse("a list of floats ends within one");
          std::memcpy(&real, rest.data(), sizeof real);
          rest.remove_prefix(sizeof real);
          fields.reals.push_back(real);
        }
        break;
      default:
        break;
    }
  }
  // Only the field that the type names, since the survey looked for graphs in no other.
  for (Message message(bytes); message.next();) {
    const AttributeField field = message.field<AttributeField>();
    if ((fields.type == AttributeType::kString && field == AttributeField::kString) ||
        (fields.type == AttributeType::kTensor && field == AttributeField::kTensor) ||
        (fields.type == AttributeType::kGraph && field == AttributeField::kGraph)) {
      fields.bytes = message.bytes();
    }
  }
  return fields;
}

// One graph. A name that it lacks is looked for in the graphs around it, and becomes a value of its
// own that is fed from there.
class Scope {
 public:
  Scope(Reading& reading, Scope* outer) : reading_(reading), outer_(outer) {
    graph_.opset = reading.opset;
    graph_.index_base = reading.index_base;
  }

  Graph read(std::string_view bytes) {
    size_t place = 0;
    for (const GraphField field :
         {GraphField::kSparseInitializer, GraphField::kInitializer, GraphField::kInput,
          GraphField::kNode, GraphField::kValueInfo, GraphField::kOutput}) {
      for (Message message(bytes); message.next();) {
        if (message.field<GraphField>() != field) continue;
        read_part(field, message.bytes());
        if (!outer_ && field == GraphField::kNode)
          reading_.places.resize(graph_.nodes.size(), place++);
      }
    }
    if (graph_.outputs.empty()) refuse("a graph has no outputs");
    return std::move(graph_);
  }

 private:
  struct Capture {
    ValueId outer, inner;
  };

  ValueId define(Value value) {
    if (value.name.empty()) refuse("a value has no name");
    if (++reading_.values > kMaxValues) refuse("it has more than ", kMaxValues, " values");
    const auto id = static_cast<ValueId>(graph_.values.size());
    if (!names_.emplace(value.name, id).second) refuse("\"", value.name, "\" is defined twice");
    graph_.values.push_back(std::move(value));
    return id;
  }

  ValueId find(const std::string& name) {
    if (const auto found = names_.find(name); found != names_.end()) return found->second;
    if (!outer_) refuse("\"", name, "\" is used before anything defines it");
    const ValueId outer = outer_->find(name);
    captures_.push_back({outer, define({name})});
    return captures_.back().inner;
  }

  // Whether a sequence inside the model can be used depends on the nodes that make and read it.
  Value read_declaration(std::string_view bytes, const char* role) const {
    const bool is_inner = outer_ || role == std::string_view("value");
    Value value =
        read_value(bytes, role, !outer_ && !reading_.exemptions.widened.empty(), is_inner);
    value.name = reading_.expanded(std::move(value.name));
    return value;
  }

  void declare(ValueId id, Value declared) {
    Value& value = graph_.values[id];
    if (value.initializer || value.dtype != 0) return;
    value.dtype = declared.dtype;
    value.shape = std::move(declared.shape);
  }

  void read_part(GraphField field, std::string_view bytes) {
    if (reading_.exemptions.skips(bytes)) return;
    switch (field) {
      case GraphField::kInitializer:
        return read_initializer(bytes);
      case GraphField::kInput:
        return read_input(bytes);
      case GraphField::kNode:
        return read_node(bytes);
      case GraphField::kValueInfo: {
        Value declared = read_declaration(bytes, "value");
        const auto found = names_.find(declared.name);
        if (found != names_.end()) declare(found->second, std::move(declared));
        return;
      }
      case GraphField::kOutput: {
        Value declared = read_declaration(bytes, "output");
        graph_.outputs.push_back(find(declared.name));
        return declare(graph_.outputs.back(), std::move(declared));
      }
      default:
        refuse("it has a sparse initializer, and Strewn has only dense tensors");
    }
  }

  void read_initializer(std::string_view bytes) {
    auto [name, tensor] = reading_.tensors.read(bytes);
    std::vector<Dim> shape;
    for (const int64_t dim : tensor.shape()) shape.push_back({dim});
    define({reading_.expanded(std::move(name)), tensor.dtype(), std::move(shape), tensor});
  }

  void read_input(std::string_view bytes) {
    Value value = read_declaration(bytes, "input");
    // Older files list their weights among the inputs.
    const auto found = names_.find(value.name);
    if (found != names_.end() && graph_.values[found->second].initializer) return;
    graph_.inputs.push_back(define(std::move(value)));
  }

  Attribute read_attribute(AttributeFields& fields, Domain domain) {
    switch (fields.type) {
      case AttributeType::kInt:
        return fields.integer;
      case AttributeType::kFloat:
        return fields.real;
      case AttributeType::kInts:
        return std::move(fields.integers);
      case AttributeType::kFloats:
        return std::move(fields.reals);
      case AttributeType::kStrings:
        return std::move(fields.strings);
      case AttributeType::kString: {
        std::string text(fields.bytes);
        io::require_utf8(text.c_str(), "an attribute");
        return text;
      }
      case AttributeType::kTensor: {
        Tensor tensor = reading_.tensors.read(fields.bytes).tensor;
        if (domain == Domain::kOnnx || tensor.dtype() != STW_F64 || reading_.dry) return tensor;
        const double* numbers = tensor.data<double>();
        if (tensor.ndim() == 0) return *numbers;
        return std::vector<double>(numbers, numbers + tensor.size());
      }
      default:
        refuse("attribute ", fields.name, " is of a type that Strewn does not read");
    }
  }

  // Each graph of a node takes all that any of them captures, so that they share one list.
  void read_subgraphs(Node& node, const std::vector<AttributeFields>& attributes) {
    if (attributes.size() > 2) refuse("it has more than two subgraphs");
    std::vector<ValueId> captured;
    std::vector<std::pair<Graph, std::vector<Capture>>> bodies;
    for (const AttributeFields& fields : attributes) {
      Scope scope(reading_, this);
      Graph body;
      reading_.nest(fields.call, [&] { body = scope.read(fields.bytes); });
      for (const Capture& capture : scope.captures_) captured.push_back(capture.outer);
      bodies.emplace_back(std::move(body), std::move(scope.captures_));
    }
    std::ranges::sort(captured);
    captured.erase(std::unique(captured.begin(), captured.end()), captured.end());
    for (size_t i = 0; i < bodies.size(); ++i) {
      auto& [body, captures] = bodies[i];
      const size_t own = body.inputs.size();
      body.inputs.resize(own + captured.size(), kAbsent);
      for (const auto& [outer, inner] : captures) {
        body.inputs[own + (std::ranges::lower_bound(captured, outer) - captured.begin())] = inner;
      }
      for (ValueId& input : body.inputs) {
        if (input != kAbsent) continue;
        input = static_cast<ValueId>(body.values.size());
        body.values.emplace_back();
      }
      node.attributes.set(attributes[i].name, std::make_shared<const Graph>(std::move(body)));
    }
    node.inputs.insert(node.inputs.end(), captured.begin(), captured.end());
    node.attributes.set(kCapturedAttribute, static_cast<int64_t>(captured.size()));
  }

  void read_connections(std::string_view bytes, Node& node) {
    std::vector<AttributeFields> subgraphs;
    int64_t attributes = 0;
    for (Message message(bytes); message.next();) {
      if (message.field<NodeField>() == NodeField::kInput) {
        const std::string name = reading_.expanded(message.text());
        node.inputs.push_back(name.empty() ? kAbsent : find(name));
      } else if (message.field<NodeField>() == NodeField::kAttribute) {
        if (++attributes > kMaxAttributes)
          refuse("it has more than ", kMaxAttributes, " attributes");
        const std::string_view own = message.bytes();
        const auto [given, call] = FunctionCall::resolve(own, reading_.call);
        if (reading_.call && given.empty()) continue;
        if (reading_.call) reading_.count_expansion(given.size());
        AttributeFields fields = read_attribute_fields(given);
        fields.call = call;
        if (given.data() != own.data()) fields.name = read_attribute_fields(own).name;
        if (fields.name == kCapturedAttribute)
          refuse("the attribute ", fields.name, " is reserved");
        if (fields.type == AttributeType::kGraph) {
          subgraphs.push_back(std::move(fields));
        } else {
          node.attributes.set(fields.name, read_attribute(fields, node.op->domain));
        }
      }
    }
    if (!subgraphs.empty()) read_subgraphs(node, subgraphs);
    for (Message message(bytes); message.next();) {
      if (message.field<NodeField>() != NodeField::kOutput) continue;
      std::string name = reading_.expanded(message.text());
      node.outputs.push_back(name.empty() ? kAbsent : define({std::move(name)}));
    }
  }

  void read_call(const Function& function, std::string_view bytes) {
    const FunctionCall call(function, bytes, reading_.call, reading_.calls++);
    reading_.count_expansion(function.bytes);
    reading_.nest(&call, [&] {
      for (const std::string_view node : function.nodes) read_node(node);
    });
  }

  void read_node(std::string_view bytes) {
    if (const Function* function = reading_.functions.called_by(bytes))
      return read_call(*function, bytes);
    Node node;
    std::string domain;
    std::string operator_name;
    for (Message message(bytes); message.next();) {
      switch (message.field<NodeField>()) {
        case NodeField::kName:
          node.name = message.text();
          break;
        case NodeField::kDomain:
          domain = message.text();
          break;
        case NodeField::kOperator:
          operator_name = message.text();
          break;
        default:
          break;
      }
    }
    if (reading_.call && !node.name.empty()) {
      node.name = reading_.call->prefix() + node.name;
      reading_.count_expansion(node.name.size());
    }
    node.op = find_in_domain(domain, operator_name, reading_.opset);
    try {
      read_connections(bytes, node);
      if (node.op->domain == Domain::kOnnx) {
        check_node(node);
      } else if (!reading_.dry) {
        node.op->bind(node, reading_.opset);
      }
    } catch (Error& error) {
      const std::string label =
          node.name.empty() ? join({graph_.nodes.size()}) : '"' + node.name + '"';
      error.message = join({"node ", label, " (", operator_name, "): ", error.message});
      throw;
    }
    graph_.nodes.push_back(std::move(node));
  }

  Reading& reading_;
  Scope* outer_;
  Graph graph_;
  Names names_;
  std::vector<Capture> captures_;
};

}  // namespace

Graph read_graph(std::string_view bytes, const GraphSettings& settings, TensorReader& tensors,
                 std::vector<size_t>& places) {
  Reading reading{settings, tensors, places};
  Graph graph = Scope(reading, nullptr).read(bytes);
  check_sequences(graph);
  return graph;
}

}  // namespace stw::onnx
