// The usual ways to cut a text into words. Each replaces the contents of `words`. They take ASCII
// 64 bytes at a time, so the text must lie in a buffer, with its slack after it.
#pragma once

#include "text/buffer.hpp"

namespace stw::text {

// What lies between white space.
void split_at_spaces(std::string_view text, Spans& words);
// Likewise, with each mark of punctuation a word of its own.
void split_as_bert(std::string_view text, Spans& words);
// \w+|[^\w\s]+
void split_words_from_symbols(std::string_view text, Spans& words);
// 's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+
void split_as_gpt2(std::string_view text, Spans& words);

}  // namespace stw::text
