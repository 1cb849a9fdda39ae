// Labelled texts, split into those to train on and those held out.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "labels.hpp"

namespace classifier {

struct Columns {
  std::string text = "text";
  std::string label = "label";
  bool literal_quotes = false;
};

struct Rows {
  int64_t count() const { return std::ssize(texts); }

  std::vector<std::string> texts;
  std::vector<int32_t> labels;
};

struct Dataset {
  // Holds out every `hold_out`th text, or none if that is 0.
  void add(std::string_view text, int32_t label, int64_t hold_out);

  // Adds a file's rows. Its labels join `labels`, unless those are fixed: then a new one is
  // unknown.
  void add_file(const std::string& path, const Columns& columns, int64_t hold_out);

  tools::Labels labels;
  bool labels_fixed = false;
  Rows train, test;
};

}  // namespace classifier
