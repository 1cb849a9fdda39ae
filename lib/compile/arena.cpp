#include "compile/arena.hpp"

#include <algorithm>
#include <utility>

#include "contract/rounding.hpp"

namespace stw::compile {

void Lifetimes::use(int32_t buffer, int32_t step) {
  if (std::exchange(last_steps_[buffer], step) < 0) first_uses_.emplace_back(step, buffer);
}

std::vector<LifeEvent> Lifetimes::events() const {
  std::vector<std::pair<int32_t, int32_t>> last_uses = first_uses_;
  for (auto& [step, buffer] : last_uses) step = last_steps_[buffer];
  std::ranges::sort(last_uses);
  std::vector<LifeEvent> events;
  auto ending = last_uses.begin();
  for (const auto& [step, buffer] : first_uses_) {
    for (; ending->first < step; ++ending) events.push_back({ending->second, false});
    events.push_back({buffer, true});
  }
  return events;
}

// Each buffer takes the first gap that it fits in, which keeps reusing the same cache lines.
int64_t lay_out(std::span<const LifeEvent> events, std::span<int64_t> places, int64_t alignment) {
  struct Gap {
    int64_t begin, end;
  };
  Vector<Gap> gaps = {{0, INT64_MAX}};
  const Vector<int64_t> sizes(places.begin(), places.end());
  int64_t total = 0;
  for (const auto [buffer, begins] : events) {
    const int64_t bytes = round_up(std::max<int64_t>(sizes[buffer], 1), alignment);
    int64_t& place = places[buffer];
    if (begins) {
      const auto gap = std::ranges::find_if(
          gaps, [&](const Gap& free) { return free.end - free.begin >= bytes; });
      place = std::exchange(gap->begin, gap->begin + bytes);
      total = std::max(total, gap->begin);
      if (gap->begin == gap->end) gaps.erase(gap);
      continue;
    }
    auto gap = std::ranges::lower_bound(gaps, place, {}, &Gap::begin);
    if (gap->begin != place + bytes) gap = gaps.insert(gap, {place, place + bytes});
    gap->begin = place;
    if (gap != gaps.begin() && gap[-1].end == place) {
      gap[-1].end = gap->end;
      gaps.erase(gap);
    }
  }
  return total;
}

}  // namespace stw::compile
