// A sentence-transformers model: an encoder in an ONNX file, and a pooling of its tokens' vectors.

#include <algorithm>
#include <numeric>

#include "compile/model.hpp"
#include "models/encoder_settings.hpp"
#include "models/token_pooling.hpp"
#include "onnx/read/reader.hpp"
#include "ops/operands.hpp"
#include "ops/operators.hpp"

namespace stw::models {
namespace {

// It bounds the memory of a run, and is enough rows for its matrix products.
constexpr int64_t kMaxGroupTokens = 2048;
// A group with this many takes no text that would be more than an eighth padding.
constexpr int64_t kEnoughGroupTokens = 256;

// The first three are in the order of `text::padded`.
enum Input : uint8_t { kIds, kMask, kTypeIds, kPositions };
constexpr std::string_view kInputNames[] = {"input_ids", "attention_mask", "token_type_ids",
                                            "position_ids"};

using Row = text::Encoded::Row;

std::string find_onnx_file(const Folder& folder, const std::string& prefix) {
  for (const char* name : {"onnx/model.onnx", "model.onnx"}) {
    if (folder.has(prefix + name)) return prefix + name;
  }
  io::refuse("it has no ", prefix,
             "onnx/model.onnx, and no static table: export the model to ONNX");
}

graph::Graph read_graph(Folder& folder, const std::string& name) {
  const Tensor bytes = folder.bytes(name);
  if (const auto path = folder.path_of(name)) return onnx::map(path->c_str());
  return onnx::load_bytes(bytes.data(), bytes.size());
}

// Leaves the graph with one output: the tokens' vectors. Gives their width, or -1.
int64_t choose_output(graph::Graph& graph) {
  const auto is_usual = [&](graph::ValueId id) {
    return graph.values[id].name == "last_hidden_state" ||
           graph.values[id].name == "token_embeddings";
  };
  const auto has_three_axes = [&](graph::ValueId id) {
    return graph.values[id].name != "logits" && graph.values[id].shape &&
           graph.values[id].shape->size() == 3;
  };
  auto found = std::ranges::find_if(graph.outputs, is_usual);
  if (found == graph.outputs.end()) found = std::ranges::find_if(graph.outputs, has_three_axes);
  if (found == graph.outputs.end())
    io::refuse("its ONNX model has no output of the tokens' vectors, such as last_hidden_state");
  const graph::ValueId output = *found;
  graph.outputs = {output};
  return has_three_axes(output) ? graph.values[output].shape->back().size : -1;
}

// Of the table that the ids are looked up in, where that is plain to see.
void require_table_rows(const graph::Graph& graph, const text::Tokenizer& tokenizer) {
  for (const graph::Node& node : graph.nodes) {
    if (std::string_view(node.op->name) != "Gather" || node.inputs.size() != 2 ||
        graph.values[node.inputs[1]].name != kInputNames[kIds]) {
      continue;
    }
    const Tensor& table = graph.values[node.inputs[0]].initializer;
    if (table && table.ndim() == 2) require_rows(tokenizer, table.shape()[0], "its table");
  }
}

class Encoder final : public Embedder {
 public:
  Encoder(Context& context, Folder& folder, const Recipe& recipe, const EncoderSettings& settings,
          const std::string& onnx_file)
      : prompt_(recipe.prompt),
        truncation_(settings.truncation),
        pooling_(recipe, settings.is_causal) {
    const std::string name =
        onnx_file.empty() ? find_onnx_file(folder, settings.prefix) : onnx_file;
    folder.require({name, settings.prefix + "tokenizer.json"});
    tokenizer_ = read_tokenizer(folder, settings.prefix, settings.normalizer);
    graph::Graph graph = read_graph(folder, name);
    require_table_rows(graph, *tokenizer_);
    read_inputs(graph);
    int64_t token_width = choose_output(graph);
    model_ = std::make_unique<compile::Model>(std::move(graph), compile::Model::Role::kLoaded);
    if (context.stream) model_->move_to_device(context);
    if (token_width < 0) token_width = probed_width(context);
    pooling_.require_token_width(token_width);
    head_ = recipe.head(context, folder, pooling_.count() * token_width);
  }

  int64_t width() const override { return head_.width(); }

  Tensor embed(Context& context, const text::Texts& texts) const override {
    const RecordingScope unrecorded(context, false);
    const text::Encoded encoded =
        tokenizer_->encode(context, prompt_.empty() ? texts : texts.after(prompt_), nullptr,
                           {true, truncation_, true});
    const std::vector<Row> rows = encoded.rows();
    std::vector<int64_t> order(rows.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int64_t i) { return std::pair(-std::ssize(rows[i].ids), i); });
    const Tensor out = context.allocate(STW_F32, {texts.count(), width()});
    for (size_t next = 0; next < order.size();) {
      const int64_t* places = &order[next];
      std::vector<Row> group = {rows[order[next++]]};
      while (next < order.size() && joins(group, rows[order[next]]))
        group.push_back(rows[order[next++]]);
      ops::index_copy_inplace(
          context, out, ops::upload(context, STW_I64, {std::ssize(group)}, places),
          head_.apply(context, pooling_.apply(context, token_vectors(context, group), group)), 0);
    }
    return out;
  }

 private:
  void read_inputs(const graph::Graph& graph) {
    for (const graph::ValueId id : graph.inputs) {
      const graph::Value& input = graph.values[id];
      const auto* known = std::ranges::find(kInputNames, input.name);
      if (known == std::end(kInputNames))
        io::refuse("its ONNX model has the input ", input.name, ", which an embedder cannot give");
      inputs_.emplace_back(static_cast<Input>(known - kInputNames), input.dtype);
      has_mask_ = has_mask_ || inputs_.back().first == kMask;
      if (!input.shape || input.shape->size() != 2) continue;
      if (input.shape->front().size > 1)
        io::refuse("its ONNX model takes batches of only one size");
      takes_batches_ = takes_batches_ && input.shape->front().size < 0;
      fixed_length_ = std::max(fixed_length_, input.shape->back().size);
    }
    if (fixed_length_ > 0) truncation_.max_length = std::min(truncation_.max_length, fixed_length_);
    if (fixed_length_ > 0 && !has_mask_)
      io::refuse("its ONNX model has a fixed length and no attention_mask");
  }

  // For a file that does not declare it.
  int64_t probed_width(Context& context) const {
    const text::TokenId zeros[] = {0, 0};
    const Row row = {zeros, zeros};
    return token_vectors(context, {&row, 1}).shape()[2];
  }

  // Whether the group takes a text that is no longer than its own.
  bool joins(std::span<const Row> group, const Row& row) const {
    const int64_t length = std::max<int64_t>(std::ssize(group.front().ids), fixed_length_);
    const int64_t tokens = std::ssize(group) * length, padding = length - std::ssize(row.ids);
    if (!takes_batches_ || tokens + length > kMaxGroupTokens) return false;
    return padding == 0 || (has_mask_ && (fixed_length_ > 0 || tokens < kEnoughGroupTokens ||
                                          8 * padding <= length));
  }

  // As [texts, length, width].
  Tensor token_vectors(Context& context, std::span<const Row> group) const {
    text::Padding padding({}, tokenizer_->padding().id);
    padding.least_length = std::max<int64_t>(fixed_length_, 1);
    const std::array<Tensor, 3> matrices = text::padded(group, padding, 0);
    const Shape& shape = matrices[kIds].shape();
    std::vector<Tensor> inputs;
    for (const auto& [kind, dtype] : inputs_) {
      const Tensor matrix =
          kind == kPositions ? Tensor::allocate(nullptr, STW_I64, shape) : matrices[kind];
      for (int64_t i = 0; kind == kPositions && i < matrix.size(); ++i)
        matrix.data<int64_t>()[i] = i % shape[1];
      const Tensor placed = context.stream ? ops::transfer(context, matrix) : matrix;
      inputs.push_back(dtype == STW_I64 ? placed : ops::cast(context, placed, dtype));
    }
    Tensor vectors;
    model_->run(context, inputs, {&vectors, 1});
    if (vectors.ndim() != 3 || vectors.shape()[0] != shape[0] || vectors.shape()[1] != shape[1])
      io::refuse("the ONNX model gave the shape ", vectors.shape(), " for ids of the shape ",
                 shape);
    return vectors;
  }

  std::string prompt_;
  text::Truncation truncation_;
  TokenPooling pooling_;
  std::shared_ptr<const text::Tokenizer> tokenizer_;
  std::unique_ptr<compile::Model> model_;
  Head head_{0};
  std::vector<std::pair<Input, stw_dtype>> inputs_;
  int64_t fixed_length_ = 0;
  bool has_mask_ = false, takes_batches_ = true;
};

}  // namespace

std::shared_ptr<const Embedder> read_encoder(Context& context, Folder& folder, const Recipe& recipe,
                                             const std::string& onnx_file) {
  return std::make_shared<const Encoder>(context, folder, recipe, EncoderSettings(folder, recipe),
                                         onnx_file);
}

}  // namespace stw::models
