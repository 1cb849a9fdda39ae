// Builds a graph from calls as they run. It knows a tensor by its handle, which it holds until the
// caller has let go, so that no other tensor can take its address.
#pragma once

#include <unordered_map>

#include "graph/graph.hpp"
#include "graph/initializers.hpp"

namespace stw::graph {

// A model that runs during a capture, and so joins it.
struct Guest {
  Graph graph;  // with its initializers as they are now
  std::function<std::shared_ptr<Initializers::Cell>(ValueId)> cell_of;
  Runner run;
  bool trains;  // for these inputs, even if no initializer is trainable
};

// A call that fails leaves it as it was.
class Capture {
 public:
  explicit Capture(const Context& context);

  void add_input(std::string_view name, const Tensor& example, std::vector<Dim> shape);
  void add_parameter(std::string_view name, const Tensor& tensor);
  void add_output(std::string_view name, const Tensor& tensor);

  // `node` has its operator, its attributes, and kAbsent for each output that is not wanted.
  void call(Context& context, Node node, std::span<const Tensor> inputs, std::span<Tensor> outputs);
  void call(Context& context, Guest guest, std::span<const Tensor> inputs,
            std::span<Tensor> outputs);

  // Whether it is an input, a parameter or a result, whose values belong to a later run.
  bool traces(const stw_tensor* handle) const;

  Graph finish() &&;

  using Cells = std::unordered_map<ValueId, std::shared_ptr<Initializers::Cell>>;
  // The initializers that came with graphs that joined it.
  const Cells& followed() const { return followed_; }

 private:
  class Undo;
  enum class Origin : uint8_t { kConstant, kViewOfConstant, kOwn };

  struct Known {
    Tensor tensor;
    ValueId value;
    Origin origin;
  };

  void prepare(const Context& context);
  void remember(const Tensor& tensor, ValueId value, Origin origin);
  void fix_read_dims(const Known& known);
  void require_free_name(std::string_view name) const;
  void require_own(const Tensor& destination) const;
  Origin origin_of(const Tensor& tensor) const;
  ValueId add_value(Value value);
  ValueId add_source(std::string_view name, const Tensor& tensor, Value value);
  ValueId value_of(const Tensor& tensor);
  void add_result(Tensor& result, ValueId value, std::span<const Tensor> inputs);
  void require_joinable(const Graph& joined) const;
  std::vector<ValueId> join_values(const Guest& guest, std::span<const Tensor> inputs);
  void join_nodes(std::vector<Node> nodes, std::span<const ValueId> ids, bool unrecorded,
                  bool own_part);
  void complete_nodes();
  void name_values();

  Graph graph_;
  bool recording_;  // at the start
  std::unordered_map<const stw_tensor*, Known> known_;
  std::unordered_map<std::string, ValueId> names_;  // those that the caller gave
  Cells followed_;
  std::vector<ValueId> joined_outputs_;
  int64_t parts_ = 0;
  int64_t work_since_sweep_ = 0;  // of `known_`
};

}  // namespace stw::graph
