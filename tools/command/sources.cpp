#include "sources.hpp"

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "model.hpp"

namespace command {
namespace {

namespace fs = std::filesystem;

// An ONNX file names external data in an entry whose key is "location". The value follows it, after
// its length in one or two bytes.
std::set<std::string> external_data_of(const std::string& model) {
  constexpr std::string_view kLead = "\x0a\x08location\x12";
  constexpr size_t kPieceBytes = 1 << 20, kOverlapBytes = 1 << 15;
  std::set<std::string> locations;
  std::ifstream file(model, std::ios::binary);
  std::string piece;
  for (std::streamoff start = 0; file.seekg(start); start += kPieceBytes) {
    piece.assign(kPieceBytes + kOverlapBytes, '\0');
    file.read(piece.data(), std::ssize(piece));
    for (size_t at = piece.find(kLead); at < kPieceBytes; at = piece.find(kLead, at)) {
      at += kLead.size();
      size_t length = static_cast<unsigned char>(piece[at++]);
      if (length >= 128) length += 128 * (static_cast<unsigned char>(piece[at++]) - size_t{1});
      locations.insert(piece.substr(at, length));
    }
  }
  return locations;
}

std::set<std::string> shards_of(const std::string& archive) {
  std::set<std::string> locations;
  std::error_code absent;
  for (const fs::path& index : {fs::path(archive), fs::canonical(archive, absent)}) {
    for (const auto& shard : fs::directory_iterator(index.string() + ".shards", absent))
      locations.insert(fs::absolute(shard.path()).string());
  }
  if (!is_shard_index(archive)) return locations;
  const auto index = nlohmann::json::parse(std::ifstream(archive), nullptr, false);
  if (!index.contains("weight_map")) return locations;
  for (const auto& location : index["weight_map"]) {
    if (location.is_string()) locations.insert(location.get<std::string>());
  }
  return locations;
}

void require_other(const std::string& output, const fs::path& file, const std::string& role) {
  if (std::error_code absent; !fs::equivalent(output, file, absent)) return;
  throw std::runtime_error(output + " is " + role +
                           ", and writing over it cannot be undone: name another file");
}

}  // namespace

void require_other_file(const std::string& output, const std::string& input) {
  require_other(output, input, "the input " + input);
}

void require_apart(const std::string& output, const std::string& input) {
  std::error_code absent;
  if (!fs::exists(output, absent) || !fs::is_regular_file(input, absent)) return;
  require_other_file(output, input);
  for (const std::string& location :
       is_archive(input) ? shards_of(input) : external_data_of(input)) {
    for (const fs::path& owner : {fs::path(input), fs::canonical(input)})
      require_other(output, owner.parent_path() / location, "a part of the input " + input);
  }
}

}  // namespace command
