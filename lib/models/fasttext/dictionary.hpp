// fastText's dictionary, which finds the rows of a text: those of its words, of their character
// n-grams (subwords), and of its word n-grams. N-grams are hashed into buckets after the words.
#pragma once

#include <span>
#include <vector>

#include "models/fasttext/reader.hpp"
#include "text/buffer.hpp"

namespace stw::models::fasttext {

struct NgramSettings {
  uint32_t buckets;
  int32_t least_characters, most_characters;  // of a subword
  int32_t most_words;                         // of a word n-gram
};

class Dictionary {
 public:
  struct Scratch {
    text::Chars bracketed;
    text::Buffer<uint32_t> word_hashes, buckets;
  };

  Dictionary(Reader& reader, NgramSettings ngrams);

  std::span<const std::string_view> words() const { return std::span(entries_).first(word_count_); }
  std::span<const std::string_view> labels() const {
    return std::span(entries_).subspan(word_count_);
  }
  std::span<const int64_t> label_counts() const { return label_counts_; }
  // That an input matrix must have.
  int64_t rows_needed() const { return rows_needed_; }

  // These append to `rows`.
  void add_word(std::string_view word, Scratch& scratch, text::Ids& rows) const;
  void add_line(std::string_view line, Scratch& scratch, text::Ids& rows) const;

  // Takes the next word off a line, or gives "" at its end.
  static std::string_view next_word(std::string_view& line);

 private:
  // A slot of a table with linear probing.
  struct Slot {
    uint32_t hash = 0;
    int32_t entry = -1;
  };

  void read_kept_buckets(Reader& reader, int64_t count);
  size_t slot_of(std::string_view word, uint32_t hash) const;
  void add_subwords(std::string_view word, Scratch& scratch) const;
  void add_word_ngrams(Scratch& scratch) const;
  void add_buckets(std::span<const uint32_t> buckets, text::Ids& rows) const;

  NgramSettings ngrams_;
  std::vector<std::string_view> entries_;  // the words, and then the labels
  size_t word_count_;
  std::vector<int64_t> label_counts_;
  std::vector<Slot> by_hash_;
  // Quantising may keep only some buckets. Then there is a bit for each bucket, with the number of
  // bits that come before each word of them, and a row for each bit.
  struct KeptBuckets {
    uint32_t bits = 0, before = 0;
  };
  std::vector<KeptBuckets> kept_;  // up to the last that has a bit, and then one with none
  std::vector<int32_t> kept_rows_;
  int64_t rows_needed_;
};

}  // namespace stw::models::fasttext
