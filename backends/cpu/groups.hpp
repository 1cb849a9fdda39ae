// Groups positions by the row that they name, keeping their order within a row.
#pragma once

#include <span>

#include "cpu/host.hpp"
#include "cpu/simd/routines.hpp"

namespace stw::cpu {

// Some indices to group. One whose entry in `sources` is negative is dropped.
struct GroupInput {
  const stw_indices* indices;
  const int64_t* sources;
  // Members carry their source in place of their position, which saves looking it up at random.
  // Only for a lone input, and sources below `source_limit`; 0 turns it off.
  int64_t source_limit = 0;
};

class Groups {
 public:
  // A batch holds the groups that start within this many members. It does not depend on threads.
  static constexpr int64_t kBatch = 256;

  // Group i names `rows[i]`, and has members [bounds[i], bounds[i + 1]).
  struct Batch {
    int64_t count = 0;
    int64_t rows[kBatch + 1];
    int64_t bounds[kBatch + 1];
  };

  // Checks the indices, which share one limit. Positions run on from one input to the next.
  explicit Groups(std::span<const GroupInput> inputs);

  int64_t member_count() const { return members_; }
  int64_t position(int64_t member) const {
    return static_cast<int64_t>(keys_[member] & ((uint64_t{1} << position_bits_) - 1));
  }

  int64_t batch_count() const { return divide_up(members_, kBatch); }
  void read_batch(int64_t index, Batch& batch) const;

  // Room for one number for each member, for the caller's own use.
  int64_t* spare() const { return reinterpret_cast<int64_t*>(spare_); }

  // Writes there the address of the row of `table` at each member's position.
  void note_addresses(simd::Table table, int64_t first, int64_t last) const {
    std::transform(keys_ + first, keys_ + last, spare() + first,
                   [table, mask = (uint64_t{1} << position_bits_) - 1](uint64_t key) {
                     return table.address(static_cast<int64_t>(key & mask));
                   });
  }

 private:
  int64_t row(uint64_t key) const { return static_cast<int64_t>(key >> position_bits_); }
  void make_keys(const GroupInput& input, int64_t first_position) const;

  int64_t members_;
  int position_bits_;
  Scratch<uint64_t> space_;
  uint64_t* keys_;
  uint64_t* spare_;
};

}  // namespace stw::cpu
