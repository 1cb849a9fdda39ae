// A key map stored in a graph, which stays consistent with the graph's tables.
//
// A table that gains or loses rows through a map remembers the map's state at that moment. So the
// graph holds no copy that could go stale: when it is asked for the map, it asks its tables.
#pragma once

#include "keys/key_map.hpp"

namespace stw::keys {

// The keys of a table's rows.
struct TableKeys final : Storage::Note {
  // Null unless the table was an input or a result of `add_rows` or `drop_rows` with a map.
  static const TableKeys* of(const Tensor& table);

  KeyMap::Moment moment;
};

// The keys for a table that has none itself but replaced one that had, such as a quantised copy.
struct InheritedKeys {
  static std::shared_ptr<const InheritedKeys> from(const KeyMap::Moment& moment, bool same_rows);

  KeyMap::Moment moment;
  uint32_t min_generation;  // if its row count differs, rows may have been dropped
};

class KeptMap {
 public:
  // From a file's tensors, which are checked on first use.
  explicit KeptMap(io::Dictionary<Tensor> stored);
  explicit KeptMap(KeyMap::Moment moment) : moment_(std::move(moment)) {}

  struct Table {
    std::string_view name;
    Tensor tensor;
    const InheritedKeys* inherited;
  };
  // The map as those tables know it. Tables of other maps, or of none, are ignored.
  KeptMap following(std::span<const Table> tables) const;

  // Both fail if a table and the map no longer match. `name` is for the error message.
  io::Dictionary<Tensor> stored(Context& context, std::string_view name) const;
  KeyMap::Contents contents(Context& context, std::string_view name) const;
  const std::shared_ptr<KeyMap::Lineage>& lineage() const { return moment_.lineage; }

 private:
  KeyMap::Moment moment_;  // has no contents while `stored_` holds the map
  io::Dictionary<Tensor> stored_;
  std::string table_out_of_step_;
};

}  // namespace stw::keys
