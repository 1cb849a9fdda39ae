#include "onnx/read/exemptions.hpp"

#include "io/source.hpp"
#include "onnx/message.hpp"
#include "onnx/read/graph_reader.hpp"
#include "onnx/read/value_reader.hpp"
#include "onnx/schema.hpp"

namespace stw::onnx {
namespace {

using Parts = std::vector<std::string_view>;

// Operators that give the same values in a wider type: those that pass the values on, and those
// whose result has a type of its own.
constexpr std::string_view kPassing[] = {
    "Compress", "Concat", "Expand", "Flatten", "Gather", "GatherElements", "GatherND",  "Identity",
    "Reshape",  "Slice",  "Split",  "Squeeze", "Tile",   "Transpose",      "Unsqueeze", "Where"};
constexpr std::string_view kConsuming[] = {"Cast",           "Equal", "Greater",
                                           "GreaterOrEqual", "Less",  "LessOrEqual",
                                           "NonZero",        "Shape", "Size"};

// Adds the names that a node reads, with all that its subgraphs mention.
void add_reads(std::string_view node, int64_t depth, Parts& names) {
  require_depth(depth);
  for (const std::string_view name : fields_of(node, NodeField::kInput)) names.push_back(name);
  for (const std::string_view attribute : fields_of(node, NodeField::kAttribute)) {
    const std::string_view body = field_of(attribute, AttributeField::kGraph);
    for (const std::string_view inner : fields_of(body, GraphField::kNode))
      add_reads(inner, depth + 1, names);
    for (const std::string_view output : fields_of(body, GraphField::kOutput))
      names.push_back(field_of(output, ValueInfoField::kName));
  }
}

int64_t declared_element_type(std::string_view declaration) {
  const std::string_view type = field_of(declaration, ValueInfoField::kType);
  for (Message message(field_of(type, TypeField::kTensor)); message.next();) {
    if (message.field<TensorTypeField>() == TensorTypeField::kElementType) return message.integer();
  }
  return 0;
}

bool is_readable(std::string_view declaration) {
  try {
    read_value(declaration, "", true);
    return true;
  } catch (const Error&) {
    return false;
  }
}

class Exempter {
 public:
  explicit Exempter(std::string_view graph) : graph_(graph) {}

  Exemptions run() && {
    const Parts nodes = fields_of(graph_, GraphField::kNode);
    if (std::ssize(nodes) > kMaxNodes) return {};
    for (const std::string_view output : fields_of(graph_, GraphField::kOutput))
      needed_.insert(field_of(output, ValueInfoField::kName));
    std::for_each(nodes.rbegin(), nodes.rend(), [&](std::string_view node) { trace(node); });

    for (const std::string_view tensor : fields_of(graph_, GraphField::kInitializer))
      add_initializer(tensor);
    for (const std::string_view input : fields_of(graph_, GraphField::kInput)) add_input(input);
    for (const std::string_view sparse : fields_of(graph_, GraphField::kSparseInitializer)) {
      const std::string_view values = field_of(sparse, SparseField::kValues);
      skip_unless_needed(sparse, field_of(values, TensorField::kName));
    }
    for (const std::string_view value : fields_of(graph_, GraphField::kValueInfo))
      skip_unless_needed(value, field_of(value, ValueInfoField::kName));
    for (const std::string_view node : nodes) {
      if (!found_.widened.empty() && !found_.skips(node)) follow_widened(node);
    }
    return std::move(found_);
  }

 private:
  // A node of Strewn's may change its inputs, so it is always needed.
  void trace(std::string_view node) {
    Parts names = fields_of(node, NodeField::kOutput);
    const auto is_needed = [&](std::string_view name) {
      return !name.empty() && needed_.contains(name);
    };
    if (std::ranges::none_of(names, is_needed) &&
        field_of(node, NodeField::kDomain) != kStrewnDomain) {
      found_.unread.insert(node.data());
      return;
    }
    add_reads(node, 0, names);
    needed_.insert(names.begin(), names.end());
  }

  void skip_unless_needed(std::string_view part, std::string_view name) {
    if (!needed_.contains(name)) found_.unread.insert(part.data());
  }

  void widen(std::string_view name, int64_t element_type) {
    if (const io::Widened type = widened_of(element_type); type != io::Widened::kNo)
      found_.widened.emplace(name, type);
  }

  void add_initializer(std::string_view tensor) {
    int64_t element_type = 0, axes = 0;
    for (Message message(tensor); message.next();) {
      if (message.field<TensorField>() == TensorField::kDataType) element_type = message.integer();
      if (message.field<TensorField>() != TensorField::kDims) continue;
      for (auto dims = message.numbers(Message::Wire::varint); !dims.empty(); ++axes)
        take_integer(dims);
    }
    const std::string_view name = field_of(tensor, TensorField::kName);
    if (needed_.contains(name)) return widen(name, element_type);
    if (dtype_of(element_type) != 0 && axes <= STW_MAX_NDIM) return;
    found_.unread.insert(tensor.data());
    unread_initializers_.insert(name);
  }

  void add_input(std::string_view input) {
    const std::string_view name = field_of(input, ValueInfoField::kName);
    if (unread_initializers_.contains(name) || !is_readable(input))
      return skip_unless_needed(input, name);
    widen(name, declared_element_type(input));
  }

  void follow_widened(std::string_view node) {
    Parts names;
    add_reads(node, 0, names);
    const auto read =
        std::ranges::find_if(names, [&](auto name) { return found_.widened.contains(name); });
    if (read == names.end()) return;
    const std::string_view op = field_of(node, NodeField::kOperator);
    const io::Widened type = found_.widened.find(*read)->second;
    if (std::ranges::count(kPassing, op) > 0) {
      for (const std::string_view output : fields_of(node, NodeField::kOutput))
        found_.widened.emplace(output, type);
    } else if (std::ranges::count(kConsuming, op) == 0 && found_.misuse.empty()) {
      found_.misuse =
          join({"a node of ", io::escaped(op), " computes with \"", io::escaped(*read),
                "\", and Strewn has no ", lacking_type_name(kWidenedTypes[static_cast<int>(type)]),
                " type for that: cast it first"});
    }
  }

  std::string_view graph_;
  std::unordered_set<std::string_view> needed_, unread_initializers_;
  Exemptions found_;
};

}  // namespace

Exemptions find_exemptions(std::string_view graph) { return Exempter(graph).run(); }

}  // namespace stw::onnx
