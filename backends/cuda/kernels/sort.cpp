// Sorts short lists in a few launches that join the caller's graph. CUB is faster on long ones, but
// on 80,000 ids it spends most of its time between its eleven operations.

#include "cuda/kernels/sort.hpp"

#include "cuda/kernels/team.hpp"

namespace stw::cuda {
namespace {

constexpr int64_t kLongestToRank = 2048;
constexpr int64_t kLongestShortList = std::min(1 << 20, STW_MOST_NARROW / 2);

// Written with one store, since scattered stores take most of a pass's time.
struct alignas(8) Pair {
  uint32_t key, position;
};

__device__ Pair pair_at(const Pairs& pairs, int64_t i) {
  const auto narrow = [&](const Numbers& numbers) {
    return static_cast<const uint32_t*>(numbers.data)[i * numbers.step];
  };
  return {narrow(pairs.keys), narrow(pairs.positions)};
}

Pairs as_pairs(Pair* pairs, int64_t count) {
  auto* numbers = reinterpret_cast<uint32_t*>(pairs);
  return {{numbers, 0, 2}, {numbers + 1, 0, 2}, count};
}

// Each pair's place is the number of pairs that sort before it.
Pairs sort_by_rank(Stream& stream, const Pairs& from) {
  Pair* to = stream.scratch<Pair>(from.count);
  for_each_row(stream, from.count, std::min<int64_t>(divide_up(from.count, 16), kWarp),
               [=] __device__(const Team& team, int64_t i) {
                 const Pair own = pair_at(from, i);
                 const int place = team.sum(from.count, [&](int64_t other) -> int {
                   const uint32_t key = pair_at(from, other).key;
                   return key < own.key || (key == own.key && other < i);
                 });
                 if (team.lane == 0) to[place] = own;
               });
  return as_pairs(to, from.count);
}

// One pass of a radix sort, in three launches. A block takes a tile of the list.
struct Pass {
  static constexpr int kMaxBits = 11;
  static constexpr int kMaxEach = 8;
  static constexpr int kWarps = kBlock / kWarp;
  // Digits are summed in so many bands that a block can scan all the bands' totals at once.
  static constexpr int kBand = (1 << kMaxBits) / kBlock;

  // How many of each digit a warp has met.
  struct Seen {
    __device__ uint16_t& operator[](int digit) {
      return bands[static_cast<unsigned>(digit) / kBand]
          .counts[static_cast<unsigned>(digit) % kBand];
    }

    struct alignas(2 * kBand) {
      uint16_t counts[kBand];
    } bands[kBlock];
  };

  __device__ static int thread() { return static_cast<int>(threadIdx.x); }
  // This thread's pairs of a tile, and their digits: -1 where it has none.
  struct Share {
    Pair pairs[kMaxEach];
    int digits[kMaxEach];
  };

  // A warp takes consecutive pairs.
  __device__ Share share_of(int64_t tile) const {
    Share own;
    const int64_t first = (tile * kWarps + thread() / kWarp) * each * kWarp + thread() % kWarp;
    const auto has = [&](int i) { return i < each && first + int64_t{i} * kWarp < from.count; };
    unrolled<kMaxEach>(
        [&](int i) { own.pairs[i] = has(i) ? pair_at(from, first + int64_t{i} * kWarp) : Pair{}; });
    unrolled<kMaxEach>([&](int i) {
      own.digits[i] = has(i) ? static_cast<int>(own.pairs[i].key >> shift & (digits - 1)) : -1;
    });
    return own;
  }

  __device__ void count_digits(int64_t tile) const {
    __shared__ unsigned counts[1 << kMaxBits];
    const Share own = share_of(tile);
    for (int digit = thread(); digit < digits; digit += kBlock) counts[digit] = 0;
    __syncthreads();
    unrolled<kMaxEach>([&](int i) {
      if (own.digits[i] >= 0) atomicAdd(&counts[own.digits[i]], 1U);
    });
    __syncthreads();
    for (int digit = thread(); digit < digits; digit += kBlock)
      starts[tile * digits + digit] = counts[digit];
  }

  // Turns the counts into places from the band's start. A thread takes a digit of some tiles.
  __device__ void scan_band(int64_t band) const {
    constexpr int kParts = kBlock / kBand;
    __shared__ unsigned sums[kBand * kParts];
    const int part = thread() / kBand, digit = thread() % kBand;
    const int64_t first = part * divide_up(tiles, kParts);
    const int64_t last = std::min(first + divide_up(tiles, kParts), tiles);
    uint32_t* column = starts + band * kBand + digit;
    unsigned sum = 0;
    for (int64_t tile = first; tile < last; ++tile) sum += column[tile * digits];
    sums[digit * kParts + part] = sum;
    __syncthreads();
    const unsigned own = sums[thread()];
    const unsigned before = sum_before(own);
    sums[thread()] = before;
    if (thread() == kBlock - 1) band_totals[band] = before + own;
    __syncthreads();
    unsigned place = sums[digit * kParts + part];
    for (int64_t tile = first; tile < last; ++tile) {
      const unsigned in_tile = column[tile * digits];
      column[tile * digits] = place;
      place += in_tile;
    }
  }

  __device__ void move(int64_t tile) const {
    __shared__ Seen seen[kWarps];
    __shared__ unsigned band_starts[kBlock];
    const int warp = thread() / kWarp, lane = thread() % kWarp;
    const Share own = share_of(tile);
    unsigned places[kMaxEach];
    unrolled<kMaxEach>(
        [&](int i) { places[i] = own.digits[i] < 0 ? 0 : starts[tile * digits + own.digits[i]]; });
    for (int band = lane; band < digits / kBand; band += kWarp) seen[warp].bands[band] = {};
    band_starts[thread()] = sum_before(thread() < digits / kBand ? band_totals[thread()] : 0);
    unrolled<kMaxEach>([&](int i) {
      if (i >= each) return;
      const unsigned equals = lanes_with(own.digits[i]);
      const unsigned earlier = own.digits[i] < 0 ? 0 : seen[warp][own.digits[i]];
      places[i] += earlier + static_cast<unsigned>(__popc(equals & ((1U << lane) - 1)));
      __syncwarp();
      if (own.digits[i] >= 0 && equals >> lane == 1)
        seen[warp][own.digits[i]] =
            static_cast<uint16_t>(earlier + static_cast<unsigned>(__popc(equals)));
      __syncwarp();
    });
    __syncthreads();
    unrolled<kMaxEach>([&](int i) {
      if (own.digits[i] < 0) return;
      unsigned place = places[i] + band_starts[own.digits[i] / kBand];
      unrolled<kWarps>([&](int other) { place += other < warp ? seen[other][own.digits[i]] : 0; });
      to[place] = own.pairs[i];
    });
  }

  // The lanes of the warp that have this digit.
  __device__ unsigned lanes_with(int digit) const {
    unsigned lanes = __ballot_sync(~0U, digit >= 0);
    unrolled<kMaxBits>([&](int bit) {
      if (digits >> bit <= 1) return;
      const bool is_set = (digit >> bit & 1) != 0;
      lanes &= __ballot_sync(~0U, is_set) ^ (is_set ? 0 : ~0U);
    });
    return lanes;
  }

  // The sum of the values of the block's earlier threads.
  __device__ static unsigned sum_before(unsigned value) {
    __shared__ unsigned of_warps[kWarps];
    unsigned before = 0;
    for (int distance = 1; distance < kWarp; distance *= 2) {
      const unsigned other = __shfl_xor_sync(~0U, value, distance);
      before += (thread() & distance) != 0 ? other : 0;
      value += other;
    }
    if (thread() % kWarp == 0) of_warps[thread() / kWarp] = value;
    __syncthreads();
    for (int warp = 0; warp < thread() / kWarp; ++warp) before += of_warps[warp];
    return before;
  }

  Pairs from;
  Pair* to;
  int64_t tiles;
  int each, shift, digits;
  uint32_t* starts;  // [tiles, digits]
  uint32_t* band_totals;
};

Pairs sort_by_digits(Stream& stream, const Pairs& from, int key_bits) {
  const int bits = divide_up(key_bits, divide_up(key_bits, Pass::kMaxBits));
  // A tile for each multiprocessor, if the list has that many.
  const auto each = static_cast<int>(std::clamp<int64_t>(
      divide_up(from.count, kBlock * stream.device().multiprocessors()), 2, +Pass::kMaxEach));
  Pass pass = {.from = from,
               .to = stream.scratch<Pair>(from.count),
               .tiles = divide_up(from.count, int64_t{each} * kBlock),
               .each = each,
               .digits = std::max(1 << bits, +Pass::kBand)};
  Pair* spare = bits < key_bits ? stream.scratch<Pair>(from.count) : nullptr;
  pass.starts = stream.scratch<uint32_t>(pass.tiles * pass.digits);
  pass.band_totals = stream.scratch<uint32_t>(pass.digits / Pass::kBand);
  for (; pass.shift < key_bits; pass.shift += bits) {
    for_each_block(stream, pass.tiles, [=] __device__(int64_t tile) { pass.count_digits(tile); });
    for_each_block(stream, pass.digits / Pass::kBand,
                   [=] __device__(int64_t band) { pass.scan_band(band); });
    for_each_block(stream, pass.tiles, [=] __device__(int64_t tile) { pass.move(tile); });
    pass.from = as_pairs(pass.to, from.count);
    std::swap(pass.to, spare);
  }
  return pass.from;
}

}  // namespace

Pairs Pairs::allocate(Stream& stream, int64_t count, int key_bits) {
  const bool wide = key_bits > 32 || count > STW_MOST_NARROW;
  return {Numbers::allocate(stream, count, wide), Numbers::allocate(stream, count, wide), count};
}

void Pairs::sort(Stream& stream, int key_bits) {
  if (count < 2 || key_bits == 0) return;
  if (keys.wide || count > kLongestShortList) return sort_with_cub(stream, key_bits);
  *this = count <= kLongestToRank ? sort_by_rank(stream, *this)
                                  : sort_by_digits(stream, *this, key_bits);
}

}  // namespace stw::cuda
