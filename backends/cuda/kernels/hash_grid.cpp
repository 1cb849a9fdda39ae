// The hash grid and its derivatives, which contract/hash_grid_kernel.h explains.

#include "cuda/kernels/fill.hpp"
#include "cuda/kernels/fixed_point.hpp"
#include "cuda/kernels/formats.hpp"
#include "cuda/kernels/grid_cell.hpp"

namespace stw::cuda {
namespace {

template <class Format>
void encode(Stream& stream, const Grid& grid, const Table& table) {
  using Real = typename Format::Real;
  const Lanes<Format> lanes(grid.level_count, grid.features);
  for_each(stream, grid.points * lanes.count(), [=] __device__(int64_t item) {
    const auto [point, lane] = lanes.split(item);
    const Cell<Real> cell(grid, point, lane.outer);
    Values<Format> codes = {};
    // Corners go in pairs, so that two loads are in flight.
    for (int corner = 0; corner < cell.corners(); corner += 2) {
      const auto low = read_columns<Format>(table, table.row(0, cell.entry(corner)), lane.column);
      const auto high =
          read_columns<Format>(table, table.row(0, cell.entry(corner + 1)), lane.column);
      const Real weights[] = {cell.weight(corner), cell.weight(corner + 1)};
      unrolled<Format::kColumns>([&](int i) {
        codes[i] = std::fma(weights[1], high[i], std::fma(weights[0], low[i], codes[i]));
      });
    }
    write(static_cast<Values<Format>*>(grid.out) + item, codes);
  });
}

template <class T>
void derive_by_coordinates(Stream& stream, const Grid& grid) {
  const Divisor dimensions(grid.dimensions);
  for_each(stream, grid.points * grid.dimensions, [=] __device__(int64_t item) {
    const auto [point, axis] = dimensions.split(item);
    T sum = 0;
    for (int64_t level = 0; level < grid.level_count; ++level) {
      const Cell<T> cell(grid, point, level);
      const T* codes =
          static_cast<const T*>(grid.codes) + (point * grid.level_count + level) * grid.features;
      for (int corner = 0; corner < cell.corners(); ++corner) {
        const int64_t first = cell.entry(corner) * grid.features;
        T dot = 0;
        for (int64_t i = 0; i < grid.features; ++i)
          dot = std::fma(load_element<T>(grid.table, grid.dtype, first + i), codes[i], dot);
        sum = std::fma(cell.weight(corner, static_cast<int>(axis)), dot, sum);
      }
    }
    static_cast<T*>(grid.out)[item] = sum;
  });
}

// Lists every corner's weight and entry. With `reached`, it also marks those entries there, and
// writes each corner's row of the codes to `sources`.
template <class T>
void list_corners(Stream& stream, const Grid& grid, T* weights, int32_t* entries, int32_t* reached,
                  int64_t* sources) {
  const Divisor levels(grid.level_count);
  for_each(stream, grid.points * grid.level_count << grid.dimensions, [=] __device__(int64_t item) {
    const int64_t source = item >> grid.dimensions;
    const auto [point, level] = levels.split(source);
    const Cell<T> cell(grid, point, level);
    const auto corner = static_cast<int>(item - (source << grid.dimensions));
    const auto entry = static_cast<int32_t>(cell.exists() ? cell.entry(corner) : -1);
    weights[item] = cell.weight(corner);
    entries[item] = entry;
    if (!reached) return;
    sources[item] = source;
    if (entry >= 0) reached[entry] = entry;
  });
}

// Calls `visit(entry, element, term)` for all that the corners add to the table's gradient. It goes
// level by level, to stay in cache. Neighbouring threads take an entry's features and the two
// corners along the first axis, whose atomics then mostly share a sector.
template <class Visit>
void for_each_term(Stream& stream, const Grid& grid, const Visit& visit) {
  const Divisor features(grid.features), points(grid.points);
  for_each_in_order(
      stream, 2 * grid.level_count * grid.points * grid.features, [=] __device__(int64_t item) {
        const auto [side, feature] = features.split(item);
        const auto [level, point] = points.split(side >> 1);
        const Cell<float> cell(grid, point, level);
        if (!cell.exists()) return;
        const float code = static_cast<const float*>(
            grid.codes)[(point * grid.level_count + level) * grid.features + feature];
        for (auto corner = static_cast<int>(side & 1); corner < cell.corners(); corner += 2) {
          const int64_t entry = cell.entry(corner);
          visit(entry, entry * grid.features + feature, cell.weight(corner) * code);
        }
      });
}

void add_with_atomics(Stream& stream, const Grid& grid, int64_t entry_count) {
  auto* out = static_cast<float*>(grid.out);
  set_bytes(stream, out, 0, entry_count * grid.features * int64_t{sizeof(float)});
  for_each_term(stream, grid,
                [out, rows = grid.rows] __device__(int64_t entry, int64_t element, float term) {
                  atomicAdd(out + element, term);
                  rows[entry] = static_cast<int32_t>(entry);
                });
}

void add_in_fixed_point(Stream& stream, const Grid& grid, int64_t entry_count) {
  const FixedPointSums sums(stream, static_cast<float*>(grid.out), entry_count * grid.features,
                            grid.points << grid.dimensions);
  for_each_term(stream, grid,
                [=] __device__(int64_t, int64_t element, float term) { sums.note(element, term); });
  for_each_term(stream, grid,
                [=] __device__(int64_t, int64_t element, float term) { sums.add(element, term); });
  const Divisor features(grid.features);
  for_each(stream, entry_count * grid.features, [=, rows = grid.rows] __device__(int64_t element) {
    if (!sums.finish(element)) return;
    const auto [entry, feature] = features.split(element);
    if (feature == 0) rows[entry] = static_cast<int32_t>(entry);
  });
}

// A scatter of the codes to the corners, since fixed point has too few bits for f64.
void add_listed_corners(Stream& stream, const Grid& grid, int64_t entry_count) {
  const int64_t corners = grid.points * grid.level_count << grid.dimensions;
  auto* weights = stream.scratch<double>(corners);
  auto* entries = stream.scratch<int32_t>(corners);
  auto* sources = stream.scratch<int64_t>(corners);
  list_corners(stream, grid, weights, entries, grid.rows, sources);
  run(stream, stw_scatter_args{.indices = {entries,
                                           STW_I32,
                                           corners,
                                           entry_count,
                                           {.name = "", .mode = STW_INDEX_FILL, .skip = -1}},
                               .outer = 1,
                               .width = grid.features,
                               .reduce = STW_REDUCE_SUM,
                               .include_self = 1,
                               .start = STW_START_FROM_ZERO,
                               .source = {const_cast<void*>(grid.codes), STW_F64, 0, grid.features},
                               .sources = sources,
                               .scales = weights,
                               .out = {grid.out, STW_F64, 0, grid.features},
                               .any_order = grid.any_order});
}

template <class T>
void derive_by_table(Stream& stream, const Grid& grid, int64_t entry_count) {
  set_bytes(stream, grid.rows, 0xff, entry_count * int64_t{sizeof(int32_t)});
  if constexpr (std::is_same_v<T, double>) {
    add_listed_corners(stream, grid, entry_count);
  } else {
    (grid.any_order ? add_with_atomics : add_in_fixed_point)(stream, grid, entry_count);
  }
}

template <class T>
void derive(Stream& stream, const Grid& grid, const stw_grid_level& last) {
  if (grid.result == STW_GRID_COORDINATES) return derive_by_coordinates<T>(stream, grid);
  if (grid.result == STW_GRID_TABLE)
    return derive_by_table<T>(stream, grid, last.first_entry + last.entries);
  list_corners(stream, grid, static_cast<T*>(grid.out), grid.rows, nullptr, nullptr);
}

}  // namespace

void run(Stream& stream, const stw_hash_grid_args& args) {
  Grid grid = {args};
  grid.levels = scratch_copy(stream, args.levels, args.level_count);
  std::ranges::copy(stw_grid_primes, grid.primes);
  if (args.result != STW_GRID_CODES) {
    return (args.dtype == STW_F64 ? derive<double>
                                  : derive<float>)(stream, grid, args.levels[args.level_count - 1]);
  }
  const Table table = Table::contiguous(args.table, args.dtype, args.features);
  with_floating_format(table, widest_columns(args.features, {table}),
                       [&]<class Format>(Format) { encode<Format>(stream, grid, table); });
}

}  // namespace stw::cuda
