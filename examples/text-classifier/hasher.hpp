// Turns a text into table rows: one for each word, for each pair of neighbouring words and, on
// request, for each piece of 3 to 5 characters of a word.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace classifier {

struct Hashing {
  int64_t buckets = 1 << 18;
  bool char_grams = false;
};

class Hasher {
 public:
  explicit Hasher(const Hashing& hashing) : hashing_(hashing) {}

  // `text` is UTF-8.
  void append_ids(std::string_view text, std::vector<int32_t>& ids);

 private:
  int32_t bucket(uint64_t hash) const;
  void append_char_grams(std::string_view word, std::vector<int32_t>& ids);

  Hashing hashing_;
  // Scratch, kept so that a text costs no allocation.
  std::string folded_;
  std::string marked_word_;
  std::vector<size_t> character_starts_;
};

}  // namespace classifier
