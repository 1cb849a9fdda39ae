// A key map as a graph keeps it, in step with the graph's tables.
//
// A table that gains or loses rows through a map remembers that moment of the map. So the graph
// holds no copy that could fall behind: when it is asked for the map, it asks its tables.
#pragma once

#include "keys/key_map.hpp"

namespace stw::keys {

// The keys of a table's rows.
struct TableKeys final : Storage::Note {
  // Null unless `add_rows` or `drop_rows` took or gave the table, with a map.
  static const TableKeys* of(const Tensor& table);

  KeyMap::Moment moment;
};

// For a table that took the place of one with keys and has none itself, as a quantised copy does.
struct InheritedKeys {
  static std::shared_ptr<const InheritedKeys> from(const KeyMap::Moment& moment, bool same_rows);

  KeyMap::Moment moment;
  uint32_t min_generation;  // rows may have been dropped on the way to it
};

class KeptMap {
 public:
  // From a file. It is checked when it is first used.
  explicit KeptMap(io::Dictionary<Tensor> stored);
  explicit KeptMap(KeyMap::Moment moment) : moment_(std::move(moment)) {}

  struct Table {
    std::string_view name;
    Tensor tensor;
    const InheritedKeys* inherited;
  };
  // Tables of other maps, or of none, make no difference.
  KeptMap following(std::span<const Table> tables) const;

  // These two refuse a map that could not follow. `name` is for the message.
  io::Dictionary<Tensor> stored(Context& context, std::string_view name) const;
  KeyMap::Contents contents(Context& context, std::string_view name) const;
  const std::shared_ptr<KeyMap::Lineage>& lineage() const { return moment_.lineage; }

 private:
  KeyMap::Moment moment_;  // without contents, as long as `stored_` stands for it
  io::Dictionary<Tensor> stored_;
  std::string table_out_of_step_;
};

}  // namespace stw::keys
