#pragma once

#include <string_view>

namespace classifier {

// Removes the next word from UTF-8 `text` and returns it; empty when there is none. A word is a run
// of letters and digits, or one punctuation mark or symbol. In scripts that put no space between
// words each character is one, so that word pairs become character pairs.
std::string_view take_word(std::string_view& text);

}  // namespace classifier
