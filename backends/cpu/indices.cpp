#include "cpu/indices.hpp"

#include <numeric>

#include "contract/index_rules.hpp"
#include "cpu/kernels.hpp"
#include "cpu/read_ahead.hpp"
#include "cpu/simd/indices.hpp"
#include "cpu/strided.hpp"

namespace stw::cpu {
namespace {

template <stw_index_mode kMode>
Resolved resolve_by_rule(const stw_indices& indices, int64_t first, int64_t count, int64_t* rows) {
  convert(advance(indices.data, indices.dtype, first), indices.dtype, rows, STW_I64, count);
  const stw_index_rule rule = indices.rule;
  const int64_t limit = indices.limit;
  int64_t signs = 0;
  for (int64_t i = 0; i < count; ++i) {
    rows[i] = apply_rule(kMode, rows[i], limit, rule);
    if (rows[i] == kBadRow) fail_index(indices, first + i);
    signs |= rows[i];
  }
  return {rows, signs < 0};
}

[[noreturn, gnu::cold]] void fail_offset(const stw_segments& segments, stw_fault_kind kind,
                                         int64_t position, int64_t value, int64_t low) {
  throw Failure{STW_ERROR_INDEX, offset_fault(segments, kind, position, value, low)};
}

// The row numbers of `count` places from `first`, before any coordinate is added.
void write_starts(const Layout& starts, int64_t first, int64_t count, int64_t* out) {
  starts.for_each_run(first, count, [&](int64_t done, int64_t row, int64_t step, int64_t length) {
    for (int64_t i = 0; i < length; ++i) out[done + i] = row + i * step;
  });
}

// Adds one coordinate of `count` places from `first` to their row numbers.
void add_coordinate(const stw_locate_args& args, int64_t coordinate, int64_t first, int64_t count) {
  stw_indices indices = args.indices;
  indices.limit = args.limits[coordinate];
  const Strided places(
      args.ndim, args.shape,
      {advance(indices.data, indices.dtype, coordinate), indices.dtype, args.strides});
  Piece staged;
  stw_indices block = indices;
  block.data = places.read(first, count, indices.dtype, staged.bytes);
  int64_t buffer[kPiece];
  const int64_t* rows = resolve(block, 0, count, buffer).rows;
  simd::add_coordinates(rows, args.coordinate_steps[coordinate], count, args.out + first);
}

// The same for all coordinates of one run of places, if none needs its rule. Says whether that was
// so.
template <class Index, int64_t kDepth>
bool add_plain_coordinates(const stw_locate_args& args, int64_t offset, int64_t stride,
                           int64_t length, const int64_t* starts, int64_t* out) {
  uint64_t limits[kDepth], steps[kDepth];
  std::copy_n(args.limits, kDepth, limits);
  std::copy_n(args.coordinate_steps, kDepth, steps);
  const auto base = static_cast<uint64_t>(args.indices.rule.base);
  const Index* indices = static_cast<const Index*>(args.indices.data);
  for (int64_t i = 0; i < length; ++i, offset += stride) {
    prefetch_ahead_of(indices + offset);
    auto row = static_cast<uint64_t>(starts[i]);
    _Pragma("GCC unroll 4") for (int64_t c = 0; c < kDepth; ++c) {
      const uint64_t coordinate = static_cast<uint64_t>(int64_t{indices[offset + c]}) - base;
      if (coordinate >= limits[c]) return false;
      row += coordinate * steps[c];
    }
    out[i] = static_cast<int64_t>(row);
  }
  return true;
}

// That loop for the usual types and depths; otherwise null.
auto* plain_coordinate_loop(const stw_locate_args& args) {
  constexpr int64_t kMaxDepth = 3;
  constexpr decltype(&add_plain_coordinates<int64_t, 1>) kLoops[][kMaxDepth] = {
      {add_plain_coordinates<int32_t, 1>, add_plain_coordinates<int32_t, 2>,
       add_plain_coordinates<int32_t, 3>},
      {add_plain_coordinates<int64_t, 1>, add_plain_coordinates<int64_t, 2>,
       add_plain_coordinates<int64_t, 3>}};
  const stw_indices& indices = args.indices;
  const bool usual = args.depth >= 1 && args.depth <= kMaxDepth && indices.dtype != STW_U32 &&
                     indices.rule.skip < 0;
  return usual ? kLoops[indices.dtype == STW_I64 ? 1 : 0][args.depth - 1] : nullptr;
}

// Throws for the first bad coordinate in row-major order, with its position among the indices.
void find_fault(const stw_locate_args& args, int64_t first, int64_t count) {
  stw_indices indices = args.indices;
  const auto check_run = [&](int64_t, int64_t offset, int64_t stride, int64_t length) {
    for (int64_t i = 0, row = 0; i < length * args.depth; ++i) {
      indices.limit = args.limits[i % args.depth];
      resolve(indices, offset + i / args.depth * stride + i % args.depth, 1, &row);
    }
  };
  Layout(args.ndim, args.shape, args.strides).for_each_run(first, count, check_run);
}

}  // namespace

Resolved resolve(const stw_indices& indices, int64_t first, int64_t count, int64_t* buffer) {
  if (!indices.data) {
    std::iota(buffer, buffer + count, first);
    return {buffer, false};
  }
  if (const int64_t* rows = simd::plain_rows(indices, first, count, buffer)) return {rows, false};
  const int64_t* rows = unchecked_rows(indices);
  if (rows && indices.rule.mode == STW_INDEX_FILL && !indices.rule.negatives &&
      simd::rows_or_none(rows + first, count, indices.limit)) {
    return {rows + first, true};
  }
  switch (indices.rule.mode) {
    case STW_INDEX_CLIP:
      return resolve_by_rule<STW_INDEX_CLIP>(indices, first, count, buffer);
    case STW_INDEX_WRAP:
      return resolve_by_rule<STW_INDEX_WRAP>(indices, first, count, buffer);
    case STW_INDEX_FILL:
      return resolve_by_rule<STW_INDEX_FILL>(indices, first, count, buffer);
    default:
      return resolve_by_rule<STW_INDEX_RAISE>(indices, first, count, buffer);
  }
}

void check(const stw_indices& indices, int64_t count) {
  if (!indices.data) return;
  parallel_ranges(count, workers_for(count * 4), [&](int64_t start, int64_t last, int64_t) {
    int64_t buffer[kIndexBlock];
    for_each_piece(start, last, kIndexBlock,
                   [&](int64_t first, int64_t length) { resolve(indices, first, length, buffer); });
  });
}

void fail_index(const stw_indices& indices, int64_t position, stw_fault_kind kind) {
  int64_t value = 0;
  convert(advance(indices.data, indices.dtype, position), indices.dtype, &value, STW_I64, 1);
  throw Failure{STW_ERROR_INDEX, index_fault(indices, kind, position, value)};
}

int64_t resolve(const stw_segments& segments, int64_t* bounds) {
  if (!segments.offsets) {
    const int64_t length = segments.members / std::max<int64_t>(segments.count, 1);
    for (int64_t i = 0; i <= segments.count; ++i) bounds[i] = i * length;
    return length;
  }
  convert(segments.offsets, segments.dtype, bounds, STW_I64, segments.offset_count);
  const int64_t base = segments.base;
  const int64_t end = segments.members + base;
  if (segments.offset_count > 0 && bounds[0] != base) {
    fail_offset(segments, STW_FAULT_FIRST, 0, bounds[0], base);
  }
  int64_t before = base;
  int64_t longest = 0;
  for (int64_t i = 0; i < segments.offset_count; ++i) {
    const int64_t offset = bounds[i];
    if (offset < before) fail_offset(segments, STW_FAULT_DECREASING, i, offset, before);
    if (offset > end) fail_offset(segments, STW_FAULT_PAST_END, i, offset, before);
    longest = std::max(longest, offset - before);
    bounds[i] = offset - base;
    before = offset;
  }
  if (segments.offset_count == segments.count) {
    bounds[segments.count] = segments.count > 0 ? segments.members : 0;
    return std::max(longest, end - before);
  }
  if (segments.covering && before != end) {
    fail_offset(segments, STW_FAULT_LAST, segments.count, before, before);
  }
  return longest;
}

void run(const stw_locate_args& args) {
  const Layout starts(args.ndim, args.shape, args.steps);
  const int64_t workers = workers_for(starts.size() * 16 * (args.depth + 1));
  const Layout places(args.ndim, args.shape, args.strides);
  const auto plain_loop = plain_coordinate_loop(args);
  parallel_ranges(starts.size(), workers, [&](int64_t start, int64_t last, int64_t) {
    int64_t rows[kPiece];
    for_each_piece(start, last, kPiece, [&](int64_t first, int64_t count) {
      if (first == start || !starts.repeats_every(kPiece)) write_starts(starts, first, count, rows);
      int64_t* out = args.out + first;
      bool plain = plain_loop != nullptr;
      places.for_each_run(
          first, count, [&](int64_t done, int64_t offset, int64_t stride, int64_t length) {
            plain = plain && plain_loop(args, offset, stride, length, rows + done, out + done);
          });
      if (plain) return;
      std::copy_n(rows, count, out);
      try {
        for (int64_t coordinate = 0; coordinate < args.depth; ++coordinate) {
          add_coordinate(args, coordinate, first, count);
        }
      } catch (const Failure&) {
        find_fault(args, first, count);
        throw;
      }
    });
  });
}

void run(const stw_label_segments_args& args) {
  for (const stw_labeling& labeling : std::span(args.labelings, args.count)) {
    const stw_segments& segments = labeling.segments;
    const Scratch<int64_t> bounds(segments.count + 1);
    resolve(segments, bounds.data());
    const int64_t workers = workers_for(segments.members * 4);
    parallel_ranges(segments.count, workers, [&](int64_t first, int64_t last, int64_t) {
      simd::label_members(bounds.data(), first, last, labeling.out);
    });
    std::fill(labeling.out + bounds[segments.count], labeling.out + segments.members, -1);
  }
}

}  // namespace stw::cpu
