// Turns operator calls into a graph; see capture.h.
//
//   strewn::Capture capture(context);
//   capture.input("ids", ids);
//   capture.output("rows", strewn::embedding(context, table, ids));
//   strewn::Graph graph = capture.end();
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "../capture.h"
#include "context.hpp"
#include "graph.hpp"
#include "optimizer.hpp"
#include "tensor.hpp"

namespace strewn {

// One that is destroyed before its end is cancelled.
class Capture {
 public:
  explicit Capture(Context context) : context_(std::move(context)) {
    context_.check(stw_capture_begin(context_.get()));
  }
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture() {
    if (!ended_) stw_capture_cancel(context_.get());
  }

  // All its extents may vary.
  void input(const std::string& name, const Tensor& example) const {
    context_.check(stw_capture_input(context_.get(), name.c_str(), example.get(), nullptr));
  }

  // Only those that are -1 may vary.
  void input(const std::string& name, const Tensor& example, const Shape& shape) const {
    detail::check_count("capture_input", "shape", shape, example.ndim());
    context_.check(stw_capture_input(context_.get(), name.c_str(), example.get(), shape.data()));
  }

  void parameter(const std::string& name, const Tensor& tensor) const {
    context_.check(stw_capture_parameter(context_.get(), name.c_str(), tensor.get()));
  }

  void output(const std::string& name, const Tensor& tensor) const {
    context_.check(stw_capture_output(context_.get(), name.c_str(), tensor.get()));
  }

  Graph end() {
    stw_graph* out = nullptr;
    context_.check(stw_capture_end(context_.get(), &out));
    ended_ = true;
    return Graph::adopt(out);
  }

 private:
  Context context_;
  bool ended_ = false;
};

// Trains through a graph of `loss_of`, a function from tensors to the loss. A call takes a step on
// its arguments, and gives the loss before that step.
//
//   strewn::TrainingStep step(context, optimizer, [&](const Tensor& ids, const Tensor& labels) {
//     return strewn::cross_entropy(context, strewn::embedding(context, table, ids), labels, {});
//   });
//   for (const Batch& batch : batches) step(batch.ids, batch.labels);
//
// `loss_of` runs only once, in a capture at the first call, so whatever changes from step to step
// must be an argument. The seed is put back after the capture: steps draw what eager calls would.
template <class Loss>
class TrainingStep {
 public:
  TrainingStep(Context context, Optimizer optimizer, Loss loss_of)
      : context_(std::move(context)),
        optimizer_(std::move(optimizer)),
        loss_of_(std::move(loss_of)) {}

  template <class... Tensors>
  Tensor operator()(const Tensors&... inputs) {
    if (!graph_.get()) graph_ = captured(inputs...);
    return graph_.step(context_, optimizer_, {inputs...})[0];
  }

 private:
  template <class... Tensors>
  Graph captured(const Tensors&... inputs) {
    const int64_t seed = context_.seed();
    Capture capture(context_);
    int64_t count = 0;
    for (const Tensor& input : std::vector<Tensor>{inputs...}) {
      capture.input("input" + std::to_string(count++), input);
    }
    capture.output("loss", loss_of_(inputs...));
    Graph graph = capture.end();
    context_.set_seed(seed);
    return graph;
  }

  Context context_;
  Optimizer optimizer_;
  Loss loss_of_;
  Graph graph_ = Graph::adopt(nullptr);
};

}  // namespace strewn
