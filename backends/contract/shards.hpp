// How a table's rows are divided among shards, and the shards' paths. docs/files.md has the format.
#pragma once

#include <cstdint>
#include <string>

namespace stw::shards {

// An i64 tensor of this name makes a safetensors file an index.
constexpr const char* kIndexName = "strewn.shards";

struct Index {
  int64_t save;  // a random number that tells this save's shards from an earlier one's
  int64_t count;
};

// Rows go round-robin, so that ids sorted by popularity load all shards evenly.
constexpr int64_t rows_of(int64_t shard, int64_t count, int64_t rows) {
  return rows / count + (shard < rows % count ? 1 : 0);
}

inline std::string folder(const std::string& index_path) { return index_path + ".shards"; }

inline std::string file(const std::string& index_path, const Index& index, int64_t shard) {
  return folder(index_path) + "/" + std::to_string(index.save) + "-" + std::to_string(shard) +
         ".safetensors";
}

}  // namespace stw::shards
