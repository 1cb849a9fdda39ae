// A graph: operator calls, in an order in which they can run. Only Strewn's operators run. A loaded
// model also holds its file's ONNX nodes, to list and save them, and each plan imports those.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "core/context.hpp"
#include "keys/kept_map.hpp"

namespace stw::onnx {
struct Leftovers;
}

namespace stw::graph {

struct Graph;
struct Node;

// A place in the graph's values.
using ValueId = int32_t;
constexpr ValueId kAbsent = -1;  // an optional input or output that is left out

// A size that is known only at run time is -1, and may have a name.
struct Dim {
  int64_t size = -1;
  std::string name;
  bool read = false;  // it is fixed because its capture read it
};

// The type and shape are what a file declares or what was inferred, and 0 or empty where unknown.
struct Value {
  std::string name;
  stw_dtype dtype = 0;
  std::optional<std::vector<Dim>> shape;
  Tensor initializer;  // a weight or a constant; otherwise null
};

using Attribute =
    std::variant<int64_t, double, std::string, std::vector<int64_t>, std::vector<double>, Tensor,
                 std::shared_ptr<const Graph>, std::vector<std::string>>;

// Runs one node by calling lib/ops, so that it records gradients as eager code does. Absent inputs
// are null. Many contexts call it at once.
using Runner =
    std::function<void(Context&, std::span<const Tensor> inputs, std::span<Tensor> outputs)>;

// Sets whether nodes train or serve, for a scope.
class TrainingScope {
 public:
  TrainingScope(Context& context, bool training)
      : context_(context), before_(std::exchange(context.training, training)) {}
  TrainingScope(const TrainingScope&) = delete;
  TrainingScope& operator=(const TrainingScope&) = delete;
  ~TrainingScope() { context_.training = before_; }

 private:
  Context& context_;
  bool before_;
};

enum class Domain : uint8_t {
  kStrewn,     // of the operator table
  kOnnx,       // describes a file's node, and cannot run
  kFused,      // stands for several of Strewn's, in a plan
  kGraphOnly,  // a general form that the table lacks, in a plan
};

constexpr int8_t kLastInput = INT8_MAX;

struct Operator {
  Domain domain;
  const char* name;
  // Reads and checks the attributes, once. `opset` is the graph's. Null for an ONNX operator.
  Runner (*bind)(const Node& node, int64_t opset);
  int8_t mutated_input = -1;  // which it changes in place, or kLastInput
  bool random = false;        // it advances the context's seed
  bool view = false;          // its results may share its first input's storage, as all ONNX's may
  bool data_dependent = false;  // it reads the values of its inputs on the host
};

// An operator of Domain::kOnnx. It brings its importer, so the layers below need not know lib/onnx.
struct FileOperator : Operator {
  // Replaces all such nodes by Strewn's, for the context's device. Values keep their places, and
  // the outputs may become new ones. The sorted `non_constant` initializers are not folded.
  void (*import)(Context& context, Graph& graph, std::span<const ValueId> non_constant);
};

// A Strewn node has its function's tensors as inputs, in order, with lists laid out one after
// another and `out` last. Its other arguments and its options are attributes, by their own names.
// The values that an ONNX subgraph takes from around it follow the node's own inputs, and the
// subgraph's own.
struct Node {
  const Operator* op = nullptr;
  std::string name;
  std::vector<ValueId> inputs, outputs;
  io::Dictionary<Attribute> attributes;
  bool unrecorded = false;  // its capture had turned recording off
  bool from_one = false;    // its indices count from 1. A plan says so here, and not in the graph
  // The nodes of a graph that joined a capture share a number above 0. They train only if they
  // read a trainable initializer, as that graph would on its own.
  int64_t part = 0;
  bool serves = false;  // in a plan: its part has nothing to train
};

struct Graph {
  std::vector<Value> values;
  std::vector<Node> nodes;
  std::vector<ValueId> inputs, outputs;
  int64_t opset = 0;       // of its ONNX nodes
  int64_t index_base = 0;  // of its Strewn nodes; ONNX's count from 0
  io::Dictionary<std::string> metadata;
  io::Dictionary<keys::KeptMap> key_maps;
  std::shared_ptr<const onnx::Leftovers> leftovers;  // of its file, or null
};

// By the C function's name without its prefix; null if there is none.
const Operator* find_strewn_operator(std::string_view name);

}  // namespace stw::graph
