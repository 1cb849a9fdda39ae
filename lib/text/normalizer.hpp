// The "normalizer" of a tokenizer.json, as a list of simple steps.
#pragma once

#include <array>
#include <functional>

#include "io/json.hpp"
#include "text/buffer.hpp"

namespace stw::text {

// What a model's other files change in its tokenizer.json.
struct NormalizerOverrides {
  bool lowercase_first = false;
  io::Json bert;  // a tokenizer_config.json, whose settings replace a BertNormalizer's
};

class Normalizer {
 public:
  struct Scratch {
    Chars current, next;
    Spans matches;
    // The text's "head" is what has become of its first character, as `tokenizers` aligns it. If
    // the caller sets this to that character's size, it ends as the size of the head.
    size_t head = 0;
  };

  // Null gives one that changes nothing.
  Normalizer(io::Json source, const NormalizerOverrides& overrides);

  // The result lies in `scratch`, with a buffer's slack after it.
  std::string_view apply(std::string_view text, Scratch& scratch) const;

 private:
  // Appends the new text to `scratch.next`, or says that there is nothing to change.
  using Step = std::function<bool(std::string_view text, Scratch& scratch)>;
  using Rewrite = std::function<void(std::string_view text, Chars& out)>;

  void add(io::Json source, io::Json bert_settings);
  void add_bert(io::Json source, io::Json settings);
  void add_strip(io::Json source);
  void add_replace(io::Json source);
  // For a step that treats each ASCII character by itself.
  void add_by_character(Rewrite rewrite);
  void add_character_map(io::Json source);
  void run(size_t first, size_t last, Scratch& scratch) const;
  bool look_up(std::string_view text, Chars& out) const;

  std::vector<Step> steps_;

  // On most text, the first `tabled_` steps come to one look-up a byte.
  static constexpr unsigned char kNotTabled = 0x80;
  size_t tabled_ = 0;
  std::array<unsigned char, 256> table_{};
};

}  // namespace stw::text
