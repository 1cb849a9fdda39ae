// The calls that begin and end a capture, and the one path by which every operator joins it.

#include "graph/capture.hpp"

#include <strewn/capture.h>

#include <bit>

#include "api/graph_handle.hpp"
#include "graph/strewn_operator.hpp"
#include "ops/checks.hpp"

namespace stw::api {
namespace {

using graph::Parameter;
using Kind = Parameter::Kind;

// What the C function was given for one parameter. All options have their struct's address.
struct Given {
  template <class T>
  T* as() const {
    return static_cast<T*>(const_cast<void*>(word.pointer));
  }

  const Parameter& parameter;
  Word word;
  int64_t count;
};

// Calls `visit` with each, and allocates nothing. Lists that follow one another share a count,
// which comes after the last, and a list of outputs shares it too.
template <class Visit>
void for_each_given(std::span<const Parameter> parameters, const Word* word, const Visit& visit) {
  int64_t shared_count = 0;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Parameter& parameter = parameters[i];
    Given given = {parameter, *word, 1};
    if (parameter.form == Parameter::Form::kOption) {
      word += i + 1 == parameters.size() || parameters[i + 1].form != parameter.form;
    } else if (parameter.kind == Kind::kOutput) {
      if (parameter.is_list()) given.count = shared_count;
      ++word;
    } else if (parameter.is_list() || parameter.kind == Kind::kShape) {
      size_t lists = 1;
      while (parameter.is_list() && i + lists < parameters.size() &&
             parameters[i + lists].is_list() && parameters[i + lists].kind != Kind::kOutput) {
        ++lists;
      }
      given.count = shared_count = word[lists].integer;
      word += lists == 1 ? 2 : 1;
    } else {
      ++word;
    }
    visit(given);
  }
}

// Turns the arguments of a C call into a node.
class CallReader {
 public:
  CallReader(Arguments read, const graph::StrewnOperator& op) : read_(read), node_{&op} {
    for (const Parameter& parameter : op.parameters) {
      if (parameter.form != Parameter::Form::kOption) continue;
      const double value = parameter.default_value;
      options_.push_back(parameter.kind == Kind::kFloat ? std::bit_cast<int64_t>(value)
                                                        : static_cast<int64_t>(value));
    }
  }

  void add(const Given& given) {
    const Parameter& parameter = given.parameter;
    if (parameter.is_input()) return add_inputs(given);
    if (parameter.kind == Kind::kOutput) return add_outputs(given);
    node_.attributes.set(parameter.name, attribute(given));
  }

  void run() && {
    std::vector<Tensor> results(places_.size());
    read_.context().capture->call(read_.context(), std::move(node_), inputs_, results);
    for (size_t i = 0; i < results.size(); ++i) {
      if (places_[i]) *places_[i] = results[i].leak();
    }
  }

 private:
  void add_inputs(const Given& given) {
    const Parameter& parameter = given.parameter;
    ops::require_count(given.count, "count");
    for (int64_t i = 0; i < given.count; ++i) {
      const bool listed = parameter.is_list() && given.word.pointer;
      stw_tensor* handle = listed ? given.as<stw_tensor*>()[i] : given.as<stw_tensor>();
      if (handle || !parameter.is_optional()) object(handle, parameter.name);
      inputs_.emplace_back(Ref<stw_tensor>::share(handle));
    }
  }

  void add_outputs(const Given& given) {
    auto* places = given.as<stw_tensor*>();
    if (given.count > 0 && !given.parameter.is_optional()) required(places, given.parameter.name);
    for (int64_t i = 0; i < given.count; ++i) {
      places_.push_back(places ? places + i : nullptr);
      node_.outputs.push_back(places ? 0 : graph::kAbsent);
    }
  }

  graph::Attribute attribute(const Given& given) {
    const Parameter& parameter = given.parameter;
    if (parameter.kind == Kind::kShape || parameter.is_list()) {
      const auto* values = given.as<const int64_t>();
      if (parameter.kind == Kind::kShape) read_.integers(values, given.count, parameter.name);
      const auto list = read_.integer_list(values, given.count, parameter.name);
      return std::vector(list.begin(), list.end());
    }
    auto bits = std::bit_cast<int64_t>(given.word);
    if (parameter.form == Parameter::Form::kOption) {
      if (options_read_ == 0 && given.word.pointer) {
        read_options(given.word.pointer, options_.data(), options_.size() * sizeof(int64_t));
      }
      bits = options_[options_read_++];
    }
    if (parameter.kind == Kind::kFloat) return std::bit_cast<double>(bits);
    return bits;
  }

  Arguments read_;
  graph::Node node_;
  std::vector<Tensor> inputs_;
  std::vector<stw_tensor**> places_;
  std::vector<int64_t> options_;
  size_t options_read_ = 0;
};

graph::Capture& capture_of(stw_context* context) {
  if (!context->capture) fail(STW_ERROR_ARGUMENT, "context", "no capture is in progress");
  return *context->capture;
}

}  // namespace

stw_status capture_call(stw_context* context, const char* function,
                        std::initializer_list<Word> words) {
  const auto& op =
      *static_cast<const graph::StrewnOperator*>(graph::find_strewn_operator(function));
  for_each_given(op.parameters, words.begin(), [](const Given& given) {
    if (given.parameter.kind == Kind::kOutput && given.word.pointer) {
      std::fill_n(given.as<stw_tensor*>(), given.count, nullptr);
    }
  });
  return run(context, function, [&](Arguments read) {
    context->begin_operator();
    CallReader reader(read, op);
    for_each_given(op.parameters, words.begin(), [&](const Given& given) { reader.add(given); });
    std::move(reader).run();
  });
}

void fail_in_capture() {
  fail(STW_ERROR_ARGUMENT, "context", "this call cannot be part of a graph: end the capture first");
}

void Arguments::require_untraced(const stw_tensor* handle, const char* name) const {
  if (context_.capture->traces(handle)) {
    fail(STW_ERROR_ARGUMENT, name, name,
         " belongs to the capture in progress, so only operators may use it: its values are not "
         "known until the graph runs");
  }
}

}  // namespace stw::api

namespace api = stw::api;

stw_status stw_capture_begin(stw_context* context) {
  return api::run(context, "capture_begin", [&](api::Arguments) {
    if (context->capture)
      stw::fail(STW_ERROR_ARGUMENT, "context", "a capture is already in progress");
    context->capture = std::make_shared<stw::graph::Capture>(*context);
  });
}

stw_status stw_capture_input(stw_context* context, const char* name, const stw_tensor* example,
                             const int64_t* shape) {
  return api::run(context, "capture_input", [&](api::Arguments) {
    std::vector<stw::graph::Dim> dims(api::object(example, "example").shape.ndim());
    for (size_t axis = 0; shape && axis < dims.size(); ++axis) {
      dims[axis].size = std::max<int64_t>(shape[axis], -1);
    }
    api::capture_of(context).add_input(api::required_text(name, "name"), api::Borrowed(example),
                                       std::move(dims));
  });
}

stw_status stw_capture_parameter(stw_context* context, const char* name, const stw_tensor* tensor) {
  return api::run(context, "capture_parameter", [&](api::Arguments) {
    api::capture_of(context).add_parameter(api::required_text(name, "name"),
                                           api::Borrowed(&api::object(tensor, "tensor")));
  });
}

stw_status stw_capture_output(stw_context* context, const char* name, const stw_tensor* tensor) {
  return api::run(context, "capture_output", [&](api::Arguments) {
    api::capture_of(context).add_output(api::required_text(name, "name"),
                                        api::Borrowed(&api::object(tensor, "tensor")));
  });
}

stw_status stw_capture_end(stw_context* context, stw_graph** out) {
  return api::run(context, "capture_end", out, [&](api::Arguments) {
    const stw::graph::Capture& capture = api::capture_of(context);
    auto graph =
        api::graph_handle(stw::graph::Capture(capture).finish(), stw_graph::Role::kCaptured);
    for (const auto& [value, cell] : capture.followed()) graph->follow(value, cell);
    context->capture.reset();
    return graph;
  });
}

void stw_capture_cancel(stw_context* context) {
  if (api::is_valid(context)) context->capture.reset();
}

stw_bool stw_context_capturing(const stw_context* context) {
  return api::is_valid(context) && context->capture;
}
