#include <strewn/onnx.h>

#include "api/graph_handle.hpp"
#include "graph/onnx/reader.hpp"
#include "ops/checks.hpp"

namespace api = stw::api;
namespace onnx = stw::graph::onnx;

stw_status stw_graph_load(stw_context* context, const char* path, stw_graph** out) {
  return api::run(context, "graph_load", out, [&](api::Arguments) {
    return api::graph_handle(onnx::load(api::required(path, "path")));
  });
}

stw_status stw_graph_load_bytes(stw_context* context, const void* bytes, int64_t size,
                                stw_graph** out) {
  return api::run(context, "graph_load_bytes", out, [&](api::Arguments) {
    stw::ops::require_count(size, "size");
    if (size > 0) api::required(bytes, "bytes");
    return api::graph_handle(onnx::load_bytes(bytes, size));
  });
}

stw_status stw_graph_map(stw_context* context, const char* path, stw_graph** out) {
  return api::run(context, "graph_map", out, [&](api::Arguments) {
    return api::graph_handle(onnx::map(api::required(path, "path")));
  });
}
