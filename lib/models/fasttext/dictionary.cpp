#include "models/fasttext/dictionary.hpp"

#include <algorithm>
#include <bit>

#include "contract/hashing.hpp"
#include "text/utf8.hpp"

namespace stw::models::fasttext {
namespace {

constexpr std::string_view kEndOfLine = "</s>", kLabelPrefix = "__label__";
// A bit for each takes 32 MB. fastText's default is two million.
constexpr int64_t kMaxPrunedBuckets = int64_t{1} << 27;

// FNV-1a, in which fastText extends each byte's sign.
constexpr uint32_t kEmptyHash = 2166136261;
uint32_t hash_with(uint32_t hash, char byte) {
  return (hash ^ static_cast<uint32_t>(static_cast<int8_t>(byte))) * 16777619;
}

uint32_t hash_of(std::string_view word) {
  uint32_t hash = kEmptyHash;
  for (const char byte : word) hash = hash_with(hash, byte);
  return hash;
}

// With no instruction for it, which x86-64's baseline lacks, std::popcount is a call.
uint32_t count_bits(uint32_t bits) {
  bits -= bits >> 1 & 0x55555555;
  bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
  return ((bits + (bits >> 4)) & 0x0F0F0F0F) * 0x01010101 >> 24;
}

}  // namespace

Dictionary::Dictionary(Reader& reader, NgramSettings ngrams) : ngrams_(ngrams) {
  constexpr int64_t kLeastEntryBytes = 10;
  const auto size = reader.number<int32_t>("number of entries");
  if (size > reader.bytes_left() / kLeastEntryBytes) io::refuse("it ends within its dictionary");
  const auto words = reader.number<int32_t>("number of words", 0, size);
  reader.number<int32_t>("number of labels", size - words, size - words);
  reader.take(1, sizeof(int64_t), "number of tokens");
  const auto kept = reader.number<int64_t>("number of kept buckets", -1);
  word_count_ = static_cast<size_t>(words);
  entries_.reserve(static_cast<size_t>(size));
  by_hash_.resize(std::bit_ceil(2 * static_cast<size_t>(size) + 1));
  for (int32_t entry = 0; entry < size; ++entry) {
    const std::string_view word = entries_.emplace_back(reader.word());
    const auto count = reader.number<int64_t>("count of a word");
    if (reader.flag("kind of entry") != (entry >= words))
      io::refuse("its labels do not follow its words");
    if (entry >= words) label_counts_.push_back(count);
    by_hash_[slot_of(word, hash_of(word))] = {hash_of(word), entry};
  }
  if (ngrams_.buckets == 0) ngrams_ = {0, 0, 0, 1};
  rows_needed_ = words;
  if (kept >= 0) {
    read_kept_buckets(reader, kept);
  } else if (ngrams_.most_characters > 0 || ngrams_.most_words > 1) {
    rows_needed_ += ngrams_.buckets;
  }
}

void Dictionary::read_kept_buckets(Reader& reader, int64_t count) {
  std::vector<uint64_t> pairs;  // the bucket above its row
  const int64_t words = rows_needed_;
  for (int64_t i = 0; i < count; ++i) {
    const uint64_t bucket = reader.number<int32_t>(
        "kept bucket", 0, std::min<int64_t>(ngrams_.buckets, kMaxPrunedBuckets) - 1);
    const int64_t row = words + reader.number<int32_t>("row of a bucket", 0, INT32_MAX - words);
    pairs.push_back(bucket << 32 | static_cast<uint64_t>(row));
    rows_needed_ = std::max(rows_needed_, row + 1);
  }
  std::ranges::sort(pairs);
  kept_.resize(pairs.empty() ? 1 : static_cast<size_t>(pairs.back() >> 32) / 32 + 2);
  for (const uint64_t pair : pairs) {
    const auto bucket = static_cast<uint32_t>(pair >> 32);
    KeptBuckets& word = kept_[bucket / 32];
    if ((word.bits >> bucket % 32) != 0) io::refuse("it keeps bucket ", bucket, " twice");
    if (word.bits == 0) word.before = static_cast<uint32_t>(kept_rows_.size());
    word.bits |= uint32_t{1} << bucket % 32;
    kept_rows_.push_back(static_cast<int32_t>(pair));
  }
}

size_t Dictionary::slot_of(std::string_view word, uint32_t hash) const {
  const size_t mask = by_hash_.size() - 1;
  for (auto place = static_cast<size_t>(fibonacci_hash(hash) >> 32);; ++place) {
    const Slot slot = by_hash_[place & mask];
    if (slot.entry < 0 || (slot.hash == hash && entries_[slot.entry] == word)) return place & mask;
  }
}

std::string_view Dictionary::next_word(std::string_view& line) {
  const auto is_blank = [](char byte) {
    return byte == ' ' || byte == 0 || (byte >= '\t' && byte <= '\r');
  };
  const auto start = std::ranges::find_if_not(line, is_blank);
  const auto end = std::find_if(start, line.end(), is_blank);
  line = {end, line.end()};
  return {start, end};
}

// The runs of characters of "<word>", but for each bracket alone.
void Dictionary::add_subwords(std::string_view word, Scratch& scratch) const {
  if (ngrams_.most_characters == 0 || word == kEndOfLine) return;
  text::Chars& bracketed = scratch.bracketed;
  bracketed.clear();
  bracketed.push('<');
  bracketed.append(word);
  bracketed.append(">", 2);  // the zero ends the last character
  const char* const end = bracketed.end() - 1;
  const auto [buckets, least, most, unused] = ngrams_;
  for (const char* start = bracketed.begin(); start < end - 1;
       start += text::character_size(*start)) {
    uint32_t* out = scratch.buckets.room(static_cast<size_t>(most));
    const int32_t shortest = start == bracketed.begin() ? std::max(least, 2) : least;
    uint32_t hash = kEmptyHash;
    const char* next = start;
    for (int32_t count = 1; count <= most && next < end; ++count) {
      do hash = hash_with(hash, *next++);
      while (text::is_continuation(*next));
      if (count >= shortest) *out++ = hash % buckets;
    }
    scratch.buckets.end_at(out);
  }
}

void Dictionary::add_word_ngrams(Scratch& scratch) const {
  const std::span<const uint32_t> words = scratch.word_hashes;
  const auto widened = [](uint32_t hash) {
    return static_cast<uint64_t>(int64_t{static_cast<int32_t>(hash)});
  };
  for (size_t first = 0; first < words.size(); ++first) {
    uint64_t hash = widened(words[first]);
    for (size_t next = first + 1; next < std::min(words.size(), first + ngrams_.most_words);
         ++next) {
      hash = hash * 116049371 + widened(words[next]);
      scratch.buckets.push(static_cast<uint32_t>(hash % ngrams_.buckets));
    }
  }
}

void Dictionary::add_buckets(std::span<const uint32_t> buckets, text::Ids& rows) const {
  int32_t* const first = rows.room(buckets.size());
  int32_t* last = first;
  if (kept_.empty()) {
    for (const uint32_t bucket : buckets) *last++ = static_cast<int32_t>(word_count_ + bucket);
    return rows.end_at(last);
  }
  // Whether a bucket was kept cannot be predicted, so no branch asks.
  for (const uint32_t bucket : buckets) {
    *last = static_cast<int32_t>(bucket);
    last += kept_[std::min<size_t>(bucket / 32, kept_.size() - 1)].bits >> bucket % 32 & 1;
  }
  for (int32_t& bucket : std::span(first, last)) {
    const auto [bits, before] = kept_[bucket / 32];
    bucket = kept_rows_[before + count_bits(bits & ((uint32_t{1} << bucket % 32) - 1))];
  }
  rows.end_at(last);
}

void Dictionary::add_word(std::string_view word, Scratch& scratch, text::Ids& rows) const {
  const int32_t entry = by_hash_[slot_of(word, hash_of(word))].entry;
  if (entry >= 0 && static_cast<size_t>(entry) < word_count_) rows.push(entry);
  scratch.buckets.clear();
  add_subwords(word, scratch);
  add_buckets(scratch.buckets, rows);
}

void Dictionary::add_line(std::string_view line, Scratch& scratch, text::Ids& rows) const {
  scratch.buckets.clear();
  scratch.word_hashes.clear();
  for (std::string_view word; word != kEndOfLine;) {
    word = next_word(line);
    if (word.empty()) word = kEndOfLine;
    const uint32_t hash = hash_of(word);
    const int32_t entry = by_hash_[slot_of(word, hash)].entry;
    if (entry < 0 ? word.starts_with(kLabelPrefix) : static_cast<size_t>(entry) >= word_count_)
      continue;
    if (entry >= 0) rows.push(entry);
    add_subwords(word, scratch);
    scratch.word_hashes.push(hash);
  }
  add_word_ngrams(scratch);
  add_buckets(scratch.buckets, rows);
}

}  // namespace stw::models::fasttext
