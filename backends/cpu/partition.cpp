#include "cpu/partition.hpp"

#include <cstring>

#include "cpu/indices.hpp"
#include "cpu/long_sums.hpp"

namespace stw::cpu {
namespace {

// A chunk's rows and entries stay in the second-level cache between counting and dealing.
constexpr int64_t kLongestChunk = 16 * kIndexBlock;

int64_t chunk_length(int64_t members, int64_t workers) {
  return std::min(round_up(members / (4 * workers) + 1, kIndexBlock), kLongestChunk);
}

}  // namespace

Partition::Partition(const stw_scatter_args& args, int shift, int64_t carried_bytes,
                     int64_t workers)
    : args_(args),
      shift_(shift),
      members_(members_with_source(args.sources, args.indices.count)),
      buckets_(divide_up(args.indices.limit, int64_t{1} << shift)),
      chunk_length_(chunk_length(members_, workers)),
      chunks_(divide_up(members_, chunk_length_)),
      entries_(members_ * (carried_bytes == 8 ? 12 : 8)),
      ends_(buckets_ + 1, chunks_),
      samples_(divide_up(members_, kIndexBlock)),
      samples_in_(buckets_) {
  const Scratch<int64_t> buffers(chunk_length_, workers);
  const auto deal_chunk = carried_bytes == 8   ? &Partition::deal<uint64_t, true>
                          : carried_bytes == 4 ? &Partition::deal<uint32_t, true>
                                               : &Partition::deal<uint32_t, false>;
  parallel(chunks_, workers, [&](int64_t chunk, int64_t worker) {
    (this->*deal_chunk)(chunk, buffers.data(worker));
  });

  std::fill_n(samples_in_.data(), buckets_, SampleList{-1, 0});
  const bool lists_them = HotRows::is_needed(args);
  for (int64_t block = divide_up(members_, kIndexBlock) - 1; block >= 0; --block) {
    Sample& sample = samples_[block];
    if (sample.row < 0) continue;
    SampleList& list = samples_in_[sample.row >> shift];
    if (lists_them) sample.next = std::exchange(list.first, block);
    if (++list.count > samples_in_[fullest_].count) fullest_ = sample.row >> shift;
  }
}

// A counting sort.
template <class Payload, bool kCarries>
void Partition::deal(int64_t chunk, int64_t* buffer) const {
  const int64_t first = chunk * chunk_length_, count = std::min(chunk_length_, members_ - first);
  const int64_t* rows = resolve(args_.indices, first, count, buffer).rows;
  const int shift = shift_;
  uint32_t* ends = ends_of(chunk);
  std::fill(ends - 1, ends + buckets_, 0);
  _Pragma("GCC unroll 8") for (int64_t i = 0; i < count; ++i) ends[rows[i] >> shift] += 1;

  auto* entries = reinterpret_cast<Entry<Payload>*>(entries_.data()) + first;
  Entry<Payload>* all_places[kMaxBuckets + 1];
  Entry<Payload>** places = all_places + 1;
  for (int64_t bucket = -1, total = 0; bucket < buckets_; ++bucket) {
    places[bucket] = entries + total;
    total = ends[bucket] += static_cast<uint32_t>(total);
  }
  const simd::Table source = simd::table_of(args_.source);
  const char* from = source.row(first);
  for (int64_t start = 0; start < count; start += kIndexBlock) {
    const int64_t end = std::min(start + kIndexBlock, count);
    _Pragma("GCC unroll 8") for (int64_t i = start; i < end; ++i) {
      const int64_t row = rows[i];
      auto payload = static_cast<Payload>(i);
      if (kCarries)
        std::memcpy(&payload, std::exchange(from, from + source.stride), sizeof payload);
      *places[row >> shift]++ = {static_cast<uint32_t>(row), payload};
    }
    const int64_t row = rows[HotRows::sampled_member(first + start, end - start) - first];
    samples_[(first + start) / kIndexBlock] = {
        row, -1, static_cast<uint32_t>(places[row >> shift] - entries)};
  }
}

}  // namespace stw::cpu
