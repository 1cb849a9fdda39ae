// Dot products of rows.

#include "core/address_space.hpp"
#include "ops/elementwise.hpp"
#include "ops/pooling.hpp"
#include "ops/quantized.hpp"
#include "ops/selection.hpp"

namespace stw::ops {
namespace {

Tensor unbroadcast_rows(const Tensor& rows) {
  const Shape shape = without_repeats(rows).shape().with(rows.ndim() - 1, rows.shape().back());
  return rows.with_layout(shape, rows.strides());
}

// An input as a table, with the row number that each element of the result reads. Broadcasting then
// repeats only the row numbers, and not the rows.
struct IndexedRows {
  IndexedRows(Context& context, const Tensor& input, const Shape& places) {
    const bool whole = input.is_encoded() || wants_gradient(context, input);
    const Tensor rows = whole ? input : unbroadcast_rows(input);
    const Shape own = rows.shape().part(0, rows.ndim() - 1);
    table = as_shape(context, rows, {own.count(), rows.shape().back()});
    numbers = expand(context, reshape(context, positions(context, own.count()), own), places);
  }

  Tensor table, numbers;
};

// Works in chunks, so that the lists of row numbers stay in cache. `out` is contiguous.
void write_indexed_dots(Context& context, stw_row_dots_args args, int64_t a_count,
                        const Tensor& a_rows, const Tensor& b_rows, const Tensor& out) {
  constexpr int64_t kMaxPiece = 1 << 16;
  if (out.size() <= kMaxPiece) {
    const Tensor lists[] = {contiguous(context, a_rows), contiguous(context, b_rows)};
    args.indices = indices_of(lists[0], a_count, kPositions);
    args.sources = lists[1].data<int64_t>();
    args.out = out.data();
    return context.launch(args);
  }
  int64_t axis = 0;
  while (out.shape()[axis] == 1) ++axis;
  const int64_t step = std::max<int64_t>(kMaxPiece / out.strides()[axis], 1);
  for (int64_t start = 0; start < out.shape()[axis]; start += step) {
    const auto piece = [&](const Tensor& all) {
      return slice(context, all, axis, start, start + step, 1);
    };
    write_indexed_dots(context, args, a_count, piece(a_rows), piece(b_rows), piece(out));
  }
}

void write_dots(Context& context, const Tensor& a, const Tensor& b, const Tensor& out) {
  const RecordingScope unrecorded(context, false);
  const int64_t last = out.ndim();
  const auto spread = [&](const Tensor& input) {
    const Shape shape = out.shape() + Shape{input.shape().back()};
    return input.shape() == shape ? input : expand(context, input, shape);
  };
  const auto in_order = [&](const Tensor& rows) {
    return merged_stride(rows, 0, last) || unbroadcast_rows(rows).size() == rows.size();
  };
  stw_row_dots_args args = {.bits = a.encoding().bits, .width = b.shape().back()};
  if (const Tensor left = spread(a.stored()), right = spread(b);
      in_order(left) && in_order(right)) {
    const Rows rows[] = {{context, left, 0, last}, {context, right, 0, last}};
    args.table = rows[0];
    args.values = rows[1];
    args.indices = {nullptr, STW_I64, out.size(), out.size(), kPositions};
    args.out = out.data();
    return context.launch(args);
  }
  const IndexedRows left(context, a.stored(), out.shape());
  const IndexedRows right(context, b, out.shape());
  const Rows rows[] = {{context, left.table, 0, 1}, {context, right.table, 0, 1}};
  args.table = rows[0];
  args.values = rows[1];
  write_indexed_dots(context, args, left.table.shape()[0], left.numbers, right.numbers, out);
}

// The gradient of the input of that shape. Each of its rows gets the sum of the rows of `other`
// that it was multiplied with, weighted by the incoming gradient. That sum is an embedding bag.
Tensor dots_gradient(Context& context, const Shape& shape, const Tensor& other,
                     const Tensor& incoming) {
  const Shape& places = incoming.shape();
  const Shape own =
      Shape::filled(places.ndim() + 1 - shape.ndim(), 1) + shape.part(0, shape.ndim() - 1);
  if (own == places) {
    const Tensor factors = reshape(context, incoming, places + Shape{1});
    return as_shape(context, multiply(context, decoded(context, other), factors), shape);
  }
  Axes kept, summed;
  for (int64_t axis = 0; axis < places.ndim(); ++axis) {
    (own[axis] == places[axis] ? kept : summed).push_back(axis);
  }
  const auto by_bag = [&](const Tensor& list) {
    return as_contiguous(context, transpose(context, list, kept + summed));
  };
  const IndexedRows other_rows(context, other, places);
  const Pooling bags = {.table = other_rows.table,
                        .indices = by_bag(other_rows.numbers),
                        .segments = {{}, {.count = own.count(), .members = places.count()}},
                        .weights = by_bag(incoming)};
  return as_shape(context, pool(context, {&bags, 1}, {STW_REDUCE_SUM, incoming.dtype()}), shape);
}

// Computes in f32 or f64, and `a` may be quantised. The inputs' leading axes broadcast to `places`.
Tensor dots_of(Context& context, const Tensor& a, const Tensor& b, const Shape& places) {
  Tensor out = context.allocate(b.dtype(), places);
  write_dots(context, a, b, out);
  if (!wants_gradient(context, a, b)) return out;
  const std::array others = {keep(context, a.requires_grad() ? b : Tensor()),
                             keep(context, b.requires_grad() ? a : Tensor())};
  record(out, {a, b}, [others](Backward& back) {
    for (const size_t input : {0, 1}) {
      if (!back.wants(input)) continue;
      back.give(input, dots_gradient(back.context, back.input_shape(input), others[input].get(),
                                     back.incoming));
    }
  });
  return out;
}

// The row-major positions of a square matrix's lower triangle.
Tensor lower_triangle(Context& context, int64_t side, bool with_diagonal) {
  Vector<int64_t> places;
  places.reserve(checked_size(side * (side + 1) / 2));
  for (int64_t row = 0; row < side; ++row) {
    for (int64_t column = 0; column < row + with_diagonal; ++column) {
      places.push_back(row * side + column);
    }
  }
  return upload(context, STW_I64, {std::ssize(places)}, places.data());
}

// The gradient of such a triangle as the symmetric matrix that multiplies the rows. A row meets
// itself twice on the diagonal, or not at all.
Tensor symmetric_matrix(Context& context, const Tensor& triangle, int64_t side,
                        bool with_diagonal) {
  const int64_t axis = triangle.ndim() - 1, count = triangle.shape()[axis];
  const auto place_of = [&](int64_t row, int64_t column) {
    return row * (with_diagonal ? row + 1 : row - 1) / 2 + column;
  };
  const auto gather_at = [&](const Tensor& list, const Shape& shape,
                             const Vector<int64_t>& places) {
    const Tensor indices = upload(context, STW_I64, shape, places.data());
    return gather(context, list, select_axis(context, list.shape(), indices, axis));
  };
  Vector<int64_t> places, own_places;
  places.reserve(checked_size(side * side));
  for (int64_t row = 0; row < side; ++row) {
    own_places.push_back(place_of(row, row));
    for (int64_t column = 0; column < side; ++column) {
      places.push_back(row == column ? count + row
                                     : place_of(std::max(row, column), std::min(row, column)));
    }
  }
  const Tensor parts[] = {
      triangle, with_diagonal
                    ? affine(context, gather_at(triangle, {side}, own_places), 2)
                    : constant(context, triangle.dtype(), triangle.shape().with(axis, side), 0)};
  return gather_at(concat(context, parts, axis), {side, side}, places);
}

}  // namespace

Tensor row_dots(Context& context, const Tensor& a, const Tensor& b) {
  const stw_dtype dtype = a.dtype();
  require_floating(dtype, "a");
  require_type(b, dtype, "b");
  require_axes(a, "a");
  require_axes(b, "b");
  require_shape(b, b.shape().with(b.ndim() - 1, a.shape().back()), "b");
  const Shape shape = broadcast(a.shape(), b.shape());
  const auto widened = [&](const Tensor& given) {
    if (!is_half(given.dtype())) return given;
    return as_compute_type(context,
                           wants_gradient(context, given) ? given : unbroadcast_rows(given));
  };
  return as_type(context, dots_of(context, widened(a), widened(b), shape.part(0, shape.ndim() - 1)),
                 dtype);
}

Tensor pairwise_dots(Context& context, const Tensor& data, const PairwiseDotsOptions& options) {
  require_floating(data.dtype(), "data");
  const int64_t axis = data.ndim() - 2;
  if (axis < 0) {
    fail(STW_ERROR_SHAPE, "data", "data has shape ", data.shape(),
         ", and must have at least two axes");
  }
  const int64_t side = data.shape()[axis];
  const Tensor rows = as_compute_type(context, data);
  const bool with_diagonal = options.include_self != 0;
  const Tensor values = rows.detached();
  const Tensor all = matmul(context, values, swap_axes(context, values, axis, axis + 1));
  const Tensor flat = reshape(context, all, data.shape().part(0, axis) + Shape{side * side});
  const Tensor places = lower_triangle(context, side, with_diagonal);
  const Tensor out = gather(context, flat, select_axis(context, flat.shape(), places, axis));
  if (wants_gradient(context, rows)) {
    record(out, {rows}, [rows = keep(context, rows), side, with_diagonal](Backward& back) {
      const Tensor weights = symmetric_matrix(back.context, back.incoming, side, with_diagonal);
      back.give(0, matmul(back.context, weights, rows.get()));
    });
  }
  return as_type(context, out, data.dtype());
}

}  // namespace stw::ops
