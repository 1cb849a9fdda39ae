// Where kernels leave the first fault of a stream, until the host next waits.
#pragma once

#include <array>
#include <bit>

#include "contract/backend.h"
#include "contract/rounding.hpp"

namespace stw::cuda {

// Many threads may find a fault at once, and all bytes of the one with the lowest rank must win. So
// each word holds the rank above three bytes of the fault, and is written with an atomic minimum.
// Every bit starts as 1.
struct FaultRecord {
  using Word = unsigned long long;
  static constexpr int kBytesPerWord = 3;
  static constexpr int kWords = divide_up(sizeof(stw_fault), kBytesPerWord);

  bool holds_fault() const { return launch != ~Word{0}; }

  stw_fault fault() const {
    std::array<uint8_t, sizeof(stw_fault)> bytes{};
    for (size_t i = 0; i < bytes.size(); ++i) {
      bytes[i] = static_cast<uint8_t>(words[i / kBytesPerWord] >> (i % kBytesPerWord * 8));
    }
    return std::bit_cast<stw_fault>(bytes);
  }

  Word launch;  // the number of the launch that found it
  Word words[kWords];
};

// The record, as one launch sees it.
struct Faults {
  FaultRecord* record;
  FaultRecord::Word launch;
  const char* function;
  int64_t item;
  int64_t first_rank = 0;
};

}  // namespace stw::cuda
