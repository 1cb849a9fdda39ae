#include "labels.hpp"

#include <algorithm>
#include <iostream>

#include "numbers.hpp"
#include "unicode.hpp"

namespace tools {

std::string label_key(const std::string& spelling) {
  std::string key = name_key(spelling);
  if (key.size() > 1 && key.ends_with('.') && !key.ends_with("..")) key.pop_back();
  return without_point_zero(key);
}

Labels::Spelling& Labels::look_up(const std::string& spelling) {
  Spelling& entry = by_spelling_[spelling];
  if (entry.label != kUnknownLabel) return entry;
  entry.tidied = tidy(spelling);
  if (const auto alike = by_key_.find(label_key(spelling)); alike != by_key_.end()) {
    entry.label = alike->second;
    if (entry.tidied != names_[entry.label]) {
      std::cerr << "note: labels " << excerpt(names_[entry.label]) << " and " << excerpt(spelling)
                << " are taken as one\n";
    }
  }
  return entry;
}

int32_t Labels::find_or_add(const std::string& spelling) {
  Spelling& entry = look_up(spelling);
  if (entry.label == kUnknownLabel) {
    entry.label = by_key_[label_key(spelling)] = static_cast<int32_t>(names_.size());
    names_.emplace_back();
    name_uses_.push_back(0);
  }
  if (++entry.uses > name_uses_[entry.label]) {
    name_uses_[entry.label] = entry.uses;
    names_[entry.label] = entry.tidied;
  }
  return entry.label;
}

void Labels::add_exact(const std::string& name) {
  const auto label = static_cast<int32_t>(names_.size());
  by_spelling_[name].label = label;
  by_key_.emplace(label_key(name), label);
  names_.push_back(name);
  name_uses_.push_back(INT64_MAX);
}

void Labels::fix_names() { std::ranges::fill(name_uses_, INT64_MAX); }

}  // namespace tools
