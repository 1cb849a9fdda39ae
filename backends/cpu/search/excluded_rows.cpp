#include "cpu/search/excluded_rows.hpp"

#include "contract/random.h"
#include "cpu/indices.hpp"

namespace stw::cpu {

namespace {

// Lists that grow from call to call, as what a user has seen does, can then go on with one block
// from the allocator's cache. Slots that they do not need are never touched.
constexpr int64_t kMinSlots = 1 << 14;

int64_t slots_for(const stw_segments& lists) {
  return lists.count == 0 ? 0 : std::max(2 * lists.members + lists.count, kMinSlots);
}

}  // namespace

// Open addressing with linear probes. It is less than half full.
struct ExcludedRows::Set {
  static constexpr int64_t kFree = -1;

  int64_t first_place(int64_t row) const {
    const uint64_t hash = stw_random_bits(0, static_cast<uint64_t>(row));
    const auto count = static_cast<uint64_t>(size);
    return static_cast<int64_t>(count >> 32 == 0 ? (hash >> 32) * count >> 32 : hash % count);
  }
  int64_t next_place(int64_t place) const { return place + 1 < size ? place + 1 : 0; }

  int64_t* slots;
  int64_t size;
};

ExcludedRows::ExcludedRows(const stw_search_args& args)
    : lists_(args.lists.count), bounds_(lists_ + 1), slots_(slots_for(args.lists)) {
  if (lists_ == 0) return;
  resolve(args.lists, bounds_.data());
  members_ = bounds_[lists_];
  const int64_t workers = workers_for(members_ * 64);
  parallel_ranges(2 * members_ + lists_, workers, [&](int64_t first, int64_t last, int64_t) {
    std::fill(&slots_[first], &slots_[last], Set::kFree);
  });
  parallel_ranges(members_, workers, [&](int64_t start, int64_t last, int64_t) {
    for_each_piece(start, last, kIndexBlock,
                   [&](int64_t first, int64_t count) { insert(args.excluded, first, count); });
  });
}

ExcludedRows::Set ExcludedRows::set_of(int64_t list) const {
  return {&slots_[2 * bounds_[list] + list], 2 * (bounds_[list + 1] - bounds_[list]) + 1};
}

// Several threads may fill one set.
void ExcludedRows::insert(const stw_indices& excluded, int64_t first, int64_t count) {
  int64_t buffer[kIndexBlock];
  const int64_t* rows = resolve(excluded, first, count, buffer).rows;
  int64_t list = std::upper_bound(&bounds_[0], &bounds_[lists_], first) - &bounds_[1];
  for (int64_t i = 0; i < count; ++i) {
    while (bounds_[list + 1] <= first + i) ++list;
    const Set set = set_of(list);
    for (int64_t place = set.first_place(rows[i]);; place = set.next_place(place)) {
      const int64_t before = __sync_val_compare_and_swap(&set.slots[place], Set::kFree, rows[i]);
      if (before == Set::kFree || before == rows[i]) break;
    }
  }
}

bool ExcludedRows::find(int64_t query, int64_t row) const {
  const Set set = set_of(lists_ > 1 ? query : 0);
  int64_t place = set.first_place(row);
  while (set.slots[place] != row && set.slots[place] != Set::kFree) place = set.next_place(place);
  return set.slots[place] == row;
}

}  // namespace stw::cpu
