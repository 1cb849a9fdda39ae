#include "models/recommender/order.hpp"

#include <cmath>
#include <cstring>

#include "ops/operators.hpp"

namespace stw::models::recommender {
namespace {

// For some events: their items, the next ones, and any others of the same histories.
struct Samples {
  Samples(const Sparse& by_user, int64_t draws, uint64_t key) {
    for (int64_t draw = 0; draw < std::min(draws, by_user.size()); ++draw) {
      const uint64_t bits = stw_random_bits(key, static_cast<uint64_t>(draw));
      const List history = by_user[static_cast<int64_t>(bits % by_user.rows())];
      const size_t size = history.ids.size();
      if (size < 3) continue;
      const size_t place = (bits >> 20) % (size - 1);
      items.push_back(history.ids[place]);
      next.push_back(history.ids[place + 1]);
      others.push_back(history.ids[(place + 2 + (bits >> 40) % (size - 2)) % size]);
    }
  }

  Vector<int32_t> items, next, others;
};

// Strings of digits sort as text or as numbers, so each way is tried.
bool comes_before(const IdIndex& ids, int64_t a, int64_t b, bool shorter_first) {
  const std::string_view first = ids.key(a), second = ids.key(b);
  if (ids.type() == STW_KEYS_STRING)
    return shorter_first && first.size() != second.size() ? first.size() < second.size()
                                                          : first < second;
  int64_t numbers[2] = {};
  std::memcpy(&numbers[0], first.data(), sizeof(int64_t));
  std::memcpy(&numbers[1], second.data(), sizeof(int64_t));
  return numbers[0] < numbers[1];
}

}  // namespace

bool are_near_items_alike(const Sparse& by_user, const Tensor& vectors, uint64_t key) {
  constexpr double kStandardErrors = 3;
  constexpr int64_t kEventsPerDraw = 32, kMinDraws = 1000, kMaxDraws = 10'000;
  const Samples samples(by_user, std::clamp(by_user.size() / kEventsPerDraw, kMinDraws, kMaxDraws),
                        key);
  const int64_t count = std::ssize(samples.items);
  Host host;
  const auto rows = [&](const Vector<int32_t>& items) {
    return ops::embedding(host, vectors, view_of(items.data(), {count}), {});
  };
  const Tensor own = rows(samples.items);
  // The cosines, but for the length of `own`, which both share.
  const auto likeness = [&](const Tensor& other) {
    const Tensor dots = ops::row_dots(host, own, other),
                 squares = ops::row_dots(host, other, other);
    Vector<float> all;
    for (int64_t i = 0; i < count; ++i)
      all.push_back(dots.data<float>()[i] / std::sqrt(squares.data<float>()[i]));
    return all;
  };
  const Vector<float> near = likeness(rows(samples.next)), far = likeness(rows(samples.others));
  int64_t lead = 0;
  for (int64_t i = 0; i < count; ++i) lead += int{near[i] > far[i]} - int{near[i] < far[i]};
  return static_cast<double>(lead) > kStandardErrors * std::sqrt(static_cast<double>(count));
}

bool are_sorted_by_item(const Sparse& by_user, const IdIndex& items, uint64_t key) {
  constexpr int64_t kDraws = 256;
  const Samples samples(by_user, kDraws, key);
  const size_t count = samples.items.size();
  for (const bool shorter_first : {false, true}) {
    size_t rising = 0;
    for (size_t i = 0; i < count; ++i)
      rising += comes_before(items, samples.items[i], samples.next[i], shorter_first);
    if (std::min(rising, count - rising) * 20 < count) return true;
  }
  return false;
}

}  // namespace stw::models::recommender
