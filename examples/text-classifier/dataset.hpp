// Labelled texts, hashed once and split into those to train on and those held out.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "bags.hpp"
#include "hasher.hpp"
#include "labels.hpp"

namespace classifier {

struct Columns {
  std::string text = "text";
  std::string label = "label";
  bool literal_quotes = false;
};

struct Dataset {
  explicit Dataset(const Hashing& hashing) : hasher(hashing) {}

  // Holds out every `hold_out`th text, or none if that is 0.
  void add(std::string_view text, int32_t label, int64_t hold_out);

  // Adds a file's rows. Its labels join `labels`, unless those are fixed: then a new one is
  // unknown.
  void add_file(const std::string& path, const Columns& columns, int64_t hold_out);

  Hasher hasher;
  tools::Labels labels;
  bool labels_fixed = false;
  Bags train;
  Bags test;
};

}  // namespace classifier
