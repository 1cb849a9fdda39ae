// Numbers the labels in the order in which they appear. Spellings that differ only in spacing,
// letter case, Unicode form or a final "." or ".0" are one label, named by the commonest of them.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

namespace tools {

constexpr int32_t kUnknownLabel = -1;

// What all spellings of one label share.
std::string label_key(const std::string& spelling);

class Labels {
 public:
  int32_t find(const std::string& spelling) { return look_up(spelling).label; }
  int32_t find_or_add(const std::string& spelling);

  // Adds a model's label under this very name, even if another is spelled much like it.
  void add_exact(const std::string& name);
  // The labels so far keep their names from now on.
  void fix_names();

  size_t spelling_count() const { return by_spelling_.size(); }
  const std::vector<std::string>& names() const { return names_; }
  int64_t count() const { return std::ssize(names_); }

 private:
  struct Spelling {
    int32_t label = kUnknownLabel;
    int64_t uses = 0;
    std::string tidied;
  };

  Spelling& look_up(const std::string& spelling);

  std::vector<std::string> names_;
  std::vector<int64_t> name_uses_;
  std::unordered_map<std::string, int32_t> by_key_;
  std::unordered_map<std::string, Spelling> by_spelling_;  // saves most rows making a key
};

}  // namespace tools
