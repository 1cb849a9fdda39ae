#include "replay.hpp"

#include <algorithm>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <unordered_set>

extern "C" {
#include "recommender.h"
}

namespace edge {
namespace {

constexpr int kListLength = 10;

using Seen = std::unordered_set<int32_t>;

void replay(const History& history, HitRate& rate, const auto& is_listed, const auto& learn) {
  Seen seen;
  for (const Feedback& feedback : history) {
    if (feedback.liked && !seen.contains(feedback.item)) {
      ++rate.trials;
      rate.hits += is_listed(feedback.item, seen) ? 1 : 0;
    }
    seen.insert(feedback.item);
    learn(feedback);
  }
}

void check(const char* problem) {
  if (problem != nullptr) throw std::runtime_error(problem);
}

}  // namespace

HitRate replay_on_device(const strewn::Archive& model, std::span<const History> histories) {
  const strewn::Context context;
  HitRate rate;
  for (const History& history : histories) {
    recommender device{};
    const std::unique_ptr<recommender, void (*)(recommender*)> closer(&device, recommender_close);
    check(recommender_open(&device, context.get(), model.get()));
    const auto is_listed = [&](int32_t row, const Seen& /*seen*/) {
      ranking list;
      check(recommender_top(&device, kListLength, &list));
      return std::ranges::count(list.best, list.best + list.count, row, &scored::which) > 0;
    };
    replay(history, rate, is_listed, [&](const Feedback& feedback) {
      check(recommender_learn(&device, feedback.item, feedback.liked ? LIKE : DISLIKE));
    });
  }
  return rate;
}

HitRate replay_most_popular(std::span<const History> training, std::span<const History> histories,
                            size_t item_count) {
  std::vector<int64_t> likes(item_count);
  for (const History& history : training) {
    for (const Feedback& feedback : history) likes[feedback.item] += feedback.liked ? 1 : 0;
  }
  std::vector<int32_t> order(item_count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int32_t row) { return likes[row]; });

  const auto is_listed = [&](int32_t row, const Seen& seen) {
    for (int place = 0, listed = 0; listed < kListLength; ++place) {
      if (order[place] == row) return true;
      listed += seen.contains(order[place]) ? 0 : 1;
    }
    return false;
  };
  HitRate rate;
  for (const History& history : histories) replay(history, rate, is_listed, [](const Feedback&) {});
  return rate;
}

}  // namespace edge
