#pragma once

#include <cstdint>
#include <strewn/strewn.hpp>
#include <vector>

#include "dataset.hpp"

namespace classifier {

struct Hashing {
  int64_t buckets = 1 << 18;
  bool char_grams = false;
};

// Hashed texts, laid out as `embedding_bag` takes them. A data set and a batch are both this.
struct Bags {
  std::vector<int32_t> ids;
  std::vector<int64_t> offsets{0};  // where each text's ids start, then where the last ones end
  std::vector<int32_t> labels;

  Bags() = default;
  Bags(const Rows& rows, const Hashing& hashing) : labels(rows.labels) {
    const strewn::Context host;
    const auto hashed = strewn::hash_texts(host, rows.texts, hashing.buckets, hashing.char_grams);
    ids = strewn::read<int32_t>(host, hashed[0]);
    offsets = strewn::read<int64_t>(host, hashed[1]);
    offsets.push_back(std::ssize(ids));
  }

  int64_t count() const { return std::ssize(labels); }

  void copy_text(const Bags& source, int64_t text) {
    ids.insert(ids.end(), source.ids.begin() + source.offsets[text],
               source.ids.begin() + source.offsets[text + 1]);
    offsets.push_back(std::ssize(ids));
    labels.push_back(source.labels[text]);
  }

  // Keeps the memory, so that refilling a batch allocates nothing.
  void clear() {
    ids.clear();
    offsets.resize(1);
    labels.clear();
  }
};

}  // namespace classifier
