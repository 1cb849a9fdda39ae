/* Adding rows to tables and dropping them, together with their optimizer state and their key map.
 *
 * A tensor never changes its shape, so both calls give new `tables`, in `out`, another array of
 * `count`. The tables all have the same number of rows, along their first axis, and are on the
 * context's device. `optimizer` and `map` may be null. They are changed, as a whole or not at all:
 * the optimizer holds the new tables in place of the old, and the map's rows follow the tables'.
 *
 * When no row comes or goes, `out` has the same tables again. Otherwise a new table is packed and
 * writable, and is quantised or requires gradients if the old one did. A table that requires
 * gradients must be in the optimizer, if one is given, and have no gradient pending in any context.
 * An old table and its views keep their values. A backward pass that reaches it, or a step of
 * another optimizer that holds it, is an error.
 *
 *   stw_add_rows(context, &table, &first_values, 1, optimizer, users, new_ids, NULL, &grown);
 *   stw_tensor_release(table);
 */
#ifndef STREWN_ROWS_H
#define STREWN_ROWS_H

#include "base.h"
#include "key_map.h"
#include "optimizer.h"

/* Adds rows at the end, with the state that a new optimizer would give them. Tables keep room to
 * spare, so that on average the cost is that of the new rows.
 *
 * With a map, `keys` and `lengths` are as in key_map.h, and there is a row for each key that the
 * map lacks. `values[t]` broadcasts to a row of table t for each key given, of which those of known
 * and repeated keys go unused; null `values` mean zeros. Without a map, `values[t]` are the new
 * rows. They have the table's type, or any floating-point type for a quantised table. */
STW_API stw_status stw_add_rows(stw_context* context, stw_tensor* const* tables,
                                stw_tensor* const* values, int64_t count, stw_optimizer* optimizer,
                                stw_key_map* map, const stw_tensor* keys, const stw_tensor* lengths,
                                stw_tensor** out);

/* Drops `rows`, which count from the index base and may repeat, at the cost of a copy of the
 * tables. The others close up, in their order. A map's reserved rows and its unknown row cannot be
 * dropped. With a map, `count` may be 0. Rows that the map found before the drop are refused by the
 * new tables, and those that it finds afterwards by the old. */
STW_API stw_status stw_drop_rows(stw_context* context, stw_tensor* const* tables, int64_t count,
                                 stw_optimizer* optimizer, stw_key_map* map, const stw_tensor* rows,
                                 stw_tensor** out);

#endif
