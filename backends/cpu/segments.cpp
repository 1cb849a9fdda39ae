#include "cpu/segments.hpp"

#include <atomic>

#include "cpu/indices.hpp"

namespace stw::cpu {
namespace {

// The OR of the steps between offsets [first, last]. It is negative if a step or an offset is.
template <class Index>
int64_t or_of_steps(const Index* offsets, int64_t first, int64_t last) {
  uint64_t steps = 0, signs = 0;
  for (int64_t i = first; i < last; ++i) {
    const auto next = static_cast<uint64_t>(int64_t{offsets[i + 1]});
    steps |= next - static_cast<uint64_t>(int64_t{offsets[i]});
    signs |= next;
  }
  return static_cast<int64_t>(steps | signs >> 63 << 63);
}

int64_t offset_at(const stw_segments& segments, int64_t place) {
  return with_index_type(segments.dtype, [&]<class Index>(Index) {
    return int64_t{static_cast<const Index*>(segments.offsets)[place]};
  });
}

}  // namespace

SegmentBounds::SegmentBounds(const stw_segments& segments)
    : segments_(segments), longest_(segments.members / std::max<int64_t>(segments.count, 1)) {
  if (!segments.offsets || segments.offset_count == 0) return;
  const int64_t last = segments.offset_count - 1;
  std::atomic<int64_t> steps = 0;
  parallel_ranges(last, workers_for(last * 4), [&](int64_t first, int64_t end, int64_t) {
    steps |= with_index_type(segments.dtype, [&]<class Index>(Index) {
      return or_of_steps(static_cast<const Index*>(segments.offsets), first, end);
    });
  });
  const int64_t end = segments.members + segments.base, last_offset = offset_at(segments, last);
  const bool is_open = segments.offset_count == segments.count;
  if (steps < 0 || offset_at(segments, 0) != segments.base || last_offset > end ||
      (!is_open && segments.covering && last_offset != end)) {
    resolve(segments, Scratch<int64_t>(segments.count + 1).data());  // throws the first fault
  }
  longest_ = std::max(steps.load(), is_open ? end - last_offset : 0);
}

int64_t SegmentBounds::operator[](int64_t segment) const {
  if (!segments_.offsets || segment == 0) return segment * longest_;
  return segment < segments_.offset_count ? offset_at(segments_, segment) - segments_.base
                                          : segments_.members;
}

const int64_t* SegmentBounds::read(int64_t first, int64_t count, int64_t* buffer) const {
  if (!segments_.offsets) {
    for (int64_t i = 0, length = longest_, bound = first * length; i <= count; ++i, bound += length)
      buffer[i] = bound;
    return buffer;
  }
  if (segments_.dtype == STW_I64 && segments_.base == 0 && first + count < segments_.offset_count)
    return static_cast<const int64_t*>(segments_.offsets) + first;
  with_index_type(segments_.dtype, [&, base = segments_.base]<class Index>(Index) {
    const Index* offsets = static_cast<const Index*>(segments_.offsets) + first;
    for (int64_t i = 0; i < count; ++i) buffer[i] = offsets[i] - base;
  });
  buffer[count] = (*this)[first + count];
  return buffer;
}

}  // namespace stw::cpu
