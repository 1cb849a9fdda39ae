#include "table_names.hpp"

#include <algorithm>
#include <cctype>
#include <span>
#include <string_view>

namespace command {
namespace {

constexpr std::string_view kTableWords[] = {
    "bag",     "bags",   "emb",   "embed",  "embedding", "embeddings", "embeds", "embs",
    "factors", "lookup", "table", "tables", "vectors",   "wpe",        "wte"};
// These name a table only at the end: "users", but not "user_tower".
constexpr std::string_view kLastWords[] = {"item", "items", "user", "users"};
constexpr std::string_view kOtherWords[] = {
    // Layers
    "classifier", "dense", "fc", "head", "kernel", "linear", "mlp", "proj", "projection",
    // State
    "accumulator", "adagrad", "adam", "avg", "ema", "grad", "moment", "momentum", "opt", "optim",
    "optimizer", "sum"};
// These name state only as the last part of a path: "table.v", but not "v_table" or "state.table".
constexpr std::string_view kStateParts[] = {"buf",  "buffer", "m",     "mu", "nu",      "shadow",
                                            "slot", "state",  "trace", "v",  "velocity"};

// In lower case. "userEmbedding.0.weight" has "user", "embedding" and "weight".
std::vector<std::string> words_of(const std::string& name) {
  std::vector<std::string> words;
  unsigned char last = '.';
  for (const unsigned char letter : name) {
    if (std::isalpha(letter)) {
      if (!std::isalpha(last) || (std::isupper(letter) && std::islower(last))) words.emplace_back();
      words.back() += static_cast<char>(std::tolower(letter));
    }
    last = letter;
  }
  return words;
}

bool has_any(std::span<const std::string> words, std::span<const std::string_view> wanted) {
  return std::ranges::find_first_of(words, wanted, std::equal_to<>()) != words.end();
}

// Whether it is named as something that belongs to another tensor, as "table.m" does to "table".
bool is_state(const std::string& name, const std::vector<std::string>& all) {
  const size_t last = name.find_last_of("./");
  if (last == std::string::npos) return false;
  const std::vector<std::string> part = words_of(name.substr(last));
  if (part.size() == 1 && has_any(part, kStateParts)) return true;
  for (size_t end = name.find_first_of("./"); end <= last;
       end = name.find_first_of("./", end + 1)) {
    if (std::ranges::binary_search(all, name.substr(0, end))) return true;
  }
  return false;
}

}  // namespace

bool is_named_as_table(const std::string& name, const std::vector<std::string>& all) {
  std::vector<std::string> words = words_of(name);
  if (has_any(words, kOtherWords) || is_state(name, all)) return false;
  if (all.size() == 1) return true;
  constexpr std::string_view kWeight = "weight";
  if (name.ends_with(kWeight)) {
    if (std::ranges::binary_search(all, name.substr(0, name.size() - kWeight.size()) + "bias"))
      return false;
    words.pop_back();
  }
  return has_any(words, kTableWords) || (!words.empty() && has_any({&words.back(), 1}, kLastWords));
}

}  // namespace command
