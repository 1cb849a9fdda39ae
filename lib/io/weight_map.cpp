#include "io/weight_map.hpp"

#include <nlohmann/json.hpp>

#include "io/leftovers.hpp"
#include "io/locations.hpp"

namespace stw::io {
namespace {

// A SAX handler, since nlohmann::json's objects cannot be destroyed safely when memory is short.
class WeightMapReader final : public nlohmann::json::json_sax_t {
 public:
  std::map<std::string, std::string> files;  // by tensor

  bool start_object(size_t /*size*/) override { return descend(); }
  bool start_array(size_t /*size*/) override { return descend(); }
  bool end_object() override { return --depth_ >= 0; }
  bool end_array() override { return --depth_ >= 0; }

  bool key(std::string& text) override {
    if (depth_ == 1) in_map_ = text == "weight_map";
    name_ = text;
    return true;
  }

  bool string(std::string& text) override {
    if (!at_file()) return true;
    if (text.find('\0') != std::string::npos) refuse("a file's name holds a zero byte");
    files[name_] = text;
    return true;
  }

  bool null() override { return other(); }
  bool boolean(bool /*flag*/) override { return other(); }
  bool number_integer(int64_t /*number*/) override { return other(); }
  bool number_unsigned(uint64_t /*number*/) override { return other(); }
  bool number_float(double /*number*/, const std::string& /*text*/) override { return other(); }
  bool binary(nlohmann::json::binary_t& /*bytes*/) override { return other(); }
  bool parse_error(size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    refuse("it is not valid JSON, at byte ", position);
  }

 private:
  bool at_file() const { return in_map_ && depth_ == 2; }

  bool other() const {
    if (at_file()) refuse("its weight_map has no file's name for \"", name_, "\"");
    return true;
  }

  bool descend() {
    other();
    ++depth_;
    return true;
  }

  int64_t depth_ = 0;
  bool in_map_ = false;
  std::string name_;
};

std::map<std::string, std::string> files_by_tensor(const Source& index) {
  if (index.size > kMaxHeaderBytes)
    refuse("it has ", index.size, " bytes, and the limit is ", kMaxHeaderBytes);
  const std::string text = index.text(0, index.size);
  WeightMapReader reader;
  nlohmann::json::sax_parse(text.data(), text.data() + text.size(), &reader);
  if (reader.files.empty()) refuse("it is JSON with no \"weight_map\" of tensors");
  return std::move(reader.files);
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
