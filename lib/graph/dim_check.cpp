#include "graph/dim_check.hpp"

#include "graph/invoke.hpp"

namespace stw::graph {
namespace {

[[noreturn, gnu::cold]] void fail_shape(const Value& declared, const Tensor& tensor) {
  std::string dims;
  for (const Dim& dim : *declared.shape) {
    if (!dims.empty()) dims += ", ";
    dims += dim.size >= 0 ? join({dim.size}) : dim.name.empty() ? "any" : dim.name;
  }
  fail(STW_ERROR_SHAPE, declared.name, "input \"", declared.name, "\" has shape ", tensor.shape(),
       ", and the graph takes [", dims, "]",
       std::ranges::any_of(*declared.shape, &Dim::read) ? kReadInCapture : "");
}

void check_extent(Context& /*context*/, const Tensor& data, int64_t axis, int64_t dim) {
  const int64_t found = data.shape()[resolve_axis(axis, data.shape())];
  if (found == dim) return;
  fail(STW_ERROR_SHAPE, "", "a value of shape ", data.shape(), " has size ", found, " along axis ",
       axis, ", and the graph takes ", dim, kReadInCapture);
}

// Only its standard form has a use for the output: an ONNX node must have one.
constexpr Parameter kCheckExtentParameters[] = {{"data", Parameter::Kind::kForeign},
                                                {"axis", Parameter::Kind::kInteger},
                                                {"extent", Parameter::Kind::kInteger},
                                                {"out", Parameter::Kind::kOutput}};

constexpr StrewnOperator kCheckExtent = {
    {Domain::kStrewn, "check_extent", bind_strewn}, kCheckExtentParameters, invoke<check_extent>};

}  // namespace

const Operator& dim_check() { return kCheckExtent; }

void require_declared_shape(const Value& declared, const Tensor& tensor) {
  if (!declared.shape) return;
  const auto fits = [](const Dim& dim, int64_t size) { return dim.size < 0 || dim.size == size; };
  const Tensor& stored = tensor.stored();
  if (!std::ranges::equal(*declared.shape, stored.shape(), fits)) fail_shape(declared, stored);
}

void add_dim_checks(Graph& graph, ValueId value) {
  const std::vector<Dim> shape = graph.values[value].shape.value_or(std::vector<Dim>());
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (!shape[axis].read) continue;
    const auto unused = static_cast<ValueId>(graph.values.size());
    graph.values.push_back({kCheckExtent.name, STW_F32, std::vector<Dim>(1)});
    Node& check = graph.nodes.emplace_back(Node{&kCheckExtent, {}, {value}, {unused}});
    check.attributes.set("axis", axis);
    check.attributes.set("extent", shape[axis].size);
  }
}

}  // namespace stw::graph
