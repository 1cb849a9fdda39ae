// From the ids of a text or a pair to a model's input: the "truncation", "post_processor" and
// "padding" of a tokenizer.json.
#pragma once

#include <span>

#include "text/vocabulary.hpp"

namespace stw::text {

// Special tokens around the texts, such as [CLS] A [SEP] B [SEP].
class Template {
 public:
  // The one for single texts, or for pairs.
  Template(io::Json post_processor, bool for_pairs);

  // The same with only the texts.
  Template without_special_tokens() const;
  size_t special_count() const;
  TokenId highest_id() const;

  // Appends the ids, and unless `type_ids` is null, the type of each.
  void apply(std::span<const TokenId> first, std::span<const TokenId> second, Ids& ids,
             Ids* type_ids) const;

 private:
  // What stands for the texts.
  static constexpr TokenId kFirst = -1, kSecond = -2;
  struct Part {
    TokenId token;
    TokenId type_id;
  };

  void read(io::Json source, bool for_pairs);
  void read_parts(io::Json source, bool for_pairs);

  std::vector<Part> parts_;
};

struct Truncation {
  enum class Strategy : uint8_t { kLongestFirst, kOnlyFirst, kOnlySecond };

  Truncation() = default;
  explicit Truncation(io::Json source);

  // Shortens the two until they have at most `room` ids in all.
  void apply(size_t room, std::span<const TokenId>& first, std::span<const TokenId>& second) const;

  int64_t max_length = 0;  // 0 for no limit
  Strategy strategy = Strategy::kLongestFirst;
  bool keeps_end = false;
};

struct Padding {
  // `usual_id` is for a file that does not pad.
  Padding(io::Json source, TokenId usual_id);

  int64_t length_for(int64_t longest) const;

  TokenId id, type_id = 0;
  int64_t least_length = 0, multiple = 1;
  bool on_left = false;
};

}  // namespace stw::text
