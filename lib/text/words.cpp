#include "text/words.hpp"

#include <array>
#include <bit>

#include "text/unicode/unicode.hpp"

namespace stw::text {
namespace {

// A word is a run of characters of one class, but for the first and the last.
enum CharacterClass : uint8_t {
  kBlank = 0,  // in no word
  kLetter = 1,
  kSymbol = 2,
  kDigit = 3,
  kAlone = 4,  // a word by itself
};

using Classify = CharacterClass (*)(unicode::Properties);

// Of up to 64 bytes of ASCII, a bit for each byte.
struct Block {
  size_t size;
  uint64_t low, high;  // the bits of its class
  uint64_t marked;     // it is kAlone, or for GPT-2 a space

  uint64_t within(uint64_t bits) const { return size < 64 ? bits & ~(~uint64_t{0} << size) : bits; }
  // Where the class differs from that of the byte before.
  uint64_t changes(unsigned before) const {
    return (low ^ (low << 1 | (before & 1))) | (high ^ (high << 1 | (before >> 1 & 1)));
  }
  unsigned last_class() const { return (low >> (size - 1) & 1) | (high >> (size - 1) & 1) << 1; }
};

// Reads blocks by a table in which a byte has four flags, 16 bits apart. Shifting and adding the
// entries of 16 bytes then gives each flag's 16 bits.
class BlockReader {
 public:
  explicit BlockReader(Classify classify, char marked = 0, char ending = 0) {
    flags_.fill(kEndsBlock);
    for (unsigned char byte = 1; byte < 0x80; ++byte) {
      const uint64_t bits = classify(unicode::properties(byte)) | (byte == marked ? kAlone : 0);
      if (byte != ending) flags_[byte] = (bits & 1) | (bits & 2) << 15 | (bits & 4) << 30;
    }
  }

  // It ends before a byte that is not ASCII, or is the `ending`. It is empty if that comes soon.
  Block read(std::string_view text, size_t place) const {
    uint64_t eight, planes[4] = {};
    std::memcpy(&eight, text.data() + place, sizeof eight);
    if ((eight & 0x8080808080808080) != 0) return {};
    const size_t size = std::min<size_t>(text.size() - place, 64);
    const auto* bytes = reinterpret_cast<const unsigned char*>(text.data() + place);
    for (size_t start = 0; start < size; start += 16) {
      uint64_t sum = 0;
#pragma GCC unroll 16
      for (size_t i = 0; i < 16; ++i) sum |= flags_[bytes[start + i]] << i;
#pragma GCC unroll 4
      for (size_t plane = 0; plane < 4; ++plane)
        planes[plane] |= (sum >> 16 * plane & 0xFFFF) << start;
    }
    return {std::min<size_t>(size, std::countr_zero(planes[3])), planes[0], planes[1], planes[2]};
  }

 private:
  static constexpr uint64_t kEndsBlock = uint64_t{1} << 48;
  std::array<uint64_t, 256> flags_;
};

// Calls `use(place)` for each bit, counting from `first`.
template <class Use>
void for_each_bit(uint64_t bits, size_t first, const Use& use) {
  for (; bits != 0; bits &= bits - 1) use(static_cast<uint32_t>(first + std::countr_zero(bits)));
}

void split_by_class(std::string_view text, Classify classify, const BlockReader& blocks,
                    Spans& words) {
  words.clear();
  Span* started = words.room(text.size());
  Span* ended = started;
  unsigned before = kBlank;
  for (size_t place = 0; place < text.size();) {
    if (const Block block = blocks.read(text, place); block.size > 0) {
      const uint64_t solid = block.low | block.high | block.marked;
      const uint64_t boundaries =
          block.within(block.changes(before) | block.marked | block.marked << 1 | before / kAlone);
      for_each_bit(boundaries & solid, place, [&](uint32_t at) { started++->start = at; });
      for_each_bit(boundaries & (solid << 1 | (before != kBlank ? 1 : 0)), place,
                   [&](uint32_t at) { ended++->end = at; });
      before = block.last_class() | (block.marked >> (block.size - 1) & 1) * kAlone;
      place += block.size;
      continue;
    }
    const auto here = static_cast<uint32_t>(place);
    const unsigned now = classify(unicode::properties(next_character(text, place)));
    if (now == before && now != kAlone) continue;
    if (before != kBlank) ended++->end = here;
    if (now != kBlank) started++->start = here;
    before = now;
  }
  ended->end = static_cast<uint32_t>(text.size());
  words.end_at(started);
}

CharacterClass space_class(unicode::Properties found) {
  return found.has(unicode::kSpace) ? kBlank : kLetter;
}

CharacterClass bert_class(unicode::Properties found) {
  return found.has(unicode::kPunctuation) ? kAlone : space_class(found);
}

CharacterClass word_class(unicode::Properties found) {
  return found.has(unicode::kSpace | unicode::kWord) ? space_class(found) : kSymbol;
}

CharacterClass gpt2_class(unicode::Properties found) {
  constexpr uint32_t kLetters = unicode::categories("L"), kNumbers = unicode::categories("N");
  if (found.is_in(kLetters) || found.has(unicode::kSpace)) return space_class(found);
  return found.is_in(kNumbers) ? kDigit : kSymbol;
}

// The size of the English ending, such as 'll, that starts the text, or 0.
size_t contraction_size(std::string_view text) {
  for (const std::string_view ending : {"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"}) {
    if (text.starts_with(ending)) return ending.size();
  }
  return 0;
}

}  // namespace

void split_at_spaces(std::string_view text, Spans& words) {
  static const BlockReader blocks(space_class);
  split_by_class(text, space_class, blocks, words);
}

void split_as_bert(std::string_view text, Spans& words) {
  static const BlockReader blocks(bert_class);
  split_by_class(text, bert_class, blocks, words);
}

void split_words_from_symbols(std::string_view text, Spans& words) {
  static const BlockReader blocks(word_class);
  split_by_class(text, word_class, blocks, words);
}

// Here blanks are words too, but a space goes with the word after it.
void split_as_gpt2(std::string_view text, Spans& words) {
  static const BlockReader blocks(gpt2_class, ' ', '\'');
  words.clear();
  Span* word = words.room(text.size());
  uint32_t start = 0;
  const auto cut = [&](uint32_t at) {
    *word = {start, at};
    word += at > start ? 1 : 0;
    start = at;
  };
  unsigned before = kAlone;
  for (size_t place = 0; place < text.size();) {
    const bool after_space = place > 0 && text[place - 1] == ' ';
    Block block = blocks.read(text, place);
    const uint64_t blanks = ~(block.low | block.high);
    block.size = std::min<size_t>(
        block.size, std::countr_zero(blanks & (blanks << 1 | (before == kBlank ? 1 : 0))));
    if (block.size > 0) {
      for_each_bit(block.within((block.changes(before) | before / kAlone) &
                                ~(block.marked << 1 | (after_space ? 1 : 0))),
                   place, cut);
      before = block.last_class();
      place += block.size;
      continue;
    }
    const auto here = static_cast<uint32_t>(place);
    const unsigned now = gpt2_class(unicode::properties(next_character(text, place)));
    if (now != before && !after_space) cut(here);
    // The last of several blanks leaves them, if a word follows.
    size_t next = place;
    if (now == kBlank && before == kBlank && place < text.size() &&
        !unicode::properties(next_character(text, next)).has(unicode::kSpace)) {
      cut(here);
    }
    const size_t contraction =
        start == here && text[here] == '\'' ? contraction_size(text.substr(here)) : 0;
    before = contraction > 0 ? unsigned{kAlone} : now;
    if (contraction > 0) place = here + contraction;
  }
  cut(static_cast<uint32_t>(text.size()));
  words.end_at(word);
}

}  // namespace stw::text
