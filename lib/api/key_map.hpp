// The handle of a key map, and its keys as arguments.
#pragma once

#include "api/call.hpp"
#include "keys/key_map.hpp"

struct stw_key_map final : stw::Handle, stw::keys::KeyMap {
  static constexpr auto kTag = stw::HandleTag::kKeyMap;
  stw_key_map(Contents contents, std::shared_ptr<Lineage> lineage)
      : Handle(kTag), KeyMap(std::move(contents), std::move(lineage)) {}
  static void destroy(stw_key_map* map) { delete map; }
};

namespace stw::api {

Ref<stw_key_map> handle_for(
    keys::KeyMap::Contents contents,
    std::shared_ptr<keys::KeyMap::Lineage> lineage = std::make_shared<keys::KeyMap::Lineage>());

// Checks `map`, and reads `keys` and `lengths` as a batch of its key type.
keys::Batch batch_for(Arguments read, const stw_key_map* map, const stw_tensor* keys,
                      const stw_tensor* lengths);

}  // namespace stw::api
