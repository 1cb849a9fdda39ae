#include "models/recommender/neighbours.hpp"

#include <cstring>

#include "core/threads.hpp"
#include "models/recommender/tally.hpp"
#include "text/texts.hpp"

namespace stw::models::recommender {
namespace {

// Neighbours are chosen by their count over this power of their popularity.
constexpr float kChoiceExponent = -0.35F;
constexpr int64_t kEventsPerTask = 2048;

Nearness nearness_for(float exponent) {
  Nearness nearness{};
  for (int64_t distance = 1; distance <= kReach; ++distance)
    nearness[kReach - distance] = nearness[kReach + distance] =
        std::pow(static_cast<float>(distance), exponent);
  return nearness;
}

// Longer lists still gain a little, so a large catalogue's are cut to fit 256 MB.
int64_t max_neighbours(int64_t items) {
  return std::clamp<int64_t>((int64_t{32} << 20) / items, 32, 160);
}

// Appends the `most` entries with the highest `weight * scale(id)`, in their order. They are
// counted into bins a sixteenth of an octave wide, and the last bin gives its first entries.
template <class Scale>
void append_best(const List& list, int64_t most, const Scale& scale, Draft& out) {
  const size_t start = out.ids.size();
  if (list.size() <= most) {
    out.ids.insert(out.ids.end(), list.ids.begin(), list.ids.end());
    out.weights.insert(out.weights.end(), list.weights, list.weights + list.size());
    return;
  }
  constexpr int32_t kBins = 256, kBinShift = 19;
  Vector<int32_t> levels(list.ids.size());
  int32_t top = 0;
  for (int64_t i = 0; i < list.size(); ++i) {
    const float score = list.weights[i] * scale(list.ids[i]);
    std::memcpy(&levels[i], &score, sizeof score);
    top = std::max(top, levels[i] >>= kBinShift);
  }
  int32_t counts[kBins] = {};
  for (int32_t& level : levels) ++counts[level = std::min(top - level, kBins - 1)];
  int32_t last_bin = 0;
  int64_t spare = most;
  while (counts[last_bin] < spare) spare -= counts[last_bin++];

  out.ids.resize(start + most + 1);
  out.weights.resize(start + most + 1);
  for (size_t i = 0, end = start; i < list.ids.size(); ++i) {
    out.ids[end] = list.ids[i];
    out.weights[end] = list.weights[i];
    spare -= levels[i] == last_bin;
    end += levels[i] < last_bin + (spare >= 0);
  }
  out.ids.pop_back();
  out.weights.pop_back();
}

Draft best_of(const List& list, std::span<const float> popularity, int64_t most) {
  const auto scale = [&](int32_t item) {
    return damped(item < std::ssize(popularity) ? popularity[item] : 0, kChoiceExponent);
  };
  Draft best;
  append_best(list, most, scale, best);
  return best;
}

}  // namespace

NeighbourSearch::NeighbourSearch(const Sparse& by_user, const Transposed& by_item,
                                 std::span<const float> strengths,
                                 std::span<const float> popularity, float distance_exponent)
    : by_user_(by_user),
      by_item_(by_item),
      strengths_(strengths),
      nearness_(nearness_for(distance_exponent)) {
  for (const float count : popularity) item_scales_.push_back(damped(count, kChoiceExponent));
}

void NeighbourSearch::search(Rows items) {
  const std::vector<Rows> tasks = by_item_.cut(kEventsPerTask, items);
  const size_t first = found_.size();
  found_.resize(first + tasks.size());
  std::vector<Vector<float>> sums(threads::kMaxThreads);
  text::in_parallel(tasks.size(), [&](size_t task, int64_t worker) {
    found_[first + task] = search_alone(tasks[task], sums[worker]);
  });
}

// `sums` is zero before and after.
NeighbourSearch::Found NeighbourSearch::search_alone(Rows items, Vector<float>& sums) const {
  constexpr int64_t kEventsAhead = 8;
  sums.resize(item_scales_.size());
  const int32_t* ids = by_user_.ids.data();
  const int64_t last_event = by_item_.size() - 1;
  const int64_t most_kept = max_neighbours(by_item_.rows());
  Found found;
  Draft met;
  for (int64_t item = items.first; item < items.last; ++item) {
    const int64_t first = by_item_.offsets[item], last = by_item_.offsets[item + 1];
    const auto most =
        static_cast<size_t>(std::min<int64_t>(2 * kReach * (last - first), std::ssize(sums)));
    if (met.ids.size() <= most) {
      met.ids.resize(most + 1);
      met.weights.resize(most + 1);
    }
    size_t count = 0;
    for (int64_t event = first; event < last; ++event) {
      const int64_t ahead = std::min(event + kEventsAhead, last_event);
      __builtin_prefetch(ids + by_item_.places[ahead]);
      __builtin_prefetch(&strengths_[by_item_.places[ahead]]);
      __builtin_prefetch(&by_user_.offsets[by_item_.ids[ahead]]);
      const int64_t user = by_item_.ids[event], place = by_item_.places[event];
      const float own = strengths_[place];
      if (own == 0) continue;
      const int64_t end = std::min(place + kReach + 1, by_user_.offsets[user + 1]);
      for (int64_t near = std::max(place - kReach, by_user_.offsets[user]); near < end; ++near) {
        const float gain = own * strengths_[near] * nearness_[near - place + kReach];
        float& sum = sums[ids[near]];
        met.ids[count] = ids[near];
        count += static_cast<size_t>(sum <= 0) & static_cast<size_t>(gain > 0);
        sum += gain;
      }
    }
    for (size_t i = 0; i < count; ++i) met.weights[i] = std::exchange(sums[met.ids[i]], 0.0F);
    const auto scale = [&](int32_t other) { return item_scales_[other]; };
    append_best({{met.ids.data(), count}, met.weights.data()}, most_kept, scale, found.entries);
    found.sizes.push_back(static_cast<int32_t>(std::min<int64_t>(count, most_kept)));
  }
  return found;
}

Lists NeighbourSearch::finish() const {
  int64_t entries = 0;
  for (const Found& found : found_) entries += std::ssize(found.entries.ids);
  Sparse all = {.offsets = Array<int64_t>(1)};
  all.offsets.reserve(by_item_.rows());
  all.ids.reserve(entries);
  all.weights.reserve(entries);
  for (const Found& found : found_) {
    for (const int32_t size : found.sizes) all.offsets.push_back(all.offsets[all.rows()] + size);
    all.ids.append(found.entries.ids);
    all.weights.append(found.entries.weights);
  }
  return {all, false};
}

NeighbourUpdate::NeighbourUpdate(float distance_exponent, int64_t first_item)
    : nearness_(nearness_for(distance_exponent)), first_item_(first_item) {}

void NeighbourUpdate::add(std::span<const int32_t> items, std::span<const float> before,
                          std::span<const float> after) {
  const int64_t count = std::ssize(items);
  for (int64_t place = 0; place < count; ++place) {
    if (before[place] == after[place]) continue;
    const int64_t end = std::min(place + kReach + 1, count);
    for (int64_t near = std::max<int64_t>(place - kReach, 0); near < end; ++near) {
      const float amount = nearness_[near - place + kReach] *
                           (after[place] * after[near] - before[place] * before[near]);
      if (amount == 0 || std::max(items[place], items[near]) < first_item_) continue;
      gains_.push_back({items[place], items[near], amount});
      // If the other event changed too, this pair is met again from there.
      if (before[near] == after[near]) gains_.push_back({items[near], items[place], amount});
    }
  }
}

Lists::Changes NeighbourUpdate::changes(const Lists& neighbours, std::span<const float> popularity,
                                        int64_t items) {
  std::stable_sort(gains_.begin(), gains_.end(),
                   [](const Gain& a, const Gain& b) { return a.item < b.item; });
  Lists::Changes changes;
  for (auto first = gains_.begin(), last = first; first != gains_.end(); first = last) {
    while (last != gains_.end() && last->item == first->item) ++last;
    const List before = neighbours.at(first->item, items);
    Tally sums(before.size() + (last - first));
    for (int64_t i = 0; i < before.size(); ++i) sums[before.ids[i]] = before.weights[i];
    for (auto gain = first; gain != last; ++gain) sums[gain->other] += gain->amount;
    Draft all;
    sums.drain([&](int32_t other, float sum) {
      if (!(sum > 0)) return;
      all.ids.push_back(other);
      all.weights.push_back(sum);
    });
    changes.emplace_back(first->item, best_of(all.list(), popularity, max_neighbours(items)));
  }
  return changes;
}

Lists shortened(const Lists& neighbours, std::span<const float> popularity, int64_t most) {
  const int64_t items = std::ssize(popularity);
  Sparse all = {.offsets = Array<int64_t>(items + 1)};
  for (int64_t item = 0; item < items; ++item) {
    const Draft best = best_of(neighbours.at(item, items), popularity, most);
    all.ids.reserve(most);
    all.weights.reserve(most);
    all.ids.append(best.ids);
    all.weights.append(best.weights);
    all.offsets.writable()[item + 1] = all.size();
  }
  return {all, false};
}

}  // namespace stw::models::recommender
