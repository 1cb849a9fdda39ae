/* Optimizers. A step merges each parameter's pending gradient by row and updates the parameter and
 * its state in one pass. With a row-sparse gradient, other rows and their state stay as they are.
 * Formulas and defaults are PyTorch's. State is f64 for f64 parameters, and f32 for the rest.
 * Contexts may share an optimizer: the calls that take a context take turns.
 *
 * Updates to f16 and bf16 round stochastically, so that small ones are right on average. The draws
 * follow from the parameter's place in the optimizer, its step count and its gradient: a run
 * repeats its bits, and the context's seed is neither read nor advanced.
 *
 *   stw_optimizer_options options;
 *   stw_optimizer_options_init(&options, sizeof options, STW_ADAGRAD);
 *   stw_optimizer_create(context, &table, 1, &options, &optimizer);
 */
#ifndef STREWN_OPTIMIZER_H
#define STREWN_OPTIMIZER_H

#include "archive.h"
#include "base.h"
#include "optimizer_options.h"

typedef struct stw_optimizer stw_optimizer;

/* Sets an algorithm's defaults. */
STW_API void stw_optimizer_options_init(stw_optimizer_options* options, int64_t struct_size,
                                        stw_algorithm algorithm);

/* An optimizer with `parameters` as group 0; null options mean SGD's defaults. It holds references
 * to the parameters, which must be writable, require gradients and not overlap one another. */
STW_API stw_status stw_optimizer_create(stw_context* context, stw_tensor* const* parameters,
                                        int64_t count, const stw_optimizer_options* options,
                                        stw_optimizer** out);
STW_API void stw_optimizer_retain(stw_optimizer* optimizer);
STW_API void stw_optimizer_release(stw_optimizer* optimizer);

/* Adds the next group, which may use another algorithm. */
STW_API stw_status stw_optimizer_add_group(stw_context* context, stw_optimizer* optimizer,
                                           stw_tensor* const* parameters, int64_t count,
                                           const stw_optimizer_options* options);
STW_API int64_t stw_optimizer_group_count(const stw_optimizer* optimizer);

STW_API stw_status stw_optimizer_set_learning_rate(stw_context* context, stw_optimizer* optimizer,
                                                   int64_t group, double learning_rate);
/* NaN for a null handle or an unknown group. */
STW_API double stw_optimizer_learning_rate(const stw_optimizer* optimizer, int64_t group);

/* Scales the gradients of all groups together so that their L2 norm is at most `max_norm`, before
 * `clip_value` and weight decay. 0, the default, turns it off. */
STW_API stw_status stw_optimizer_set_clip_norm(stw_context* context, stw_optimizer* optimizer,
                                               double max_norm);

/* Applies the pending gradients of all contexts and clears them. A parameter with none is left
 * alone. After a failure, parameters, state and step counts are as they were.
 *
 * A gradient that is not finite once its rows are merged fails the step with STW_ERROR_AUTOGRAD. So
 * does one that, after clipping, would make a parameter or its state overflow; an f16 weight that
 * only creeps up to 65504 stays there. The error's value is the group, and its position the
 * parameter's in that group, both from the index base. All of this optimizer's gradients, and the
 * context's own for other optimizers, are then dropped, so training can go on with the next batch.
 * Other failures leave them pending. A device reports a bad gradient at the next wait, like a bad
 * index, and takes no step until then. */
STW_API stw_status stw_optimizer_step(stw_context* context, stw_optimizer* optimizer);

/* Puts the state and all settings into `archive`, under names that start with `prefix`. As with
 * `stw_archive_set_tensor`, later steps do not reach it. */
STW_API stw_status stw_optimizer_save_state(stw_context* context, const stw_optimizer* optimizer,
                                            stw_archive* archive, const char* prefix);
/* Copies that state back into an optimizer with the same groups, algorithms and shapes. Training
 * then goes on bit for bit:
 *  - The learning rates and the clip norm become the saved ones. To change them, set them later.
 *  - Any other setting that is at its default becomes the saved one, unless that needs other state.
 *    If it differs otherwise, STW_ERROR_FORMAT names it. To resume with other settings on purpose,
 *    leave the tensor PREFIXsettings out of the archive.
 *  - Parameters that hold the saved run's values, but in another order, are refused. So restore
 *    them before the state. */
STW_API stw_status stw_optimizer_load_state(stw_context* context, stw_optimizer* optimizer,
                                            const stw_archive* archive, const char* prefix);

#endif
