// Cutting a count into parts, for backends written in C++.
#pragma once

#include <cstdint>

namespace stw {

constexpr int64_t divide_up(int64_t count, int64_t part) { return (count + part - 1) / part; }
constexpr int64_t round_up(int64_t count, int64_t part) { return divide_up(count, part) * part; }

}  // namespace stw
