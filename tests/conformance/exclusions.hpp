// Lists of positions to pass over, as `top_k` and `search` take them.
#pragma once

#include <algorithm>

#include "harness/trial.hpp"

namespace strewn::tests {

struct Exclusions {
  Array positions;
  Array offsets;
  std::vector<Values> lists;
};

// In one of the four forms: none, by offsets, one list a row, or one list for all.
inline Exclusions draw_exclusions(Trial& trial, const Lanes& lanes) {
  const int64_t form = lanes.extent == 0 || lanes.count() == 0 ? 0 : trial.below(4);
  if (form == 0) return {};
  const int64_t length = trial.between(0, std::min<int64_t>(lanes.extent + 1, 20));
  const int64_t total = lanes.count() * length;
  const Shape shape = form == 2 ? Shape{lanes.count(), length} : Shape{form == 1 ? total : length};
  Exclusions exclusions{trial.ids(shape, lanes.extent), {}, {}};
  const Array bounds = trial.offsets(lanes.count(), total);
  for (int64_t lane = 0; lane < lanes.count(); ++lane) {
    const int64_t start = form == 1 ? bounds.index(lane) : form == 2 ? lane * length : 0;
    const int64_t stop = form == 1 ? bounds.index(lane + 1) : start + length;
    const auto all = exclusions.positions.values.begin();
    exclusions.lists.emplace_back(all + start, all + stop);
  }
  if (form == 1) {
    exclusions.offsets = as_positions(
        {bounds.dtype, {lanes.count()}, Values(bounds.values.begin(), bounds.values.end() - 1)});
  }
  return exclusions;
}

}  // namespace strewn::tests
