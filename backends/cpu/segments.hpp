// The bounds of segments, read from their offsets as they are needed.
#pragma once

#include "contract/backend.h"

namespace stw::cpu {

class SegmentBounds {
 public:
  // Checks the offsets.
  explicit SegmentBounds(const stw_segments& segments);

  // The member with which a segment starts. One past the last segment gives the end.
  int64_t operator[](int64_t segment) const;

  // No segment is longer, and one is at least half as long.
  int64_t longest() const { return longest_; }

  // The `count + 1` bounds of `count` segments from `first`: in place, or in `buffer`.
  const int64_t* read(int64_t first, int64_t count, int64_t* buffer) const;

 private:
  const stw_segments& segments_;
  int64_t longest_;
};

}  // namespace stw::cpu
