#include <strewn/onnx.h>

#include "api/graph_handle.hpp"
#include "onnx/read/reader.hpp"
#include "onnx/read/weights/choices.hpp"
#include "ops/checks.hpp"

namespace api = stw::api;
namespace onnx = stw::onnx;
using Role = stw::compile::Model::Role;

namespace {

// A graph that shares the initializers, after `change` has been made to it.
template <class Change>
stw_status revise(stw_context* context, const char* function, const stw_graph* graph,
                  stw_graph** out, const Change& change) {
  return api::run(context, function, out, [&](api::Arguments) {
    auto revised = api::object(graph, "graph").at_one_moment(*context, [&](stw::graph::Graph own) {
      change(own);
      return own;
    });
    auto handle = api::graph_handle(std::move(revised), graph->role());
    handle->take_settings_of(*graph);
    return handle;
  });
}

}  // namespace

stw_status stw_graph_load(stw_context* context, const char* path, stw_graph** out) {
  return api::run(context, "graph_load", out, [&](api::Arguments) {
    return api::graph_handle(onnx::load(api::required(path, "path")), Role::kLoaded);
  });
}

stw_status stw_graph_load_bytes(stw_context* context, const void* bytes, int64_t size,
                                stw_graph** out) {
  return api::run(context, "graph_load_bytes", out, [&](api::Arguments) {
    stw::ops::require_count(size, "size");
    if (size > 0) api::required(bytes, "bytes");
    return api::graph_handle(onnx::load_bytes(bytes, size), Role::kLoaded);
  });
}

stw_status stw_graph_map(stw_context* context, const char* path, stw_graph** out) {
  return api::run(context, "graph_map", out, [&](api::Arguments) {
    return api::graph_handle(onnx::map(api::required(path, "path")), Role::kLoaded);
  });
}

stw_status stw_graph_with_padding_row(stw_context* context, const stw_graph* graph,
                                      const char* table, int64_t row, stw_graph** out) {
  return revise(context, "graph_with_padding_row", graph, out, [&](stw::graph::Graph& revised) {
    onnx::set_padding_row(revised, api::required(table, "table"), row);
  });
}

stw_status stw_graph_with_tied(stw_context* context, const stw_graph* graph, const char* name,
                               const char* source, stw_graph** out) {
  return revise(context, "graph_with_tied", graph, out, [&](stw::graph::Graph& revised) {
    onnx::tie_weight(revised, api::required(name, "name"), api::required(source, "source"));
  });
}

stw_status stw_graph_with_untied(stw_context* context, const stw_graph* graph, const char* name,
                                 stw_graph** out) {
  return revise(context, "graph_with_untied", graph, out, [&](stw::graph::Graph& revised) {
    onnx::untie_weight(*context, revised, api::required(name, "name"));
  });
}
