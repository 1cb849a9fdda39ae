// Running and changing graphs.

#include "api/graph_handle.hpp"
#include "compile/plan.hpp"
#include "graph/capture.hpp"
#include "io/safetensors_header.hpp"
#include "ops/checks.hpp"

namespace api = stw::api;
using stw::Tensor;
using stw::compile::Model;

stw::Ref<stw_graph> api::graph_handle(graph::Graph graph, Model::Role role) {
  return Ref<stw_graph>::adopt(new stw_graph(std::move(graph), role));
}

const char* api::required_text(const char* text, const char* argument) {
  io::require_utf8(required(text, argument), argument);
  return text;
}

namespace {

void require_count(int64_t count, size_t wanted, const char* argument) {
  if (count != static_cast<int64_t>(wanted)) {
    stw::fail(STW_ERROR_ARGUMENT, argument, argument, " is ", count, ", and the graph has ",
              wanted);
  }
}

// The inputs or the outputs of a run. A few need no allocation, which would show in a short run.
class Operands {
 public:
  explicit Operands(size_t count) : count_(count) {
    if (count > few_.size()) many_.resize(count);
  }
  std::span<Tensor> all() { return {many_.empty() ? few_.data() : many_.data(), count_}; }

 private:
  size_t count_;
  std::array<Tensor, 4> few_;
  stw::Vector<Tensor> many_;
};

Operands read_inputs(const Model& model, stw_tensor* const* inputs, int64_t count) {
  const stw::graph::Graph& graph = model.graph();
  require_count(count, graph.inputs.size(), "input_count");
  Operands tensors(graph.inputs.size());
  for (int64_t i = 0; i < count; ++i) {
    const char* name = graph.values[graph.inputs[i]].name.c_str();
    tensors.all()[i] = api::Borrowed(&api::object(api::required(inputs, "inputs")[i], name));
  }
  return tensors;
}

template <class Body>
stw_status run_graph(stw_context* context, const char* function, const stw_graph* graph,
                     stw_tensor* const* inputs, int64_t input_count, stw_tensor** outputs,
                     int64_t output_count, const Body& body) {
  if (outputs) std::fill_n(outputs, output_count, nullptr);
  return api::run(context, function, [&](api::Arguments) {
    const Model& model = api::object(graph, "graph");
    Operands given = read_inputs(model, inputs, input_count);
    require_count(output_count, model.graph().outputs.size(), "output_count");
    if (output_count > 0) api::required(outputs, "outputs");
    Operands results(output_count);
    context->begin_operator();
    body(model, given.all(), results.all());
    std::ranges::transform(results.all(), outputs, &Tensor::leak);
  });
}

}  // namespace

void stw_graph_retain(stw_graph* graph) { api::retain(graph); }
void stw_graph_release(stw_graph* graph) { api::release(graph); }

stw_status stw_graph_run(stw_context* context, const stw_graph* graph, stw_tensor* const* inputs,
                         int64_t input_count, stw_tensor** outputs, int64_t output_count) {
  return run_graph(context, "graph_run", graph, inputs, input_count, outputs, output_count,
                   [&](const Model& model, auto given, auto results) {
                     if (!context->capture) return model.run(*context, given, results);
                     context->capture->call(*context, model.as_guest(*context, given), given,
                                            results);
                   });
}

stw_status stw_graph_step(stw_context* context, const stw_graph* graph, stw_optimizer* optimizer,
                          stw_tensor* const* inputs, int64_t input_count, stw_tensor** outputs,
                          int64_t output_count) {
  return run_graph(context, "graph_step", graph, inputs, input_count, outputs, output_count,
                   [&](const Model& model, auto given, auto results) {
                     if (context->capture) api::fail_in_capture();
                     model.step(*context, api::object(optimizer, "optimizer"), given, results);
                   });
}

stw_status stw_graph_set_schedule(stw_context* context, stw_graph* graph, stw_schedule schedule) {
  return api::run(context, "graph_set_schedule", [&](api::Arguments) {
    stw::ops::require_among(schedule, STW_SCHEDULE_AUTOMATIC, STW_SCHEDULE_SIDE_BY_SIDE,
                            "schedule");
    api::object(graph, "graph").set_schedule(schedule);
  });
}

stw_status stw_graph_initializer(stw_context* context, const stw_graph* graph, const char* name,
                                 stw_tensor** out) {
  return api::run(context, "graph_initializer", out, [&](api::Arguments) {
    return api::object(graph, "graph").initializer(api::required(name, "name"));
  });
}

stw_status stw_graph_set_initializer(stw_context* context, stw_graph* graph, const char* name,
                                     const stw_tensor* tensor) {
  return api::run(context, "graph_set_initializer", [&](api::Arguments read) {
    api::object(graph, "graph")
        .set_initializer(*context, api::required(name, "name"), read.foreign(tensor, "tensor"));
  });
}

stw_status stw_graph_set_trainable(stw_context* context, stw_graph* graph, const char* name,
                                   stw_bool trainable) {
  return api::run(context, "graph_set_trainable", [&](api::Arguments) {
    api::object(graph, "graph")
        .set_trainable(*context, api::required(name, "name"), trainable != 0);
  });
}

stw_status stw_graph_copy(stw_context* context, const stw_graph* graph, stw_graph** out) {
  return api::run(context, "graph_copy", out, [&](api::Arguments) {
    return stw::Ref<stw_graph>::adopt(new stw_graph(*context, api::object(graph, "graph")));
  });
}

stw_status stw_graph_move(stw_context* context, stw_graph* graph) {
  return api::run(context, "graph_move",
                  [&](api::Arguments) { api::object(graph, "graph").move_to_device(*context); });
}

stw_status stw_graph_set_metadata(stw_context* context, stw_graph* graph, const char* key,
                                  const char* value) {
  return api::run(context, "graph_set_metadata", [&](api::Arguments) {
    api::object(graph, "graph")
        .set_metadata(*context, api::required_text(key, "key"), api::required_text(value, "value"));
  });
}

stw_status stw_graph_plan(stw_context* context, const stw_graph* graph, stw_graph** out) {
  return api::run(context, "graph_plan", out, [&](api::Arguments) {
    return api::graph_handle(api::object(graph, "graph").plan(*context)->graph(),
                             Model::Role::kViewOfPlan);
  });
}

stw_status stw_graph_profile(stw_context* context, const stw_graph* graph,
                             stw_tensor* const* inputs, int64_t input_count, double* seconds,
                             int64_t count) {
  return api::run_operator(context, "graph_profile", [&](api::Arguments) {
    const Model& model = api::object(graph, "graph");
    Operands given = read_inputs(model, inputs, input_count);
    const auto plan = model.plan(*context);
    require_count(count, plan->graph().nodes.size(), "count");
    if (count > 0) api::required(seconds, "seconds");
    stw::Vector<Tensor> results(plan->graph().outputs.size());
    stw::Access access(*context);
    plan->claim(access, given.all(), false);
    access.lock();
    plan->run(*context, given.all(), results, {.seconds = {seconds, static_cast<size_t>(count)}});
  });
}
