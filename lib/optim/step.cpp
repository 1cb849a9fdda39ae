// Turns gradients into the one launch of a step.

#include "ops/gradients.hpp"
#include "ops/row_gradient.hpp"
#include "ops/snapshot.hpp"
#include "optim/optimizer.hpp"

namespace stw::optim {
namespace {

using autograd::Gradient;
using autograd::RowGradient;

bool has_row_state(const Parameter& parameter, const stw_optimizer_options& options) {
  return parameter.row_steps || options.algorithm == STW_ROWWISE_ADAGRAD;
}

// The axes of a parameter that a sparse step sees as its rows: those of the term with the fewest
// rows, or the first alone where the state is kept by row.
int64_t row_axes(const Parameter& parameter, std::span<const RowGradient> terms,
                 const stw_optimizer_options& options) {
  if (has_row_state(parameter, options)) return 1;
  const int64_t rows = std::ranges::min(terms, {}, &RowGradient::rows).rows;
  return ops::row_axes(parameter.tensor.shape(), rows);
}

void take_up(const Context& context, const Parameter& parameter) {
  if (context.tracer || context.take_up(parameter.tensor.stream())) return;
  fail(STW_ERROR_BACKEND, "optimizer", "a parameter is on ", device_name(parameter.tensor.stream()),
       ", and the context is on ", device_name(context.stream.get()));
}

// Points an update at its parameter and state.
void bind(stw_update& update, const Parameter& parameter, const stw_optimizer_options& options) {
  update.options = options;
  update.parameter.data = parameter.tensor.data();
  update.first = parameter.first.data();
  update.second = parameter.second.data();
  update.steps = parameter.steps.data<int64_t>();
  update.row_steps = parameter.row_steps.data<int64_t>();
}

// Snapshots keep the rows that the update names, or all of them.
void announce(const Parameter& parameter, const stw_update& update) {
  for (const Tensor* tensor :
       {&parameter.tensor, &parameter.first, &parameter.second, &parameter.row_steps}) {
    if (!*tensor) continue;
    if (update.term_count == 0) ops::before_change(*tensor);
    for (const stw_row_gradient& term : std::span(update.terms, update.terms + update.term_count))
      ops::before_change(*tensor, term.indices);
  }
}

class Step {
 public:
  Step(Context& context, const std::multiset<const Storage*>& written)
      : context_(context), written_(written) {}

  void add(const Parameter& parameter, const Gradient& gradient,
           const stw_optimizer_options& options, int64_t group, int64_t position) {
    take_up(context_, parameter);
    const Tensor& tensor = parameter.tensor;
    const Shape& shape = tensor.shape();
    const bool sparse =
        gradient.is_row_sparse() && options.sparse_rule != STW_SPARSE_DENSE && tensor.size() > 0;
    const int64_t axes =
        sparse ? row_axes(parameter, gradient.terms, options) : std::min<int64_t>(shape.ndim(), 1);
    const auto own_layout = ops::strided_rows(tensor, 0, axes);
    const Tensor copy = own_layout ? Tensor() : ops::contiguous(context_, tensor);
    const ops::StridedRows strided =
        own_layout ? *own_layout : ops::StridedRows{ops::Rows(context_, copy, 0, axes), 1};
    targets_.push_back({&parameter, copy});
    stw_update update = {.parameter = strided.rows,
                         .column_stride = strided.column_stride,
                         .rows = shape.count(0, axes),
                         .width = shape.count(axes, shape.ndim()),
                         .group = group,
                         .position = position};
    if (sparse) {
      add_terms(gradient.terms, update.rows);
      update.term_count = std::ssize(gradient.terms);
    } else {
      const Tensor dense = ops::densify(context_, gradient, tensor.dtype(), shape);
      update.dense = hold(ops::contiguous(context_, dense)).data();
    }
    update.parameter.data = nullptr;
    if (!context_.tracer) bind(update, parameter, options);
    if (copy) update.parameter.data = copy.data();
    updates_.push_back(update);
  }

  // `gradient_of(tensor)` gives null for a parameter that has none.
  template <class GradientOf>
  void add_all(std::span<const Group> groups, const GradientOf& gradient_of) {
    for (int64_t g = 0; g < std::ssize(groups); ++g) {
      for (int64_t p = 0; p < std::ssize(groups[g].parameters); ++p) {
        const Parameter& parameter = groups[g].parameters[p];
        if (const Gradient* gradient = gradient_of(parameter.tensor))
          add(parameter, *gradient, groups[g].options, g, p);
      }
    }
  }

  bool is_empty() const { return updates_.empty(); }

  void launch(double clip_norm, bool check_only) {
    const stw_row_gradient* terms = terms_.data();
    for (stw_update& update : updates_)
      update.terms = std::exchange(terms, terms + update.term_count);
    for (size_t i = 0; !check_only && i < targets_.size(); ++i)
      announce(*targets_[i].parameter, updates_[i]);
    context_.launch(stw_step_args{updates_.data(), std::ssize(updates_), clip_norm,
                                  context_.index_base, check_only});
  }

  void run(double clip_norm, bool check_only, autograd::PendingGradients& pending,
           bool& bad_batch) {
    try {
      launch(clip_norm, check_only);
    } catch (const Error& error) {
      // Bad gradients would fail every later step too.
      if (error.status == STW_ERROR_AUTOGRAD) {
        for (const Target& target : targets_) pending.drop(target.parameter->tensor);
        bad_batch = true;
      }
      throw;
    }
    if (check_only) return;
    context_.count_change();
    for (const auto& [parameter, copy] : targets_) {
      if (copy) ops::copy_elements(context_, copy, parameter->tensor);
      parameter->tensor.storage().mark_changed();
      pending.drop(parameter->tensor);
    }
  }

 private:
  struct Target {
    const Parameter* parameter;
    Tensor copy;  // contiguous, where the kernel cannot write the parameter's own layout
  };

  // Keeps an operand until the launch, as a copy if the step itself would change it.
  const Tensor& hold(const Tensor& operand) {
    const bool written = operand && written_.contains(&operand.storage());
    return held_.emplace_back(written ? ops::copy(context_, operand) : operand);
  }

  void add_terms(std::span<const RowGradient> terms, int64_t rows) {
    stw_dtype dtype = terms[0].values.get().dtype();
    for (const RowGradient& term : terms) {
      if (term.values.get().dtype() != dtype) dtype = compute_type(dtype);
    }
    for (const RowGradient& given : terms) {
      const RowGradient term = given.rows == rows ? given : ops::with_rows(context_, given, rows);
      terms_.push_back({
          .indices = ops::indices_of(hold(term.indices.get()), term.rows, term.rule),
          .values =
              ops::Rows(context_, hold(ops::as_type(context_, term.values.get(), dtype)), 0, 1),
          .value_rows = term.values.get().shape()[0],
          .sources = term.sources.get().data<int64_t>(),
          .scales = hold(term.scales.get()).data(),
          .winners = term.winners.get().data<int64_t>(),
          .aligned = term.aligned,
      });
    }
  }

  Context& context_;
  const std::multiset<const Storage*>& written_;
  Vector<Target> targets_;
  Vector<stw_update> updates_;
  Vector<stw_row_gradient> terms_;
  Vector<Tensor> held_;
};

}  // namespace

// A table that was loaded or built anew gets the gradients, and the optimizer still has the old
// one.
void Optimizer::require_not_replaced(const autograd::PendingGradients& pending) const {
  if (!pending.has_strays()) return;
  for_each_parameter([&](const Parameter& parameter) {
    const Tensor& tensor = parameter.tensor;
    if (!tensor.requires_grad() || pending.find(tensor)) return;
    if (const autograd::Leaf* stray = pending.find_stray(leaves_before_, tensor.shape())) {
      fail(STW_ERROR_AUTOGRAD, "optimizer", "the parameter of shape ", tensor.shape(),
           " has no gradient, and a newer one of shape ", stray->shape,
           " has a gradient and no optimizer: make the optimizer from the new one, or clear that "
           "gradient");
    }
  });
}

template <class HasGradient, class Body>
void Optimizer::with_step_locks(Context& context, const HasGradient& has_gradient,
                                const Body& body) const {
  Access gradients(context);
  for_each_parameter([&](const Parameter& parameter) {
    autograd::PendingGradients::claim(gradients, parameter.tensor);
  });
  gradients.lock();
  Access tensors(context);
  for_each_parameter([&](const Parameter& parameter) {
    const autograd::Node* node = autograd::Node::of(parameter.tensor);
    if (autograd::Leaf* leaf = autograd::leaf_of(parameter.tensor)) {
      node->require_current();
      if (!leaf->has_optimizer) leaf->has_optimizer = true;  // it was frozen for a while
    }
    const bool changes = has_gradient(parameter);
    if (node) node->require_not_bypassed(changes);
    if (!changes) return;
    tensors.write(parameter.tensor);
    for (const Tensor* state : parameter.state()) tensors.write(*state);
  });
  tensors.lock();
  body();
}

void Optimizer::step(Context& context, autograd::PendingGradients& pending, bool check_only) const {
  bool bad_batch = false;
  const RecordingScope unrecorded(context, false);
  const auto collect = [&](const Parameter& parameter) {
    return ops::collect_gradient(context, pending, parameter.tensor) != nullptr;
  };
  try {
    with_step_locks(context, collect, [&] {
      Step step(context, index_.storages);
      step.add_all(groups_, [&](const Tensor& parameter) { return pending.find(parameter); });
      require_not_replaced(pending);
      pending.note_step();
      step.run(clip_norm_, check_only, pending, bad_batch);
    });
  } catch (const Error&) {
    // It has spoilt the gradients that wait for other optimizers too.
    if (bad_batch) pending.clear(context);
    throw;
  }
}

[[gnu::cold]] bool Optimizer::trace_step(Context& context,
                                         std::span<const autograd::NodeGradient> gradients) const {
  HashMap<const autograd::Leaf*, const Gradient*> by_leaf;
  bool has_strays = false;
  for (const auto& [node, gradient] : gradients) {
    by_leaf[node->leaf()] = &gradient;
    has_strays |= !node->leaf()->has_optimizer;
  }
  bool traceable = true;
  Step step(context, index_.storages);
  step.add_all(groups_, [&](const Tensor& parameter) {
    const Gradient* gradient = by_leaf[autograd::leaf_of(parameter)];
    traceable &= gradient || !has_strays;  // `step` looks whether one has replaced it
    return gradient;
  });
  if (traceable && !step.is_empty()) step.launch(0, true);
  return traceable && !step.is_empty();
}

void Optimizer::apply(Context& context, std::span<stw_update> updates) const {
  const auto parameter_of = [&](const stw_update& update) -> const Parameter& {
    return groups_[update.group].parameters[update.position];
  };
  auto next = updates.begin();
  const auto is_next = [&](const Parameter& parameter) {
    const bool found = next != updates.end() && &parameter_of(*next) == &parameter;
    if (found) ++next;
    return found;
  };
  with_step_locks(context, is_next, [&] {
    for (stw_update& update : updates) {
      take_up(context, parameter_of(update));
      bind(update, parameter_of(update), groups_[update.group].options);
      announce(parameter_of(update), update);
    }
    context.launch(
        stw_step_args{updates.data(), std::ssize(updates), clip_norm_, context.index_base});
    context.count_change();
    for (const stw_update& update : updates) parameter_of(update).tensor.storage().mark_changed();
  });
}

int64_t* Optimizer::write_layout(int64_t* out) const {
  for (const Group& group : groups_) {
    *out++ =
        std::ssize(group.parameters) << 1 | int64_t{group.options.sparse_rule == STW_SPARSE_DENSE};
    for (const Parameter& parameter : group.parameters) {
      const autograd::Leaf* leaf = autograd::leaf_of(parameter.tensor);
      *out++ = leaf ? leaf->serial : -1;
      *out++ = has_row_state(parameter, group.options);
    }
  }
  return out;
}

}  // namespace stw::optim
