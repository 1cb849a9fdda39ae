// The "pre_tokenizer" of a tokenizer.json, as a list of steps. Each step turns one piece of a text
// into pieces for the next, and the model takes the last step's.
#pragma once

#include <functional>

#include "io/json.hpp"
#include "text/buffer.hpp"

namespace stw::text {

class PreTokenizer {
 public:
  // What a step makes of a piece.
  struct Pieces {
    std::string_view text;  // the piece itself, or `rewritten`
    Spans spans;            // of `text`; none is empty
    Chars rewritten;
    Spans matches;
  };
  // `pieces.text` is the piece, and is not empty. `is_first` if it starts in the text's head.
  using Step = std::function<void(Pieces& pieces, bool is_first)>;

  // Null gives one with no steps.
  explicit PreTokenizer(io::Json source);

  const std::vector<Step>& steps() const { return steps_; }
  // After this many steps the pieces are words, which are short and recur.
  size_t steps_to_words() const { return steps_to_words_ > 0 ? steps_to_words_ : steps_.size(); }
  // The number of steps up to the last that asks whether a piece is the first, or 0.
  size_t steps_that_need_first() const { return steps_that_need_first_; }

 private:
  void add(io::Json source);
  void add_byte_level(io::Json source);
  void add_metaspace(io::Json source);
  void add_word_splitter(void (*split)(std::string_view text, Spans& words));
  void mark_words();

  std::vector<Step> steps_;
  size_t steps_to_words_ = 0, steps_that_need_first_ = 0;
  bool has_byte_level_ = false, has_metaspace_ = false;
};

}  // namespace stw::text
