// Scatters in which each outer place has its own list of indices.

#include "cpu/indices.hpp"
#include "cpu/kernels.hpp"
#include "cpu/long_sums.hpp"
#include "cpu/read_ahead.hpp"
#include "cpu/scatter.hpp"

namespace stw::cpu {
namespace {

template <class T, bool kAdd>
void scatter_elements(const stw_scatter_args& args, const int64_t* rows) {
  const int64_t count = args.indices.count, bytes = args.indices.limit * int64_t{sizeof(T)};
  const T* source = static_cast<const T*>(args.source.data);
  T* out = static_cast<T*>(args.out.data);
  for_each_reading_ahead(
      count, [=](int64_t i) { out[rows[i]] = kAdd ? out[rows[i]] + source[i] : source[i]; },
      next_list(args.indices), NextArray(source, count * int64_t{sizeof(T)}, count),
      NextArray(args.initial.data ? args.initial.data : out, bytes, count),
      NextArray(out, bytes, count));
}

// The loop for short lists of single elements, on which the general ways would spend most of their
// time preparing. Null for any others.
auto* element_loop(const stw_scatter_args& args) {
  const stw_dtype dtype = args.out.dtype;
  decltype(&scatter_elements<float, true>) loop = nullptr;
  if (args.width != 1 || args.source.row_stride != 1 || args.source.dtype != dtype ||
      args.indices.count > args.outer * kMaxPlainRun) {
    return loop;
  }
  if (args.reduce == STW_REDUCE_NONE) {
    if (size_of(dtype) == 4) loop = scatter_elements<uint32_t, false>;
    if (size_of(dtype) == 8) loop = scatter_elements<uint64_t, false>;
  } else if (args.reduce == STW_REDUCE_SUM && args.include_self) {
    if (dtype == STW_F32) loop = scatter_elements<float, true>;
    if (dtype == STW_F64) loop = scatter_elements<double, true>;
  }
  return loop;
}

}  // namespace

void scatter_own_lists(const stw_scatter_args& args) {
  const int64_t limit = args.indices.limit;
  const int64_t work =
      (args.outer * limit + 4 * args.indices.count) * args.width * size_of(args.out.dtype);
  const auto loop = element_loop(args);
  const auto scatter_list = [&](int64_t outer, const stw_indices& list, int64_t) {
    stw_scatter_args one = args;
    one.indices = list;
    one.outer = 1;
    one.own_lists = 0;
    for (stw_rows* rows : {&one.initial, &one.source, &one.out}) {
      if (rows->data) rows->data = advance(rows->data, rows->dtype, outer * rows->outer_stride);
    }
    if (!loop) return run(one);
    int64_t buffer[kMaxPlainRun];
    const auto [rows, any_dropped] = resolve(list, 0, list.count, buffer);
    if (any_dropped) return run(one);
    start_rows(one, 0, 0, limit);
    loop(one, rows);
  };
  for_each_list(args.indices, args.outer, workers_for(work), scatter_list);
}

}  // namespace stw::cpu
