// Every gather and scatter operator turns its indices into a Selection: a list of rows of the data,
// which is viewed as [outer, rows, width]. So they all share their kernels and gradient rules.
#pragma once

#include "ops/destination.hpp"
#include "ops/internal.hpp"

namespace stw::ops {

struct Selection {
  int64_t first = 0, last = 1;  // the data's axes [first, last) are flattened into the rows
  Tensor indices;               // contiguous
  stw_index_rule rule = kPositions;
  Shape shape;              // of what a gather gives
  bool sparse = false;      // whether a table's gradient stays row-sparse
  bool own_lists = false;   // whether each outer position has its own list of indices
  bool increasing = false;  // whether the indices are i64 rows from 0, each above the one before

  // The end of the axes of `shape` that come from the indices.
  int64_t indices_end(const Shape& data) const { return shape.ndim() - (data.ndim() - last); }
};

class SavedSelection {
 public:
  SavedSelection(Context& context, Selection selection)
      : selection_(std::move(selection)),
        indices_(keep(context, std::exchange(selection_.indices, {}))) {}

  Selection get() const {
    Selection selection = selection_;
    selection.indices = indices_.get();
    return selection;
  }

 private:
  Selection selection_;
  Saved indices_;
};

// How the take and scatter operators treat indices: negative ones count from the end.
stw_index_rule take_rule(const Context& context, stw_index_mode mode);

// The selections of `take`, `gather_nd` and `take_along_axis`. `axis` must be resolved already.
// `may_keep_lists` allows `own_lists`, which only gathers, and writes and sums into a new tensor,
// support.
Selection select_axis(Context& context, const Shape& data, const Tensor& indices, int64_t axis,
                      const stw_index_rule& rule = kPositions, int64_t batch_dims = 0);
Selection select_coordinates(Context& context, const Shape& data, const Tensor& indices,
                             const stw_index_rule& rule, int64_t batch_dims = 0);
Selection select_along(Context& context, const Shape& data, const Tensor& indices, int64_t axis,
                       const stw_index_rule& rule = kPositions, bool may_keep_lists = false);

// A selection's rows, as a flat list of positions from 0 in a table of `limit` rows, with -1 for
// each one that is dropped.
Tensor exact_row_numbers(Context& context, const Selection& selection, int64_t limit);
// The same for every outer position, with the data's axes up to `selection.last` flattened into
// rows.
Tensor all_row_numbers(Context& context, const Selection& selection, const Shape& data);

// These two take and give flat lists of positions from 0, and pass each -1 through.
// `part_positions` splits every row into `parts` rows, and lists those that `rows` become.
Tensor part_positions(Context& context, const Tensor& rows, int64_t parts);
// Converts row-major positions in `shape` to memory offsets, for those strides and that base
// offset.
Tensor strided_positions(Context& context, const Tensor& places, const Shape& shape,
                         const Strides& strides, int64_t offset);

// gather.cpp

Tensor gather(Context& context, const Tensor& data, const Selection& selection,
              double fill_value = 0, const Destination& destination = {});
// Gives zeros for each index whose row is named again later, which is the adjoint of a write.
Tensor gather_last(Context& context, const Tensor& data, const Selection& selection);
// Gives zeros for each element whose `winners` names another index, which is the adjoint of a min
// or max. It is not recorded.
Tensor gather_won(Context& context, const Tensor& data, const Selection& selection,
                  const Tensor& winners);
// The rows of `data` at positions from 0.
Tensor rows_at(Context& context, const Tensor& data, const Tensor& positions,
               double fill_value = 0);

// scatter.cpp

struct Combination {
  stw_reduce reduce = STW_REDUCE_NONE;
  bool include_self = true;
};

// `source` has the selection's shape. For a min or max, `winners` gets the position among the
// indices of the source row that won each element, or -1.
Tensor scatter(Context& context, const Tensor& data, const Selection& selection,
               const Tensor& source, Combination combination, Tensor* winners = nullptr);
// Sums into zeros of `shape`, which is the adjoint of a gather.
Tensor scatter_sum(Context& context, const Shape& shape, const Selection& selection,
                   const Tensor& source);

// scatter_gradient.cpp

// `before` is the data from before the scatter. Only STW_REDUCE_PROD reads its values.
void record_scatter(Context& context, const Tensor& out, const Tensor& before,
                    const Selection& selection, const Tensor& source, Combination combination,
                    const Tensor& winners);

}  // namespace stw::ops
