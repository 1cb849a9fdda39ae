// The gradient of a write's source, in which only the last index that names a row fetches it.

#include "contract/index_rules.hpp"
#include "cpu/indices.hpp"
#include "cpu/kernels.hpp"
#include "cpu/read_ahead.hpp"
#include "cpu/simd/indices.hpp"

namespace stw::cpu {
namespace {

// Writes the rows of a list to `kept`, with -1 for each that comes again later. Each chunk of the
// list is walked backward, with a mark on the rows that it has passed or that later chunks name.
void drop_overwritten(const stw_indices& list, int64_t* kept) {
  // A chunk's marks take a byte for each row. They are to cost no more than its indices.
  const int64_t marks_each = list.limit + 1;  // the first is for the dropped ones
  const int64_t chunks =
      std::clamp<int64_t>(8 * list.count / marks_each, 1, workers_for(8 * list.count));
  const auto start_of = [&](int64_t chunk) { return chunk * list.count / chunks; };
  const Scratch<uint8_t> all_marks(marks_each, chunks);
  parallel(chunks, chunks, [&](int64_t chunk, int64_t) {
    // The first chunk comes later than none, and its turn clears the marks of the last.
    uint8_t* marks = all_marks.data((chunk + chunks - 1) % chunks);
    std::fill_n(marks, marks_each, 0);
    for_each_piece(start_of(chunk), start_of(chunk + 1), kIndexBlock,
                   [&](int64_t first, int64_t count) {
                     const int64_t* rows = resolve(list, first, count, kept + first).rows;
                     if (rows != kept + first) std::copy_n(rows, count, kept + first);
                     for (int64_t i = 0; chunk > 0 && i < count; ++i) marks[rows[i] + 1] = 1;
                   });
  });
  parallel_ranges(chunks > 2 ? marks_each : 0, chunks, [&](int64_t first, int64_t last, int64_t) {
    for (int64_t chunk = chunks - 3; chunk >= 0; --chunk) {
      uint8_t* marks = all_marks.data(chunk);
      std::transform(marks + first, marks + last, all_marks.data(chunk + 1) + first, marks + first,
                     std::bit_or());
    }
  });
  parallel(chunks, chunks, [&, kept](int64_t chunk, int64_t) {
    uint8_t* marks = all_marks.data(chunk) + 1;
    for (int64_t i = start_of(chunk + 1) - 1, first = start_of(chunk); i >= first; --i)
      kept[i] |= -int64_t{std::exchange(marks[kept[i]], 1)};
  });
}

void gather_by_list(stw_gather_args args, int64_t* kept) {
  drop_overwritten(args.indices, kept);
  args.indices = {kept, STW_I64, args.indices.count, args.indices.limit, kPositions};
  run(args);
}

// For one of many lists of single elements, where listing the rows would cost more than fetching
// them. There are repeats only if fewer rows than indices get a mark.
template <class T>
void gather_elements(const stw_gather_args& args, const int64_t* rows, uint8_t* marks) {
  const int64_t count = args.indices.count, limit = args.indices.limit;
  const T* table = static_cast<const T*>(args.data.data);
  T* out = static_cast<T*>(args.out);
  std::fill_n(marks, limit, 0);
  const auto fetch = [=](int64_t i) {
    const int64_t row = rows[i];
    out[i] = table[row];
    marks[row] = 1;
  };
  for_each_reading_ahead(count, fetch, NextArray(table, limit * int64_t{sizeof(T)}, count),
                         next_list(args.indices));
  if (simd::count_true(marks, limit) == count) return;
  for (int64_t i = count - 1; i >= 0; --i) out[i] &= T{0} - std::exchange(marks[rows[i]], 0);
}

}  // namespace

void run(const stw_gather_last_args& given) {
  const stw_gather_args& args = given.gather;
  if (args.outer * args.width * args.indices.count == 0) return run(args);
  const int64_t lists = args.own_lists ? args.outer : 1;
  const int64_t length = args.indices.count / lists;
  const int64_t row_bytes = args.width * size_of(args.data.dtype);
  const int64_t workers =
      std::min(workers_for(args.indices.count * (2 * row_bytes + simd::kRowWork)), lists);
  const bool by_elements = args.own_lists && args.width == 1 && row_bytes >= 4;
  const Scratch<uint8_t> marks(by_elements ? args.indices.limit : 0, workers);
  const Scratch<int64_t> buffers(length, workers);
  const auto gather_list = [&](int64_t outer, const stw_indices& list, int64_t worker) {
    stw_gather_args one = args;
    one.indices = list;
    one.own_lists = 0;
    one.outer = args.own_lists ? 1 : args.outer;
    one.data.data = advance(args.data.data, args.data.dtype, outer * args.data.outer_stride);
    one.out = static_cast<char*>(args.out) + outer * length * row_bytes;
    if (!by_elements) return gather_by_list(one, buffers.data(worker));
    const auto [rows, any_dropped] = resolve(list, 0, length, buffers.data(worker));
    if (any_dropped) return gather_by_list(one, buffers.data(worker));
    (row_bytes == 4 ? gather_elements<uint32_t> : gather_elements<uint64_t>)(one, rows,
                                                                             marks.data(worker));
  };
  for_each_list(args.indices, lists, workers, gather_list);
}

}  // namespace stw::cpu
