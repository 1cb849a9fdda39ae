// Graphs; see graph.h.
//
//   strewn::Graph tuned = model.copy(context);
//   tuned.set_trainable(context, "table");
//   strewn::Tensor scores = tuned.run(context, {ids, offsets})[0];
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "../graph.h"
#include "../onnx.h"
#include "context.hpp"
#include "handle.hpp"
#include "key_map.hpp"
#include "optimizer.hpp"
#include "tensor.hpp"

namespace strewn {

class Graph {
 public:
  // What is not declared is 0 or empty.
  struct Declaration {
    struct Extent {
      int64_t size;  // -1 if it varies
      std::string name;
    };

    std::string name;
    stw_dtype dtype;
    std::optional<std::vector<Extent>> shape;
  };

  struct Node {
    std::string op, name;
    std::vector<std::string> inputs, outputs;
  };

  // Takes over a reference, such as the output of a C call.
  static Graph adopt(stw_graph* owned) noexcept {
    Graph graph;
    *graph.handle_.output() = owned;
    return graph;
  }

  // ONNX models; see onnx.h.
  static Graph load(const Context& context, const std::string& path) {
    Graph graph;
    context.check(stw_graph_load(context.get(), path.c_str(), graph.handle_.output()));
    return graph;
  }

  static Graph map(const Context& context, const std::string& path) {
    Graph graph;
    context.check(stw_graph_map(context.get(), path.c_str(), graph.handle_.output()));
    return graph;
  }

  static Graph load_bytes(const Context& context, const void* bytes, int64_t size) {
    Graph graph;
    context.check(stw_graph_load_bytes(context.get(), bytes, size, graph.handle_.output()));
    return graph;
  }

  stw_graph* get() const noexcept { return handle_.get(); }

  std::vector<Tensor> run(const Context& context, const std::vector<Tensor>& inputs) const {
    return results([&](stw_tensor** outputs, int64_t count) {
      context.check(stw_graph_run(context.get(), get(), detail::Handles(inputs).get(),
                                  std::ssize(inputs), outputs, count));
    });
  }

  std::vector<Tensor> step(const Context& context, const Optimizer& optimizer,
                           const std::vector<Tensor>& inputs) const {
    return results([&](stw_tensor** outputs, int64_t count) {
      context.check(stw_graph_step(context.get(), get(), optimizer.get(),
                                   detail::Handles(inputs).get(), std::ssize(inputs), outputs,
                                   count));
    });
  }

  void set_schedule(const Context& context, stw_schedule schedule) const {
    context.check(stw_graph_set_schedule(context.get(), get(), schedule));
  }

  std::vector<Declaration> inputs() const { return declarations(stw_graph_input_name); }
  std::vector<Declaration> outputs() const { return declarations(stw_graph_output_name); }
  std::vector<std::string> initializer_names() const { return list(stw_graph_initializer_name); }

  Tensor initializer(const Context& context, const std::string& name) const {
    stw_tensor* out = nullptr;
    context.check(stw_graph_initializer(context.get(), get(), name.c_str(), &out));
    return Tensor::adopt(out);
  }

  // The trainable initializers, for an optimizer.
  std::vector<Tensor> parameters(const Context& context) const {
    std::vector<Tensor> tensors;
    for (const std::string& name : initializer_names()) {
      const Tensor tensor = initializer(context, name);
      if (!tensor.requires_grad()) continue;
      if (stw_tensor_is_read_only(tensor.get()) == 0) set_trainable(context, name);
      tensors.push_back(tensor);
    }
    return tensors;
  }

  void set_initializer(const Context& context, const std::string& name,
                       const Tensor& tensor) const {
    context.check(stw_graph_set_initializer(context.get(), get(), name.c_str(), tensor.get()));
  }

  void set_trainable(const Context& context, const std::string& name, bool trainable = true) const {
    context.check(stw_graph_set_trainable(context.get(), get(), name.c_str(), trainable));
  }

  Graph copy(const Context& context) const {
    Graph graph;
    context.check(stw_graph_copy(context.get(), get(), graph.handle_.output()));
    return graph;
  }

  // Graphs that share the initializers, with another choice for fine-tuning; see onnx.h.
  [[nodiscard]] Graph with_padding_row(const Context& context, const std::string& table,
                                       std::optional<int64_t> row) const {
    Graph graph;
    context.check(stw_graph_with_padding_row(context.get(), get(), table.c_str(), row.value_or(-1),
                                             graph.handle_.output()));
    return graph;
  }

  [[nodiscard]] Graph with_tied(const Context& context, const std::string& name,
                                const std::string& source) const {
    Graph graph;
    context.check(stw_graph_with_tied(context.get(), get(), name.c_str(), source.c_str(),
                                      graph.handle_.output()));
    return graph;
  }

  [[nodiscard]] Graph with_untied(const Context& context, const std::string& name) const {
    Graph graph;
    context.check(
        stw_graph_with_untied(context.get(), get(), name.c_str(), graph.handle_.output()));
    return graph;
  }

  void move(const Context& context) const { context.check(stw_graph_move(context.get(), get())); }

  void set_metadata(const Context& context, const std::string& key,
                    const std::string& value) const {
    context.check(stw_graph_set_metadata(context.get(), get(), key.c_str(), value.c_str()));
  }

  std::optional<std::string> metadata(const std::string& key) const {
    const char* value = stw_graph_metadata(get(), key.c_str());
    if (value == nullptr) return std::nullopt;
    return value;
  }

  std::vector<std::string> metadata_keys() const { return list(stw_graph_metadata_key); }

  void set_key_map(const Context& context, const std::string& name, const KeyMap& map) const {
    context.check(stw_graph_set_key_map(context.get(), get(), name.c_str(), map.get()));
  }

  KeyMap key_map(const Context& context, const std::string& name) const {
    stw_key_map* out = nullptr;
    context.check(stw_graph_key_map(context.get(), get(), name.c_str(), &out));
    return KeyMap::adopt(out);
  }

  std::vector<std::string> key_map_names() const { return list(stw_graph_key_map_name); }

  // As ONNX; see onnx.h.
  void save(const Context& context, const std::string& path,
            std::optional<int64_t> most_inline_bytes = {}) const {
    const stw_graph_save_options options{sizeof options, most_inline_bytes.value_or(0)};
    context.check(
        stw_graph_save(context.get(), get(), path.c_str(), most_inline_bytes ? &options : nullptr));
  }

  // The file's bytes, as a u8 tensor.
  Tensor save_bytes(const Context& context) const {
    stw_tensor* out = nullptr;
    context.check(stw_graph_save_bytes(context.get(), get(), &out));
    return Tensor::adopt(out);
  }

  // As they were captured or loaded.
  std::vector<Node> nodes() const {
    std::vector<Node> all;
    all.reserve(static_cast<size_t>(stw_graph_node_count(get())));
    for (int64_t node = 0; node < stw_graph_node_count(get()); ++node) {
      all.push_back({stw_graph_node_operator(get(), node), stw_graph_node_name(get(), node),
                     list(stw_graph_node_input, node), list(stw_graph_node_output, node)});
    }
    return all;
  }

  // The nodes that would now run, after the rewrites.
  std::vector<Node> plan(const Context& context) const { return planned(context).nodes(); }

  // Runs the graph, and gives the seconds that each node of its plan took.
  std::vector<double> profile(const Context& context, const std::vector<Tensor>& inputs) const {
    std::vector<double> seconds(stw_graph_node_count(planned(context).get()));
    context.check(stw_graph_profile(context.get(), get(), detail::Handles(inputs).get(),
                                    std::ssize(inputs), seconds.data(), std::ssize(seconds)));
    return seconds;
  }

 private:
  Graph() = default;

  Graph planned(const Context& context) const {
    Graph graph;
    context.check(stw_graph_plan(context.get(), get(), graph.handle_.output()));
    return graph;
  }

  template <class Call>
  std::vector<Tensor> results(const Call& call) const {
    std::vector<stw_tensor*> handles(stw_graph_output_count(get()));
    std::vector<Tensor> tensors(handles.size());
    call(handles.data(), std::ssize(handles));
    for (size_t i = 0; i < handles.size(); ++i) tensors[i] = Tensor::adopt(handles[i]);
    return tensors;
  }

  template <class NameAt, class... Place>
  std::vector<std::string> list(NameAt name_at, Place... place) const {
    std::vector<std::string> names;
    while (const char* name = name_at(get(), place..., std::ssize(names))) names.emplace_back(name);
    return names;
  }

  std::vector<Declaration> declarations(const char* (*name_at)(const stw_graph*, int64_t)) const {
    std::vector<Declaration> all;
    while (const char* name = name_at(get(), std::ssize(all))) {
      Declaration& declared = all.emplace_back(Declaration{name, stw_graph_dtype(get(), name), {}});
      const int64_t ndim = stw_graph_ndim(get(), name);
      if (ndim >= 0) declared.shape.emplace();
      for (int64_t axis = 0; axis < ndim; ++axis) {
        declared.shape->push_back(
            {stw_graph_extent(get(), name, axis), stw_graph_extent_name(get(), name, axis)});
      }
    }
    return all;
  }

  detail::Handle<stw_graph, stw_graph_retain, stw_graph_release> handle_;
};

}  // namespace strewn
