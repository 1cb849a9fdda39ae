// Keeps the k best of each row of candidates, which may arrive in several lots.
//
// A block takes a part of a row. It notes the candidates that beat its k-th best so far, and sorts
// when they grow many, so most candidates cost one comparison. The parts are then merged in the
// same way. No two candidates are equal, so the order in which threads note them changes nothing.
#pragma once

#include "cuda/kernels/for_each.hpp"

namespace stw::cuda {

// An order key above a position, so that the least is the best and the earlier wins a tie.
using Candidate = unsigned long long;
constexpr Candidate kNoCandidate = ~Candidate{0};

__device__ inline Candidate candidate(uint32_t key, int64_t position) {
  return Candidate{key} << 32 | static_cast<Candidate>(position);
}
__device__ inline uint32_t key_of(Candidate found) { return static_cast<uint32_t>(found >> 32); }
__device__ inline int64_t position_of(Candidate found) {
  return found == kNoCandidate ? -1 : int64_t{static_cast<uint32_t>(found)};
}

// Sorts `count` candidates in a block's shared memory, and pads them to at least `least`.
__device__ inline void bitonic_sort(Candidate* list, int count, int least, int lane) {
  int size = 1;
  while (size < count || size < least) size *= 2;
  for (int i = count + lane; i < size; i += kBlock) list[i] = kNoCandidate;
  __syncthreads();
  for (int span = 2; span <= size; span *= 2) {
    for (int distance = span / 2; distance > 0; distance /= 2) {
      for (int pair = lane; pair < size / 2; pair += kBlock) {
        const int low = 2 * pair - (pair & (distance - 1));
        const Candidate a = list[low], b = list[low + distance];
        if ((a > b) != ((low & span) == 0)) continue;
        list[low] = b;
        list[low + distance] = a;
      }
      __syncthreads();
    }
  }
}

struct ListedCandidates {
  __device__ Candidate operator()(int64_t row, int64_t place) const {
    return list[row * length + place];
  }

  const Candidate* list;
  int64_t length;
};

class Selection {
 public:
  static constexpr int kLargestK = 1024;

  static bool can_select(int64_t k, int64_t positions) {
    return k <= kLargestK && positions <= UINT32_MAX;
  }

  template <class Read>
  struct Lot;

  // For lots of about `length` candidates in each row.
  Selection(Stream& stream, int64_t rows, int64_t length, int64_t k)
      : rows_(rows),
        k_(static_cast<int>(k)),
        parts_(std::max<int64_t>(
            std::min(kBlocksPerMultiprocessor * stream.device().multiprocessors() / rows,
                     length / std::max<int64_t>(kShortestPart, 8 * k)),
            1)),
        kept_(stream.scratch<Candidate>(rows * parts_.value() * k)) {}

  // `read(row, place)` gives a Candidate for each place of [0, length).
  template <class Read>
  void offer(Stream& stream, int64_t length, const Read& read) {
    const int64_t share = round_up(divide_up(length, parts_.value()), int64_t{kWarp});
    for_each_block(stream, rows_ * parts_.value(), Lot<Read>{*this, read, length, share});
    is_new_ = false;
  }

  // The best first, as [rows, k], padded with kNoCandidate. There must have been a lot.
  const Candidate* finish(Stream& stream) const {
    if (parts_.value() == 1) return kept_;
    const int64_t length = parts_.value() * k_;
    Selection merged(stream, rows_, length, k_);
    merged.offer(stream, length, ListedCandidates{kept_, length});
    return merged.finish(stream);
  }

 private:
  static constexpr int kEach = 4;
  static constexpr int kRound = kEach * kBlock;
  static constexpr int kShortestPart = 4 * kRound;
  static constexpr int kBlocksPerMultiprocessor = 8;

  // Merges places [first, last) of a row into `kept`.
  template <class Read>
  __device__ void merge(const Read& read, int64_t first, int64_t last, Candidate* kept) const {
    __shared__ Candidate best[kLargestK + kRound];
    __shared__ int count;
    const auto lane = static_cast<int>(threadIdx.x);
    const int crowd = std::min(2 * k_ + kWarp, int{kLargestK});
    for (int i = lane; !is_new_ && i < k_; i += kBlock) best[i] = kept[i];
    if (lane == 0) count = is_new_ ? 0 : k_;
    Candidate bar = is_new_ ? kNoCandidate : kept[k_ - 1];
    __syncthreads();
    do {
      Candidate offered[kEach];
      unrolled<kEach>([&](int i) {
        const int64_t place = first + i * kBlock + lane;
        offered[i] = place < last ? read(place) : kNoCandidate;
      });
      unrolled<kEach>([&](int i) {
        if (offered[i] < bar) best[atomicAdd(&count, 1)] = offered[i];
      });
      first += kRound;
      __syncthreads();
      const int held = count;
      __syncthreads();
      if (held <= crowd && first < last) continue;
      if (lane == 0) count = k_;
      bitonic_sort(best, held, k_, lane);
      bar = best[k_ - 1];
    } while (first < last);
    for (int i = lane; i < k_; i += kBlock) kept[i] = best[i];
  }

  int64_t rows_;
  int k_;
  Divisor parts_;
  Candidate* kept_;
  bool is_new_ = true;
};

template <class Read>
struct Selection::Lot {
  __device__ void operator()(int64_t block) const {
    const Divisor::Result part = into.parts_.split(block);
    const int64_t first = part.remainder * share;
    into.merge([&](int64_t place) { return read(part.quotient, place); }, first,
               std::min(first + share, length), into.kept_ + block * into.k_);
  }

  Selection into;
  Read read;
  int64_t length, share;
};

}  // namespace stw::cuda
