#include <strewn/onnx.h>

#include "api/graph_handle.hpp"
#include "api/key_map.hpp"
#include "onnx/write/writer.hpp"
#include "ops/checks.hpp"

namespace api = stw::api;
namespace onnx = stw::onnx;

namespace {

struct SaveOptions {
  int64_t most_inline_bytes = int64_t{1} << 30;
};

stw::graph::Graph for_file(stw::Context& context, const stw_graph* graph) {
  return api::object(graph, "graph")
      .at_one_moment(context, std::bind_front(onnx::for_file, std::ref(context)));
}

}  // namespace

stw_status stw_graph_set_key_map(stw_context* context, stw_graph* graph, const char* name,
                                 const stw_key_map* map) {
  return api::run(context, "graph_set_key_map", [&](api::Arguments) {
    stw::keys::KeptMap kept(api::object(map, "map").now(*context));
    api::object(graph, "graph")
        .set_key_map(*context, api::required_text(name, "name"), std::move(kept));
  });
}

stw_status stw_graph_key_map(stw_context* context, const stw_graph* graph, const char* name,
                             stw_key_map** out) {
  return api::run(context, "graph_key_map", out, [&](api::Arguments) {
    const auto maps = api::object(graph, "graph").key_maps(*context);
    const auto* kept = maps.find(api::required(name, "name"));
    if (!kept) stw::fail(STW_ERROR_NOT_FOUND, "name", "the graph has no key map \"", name, "\"");
    return api::handle_for(kept->contents(*context, name), kept->lineage());
  });
}

const char* stw_graph_key_map_name(const stw_graph* graph, int64_t index) {
  return api::is_valid(graph) ? graph->key_map_name(index) : nullptr;
}

void stw_graph_save_options_init(stw_graph_save_options* options, int64_t struct_size) {
  api::init_options(options, struct_size, SaveOptions{});
}

stw_status stw_graph_save(stw_context* context, const stw_graph* graph, const char* path,
                          const stw_graph_save_options* options) {
  return api::run(context, "graph_save", [&](api::Arguments read) {
    const int64_t most_inline_bytes = read.options<SaveOptions>(options).most_inline_bytes;
    stw::ops::require_count(most_inline_bytes, "most_inline_bytes");
    onnx::save(for_file(*context, graph), api::required(path, "path"), most_inline_bytes);
  });
}

stw_status stw_graph_save_bytes(stw_context* context, const stw_graph* graph, stw_tensor** out) {
  return api::run(context, "graph_save_bytes", out,
                  [&](api::Arguments) { return onnx::save_bytes(for_file(*context, graph)); });
}
