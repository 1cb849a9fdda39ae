// Turns operator calls into a graph; see capture.h.
//
//   strewn::Capture capture(context);
//   capture.input("ids", ids);
//   capture.output("rows", strewn::embedding(context, table, ids));
//   strewn::Graph graph = capture.end();
#pragma once

#include <string>
#include <utility>

#include "../capture.h"
#include "context.hpp"
#include "graph.hpp"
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

}  // namespace strewn
