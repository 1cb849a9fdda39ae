/* A fit is the training of a ready-made model, a piece at a time. It lets a program stream its
 * data, show progress and stop, with no callback and no second thread. It serves one caller at a
 * time.
 *
 *   stw_text_classifier_begin_fit(context, NULL, NULL, &fit);
 *   while (read_some(&texts, &labels))
 *     stw_fit_add_texts(context, fit, texts, NULL, labels, NULL, NULL);
 *   while (stw_fit_progress(fit) < 1 && !cancelled) stw_fit_advance(context, fit, 0.1);
 *   if (!cancelled) stw_text_classifier_finish_fit(context, fit, &model);
 *   stw_fit_release(fit);
 *
 * The model depends on the rows, their order and the options. It does not depend on how the rows or
 * the time were cut into pieces, on the context's seed, or on the number of threads.
 *
 * Rules for all ready-made models:
 *  - Labels, users, items and features are *ids*, given as two tensors. Integers are a vector of
 * i64, i32 or u32, with null lengths. Strings are given like texts (tokenizer.h), and must be
 * UTF-8, not empty and of at most 4,096 bytes. A model keeps the type that it was first given, and
 * answers in it: i64 with null lengths, or bytes with i64 lengths. The integer 318 and the string
 * "318" are the same id.
 *  - Numbers, such as ratings, are a vector of any numeric type.
 *  - A bad row refuses the whole call, and nothing changes. `stw_error_argument` names the column
 * and `stw_error_position` the row within the call, from the index base.
 *  - Any number of contexts may use one model at once. Each call sees all of another's change or
 * none.
 *  - The work is done on the CPU, and results are in host memory, whatever the context's device.
 */
#ifndef STREWN_FIT_H
#define STREWN_FIT_H

#include "base.h"

typedef struct stw_fit stw_fit;

/* Trains for about `seconds`, or to the end if that is sooner. It always does one piece of work,
 * which takes some milliseconds. After the first call, the fit takes no more rows. */
STW_API stw_status stw_fit_advance(stw_context* context, stw_fit* fit, double seconds);

/* The share of the work that is done. It never falls, and is 1 only at the end. A null handle gives
 * 0. */
STW_API double stw_fit_progress(const stw_fit* fit);

STW_API void stw_fit_retain(stw_fit* fit);
/* Releasing an unfinished fit abandons it. */
STW_API void stw_fit_release(stw_fit* fit);

#endif
