// Kernels that rescale the rows of a table.

#include "cpu/groups.hpp"
#include "cpu/kernels.hpp"
#include "cpu/numbers.hpp"
#include "cpu/reduce.hpp"
#include "cpu/simd/conversions.hpp"

namespace stw::cpu {
namespace {

template <class T>
double norm_of(const T* row, int64_t width, double order) {
  double largest = 0;
  for (int64_t i = 0; i < width; ++i) largest = std::max<double>(largest, std::abs(widen(row[i])));
  if (std::isinf(order) || std::isinf(largest) || largest == 0) return largest;
  // As shares of the largest, the powers cannot overflow.
  double total = 0;
  for (int64_t i = 0; i < width; ++i) {
    const double share = std::abs(widen(row[i])) / largest;
    total += order == 2 ? share * share : std::pow(share, order);
  }
  return largest * (order == 2 ? std::sqrt(total) : std::pow(total, 1 / order));
}

template <class T>
void renorm_row(T* row, const stw_renorm_args& args) {
  const double norm = norm_of(row, args.width, args.order);
  if (!(norm > args.max_norm)) return;
  const auto scale = static_cast<Compute<T>>(args.max_norm / (norm + 1e-7));
  for (int64_t i = 0; i < args.width; ++i) row[i] = cast<T>(widen(row[i]) * scale);
}

}  // namespace

void run(const stw_renorm_args& args) {
  const GroupInput input{&args.indices, nullptr};
  const Groups groups({&input, 1});
  const simd::Table table = simd::table_of(args.table);
  const int64_t workers = workers_for(groups.member_count() * (16 * args.width + simd::kRowWork));
  parallel(groups.batch_count(), workers, [&](int64_t index, int64_t) {
    Groups::Batch batch;
    groups.read_batch(index, batch);
    with_floating_type(args.table.dtype, [&]<class T>(T) {
      for (int64_t i = 0; i < batch.count; ++i) {
        renorm_row(reinterpret_cast<T*>(table.row(batch.rows[i])), args);
      }
    });
  });
}

void run(const stw_quantize_args& args) {
  const int64_t width = args.width;
  const int64_t workers = workers_for(args.rows * width * 8);
  const bool widened = args.table.dtype != STW_F32;
  const int64_t at_once = widened ? rows_per_tile(width, STW_F32) : args.rows;
  const Scratch<float> tiles(widened ? at_once * width : 0, workers);
  const simd::Table table = simd::table_of(args.table);
  const simd::Table out = simd::table_of(args.out);
  parallel_ranges(args.rows, workers, [&](int64_t start, int64_t last, int64_t worker) {
    for_each_piece(start, last, at_once, [&](int64_t first, int64_t count) {
      const simd::Table from = widened ? simd::Table{tiles.data(worker), width * 4}
                                       : simd::Table{table.row(first), table.stride};
      for (int64_t i = 0; widened && i < count; ++i) {
        convert(table.row(first + i), args.table.dtype, from.row(i), STW_F32, width);
      }
      const int64_t done =
          simd::encode({from, width, count, args.bits, {out.row(first), out.stride}});
      if (done == count) return;
      throw Failure{STW_ERROR_ARGUMENT,
                    {.kind = STW_FAULT_UNPACKABLE, .argument = "table", .position = first + done}};
    });
  });
}

}  // namespace stw::cpu
