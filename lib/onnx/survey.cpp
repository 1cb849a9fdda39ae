// A first look at a model: how large and deep it is, and which operators it needs.

#include "onnx/graph_reader.hpp"
#include "onnx/message.hpp"
#include "onnx/operators/definition.hpp"
#include "onnx/schema.hpp"

namespace stw::graph::onnx {
namespace {

constexpr int64_t kMaxListed = 1000;

struct Survey {
  int64_t opset;
  const Exemptions& exemptions;
  int64_t nodes = 0;
  io::Dictionary<std::string> missing;  // each with a remark

  void graph(std::string_view bytes, int64_t depth) {
    if (depth > kMaxDepth) refuse("its graphs nest more than ", kMaxDepth, " deep");
    for (Message message(bytes); message.next();) {
      if (message.field<GraphField>() == GraphField::kNode) node(message.bytes(), depth);
    }
  }

  void node(std::string_view bytes, int64_t depth) {
    if (exemptions.skips(bytes)) return;
    if (++nodes > kMaxNodes) refuse("it has more than ", kMaxNodes, " nodes");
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
          for (Message attribute(message.bytes()); attribute.next();) {
            if (attribute.field<AttributeField>() != AttributeField::kGraph) continue;
            graph(attribute.bytes(), depth + 1);
          }
          break;
        default:
          break;
      }
    }
    if (name.empty()) refuse("a node names no operator");
    const bool standard = is_standard_domain(domain);
    if (standard && opset == 0) refuse("it has a node of ", name, ", but names no opset for it");
    if (find_in_domain(domain, name, opset) || std::ssize(missing.entries()) == kMaxListed) return;
    const OnnxOperator* later = standard ? find_operator(name) : nullptr;
    missing.set(standard ? name : join({domain, ".", name}),
                later ? join({" (before opset ", later->since, ")"}) : "");
  }
};

}  // namespace

const Operator* find_in_domain(std::string_view domain, std::string_view name, int64_t opset) {
  if (domain == kStrewnDomain) return find_strewn_operator(name);
  const OnnxOperator* found = is_standard_domain(domain) ? find_operator(name) : nullptr;
  return found && opset >= found->since ? found : nullptr;
}

void require_operators(std::string_view graph, int64_t opset, const Exemptions& exemptions) {
  Survey survey{opset, exemptions};
  survey.graph(graph, 0);
  std::string list;
  for (const auto& [name, remark] : survey.missing.entries()) {
    list += join({list.empty() ? "" : ", ", name, remark});
  }
  if (!list.empty()) refuse("it needs operators that Strewn lacks: ", list);
}

}  // namespace stw::graph::onnx
