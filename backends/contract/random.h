/* The random stream that all backends share: SplitMix64, which can jump to any element. */
#ifndef STREWN_CONTRACT_RANDOM_H
#define STREWN_CONTRACT_RANDOM_H

#include <stdint.h>

#include "portable.h"

STW_PORTABLE static inline uint64_t stw_random_bits(uint64_t key, uint64_t element) {
  uint64_t bits = key + (element + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31);
}

/* The key of the stream that a context's seed stands for. */
static inline uint64_t stw_random_key(int64_t seed) { return stw_random_bits((uint64_t)seed, 0); }

#endif
