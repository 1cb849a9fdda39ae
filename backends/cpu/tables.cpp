// Kernels that rescale the rows of a table.

#include <cstring>

#include "cpu/groups.hpp"
#include "cpu/kernels.hpp"
#include "cpu/numbers.hpp"
#include "cpu/simd/routines.hpp"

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

template <class Number>
void write_trailer(uint8_t* at, Number scale, Number bias) {
  const Number trailer[] = {scale, bias};
  std::memcpy(at, trailer, sizeof trailer);
}

// Both follow PyTorch's arithmetic step by step, so that the bytes are the same. They return false
// for a row that cannot be packed.
bool pack_8_bits(const float* row, int64_t width, simd::Extent extent, uint8_t* out) {
  const float range = extent.high - extent.low;
  if (!std::isfinite(range)) return false;
  simd::encode(row, width, extent.low, 255 / (range + 1e-8F), 255, out);
  write_trailer(out + width, range / 255, extent.low);
  return true;
}

bool pack_4_bits(const float* row, int64_t width, simd::Extent extent, uint8_t* codes,
                 uint8_t* out) {
  const Half bias = round_to_half(extent.low);
  Half scale = round_to_half((extent.high - widen(bias)) / 15);
  if (!std::isfinite(widen(bias)) || !std::isfinite(widen(scale))) return false;
  if (widen(scale) == 0) scale = round_to_half(1);
  simd::encode(row, width, widen(bias), 1 / widen(scale), 15, codes);
  codes[width] = 0;
  const int64_t bytes = quantized_code_bytes(4, width);
  for (int64_t i = 0; i < bytes; ++i) {
    out[i] = static_cast<uint8_t>(codes[2 * i] | codes[2 * i + 1] << 4);
  }
  write_trailer(out + bytes, scale, bias);
  return true;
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
  const Scratch<float> rows(width, workers);
  const Scratch<uint8_t> codes(width + 1, workers);
  parallel_ranges(args.rows, workers, [&](int64_t index, int64_t last, int64_t worker) {
    for (; index < last; ++index) {
      const char* stored = simd::table_of(args.table).row(index);
      const float* row =
          args.table.dtype == STW_F32 ? reinterpret_cast<const float*>(stored) : rows.data(worker);
      if (args.table.dtype != STW_F32)
        convert(stored, args.table.dtype, rows.data(worker), STW_F32, width);
      const simd::Extent extent = simd::extent_of(row, width);
      auto* out = reinterpret_cast<uint8_t*>(simd::table_of(args.out).row(index));
      if (args.bits == 8 ? !pack_8_bits(row, width, extent, out)
                         : !pack_4_bits(row, width, extent, codes.data(worker), out)) {
        throw Failure{STW_ERROR_ARGUMENT,
                      {.kind = STW_FAULT_UNPACKABLE, .argument = "table", .position = index}};
      }
    }
  });
}

}  // namespace stw::cpu
