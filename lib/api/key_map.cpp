#include "api/key_map.hpp"

#include "io/safetensors_header.hpp"

namespace api = stw::api;
using api::is_valid;
using stw::keys::KeyMap;

namespace {

struct KeyMapOptions {
  int64_t reserved_rows = 1;
};

stw::Tensor optional_foreign(api::Arguments read, const stw_tensor* handle, const char* name) {
  if (!handle) return {};
  return read.foreign(handle, name);
}

}  // namespace

namespace stw::api {

Ref<stw_key_map> handle_for(KeyMap::Contents contents, std::shared_ptr<KeyMap::Lineage> lineage) {
  return Ref<stw_key_map>::adopt(new stw_key_map(std::move(contents), std::move(lineage)));
}

keys::Batch batch_for(Arguments read, const stw_key_map* map, const stw_tensor* keys,
                      const stw_tensor* lengths) {
  const stw_key_type type = object(map, "map").type();
  const auto given = read.foreign(keys, "keys");
  const Tensor given_lengths = optional_foreign(read, lengths, "lengths");
  Access access(read.context());
  access.read(given).read(given_lengths).lock();
  return {type, given, given_lengths, read.context().index_base};
}

}  // namespace stw::api

void stw_key_map_options_init(stw_key_map_options* options, int64_t struct_size) {
  api::init_options(options, struct_size, KeyMapOptions{});
}

stw_status stw_key_map_create(stw_context* context, stw_key_type type,
                              const stw_key_map_options* options, stw_key_map** out) {
  return api::run(context, "key_map_create", out, [&](api::Arguments read) {
    return api::handle_for(KeyMap::empty(type, read.options<KeyMapOptions>(options).reserved_rows));
  });
}

stw_status stw_key_map_copy(stw_context* context, const stw_key_map* map, stw_key_map** out) {
  return api::run(context, "key_map_copy", out, [&](api::Arguments) {
    return api::handle_for(api::object(map, "map").copy(*context));
  });
}

void stw_key_map_retain(stw_key_map* map) { api::retain(map); }
void stw_key_map_release(stw_key_map* map) { api::release(map); }

stw_key_type stw_key_map_type(const stw_key_map* map) { return is_valid(map) ? map->type() : 0; }

int64_t stw_key_map_reserved_rows(const stw_key_map* map) {
  return is_valid(map) ? map->reserved_rows() : 0;
}

int64_t stw_key_map_row_count(const stw_key_map* map) {
  return is_valid(map) ? map->row_count() : 0;
}

stw_status stw_key_map_set_unknown_row(stw_context* context, stw_key_map* map, int64_t row) {
  return api::run(context, "key_map_set_unknown_row",
                  [&](api::Arguments) { api::object(map, "map").set_unknown_row(*context, row); });
}

int64_t stw_key_map_unknown_row(const stw_context* context, const stw_key_map* map) {
  const int64_t row = is_valid(context) && is_valid(map) ? map->unknown_row() : stw::keys::kNoRow;
  return row == stw::keys::kNoRow ? row : row + context->index_base;
}

stw_status stw_key_map_add(stw_context* context, stw_key_map* map, const stw_tensor* keys,
                           const stw_tensor* lengths) {
  return api::run(context, "key_map_add", [&](api::Arguments read) {
    const auto batch = api::batch_for(read, map, keys, lengths);
    stw::Access turn(*context);
    turn.write(map->turn()).lock();
    KeyMap::Change change(*context, *map);
    change.add(batch.list());
    change.commit();
  });
}

stw_status stw_key_map_find(stw_context* context, const stw_key_map* map, const stw_tensor* keys,
                            const stw_tensor* lengths, stw_tensor** out) {
  return api::run(context, "key_map_find", out, [&](api::Arguments read) {
    const auto batch = api::batch_for(read, map, keys, lengths);
    return map->find(*context, batch);
  });
}

stw_status stw_key_map_contains(stw_context* context, const stw_key_map* map,
                                const stw_tensor* keys, const stw_tensor* lengths,
                                stw_tensor** out) {
  return api::run(context, "key_map_contains", out, [&](api::Arguments read) {
    const auto batch = api::batch_for(read, map, keys, lengths);
    return map->contains(*context, batch);
  });
}

stw_status stw_key_map_keys(stw_context* context, const stw_key_map* map, const stw_tensor* rows,
                            stw_tensor** keys, stw_tensor** lengths) {
  if (lengths) *lengths = nullptr;
  return api::run(context, "key_map_keys", keys, [&](api::Arguments read) {
    if (api::object(map, "map").type() == STW_KEYS_STRING) api::required(lengths, "lengths");
    const stw::Tensor given = optional_foreign(read, rows, "rows");
    stw::Access access(*context);
    access.read(given).lock();
    auto found = map->keys(*context, given);
    if (lengths) *lengths = found[1].leak();
    return found[0];
  });
}

stw_status stw_key_map_save(stw_context* context, const stw_key_map* map, stw_archive* archive,
                            const char* prefix) {
  return api::run(context, "key_map_save", [&](api::Arguments) {
    const std::shared_ptr<const KeyMap> source = api::shared(api::object(map, "map"));
    stw_archive& target = api::object(archive, "archive");
    stw::io::require_utf8(api::required(prefix, "prefix"), "prefix");
    target.checkpoint.add(*context, target.tensors, prefix, source);
  });
}

stw_status stw_key_map_load(stw_context* context, const stw_archive* archive, const char* prefix,
                            stw_key_map** out) {
  return api::run(context, "key_map_load", out, [&](api::Arguments) {
    const stw::io::Archive& source = api::object(archive, "archive");
    api::required(prefix, "prefix");
    return api::handle_for(KeyMap::load(*context, source.tensors, prefix, prefix));
  });
}
