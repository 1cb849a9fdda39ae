// Keys and their rows, for many threads at once. Rows count from 0 here.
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
    KeySet keys;              // of the rows after the reserved ones
    uint32_t generation = 0;  // keys are only added to it: dropping rows makes new contents

    int64_t row_count() const { return reserved_rows + keys.size(); }
  };

  // What a map has in common with those that a graph gave out in its place.
  struct Lineage {
    Lineage();

    const uint32_t id;
    Guard turn;  // to change a map
    Guard keys;  // of all its contents
    std::atomic<uint32_t> generations{0};
  };

  // The map as it was at one time, which costs nothing to keep.
  struct Moment {
    Numbering numbering() const { return {lineage->id, contents->generation}; }
    // stored.cpp
    void save(Context& context, io::Dictionary<Tensor>& tensors, const std::string& prefix) const;

    std::shared_ptr<Lineage> lineage;
    std::shared_ptr<const Contents> contents;  // and perhaps later keys
    int64_t rows = 0;
    int64_t unknown_row = kNoRow;
  };

  // With no keys. It checks its arguments.
  static Contents empty(stw_key_type type, int64_t reserved_rows);
  // stored.cpp. `name` is for a message.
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

  // As in <strewn/key_map.h>, by the context's index base.
  void set_unknown_row(Context& context, int64_t row);
  Tensor find(Context& context, const Batch& batch) const;
  Tensor contains(Context& context, const Batch& batch) const;
  std::array<Tensor, 2> keys(Context& context, const Tensor& rows) const;

  // One change, which is prepared and then made, by a caller that has the turn. Lookups wait only
  // for `commit` and for room to be made.
  class Change {
   public:
    Change(Context& context, KeyMap& map) : context_(context), map_(map), added_(map.type()) {}

    // Gives the positions in `keys` of those that will take the next rows.
    Vector<int64_t> add(const KeyList& keys);
    // `kept` rises, and has the reserved rows and the unknown row.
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
  std::atomic<int64_t> row_count_, unknown_row_;  // as in the contents, for callers with no lock
};

}  // namespace stw::keys
