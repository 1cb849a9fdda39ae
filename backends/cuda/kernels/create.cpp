// Kernels that make or copy whole arrays.

#include <functional>
#include <optional>

#include "contract/draws.hpp"
#include "cuda/kernels/batch.hpp"
#include "cuda/kernels/layout.hpp"

namespace stw::cuda {
namespace {

enum : uint8_t { kFrom, kTo };

// If `from` is null, it writes `fill`.
template <class Piece>
void copy_pieces(Stream& stream, const Layout<2>& layout, const void* from, const stw_view& to,
                 Piece fill) {
  const int64_t count = int64_t{sizeof(Piece)} / size_of(to.dtype);
  for_each(stream, layout.size() / count,
           [=, out = to.data, dtype = to.dtype] __device__(int64_t piece) {
             const auto offsets = layout.offsets(piece * count);
             write(advance(out, dtype, offsets[kTo]),
                   from ? read<Piece>(advance(from, dtype, offsets[kFrom])) : fill);
           });
}

void copy_bytes(Stream& stream, const Layout<2>& layout, const stw_view& from, const stw_view& to,
                double fill_value) {
  int64_t count = from.data && layout.repeats(kFrom) ? 1 : kWidestAccess / size_of(to.dtype);
  while (count > 1 && !(layout.allows(count, kFrom, from) && layout.allows(count, kTo, to)))
    count /= 2;
  with_piece(count * size_of(to.dtype), [&]<class Piece>(Piece) {
    copy_pieces(stream, layout, from.data, to, piece_of<Piece>(fill_value, to.dtype));
  });
}

template <class Real>
void convert(Stream& stream, const Layout<2>& layout, const stw_copy_args& args) {
  for_each(stream, layout.size(),
           [=, from = args.from.data, from_type = args.from.dtype, to = args.to.data,
            to_type = args.to.dtype] __device__(int64_t place) {
             const auto offsets = layout.offsets(place);
             store_element(to, to_type, offsets[kTo],
                           load_element<Real>(from, from_type, offsets[kFrom]));
           });
}

template <class Real>
void drop(Stream& stream, const stw_dropout_args& args) {
  const auto scale = static_cast<Real>(args.scale);
  for_each(stream, args.count, [=] __device__(int64_t i) {
    const uint64_t pair = stw_random_bits(args.key, static_cast<uint64_t>(i / 2));
    const auto draw = static_cast<uint32_t>(pair >> (i % 2 * 32));
    const Real kept = load_element<Real>(args.data, args.dtype, i) * scale;
    store_element<Real>(args.out, args.dtype, i, draw < args.threshold ? 0 : kept);
  });
}

__device__ double draw_real(const stw_random_args& args, int64_t i) {
  if (args.distribution == STW_NORMAL) return draw_normal(args, i);
  return with_floating_type(args.dtype, [&]<class T>(T) { return draw_uniform<T>(args, i); });
}

// A copy of adjacent bytes, between addresses that allow the widest access.
struct PlainCopy {
  static std::optional<PlainCopy> of(const stw_launch& launch) {
    if (launch.kernel != STW_KERNEL_copy) return {};
    const auto& args = *static_cast<const stw_copy_args*>(launch.arguments);
    const Layout<2> layout(args.ndim, args.shape, {args.from.strides, args.to.strides});
    if (args.from.dtype != args.to.dtype || !layout.is_contiguous() ||
        widest_access({address_of(args.from.data), address_of(args.to.data)}) < kWidestAccess)
      return {};
    return PlainCopy{static_cast<const char*>(args.from.data), static_cast<char*>(args.to.data),
                     layout.size() * size_of(args.to.dtype)};
  }

  bool conflicts_with(const PlainCopy& other) const {
    const auto overlap = [&](const char* own, const char* others) {
      return address_of(own) < address_of(others) + other.bytes &&
             address_of(others) < address_of(own) + bytes;
    };
    return overlap(to, other.to) || overlap(to, other.from) || overlap(from, other.to);
  }

  __device__ void operator()(int64_t piece) const {
    const int64_t first = piece * kWidestAccess;
    if (first + kWidestAccess <= bytes) return write(to + first, read<uint4>(from + first));
    for (int64_t i = first; i < bytes; ++i) to[i] = from[i];
  }

  const char* from;
  char* to;
  int64_t bytes;
};

}  // namespace

size_t run_leading_copies(Stream& stream, std::span<const stw_launch> launches) {
  std::vector<PlainCopy> copies;
  for (const stw_launch& launch :
       launches.first(std::min(launches.size(), +Jobs<PlainCopy>::kMost))) {
    const std::optional<PlainCopy> copy = PlainCopy::of(launch);
    if (!copy || std::ranges::any_of(copies, std::bind_front(&PlainCopy::conflicts_with, *copy)))
      break;
    copies.push_back(*copy);
  }
  Batch(stream, copies, [](Batch& batch, const PlainCopy& copy) {
    for_each(batch, divide_up(copy.bytes, kWidestAccess), copy);
  }).run();
  return copies.size();
}

void launch_nothing(Stream& stream) {
  for_each(stream, kBlock, [] __device__(int64_t /*item*/) {});
}

void run(Stream& stream, const stw_copy_args& args) {
  const Layout<2> layout(args.ndim, args.shape, {args.from.strides, args.to.strides});
  if (args.from.dtype == args.to.dtype) return copy_bytes(stream, layout, args.from, args.to, 0);
  with_compute_type(args.from.dtype,
                    [&]<class Real>(Real) { convert<Real>(stream, layout, args); });
}

void run(Stream& stream, const stw_fill_args& args) {
  copy_bytes(stream, Layout<2>(args.ndim, args.shape, {nullptr, args.to.strides}), {}, args.to,
             args.value);
}

void run(Stream& stream, const stw_range_args& args) {
  for_each(stream, args.count, [=] __device__(int64_t i) {
    if (is_floating(args.dtype)) {
      store_element(args.out, args.dtype, i, args.start + static_cast<double>(i) * args.step);
    } else {
      store_element(args.out, args.dtype, i,
                    plus(cast<int64_t>(args.start), times(i, cast<int64_t>(args.step))));
    }
  });
}

void run(Stream& stream, const stw_random_args& args) {
  for_each(stream, args.count, [=] __device__(int64_t i) {
    if (args.distribution == STW_INTEGERS) {
      store_element(args.out, args.dtype, i, draw_integer(args, i));
    } else {
      store_element(args.out, args.dtype, i, draw_real(args, i));
    }
  });
}

void run(Stream& stream, const stw_dropout_args& args) {
  (args.dtype == STW_F64 ? drop<double> : drop<float>)(stream, args);
}

}  // namespace stw::cuda
