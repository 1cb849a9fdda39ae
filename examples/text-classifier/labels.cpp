#include "labels.hpp"

#include <iostream>

#include "unicode.hpp"

namespace classifier {
namespace {

std::string label_key(const std::string& spelling) {
  std::string key = examples::name_key(spelling);
  if (key.size() > 1 && key.ends_with('.') && !key.ends_with("..")) key.pop_back();
  return key;
}

}  // namespace

int32_t Labels::find(const std::string& spelling) {
  if (const auto seen = by_spelling_.find(spelling); seen != by_spelling_.end()) {
    return seen->second;
  }
  const auto alike = by_key_.find(label_key(spelling));
  if (alike == by_key_.end()) return kUnknownLabel;
  const int32_t label = alike->second;
  if (examples::tidy(spelling) != names_[label]) {
    std::cerr << "note: label " << examples::excerpt(spelling) << " is taken as "
              << examples::excerpt(names_[label]) << '\n';
  }
  return by_spelling_[spelling] = label;
}

int32_t Labels::find_or_add(const std::string& spelling) {
  if (const int32_t known = find(spelling); known != kUnknownLabel) return known;
  const auto label = static_cast<int32_t>(names_.size());
  names_.push_back(examples::tidy(spelling));
  return by_key_[label_key(spelling)] = label;
}

}  // namespace classifier
