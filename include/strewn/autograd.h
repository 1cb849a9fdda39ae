/* Gradients. While a context records, the result of an operator on a tensor that requires gradients
 * remembers how it was made, for as long as that result lives. Changing a tensor in place after it
 * was saved for a gradient, as another context's step may, makes the backward pass fail.
 *
 *   stw_tensor_set_requires_grad(context, table, 1);
 *   stw_embedding(context, table, ids, NULL, &rows);
 *   stw_backward(context, rows, NULL);  // the table's gradient is now pending
 */
#ifndef STREWN_AUTOGRAD_H
#define STREWN_AUTOGRAD_H

#include "base.h"

/* Makes a floating-point tensor a parameter, or a constant again. The result of a recorded
 * operator is neither, and refuses the change: use `stw_detach`. No other context may be using the
 * tensor. */
STW_API stw_status stw_tensor_set_requires_grad(stw_context* context, stw_tensor* tensor,
                                                stw_bool requires_grad);
STW_API stw_bool stw_tensor_requires_grad(const stw_tensor* tensor);

/* Adds the gradient of `output` to the pending gradient of each parameter that it depends on.
 * `output_grad` has the output's shape and type; null means ones. Pending gradients lie with the
 * parameter, outlive this context, and are applied by a step on any. That of a table stays
 * row-sparse, through views and casts too: its cost follows the rows looked up. */
STW_API stw_status stw_backward(stw_context* context, const stw_tensor* output,
                                const stw_tensor* output_grad);

/* A dense copy of this context's part of a pending gradient, or null (with STW_OK) for none. */
STW_API stw_status stw_pending_grad(stw_context* context, const stw_tensor* parameter,
                                    stw_tensor** out);

/* Drops this context's part of a parameter's pending gradient, and those of released contexts.
 * If it has none, it drops the parts of contexts that have never taken a step.
 * With a null `parameter`, it drops this context's own part of every parameter's. */
STW_API stw_status stw_clear_grad(stw_context* context, const stw_tensor* parameter);

typedef struct stw_grad_options {
  int64_t struct_size;
  stw_bool differentiable; /* record the gradients too, for second derivatives; default false */
} stw_grad_options;
STW_API void stw_grad_options_init(stw_grad_options* options, int64_t struct_size);

/* Writes to `out[i]` the dense gradient of `output` with respect to `inputs[i]`, which is zeros if
 * the output does not depend on it. Every input must require gradients. Nothing becomes pending. */
STW_API stw_status stw_grad(stw_context* context, const stw_tensor* output,
                            stw_tensor* const* inputs, int64_t count, const stw_tensor* output_grad,
                            const stw_grad_options* options, stw_tensor** out);

#endif
