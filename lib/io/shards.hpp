// Puts the tensors of a sharded checkpoint back together.
#pragma once

#include "io/archive.hpp"

namespace stw::io {

// One rank's part of a table: rows `number`, `number + count` and so on.
struct Part {
  int64_t number = 0;
  int64_t count = 1;
};

bool is_shard_index(const Archive& archive);
// Fails unless the archive is a valid index whose shards all exist for `path`, which is null for
// bytes.
void require_shards(const Archive& archive, const char* path);

// Adds that part of each sharded tensor to the index that was read from `path`.
void add_shards(Archive& archive, const char* path, Part part, Archive (*open)(const char* path));

}  // namespace stw::io
