// Chooses the rows to hold out by what they say, so that no row is measured on after its twin was
// learned, and the choice does not depend on their order.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string_view>

#include "jobs/job.hpp"

namespace command {

inline bool is_held_out(const Job& job, std::string_view first, std::string_view second = "") {
  if (job.hold_out == 0) return false;
  constexpr uint64_t kOdd = 0x9E3779B97F4A7C15;
  auto hash = static_cast<uint64_t>(job.seed);
  const auto mix = [&](uint64_t value) {
    hash = (hash + value + 1) * kOdd;
    hash ^= hash >> 32;
  };
  mix(0);
  for (const std::string_view part : {first, second}) {
    for (const char byte : part) mix(static_cast<unsigned char>(byte));
    mix(part.size());
  }
  return static_cast<double>(hash) < job.hold_out * 0x1p64;
}

inline void require_both_parts(const Job& job, int64_t rows, int64_t held_out) {
  if (job.hold_out == 0 || (held_out > 0 && held_out < rows)) return;
  throw std::runtime_error("--hold-out takes " + std::to_string(held_out) + " of the " +
                           std::to_string(rows) + " rows; they are too few for that share");
}

}  // namespace command
