#include "onnx/write/data_files.hpp"

#include <cinttypes>

#include "core/paths.hpp"
#include "core/system/files.hpp"
#include "io/safetensors_header.hpp"
#include "keys/key_set.hpp"
#include "onnx/message.hpp"
#include "onnx/schema.hpp"

namespace stw::onnx {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDataSuffix = ".data";
constexpr size_t kChecksumDigits = 16;
constexpr size_t kEndingBytes = 1 + kChecksumDigits + kDataSuffix.size();

bool is_data_name(std::string_view name) {
  if (name.size() <= kEndingBytes || !name.ends_with(kDataSuffix) ||
      as_path(name).has_parent_path())
    return false;
  const std::string_view ending = name.substr(name.size() - kEndingBytes);
  return ending[0] == '.' && ending.find_first_not_of("0123456789abcdef", 1) == 1 + kChecksumDigits;
}

std::string text_at(const io::InputFile& file, int64_t offset, int64_t bytes) {
  std::string text(static_cast<size_t>(bytes), '\0');
  file.read(offset, bytes, text.data());
  return text;
}

// Calls `visit(begin, end)` for each message of that field within these bytes of the file. The file
// is another model's, so it is neither read whole nor mapped: it may be cut short at any time.
template <class Field, class Visit>
void for_each_message(const io::InputFile& file, int64_t at, int64_t end, Field field,
                      const Visit& visit) {
  while (at < end) {
    const std::string head =
        text_at(file, at, std::min<int64_t>(end - at, 2 * protozero::max_varint_length));
    std::string_view rest = head;
    const int64_t tag = take_integer(rest);
    const auto wire = static_cast<Message::Wire>(tag & 7);
    const bool is_message = wire == Message::Wire::length_delimited;
    if (!is_message && wire != Message::Wire::varint) refuse("it is no model");
    const int64_t number = take_integer(rest);
    at += std::ssize(head) - std::ssize(rest);
    if (!is_message) continue;
    if (number < 0 || number > end - at) refuse("it is cut short");
    if (tag >> 3 == static_cast<int64_t>(field)) visit(at, at + number);
    at += number;
  }
}

// Throws if the file cannot be read as a model to its end.
void add_locations(const fs::path& path, std::set<std::string>& names) {
  constexpr int64_t kMaxEntryBytes = 1024;  // more than any file's name
  const io::InputFile file(as_text(path).c_str());
  const auto add_entry = [&](int64_t begin, int64_t end) {
    if (end - begin > kMaxEntryBytes) return;
    const std::string name = read_entry(text_at(file, begin, end - begin)).second;
    const std::string plain = as_text(as_path(name).lexically_normal());
    if (is_data_name(plain)) names.insert(plain);
  };
  // Every model starts with its IR version. This spares a walk through files of other kinds.
  if (file.size() == 0 || text_at(file, 0, 1)[0] != static_cast<int>(ModelField::kIrVersion) << 3)
    return;
  for_each_message(file, 0, file.size(), ModelField::kGraph, [&](int64_t graph, int64_t graph_end) {
    for_each_message(file, graph, graph_end, GraphField::kInitializer,
                     [&](int64_t begin, int64_t end) {
                       for_each_message(file, begin, end, TensorField::kExternalData, add_entry);
                     });
  });
}

// False if the file may use more than it has added.
bool try_to_add_locations(const fs::path& path, std::set<std::string>& names) {
  try {
    std::error_code absent;
    if (fs::is_regular_file(path, absent)) add_locations(path, names);
    return true;
  } catch (const Error&) {
    return false;
  } catch (const protozero::exception&) {
    return false;
  }
}

bool is_sealed(const fs::path& folder, const std::string& name) {
  std::error_code absent;
  if (!fs::is_regular_file(folder / as_path(name), absent)) return false;
  const io::InputFile file(as_text(folder / as_path(name)).c_str());
  const int64_t bytes = std::ssize(name);
  return file.size() >= bytes && text_at(file, file.size() - bytes, bytes) == name;
}

}  // namespace

std::string seal_data(io::Contents& data, const std::string& model_name) {
  uint64_t sum = 0;
  data.write([&](const void* part, int64_t bytes) { sum = keys::checksum(part, bytes, sum); });
  char digits[kChecksumDigits + 1];
  std::snprintf(digits, sizeof digits, "%016" PRIx64, sum);
  std::string name = join({model_name, ".", digits, kDataSuffix});
  io::require_utf8(name.c_str(), "path");
  data.append(name);
  return name;
}

std::set<std::string> data_files_of(const fs::path& path) {
  std::set<std::string> names;
  try_to_add_locations(path, names);
  return names;
}

void add_earlier_data_files(const fs::path& path, std::set<std::string>& names) {
  const fs::path folder = path.parent_path();
  const std::string model_name = as_text(path.filename());
  for (const fs::path& file : system::list(folder)) {
    const std::string name = as_text(file);
    if (name.size() == model_name.size() + kEndingBytes && name.starts_with(model_name) &&
        is_data_name(name) && is_sealed(folder, name)) {
      names.insert(name);
    }
  }
}

void remove_unused(const fs::path& folder, const std::set<std::string>& names) {
  if (names.empty()) return;
  const std::vector<fs::path> files = system::list(folder);
  if (files.empty()) return;  // it could not be listed
  std::set<std::string> used;
  for (const fs::path& file : files) {
    const std::string name = as_text(file);
    if (name.ends_with(kDataSuffix) || name.ends_with(".onnx_data") || name.ends_with(".partial"))
      continue;
    // A model that is being copied, or that this user may not read, could use any of them.
    if (!try_to_add_locations(folder / file, used) && name.find(".onnx") != name.npos) return;
  }
  std::error_code ignored;
  for (const std::string& name : names) {
    if (!used.contains(name)) fs::remove(folder / as_path(name), ignored);
  }
}

}  // namespace stw::onnx
