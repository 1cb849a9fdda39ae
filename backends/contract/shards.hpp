// How a table is dealt to shards, and where their files lie. docs/files.md has the format.
#pragma once

#include <cstdint>
#include <string>

namespace stw::shards {

// An i64 tensor of this name makes a safetensors file an index.
constexpr const char* kIndexName = "strewn.shards";

struct Index {
  int64_t save;  // tells the shards of one save from those of the last
  int64_t count;
};

// Rows are dealt in turn, so that ids in the order of their popularity load all shards alike.
constexpr int64_t rows_of(int64_t shard, int64_t count, int64_t rows) {
  return rows / count + (shard < rows % count ? 1 : 0);
}

inline std::string folder(const std::string& index_path) { return index_path + ".shards"; }

inline std::string file(const std::string& index_path, const Index& index, int64_t shard) {
  return folder(index_path) + "/" + std::to_string(index.save) + "-" + std::to_string(shard) +
         ".safetensors";
}

}  // namespace stw::shards
