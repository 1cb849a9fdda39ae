#include "cpu/groups.hpp"

#include <bit>

#include "cpu/indices.hpp"
#include "cpu/radix.hpp"

namespace stw::cpu {
namespace {

constexpr int64_t kWorkPerKey = 32;

int bits_for(int64_t value) { return std::bit_width(static_cast<uint64_t>(value)); }

int64_t count_indices(std::span<const GroupInput> inputs) {
  int64_t count = 0;
  for (const GroupInput& input : inputs) count += input.indices->count;
  return count;
}

}  // namespace

Groups::Groups(std::span<const GroupInput> inputs)
    : members_(count_indices(inputs)),
      position_bits_(bits_for(std::max(members_, inputs[0].source_limit))),
      space_(members_, 2),
      keys_(space_.data(0)),
      spare_(space_.data(1)) {
  const int64_t limit = inputs[0].indices->limit;
  const int key_bits = position_bits_ + bits_for(limit);
  if (key_bits > 64) {
    throw Failure{STW_ERROR_SHAPE, {.detail = "rows times indices must stay below 2^62"}};
  }
  int64_t first_position = 0;
  for (const GroupInput& input : inputs) {
    make_keys(input, first_position);
    first_position += input.indices->count;
  }
  const int64_t workers = workers_for(members_ * kWorkPerKey);
  if (sort_keys(keys_, spare_, members_, position_bits_, key_bits, workers) != keys_) {
    std::swap(keys_, spare_);
  }
  const auto kept = [&](uint64_t key) { return row(key) < limit; };
  members_ = std::partition_point(keys_, keys_ + members_, kept) - keys_;
}

// A dropped index takes the row past the last, and so sorts to the end.
void Groups::make_keys(const GroupInput& input, int64_t first_position) const {
  const stw_indices& indices = *input.indices;
  const int64_t workers = workers_for(indices.count * kWorkPerKey);
  parallel_ranges(indices.count, workers, [&](int64_t start, int64_t last, int64_t) {
    for_each_piece(start, last, kIndexBlock, [&](int64_t first, int64_t count) {
      const int64_t* sources = input.sources ? input.sources + first : nullptr;
      const int64_t limit = indices.limit;
      const int shift = position_bits_;
      const int64_t position = first_position + first;
      uint64_t* keys = keys_ + position;
      const int64_t members = members_with_source(sources, count);
      int64_t buffer[kIndexBlock];
      const int64_t* rows = resolve(indices, first, members, buffer).rows;
      const int64_t by_source = input.source_limit > 0 ? -1 : 0;
      if (!sources) sources = rows;
      for (int64_t i = 0; i < members; ++i) {
        const int64_t dropped = (rows[i] | sources[i]) >> 63;
        const int64_t row = (rows[i] & ~dropped) | (limit & dropped);
        const int64_t carried =
            ((sources[i] & by_source) | ((position + i) & ~by_source)) & ~dropped;
        keys[i] = static_cast<uint64_t>(row) << shift | static_cast<uint64_t>(carried);
      }
      std::fill(keys + members, keys + count, static_cast<uint64_t>(limit) << shift);
    });
  });
}

void Groups::read_batch(int64_t index, Batch& batch) const {
  const int64_t first = index * kBatch;
  const int64_t last = std::min(first + kBatch, members_);
  int64_t previous = first > 0 ? row(keys_[first - 1]) : -1;
  int64_t count = 0;
  for (int64_t member = first; member < last; ++member) {
    const int64_t current = row(keys_[member]);
    batch.rows[count] = current;
    batch.bounds[count] = member;
    count += current != previous;
    previous = current;
  }
  const auto same_row = [&](uint64_t key) { return row(key) == previous; };
  const bool runs_on = count > 0 && last < members_ && same_row(keys_[last]);
  batch.bounds[count] =
      runs_on ? std::partition_point(keys_ + last, keys_ + members_, same_row) - keys_ : last;
  batch.count = count;
}

}  // namespace stw::cpu
