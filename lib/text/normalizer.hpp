// The "normalizer" of a tokenizer.json, as a list of simple steps.
#pragma once

#include <array>
#include <functional>

#include "io/json.hpp"
#include "text/buffer.hpp"

namespace stw::text {

class Normalizer {
 public:
  struct Scratch {
    Chars current, next;
    Spans matches;
  };

  // Null gives one that changes nothing.
  explicit Normalizer(io::Json source, bool lowercase_first = false);

  // The result lies in `scratch`, with a buffer's slack after it.
  std::string_view apply(std::string_view text, Scratch& scratch) const;

  // Whether a word that starts the result, with no space before it, also started the text.
  bool keeps_start() const { return keeps_start_; }

 private:
  // Appends the new text to `scratch.next`, or says that there is nothing to change.
  using Step = std::function<bool(std::string_view text, Scratch& scratch)>;
  using Rewrite = std::function<void(std::string_view text, Chars& out)>;

  void add(io::Json source);
  void add_bert(io::Json source);
  void add_replace(io::Json source);
  // For a step that treats each ASCII character by itself.
  void add_by_character(Rewrite rewrite);
  void run(size_t first, size_t last, Scratch& scratch) const;
  bool look_up(std::string_view text, Chars& out) const;

  std::vector<Step> steps_;
  bool keeps_start_ = true;

  // On most text, the first `tabled_` steps come to one look-up a byte.
  static constexpr unsigned char kNotTabled = 0x80;
  size_t tabled_ = 0;
  std::array<unsigned char, 256> table_{};
};

}  // namespace stw::text
