// What the handle of a graph points to.
#pragma once

#include "api/call.hpp"
#include "compile/model.hpp"

struct stw_graph final : stw::Handle, stw::compile::Model {
  static constexpr auto kTag = stw::HandleTag::kGraph;
  stw_graph(stw::graph::Graph graph, Role role) : Handle(kTag), Model(std::move(graph), role) {}
  stw_graph(stw::Context& context, const Model& original)
      : Handle(kTag), Model(context, original) {}
  static void destroy(stw_graph* graph) { delete graph; }
};

namespace stw::api {

Ref<stw_graph> graph_handle(graph::Graph graph, compile::Model::Role role);

// Refuses null, and what is not UTF-8.
const char* required_text(const char* text, const char* argument);

}  // namespace stw::api
