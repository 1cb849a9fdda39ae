// Where kernels leave the first fault of a stream, until the host next waits.
#pragma once

#include <array>
#include <bit>

#include "contract/backend.h"
#include "contract/rounding.hpp"
#include "cuda/toolkit/memory.hpp"

namespace stw::cuda {

// Many threads may find a fault at once, and all bytes of the one with the lowest rank must win. So
// each word holds the rank above three bytes of the fault, and is written with an atomic minimum.
// Every bit starts as 1.
struct FaultRecord {
  using Word = unsigned long long;
  static constexpr Word kNoFault = ~Word{0}, kSealed = 0;
  static constexpr int kBytesPerWord = 3;
  static constexpr int kWords = divide_up(sizeof(stw_fault), kBytesPerWord);

  stw_fault fault() const {
    std::array<uint8_t, sizeof(stw_fault)> bytes{};
    for (size_t i = 0; i < bytes.size(); ++i) {
      bytes[i] = static_cast<uint8_t>(words[i / kBytesPerWord] >> (i % kBytesPerWord * 8));
    }
    return std::bit_cast<stw_fault>(bytes);
  }

  Word launch;  // the tag of the launch that found it, and kSealed once another has seen that
  Word words[kWords];
};

// The record, as one launch sees it. A launch goes on after a fault that bears its own tag, so that
// the one of the lowest rank is found. A tag need only differ from that of the launch before, and
// so a repeated call has the same ones.
struct Faults {
  FaultRecord* record;
  int* alarm;  // in the host's memory, which can so hear of a fault without a copy
  FaultRecord::Word launch;
  const char* function;
  int64_t item;
  int64_t first_rank = 0;
};

// What every kernel is told, ahead of its own parameters. If a fault stops it, it writes zeros to
// the `results`.
struct Prologue {
  static constexpr size_t kMaxBlocks = 4;

  FaultRecord* record;
  FaultRecord::Word launch;
  Block results[kMaxBlocks];
};

}  // namespace stw::cuda
