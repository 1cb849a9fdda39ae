// Turns pending gradients into the one launch of a step.

#include "ops/gradients.hpp"
#include "ops/row_gradient.hpp"
#include "ops/snapshot.hpp"
#include "optim/optimizer.hpp"

namespace stw::optim {
namespace {

using autograd::Gradient;
using autograd::RowGradient;

// The axes of a parameter that a sparse step sees as its rows: those of the term with the fewest
// rows, or the first alone where the state is kept by row.
int64_t row_axes(const Parameter& parameter, std::span<const RowGradient> terms,
                 const stw_optimizer_options& options) {
  if (parameter.row_steps || options.algorithm == STW_ROWWISE_ADAGRAD) return 1;
  const int64_t rows = std::ranges::min(terms, {}, &RowGradient::rows).rows;
  return ops::row_axes(parameter.tensor.shape(), rows);
}

class Step {
 public:
  Step(Context& context, const std::multiset<const Storage*>& written)
      : context_(context), written_(written) {}

  void add(const Parameter& parameter, const Gradient& gradient,
           const stw_optimizer_options& options, int64_t group, int64_t position) {
    const Tensor& tensor = parameter.tensor;
    if (!context_.take_up(tensor.stream())) {
      fail(STW_ERROR_BACKEND, "optimizer", "a parameter is on ", device_name(tensor.stream()),
           ", and the context is on ", device_name(context_.stream.get()));
    }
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
    stw_update update = {.options = options,
                         .parameter = strided.rows,
                         .column_stride = strided.column_stride,
                         .rows = shape.count(0, axes),
                         .width = shape.count(axes, shape.ndim()),
                         .first = parameter.first.data(),
                         .second = parameter.second.data(),
                         .steps = parameter.steps.data<int64_t>(),
                         .row_steps = parameter.row_steps.data<int64_t>(),
                         .group = group,
                         .position = position};
    if (sparse) {
      add_terms(gradient.terms, update.rows);
      update.term_count = std::ssize(gradient.terms);
    } else {
      const Tensor dense = ops::densify(context_, gradient, tensor.dtype(), shape);
      update.dense = hold(ops::contiguous(context_, dense)).data();
    }
    updates_.push_back(update);
  }

  void run(double clip_norm, bool check_only, autograd::PendingGradients& pending,
           bool& bad_batch) {
    const stw_row_gradient* terms = terms_.data();
    for (stw_update& update : updates_)
      update.terms = std::exchange(terms, terms + update.term_count);
    for (size_t i = 0; !check_only && i < targets_.size(); ++i)
      announce(*targets_[i].parameter, updates_[i]);
    try {
      context_.launch(stw_step_args{updates_.data(), std::ssize(updates_), clip_norm,
                                    context_.index_base, check_only});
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

  // Snapshots keep the rows that the update names, or all of them.
  static void announce(const Parameter& parameter, const stw_update& update) {
    for (const Tensor* tensor :
         {&parameter.tensor, &parameter.first, &parameter.second, &parameter.row_steps}) {
      if (!*tensor) continue;
      if (update.term_count == 0) ops::before_change(*tensor);
      for (const stw_row_gradient& term : std::span(update.terms, update.terms + update.term_count))
        ops::before_change(*tensor, term.indices);
    }
  }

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

void Optimizer::step(Context& context, autograd::PendingGradients& pending, bool check_only) const {
  bool bad_batch = false;
  try {
    const RecordingScope unrecorded(context, false);
    Access gradients(context);
    for_each_parameter([&](const Parameter& parameter) {
      autograd::PendingGradients::claim(gradients, parameter.tensor);
    });
    gradients.lock();

    Access tensors(context);
    for_each_parameter([&](const Parameter& parameter) {
      if (autograd::Leaf* leaf = autograd::leaf_of(parameter.tensor)) {
        autograd::Node::of(parameter.tensor)->require_current();
        if (!leaf->has_optimizer) leaf->has_optimizer = true;  // it was frozen for a while
      }
      if (!ops::collect_gradient(context, pending, parameter.tensor)) return;
      tensors.write(parameter.tensor);
      for (const Tensor* state : parameter.state()) tensors.write(*state);
    });
    tensors.lock();

    Step step(context, index_.storages);
    for (int64_t g = 0; g < std::ssize(groups_); ++g) {
      const Group& group = groups_[g];
      for (int64_t p = 0; p < std::ssize(group.parameters); ++p) {
        const Parameter& parameter = group.parameters[p];
        const Gradient* gradient = pending.find(parameter.tensor);
        if (const autograd::Node* node = autograd::Node::of(parameter.tensor))
          node->require_not_bypassed(gradient != nullptr);
        if (gradient) step.add(parameter, *gradient, group.options, g, p);
      }
    }
    require_not_replaced(pending);
    pending.note_step();
    step.run(clip_norm_, check_only, pending, bad_batch);
  } catch (const Error&) {
    // It has spoilt the gradients that wait for other optimizers too.
    if (bad_batch) pending.clear(context);
    throw;
  }
}

}  // namespace stw::optim
