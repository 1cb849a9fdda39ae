// Writes the tables that unicode.cpp includes, to the file that its argument names. It runs on the
// machine that builds, so no other platform needs utf8proc.

#include <utf8proc.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <map>
#include <span>
#include <sstream>
#include <string>
#include <vector>

#include "properties.hpp"
#include "versions.hpp"

using namespace stw::text::unicode;

namespace {

constexpr int32_t kCodePoints = 0x110000;

using Characters = std::vector<int32_t>;
using Mapping = std::map<Characters, Characters>;

std::vector<bool> listed(const char* list) {
  std::vector<bool> has(kCodePoints);
  std::istringstream words(list);
  for (std::string word; words >> word;) {
    const int first = std::stoi(word, nullptr, 16);
    const int last = std::stoi(word.substr(word.find('-') + 1), nullptr, 16);
    std::fill(has.begin() + first, has.begin() + last + 1, true);
  }
  return has;
}

// Each character's category in an earlier or a later version than utf8proc's.
class Version {
 public:
  Version(const char* newer, std::span<const CategoryChange> changes)
      : lacks_(listed(newer)), categories_(kCodePoints) {
    for (int32_t c = 0; c < kCodePoints; ++c)
      categories_[c] = lacks_[c] ? 0 : number_of(utf8proc_category_string(c));
    for (const auto& [category, characters] : changes) {
      const std::vector<bool> changed = listed(characters);
      for (int32_t c = 0; c < kCodePoints; ++c) {
        if (changed[c]) categories_[c] = number_of(category);
      }
    }
  }

  bool lacks(int32_t c) const { return lacks_[c]; }
  uint8_t category(int32_t c) const { return categories_[c]; }
  bool is_in(int32_t c, std::string_view name) const {
    return kCategoryNames.substr(size_t{2} * category(c), 2).starts_with(name);
  }

 private:
  static uint8_t number_of(const char* name) {
    return static_cast<uint8_t>(kCategoryNames.find(name) / 2);
  }

  std::vector<bool> lacks_;
  std::vector<uint8_t> categories_;
};

Characters decomposed(int32_t c, int options) {
  Characters parts(32);
  parts.resize(utf8proc_decompose_char(c, parts.data(), std::ssize(parts),
                                       utf8proc_option_t(UTF8PROC_DECOMPOSE | options), nullptr));
  return parts;
}

Characters composed(Characters parts) {
  parts.resize(utf8proc_normalize_utf32(parts.data(), std::ssize(parts),
                                        utf8proc_option_t(UTF8PROC_COMPOSE | UTF8PROC_STABLE)));
  return parts;
}

Characters lowercase_of(int32_t c) {
  if (c == 0x130) return {'i', 0x307};
  for (const auto& [first, last, lowercase] : kNewerCapitals) {
    const auto letter = static_cast<char32_t>(c);
    if (letter >= first && letter <= last)
      return {static_cast<int32_t>(lowercase + letter - first)};
  }
  return {utf8proc_tolower(c)};
}

std::vector<bool> after_unicode15() {
  std::string list = kAfterUnicode16;
  for (const CategoryChange& change : kInUnicode16) list += std::string(" ") + change.characters;
  std::vector<bool> after = listed(list.c_str());
  const std::vector<bool> older = listed(kRecategorized);
  for (int32_t c = 0; c < kCodePoints; ++c) after[c] = after[c] && !older[c];
  return after;
}

class Tables {
 public:
  Tables() {
    for (int32_t c = 0; c < kCodePoints; ++c) {
      add_mappings(c);
      add_folding(c);
    }
  }

  void write(std::ostream& out) const {
    std::vector<Properties> distinct;
    std::vector<std::vector<size_t>> blocks;
    out << "const uint16_t kBlockOf[] = {";
    for (int32_t start = 0; start < kCodePoints; start += kBlockSize) {
      std::vector<size_t> block(kBlockSize);
      for (int32_t c = start; size_t & place : block)
        place = place_in(distinct, properties_of(c++));
      out << place_in(blocks, block) << ",\n";
    }
    out << "};\nconst uint8_t kBlocks[] = {";
    for (const auto& block : blocks) {
      for (const size_t place : block) out << place << ",";
      out << "\n";
    }
    out << "};\nconst Properties kProperties[] = {";
    for (const Properties& one : distinct) {
      out << "{" << one.flags << "," << +one.category << "," << +one.combining_class << ","
          << +one.combining_class_15 << "},\n";
    }
    out << "};\n";
    write_mapping(out, "kLowercase", lowercase_);
    write_mapping(out, "kCanonical", canonical_);
    write_mapping(out, "kCompatibility", compatibility_);
    write_mapping(out, "kCompositions", compositions_);
    write_mapping(out, "kFoldings", foldings_);
  }

 private:
  template <class T>
  static size_t place_in(std::vector<T>& list, const T& item) {
    const size_t place = std::ranges::find(list, item) - list.begin();
    if (place == list.size()) list.push_back(item);
    return place;
  }

  static void write_mapping(std::ostream& out, const char* name, const Mapping& mapping) {
    out << "constexpr char " << name << "[] =\n" << std::hex;
    for (const auto& [key, value] : mapping) {
      for (const Characters& text : {key, value}) {
        out << '"';
        for (const int32_t c : text) {
          uint8_t bytes[4];
          for (const uint8_t byte : std::span(bytes, utf8proc_encode_char(c, bytes)))
            out << "\\x" << +byte;
        }
        out << "\\0\" ";
      }
      out << "\n";
    }
    out << ";\n" << std::dec;
  }

  void add_mappings(int32_t c) {
    const Characters same = {c};
    if (lowercase_of(c) != same) lowercase_[same] = lowercase_of(c);
    const auto number = static_cast<char32_t>(c);
    composes_[c] =
        composes_[c] || number - kFirstVowel < kVowels || number - kNoTail - 1 < kTails - 1;
    if (unicode9_.lacks(c) || number - kFirstSyllable < kSyllables) return;
    const Characters parts = decomposed(c, 0);
    if (decomposed(c, UTF8PROC_COMPAT) != parts)
      compatibility_[same] = decomposed(c, UTF8PROC_COMPAT);
    if (parts == same) return;
    canonical_[same] = parts;
    if (composed(parts) != same) return;
    compositions_[{composed({parts.begin(), parts.end() - 1}).front(), parts.back()}] = same;
    composes_[parts.back()] = true;
  }

  // A character that folds to nothing has the flag and no entry.
  void add_folding(int32_t c) {
    constexpr int kFold = UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE | UTF8PROC_LUMP;
    const Characters same = {c};
    const bool is_newer = unicode9_.lacks(c);
    Characters usual;
    for (const int32_t part : is_newer ? same : decomposed(c, UTF8PROC_COMPAT))
      std::ranges::copy(lowercase_of(part), std::back_inserter(usual));
    Characters folded = after15_[c] ? same : decomposed(c, kFold);
    if (is_newer) folded = composed(folded);  // kCompositions could not put it together again
    has_folding_[c] = folded != usual;
    if (has_folding_[c] && !folded.empty()) foldings_[same] = folded;
  }

  Properties properties_of(int32_t c) const {
    const utf8proc_property_t& own = *utf8proc_get_property(c);
    const auto is = [&](std::string_view name) { return unicode16_.is_in(c, name); };
    const auto was = [&](std::string_view name) { return unicode8_.is_in(c, name); };
    const bool extends = newer_marks_[c] || own.boundclass == UTF8PROC_BOUNDCLASS_EXTEND ||
                         own.boundclass == UTF8PROC_BOUNDCLASS_SPACINGMARK ||
                         own.boundclass == UTF8PROC_BOUNDCLASS_ZWJ;
    const std::pair<Flag, bool> flags[] = {
        {kSpace, is("Z") || (c >= '\t' && c <= '\r') || c == 0x85},
        {kWord, is("L") || is("M") || is("Nd") || is("Nl") || is("Pc") || other_word_[c]},
        {kNumeric, is("N") || newer_numbers_[c]},
        {kPunctuation, was("P") || (c < 0x80 && was("S"))},
        {kControl, was("Cc") || was("Cf") || was("Co")},
        {kAccent, was("Mn")},
        {kMark, unicode9_.is_in(c, "M")},
        {kHasLowercase, lowercase_.contains({c})},
        {kHasCanonical, canonical_.contains({c})},
        {kHasCompatibility, compatibility_.contains({c})},
        {kComposes, composes_[c]},
        {kBreaks, own.boundclass == UTF8PROC_BOUNDCLASS_CONTROL || c == '\r' || c == '\n'},
        {kExtends, extends && !later_marks_[c]},
        {kPrepends, c == kNowPrepends ||
                        (own.boundclass == UTF8PROC_BOUNDCLASS_PREPEND && c != kNoLongerPrepends)},
        {kPictographic, own.boundclass == UTF8PROC_BOUNDCLASS_EXTENDED_PICTOGRAPHIC},
        {kHasFolding, has_folding_[c]},
        {kAfter15, after15_[c]},
    };
    Properties properties = {0, unicode16_.category(c),
                             static_cast<uint8_t>(unicode9_.lacks(c) ? 0 : own.combining_class),
                             static_cast<uint8_t>(after15_[c] ? 0 : own.combining_class)};
    for (const auto& [flag, has] : flags) properties.flags |= has ? uint32_t{flag} : 0;
    return properties;
  }

  Version unicode8_{kAfterUnicode8, kInUnicode8};
  Version unicode9_{kAfterUnicode9, kInUnicode9};
  Version unicode16_{kAfterUnicode16, kInUnicode16};
  std::vector<bool> newer_numbers_ = listed(kNewerNumbers), newer_marks_ = listed(kNewerMarks);
  std::vector<bool> later_marks_ = listed(kMarksAfterUnicode17);
  // The joiners, and letters in circles and squares.
  std::vector<bool> other_word_ = listed("200C-200D 24B6-24E9 1F130-1F149 1F150-1F169 1F170-1F189");
  std::vector<bool> composes_ = std::vector<bool>(kCodePoints);
  std::vector<bool> after15_ = after_unicode15(), has_folding_ = std::vector<bool>(kCodePoints);
  Mapping lowercase_, canonical_, compatibility_, compositions_, foldings_;
};

}  // namespace

int main(int count, char** arguments) {
  if (count != 2) return 2;
  if (std::stoi(utf8proc_unicode_version()) < 15) {
    std::fputs("Tokenizers need utf8proc 2.8 or later, for Unicode 15.\n", stderr);
    return 1;
  }
  std::ofstream out(arguments[1]);
  Tables().write(out);
  return out.flush() ? 0 : 1;
}
