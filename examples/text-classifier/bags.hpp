#pragma once

#include <cstdint>
#include <vector>

namespace classifier {

// Hashed texts, laid out as `embedding_bag` takes them. A data set and a batch are both this.
struct Bags {
  std::vector<int32_t> ids;
  std::vector<int64_t> offsets{0};  // where each text's ids start, then where the last ones end
  std::vector<int32_t> labels;

  int64_t count() const { return std::ssize(labels); }

  // Makes one text of the ids added since the last.
  void end_text(int32_t label) {
    offsets.push_back(std::ssize(ids));
    labels.push_back(label);
  }

  void copy_text(const Bags& source, int64_t text) {
    ids.insert(ids.end(), source.ids.begin() + source.offsets[text],
               source.ids.begin() + source.offsets[text + 1]);
    end_text(source.labels[text]);
  }

  // Keeps the memory, so that refilling a batch allocates nothing.
  void clear() {
    ids.clear();
    offsets.resize(1);
    labels.clear();
  }
};

}  // namespace classifier
