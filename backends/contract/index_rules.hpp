// What an index means under its rule, and the faults of indices and offsets.
#pragma once

#include <algorithm>

#include "backend.h"
#include "portable.h"

namespace stw {

// Positions that Strewn worked out itself: from 0, with -1 for none.
constexpr stw_index_rule kPositions = {"positions", 0, STW_INDEX_FILL, 0, -1};

constexpr int64_t kBadRow = -2;

// The row that `index` refers to, -1 if it is dropped, or kBadRow. `mode` is `rule.mode`, passed
// separately so that a loop can make it a constant.
STW_PORTABLE inline int64_t apply_rule(stw_index_mode mode, int64_t index, int64_t limit,
                                       const stw_index_rule& rule) {
  if (rule.base == 1 && index < 1) return kBadRow;
  int64_t row = index - rule.base;
  if (mode == STW_INDEX_CLIP) {
    row = std::min(std::max<int64_t>(row, 0), limit - 1);
  } else {
    if (mode == STW_INDEX_WRAP && limit > 0 && (row >= limit || row < -limit)) row %= limit;
    row += (row >> 63) & (rule.negatives || mode == STW_INDEX_WRAP ? limit : 0);
  }
  const bool inside = static_cast<uint64_t>(row) < static_cast<uint64_t>(limit);
  if (!inside) return mode == STW_INDEX_FILL ? -1 : kBadRow;
  return row == rule.skip ? -1 : row;
}

STW_PORTABLE inline stw_fault index_fault(const stw_indices& indices, stw_fault_kind kind,
                                          int64_t position, int64_t value) {
  const stw_index_rule& rule = indices.rule;
  return {.kind = kind,
          .argument = rule.name,
          .position = position,
          .base = rule.base,
          .value = value,
          .low = rule.base == 0 && rule.negatives ? -indices.limit : rule.base,
          .high = indices.limit + rule.base,
          .limit = indices.limit};
}

STW_PORTABLE inline stw_fault offset_fault(const stw_segments& segments, stw_fault_kind kind,
                                           int64_t position, int64_t value, int64_t low) {
  return {.kind = kind,
          .argument = segments.name,
          .position = position,
          .base = segments.base,
          .value = value,
          .low = low,
          .high = segments.members + segments.base,
          .limit = segments.members};
}

}  // namespace stw
