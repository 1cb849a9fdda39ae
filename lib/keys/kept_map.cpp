#include "keys/kept_map.hpp"

#include "core/error.hpp"

namespace stw::keys {
namespace {

using Moment = KeyMap::Moment;

uint32_t generation_of(const Moment& moment) {
  return moment.contents ? moment.contents->generation : 0;
}

bool is_earlier(const Moment& a, const Moment& b) {
  return std::pair(generation_of(a), a.rows) < std::pair(generation_of(b), b.rows);
}

// Whether the map at `map` fits a table whose keys are from `own`. The map may have more keys, such
// as those of `key_map_add`, as long as the table has not been replaced.
bool fits_table(const Moment& map, const Moment& own, const Tensor& table) {
  return map.contents && generation_of(map) == generation_of(own) &&
         (map.rows == own.rows || (map.rows > own.rows && !table.storage().numbering().replaced));
}

}  // namespace

const TableKeys* TableKeys::of(const Tensor& table) {
  const auto* keys = static_cast<const TableKeys*>(table.storage().note());
  const bool whole =
      keys && table.start() == 0 && table.ndim() > 0 && table.shape()[0] == keys->moment.rows;
  return whole ? keys : nullptr;
}

std::shared_ptr<const InheritedKeys> InheritedKeys::from(const Moment& moment, bool same_rows) {
  const uint32_t least = same_rows ? generation_of(moment) : moment.lineage->generations.load();
  return std::make_shared<const InheritedKeys>(InheritedKeys{moment, least});
}

KeptMap::KeptMap(io::Dictionary<Tensor> stored)
    : moment_{std::make_shared<KeyMap::Lineage>()}, stored_(std::move(stored)) {}

KeptMap KeptMap::following(std::span<const Table> tables) const {
  KeptMap result = *this;
  Moment& map = result.moment_;
  const Moment* oldest = nullptr;
  for (const Table& table : tables) {
    const TableKeys* keys = TableKeys::of(table.tensor);
    if (!keys || keys->moment.lineage != map.lineage) continue;
    if (oldest && generation_of(*oldest) != generation_of(keys->moment))
      result.table_out_of_step_ = table.name;
    if (oldest && !is_earlier(keys->moment, *oldest)) continue;
    oldest = &keys->moment;
    map = fits_table(moment_, *oldest, table.tensor) ? moment_ : *oldest;
  }
  for (const auto& [name, tensor, inherited] : tables) {
    if (!inherited || inherited->moment.lineage != map.lineage) continue;
    if (!oldest && is_earlier(map, inherited->moment)) map = inherited->moment;
    const int64_t rows = tensor.shape()[0];
    if (generation_of(map) < inherited->min_generation ||
        (rows != map.rows && rows != inherited->moment.rows)) {
      result.table_out_of_step_ = name;
    }
  }
  return result;
}

io::Dictionary<Tensor> KeptMap::stored(Context& context, std::string_view name) const {
  if (!table_out_of_step_.empty()) {
    fail(STW_ERROR_ARGUMENT, "graph", "the table \"", table_out_of_step_, "\" and the key map \"",
         name, "\" are from either side of a change of rows: give the graph each of the new ",
         "tables, and the map");
  }
  if (!moment_.contents) return stored_;
  io::Dictionary<Tensor> tensors;
  moment_.save(context, tensors, "");
  return tensors;
}

KeyMap::Contents KeptMap::contents(Context& context, std::string_view name) const {
  KeyMap::Contents contents = KeyMap::load(context, stored(context, name), "", name);
  contents.generation = generation_of(moment_);
  return contents;
}

}  // namespace stw::keys
