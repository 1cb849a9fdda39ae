// The handle of a key map, and its keys as arguments.
#pragma once

#include "api/call.hpp"
#include "keys/key_map.hpp"

struct stw_key_map final : stw::Handle, stw::keys::KeyMap {
  static constexpr auto kTag = stw::HandleTag::kKeyMap;
  explicit stw_key_map(Contents contents) : Handle(kTag), KeyMap(std::move(contents)) {}
  static void destroy(stw_key_map* map) { delete map; }
};

namespace stw::api {

Ref<stw_key_map> handle_for(keys::KeyMap::Contents contents);

// It checks the map's handle too.
keys::Batch batch_for(Arguments read, const stw_key_map* map, const stw_tensor* keys,
                      const stw_tensor* lengths);

}  // namespace stw::api
