// Whether a classifier should use the pieces of words, which make several times the work.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace stw::models::classifier {

// Of all of a fit's texts, in any order.
bool gains_from_pieces(std::span<const std::string_view> texts, int64_t labels);

}  // namespace stw::models::classifier
