// A first look at a model: how large and deep it is, and which operators it needs.

#include <set>

#include "onnx/definition.hpp"
#include "onnx/message.hpp"
#include "onnx/read/graph_reader.hpp"
#include "onnx/read/sequences.hpp"
#include "onnx/schema.hpp"

namespace stw::onnx {
namespace {

constexpr int64_t kMaxListed = 1000;

struct Survey : GraphSettings {
  int64_t nodes = 0;                                  // with the functions expanded
  io::Dictionary<std::string> missing;                // each with a remark
  std::set<std::string> sequence_operators;           // those that it has
  std::map<const Function*, int64_t> function_nodes;  // of those that have been surveyed

  void count(int64_t more) {
    nodes += more;
    if (nodes > kMaxNodes) refuse("it has more than ", kMaxNodes, " nodes");
  }

  // Each is walked once, so a model whose calls multiply is refused quickly.
  void call(const Function& function, int64_t depth) {
    if (const auto found = function_nodes.find(&function); found != function_nodes.end())
      return count(found->second);
    require_depth(depth);
    const int64_t before = nodes;
    for (const std::string_view inner : function.nodes) node(inner, depth);
    for (const std::string_view attribute : function.defaults) subgraphs(attribute, depth);
    function_nodes[&function] = nodes - before;
  }

  void subgraphs(std::string_view attribute, int64_t depth) {
    for (const std::string_view body : fields_of(attribute, AttributeField::kGraph))
      graph(body, depth + 1);
  }

  void graph(std::string_view bytes, int64_t depth) {
    require_depth(depth);
    for (Message message(bytes); message.next();) {
      if (message.field<GraphField>() == GraphField::kNode) node(message.bytes(), depth);
    }
  }

  void node(std::string_view bytes, int64_t depth) {
    if (exemptions.skips(bytes)) return;
    count(1);
    std::string domain;
    std::string name;
    for (Message message(bytes); message.next();) {
      switch (message.field<NodeField>()) {
        case NodeField::kDomain:
          domain = message.text();
          break;
        case NodeField::kOperator:
          name = message.text();
          break;
        case NodeField::kAttribute:
          subgraphs(message.bytes(), depth);
          break;
        default:
          break;
      }
    }
    if (name.empty()) refuse("a node names no operator");
    if (const Function* function = functions.called_by(bytes)) return call(*function, depth + 1);
    const bool standard = is_standard_domain(domain);
    if (standard && opset == 0) refuse("it has a node of ", name, ", but names no opset for it");
    if (standard && std::ranges::count(kSequenceOperators, name) > 0)
      sequence_operators.insert(name);
    if (find_in_domain(domain, name, opset) || std::ssize(missing.entries()) == kMaxListed) return;
    const OnnxOperator* later = standard ? find_operator(name) : nullptr;
    missing.set(standard ? name : join({domain, ".", name}),
                later ? join({" (before opset ", later->since, ")"}) : "");
  }
};

}  // namespace

void require_depth(int64_t depth) {
  if (depth > kMaxDepth)
    refuse("its graphs nest more than ", kMaxDepth, " deep, counting the calls of its functions");
}

const Operator* find_in_domain(std::string_view domain, std::string_view name, int64_t opset) {
  if (domain == kStrewnDomain) return find_strewn_operator(name);
  if (!is_standard_domain(domain)) return find_operator(name, domain);
  const OnnxOperator* found = find_operator(name);
  return found && opset >= found->since ? found : nullptr;
}

void require_operators(std::string_view graph, const GraphSettings& settings) {
  Survey survey{settings};
  survey.graph(graph, 0);
  // Strewn has these only for a use that needs them all.
  if (survey.sequence_operators.size() < std::size(kSequenceOperators)) {
    for (const std::string& name : survey.sequence_operators) survey.missing.set(name, "");
  }
  std::string list;
  for (const auto& [name, remark] : survey.missing.entries()) {
    list += join({list.empty() ? "" : ", ", name, remark});
  }
  if (!list.empty()) refuse("it needs operators that Strewn lacks: ", list);
}

}  // namespace stw::onnx
