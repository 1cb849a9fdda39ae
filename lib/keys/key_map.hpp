// A thread-safe map from keys to row numbers. Rows count from 0 here.
#pragma once

#include <memory>

#include "core/access.hpp"
#include "io/archive.hpp"
#include "keys/key_set.hpp"

namespace stw::keys {

constexpr int64_t kNoRow = -1;

class KeyMap {
 public:
  struct Contents {
    stw_key_type type;
    int64_t reserved_rows;
    int64_t unknown_row;
    KeySet keys;  // of the rows after the reserved ones
    // Within a generation keys are only added: dropping rows makes new contents.
    uint32_t generation = 0;

    int64_t row_count() const { return reserved_rows + keys.size(); }
  };

  // The identity and locks that a map shares with the copies of it that a graph gives out.
  struct Lineage {
    Lineage();

    const uint32_t id;
    Guard turn;  // held for the whole of a change to the map
    Guard keys;  // guards the contents of every generation
    std::atomic<uint32_t> generations{0};
  };

  // The map at one point in time. It shares the contents, so it is cheap to keep.
  struct Moment {
    Numbering numbering() const { return {lineage->id, contents->generation}; }
    // Defined in stored.cpp.
    void save(Context& context, io::Dictionary<Tensor>& tensors, const std::string& prefix) const;

    std::shared_ptr<Lineage> lineage;
    std::shared_ptr<const Contents> contents;  // may have gained keys since: only `rows` rows count
    int64_t rows = 0;
    int64_t unknown_row = kNoRow;
  };

  // The contents of a map with no keys. It checks its arguments.
  static Contents empty(stw_key_type type, int64_t reserved_rows);
  // Defined in stored.cpp. `name` is for error messages.
  static Contents load(Context& context, const io::Dictionary<Tensor>& tensors,
                       const std::string& prefix, std::string_view name);

  KeyMap(Contents contents, std::shared_ptr<Lineage> lineage);

  stw_key_type type() const { return type_; }
  int64_t reserved_rows() const { return reserved_rows_; }
  int64_t row_count() const { return row_count_; }
  int64_t unknown_row() const { return unknown_row_; }
  const Guard& turn() const { return lineage_->turn; }

  Moment now(Context& context) const;
  Contents copy(Context& context) const;

  // These follow <strewn/key_map.h>: their rows count from the context's index base.
  void set_unknown_row(Context& context, int64_t row);
  Tensor find(Context& context, const Batch& batch) const;
  Tensor contains(Context& context, const Batch& batch) const;
  std::array<Tensor, 2> keys(Context& context, const Tensor& rows) const;

  // One change, which the holder of the `turn` lock prepares and then commits. Lookups are blocked
  // only during `commit` and while the hash table grows.
  class Change {
   public:
    Change(Context& context, KeyMap& map) : context_(context), map_(map), added_(map.type()) {}

    // Returns the positions in `keys` of the new keys, which will get the next rows.
    Vector<int64_t> add(const KeyList& keys);
    // Drops all rows but `kept`, which is sorted and includes the reserved rows and the unknown
    // row.
    void keep(std::span<const int64_t> kept);
    // It can fail only before it changes anything.
    void commit();

    Moment map_now() const { return map_.unlocked_now(); }

   private:
    Context& context_;
    KeyMap& map_;
    KeySet added_;
    std::shared_ptr<Contents> kept_;
  };

 private:
  Moment unlocked_now() const { return {lineage_, contents_, row_count_, unknown_row_}; }

  const stw_key_type type_;
  const int64_t reserved_rows_;
  const std::shared_ptr<Lineage> lineage_;
  std::shared_ptr<Contents> contents_;
  std::atomic<int64_t> row_count_, unknown_row_;  // copies that can be read with no lock
};

}  // namespace stw::keys
