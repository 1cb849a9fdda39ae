#include "io/weight_map.hpp"

#include <map>

#include "io/json.hpp"
#include "io/leftovers.hpp"
#include "io/locations.hpp"

namespace stw::io {
namespace {

std::map<std::string, std::string> files_by_tensor(const Source& index) {
  require_json_size(index.size);
  const JsonDocument document(index.text(0, index.size));
  std::map<std::string, std::string> files;
  if (const Json map = document.root()["weight_map"]) {
    for (const Json file : map.members()) {
      if (!file.is_text()) refuse("its weight_map has no file's name for \"", file.name(), "\"");
      if (file.text().find('\0') != std::string::npos) refuse("a file's name holds a zero byte");
      files[std::string(file.name())] = file.text();
    }
  }
  if (files.empty()) refuse("it is JSON with no \"weight_map\" of tensors");
  return files;
}

template <class Map>
void copy_entry(const Map& from, const std::string& name, Map& to) {
  if (const auto found = from.find(name); found != from.end()) to.insert(*found);
}

}  // namespace

// Every binary format has a zero among its first bytes, or does not start with a brace.
bool starts_like_json(const Source& source) {
  const std::string start = source.text(0, std::min<int64_t>(source.size, 16));
  const size_t first = start.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  return first != std::string::npos && start[first] == '{' && start.find('\0') == std::string::npos;
}

Archive read_weight_map(const Source& index, const char* path,
                        const std::function<Archive(const char* path)>& open) {
  Archive whole{.format = STW_FORMAT_SAFETENSORS};
  auto leftovers = std::make_shared<Leftovers>();
  std::map<std::string, std::string> paths, metadata;
  std::map<std::string, Archive> shards;  // by path, since many locations can name one file
  for (const auto& [name, location] : files_by_tensor(index)) {
    std::string& file = paths[location];
    if (file.empty()) file = locate(path, location, "its shard");
    Archive& shard = shards[file];
    if (shard.format == 0) {
      shard = open(file.c_str());
      if (shard.format != whole.format)
        refuse("its shard \"", location, "\" is no safetensors file");
      metadata.insert(shard.metadata.entries().begin(), shard.metadata.entries().end());
    }
    if (const std::string* cause = shard.unreadable.find(name)) {
      whole.unreadable.set(name, *cause);
    } else if (shard.tensors.find(name)) {
      whole.tensors.set(name, shard.tensor(name));
    } else {
      refuse("its shard \"", location, "\" has no tensor \"", name, "\"");
    }
    copy_entry(shard.leftovers->members, name, leftovers->members);
    copy_entry(shard.leftovers->widened, name, leftovers->widened);
  }
  for (const auto& [key, value] : metadata) whole.metadata.set(key, value);
  whole.leftovers = std::move(leftovers);
  return whole;
}

}  // namespace stw::io
