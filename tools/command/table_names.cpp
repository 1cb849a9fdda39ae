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
    "accumulator", "adagrad", "adam", "avg", "grad", "moment", "momentum", "opt", "optim",
    "optimizer", "sum"};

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

}  // namespace

bool is_named_as_table(const std::string& name, const std::vector<std::string>& all) {
  std::vector<std::string> words = words_of(name);
  if (has_any(words, kOtherWords)) return false;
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
