// Deals the members of a scatter into buckets of adjacent destination rows, keeping their order. A
// bucket is then one thread's task, with rows that stay in its cache, and no thread reads all the
// indices. The members are dealt a chunk at a time, each within its own part of one array.
#pragma once

#include <span>

#include "cpu/indices.hpp"

namespace stw::cpu {

// `Payload` is the member's position in the source, or the source row itself if it is that small.
template <class Payload>
struct [[gnu::packed, gnu::aligned(4)]] Entry {
  uint32_t row;
  Payload payload;
};

class Partition {
 public:
  static constexpr int64_t kMaxBuckets = 1024;
  static constexpr int64_t kMaxRows = int64_t{1} << 32;

  // A bucket has 2^shift rows. It checks the indices. With `carried_bytes` 4 or 8,
  // the payloads are source rows of that size; with 0 they are positions from their chunk's first.
  Partition(const stw_scatter_args& args, int shift, int64_t carried_bytes, int64_t workers);

  int64_t bucket_count() const { return buckets_; }
  // By a sample of the members.
  int64_t fullest_bucket() const { return fullest_; }
  // How many of the rows that `HotRows` samples are in the bucket.
  int64_t sample_count(int64_t bucket) const { return samples_in_[bucket].count; }

  // Calls `visit(entries, first)` on the members of a bucket in order, where `first` is the
  // position with which their chunk starts. In between it calls `sample(row)` as `HotRows` asks.
  template <class Payload, class Visit, class Sample>
  void for_each_span(int64_t bucket, const Visit& visit, const Sample& sample) const {
    int64_t block = samples_in_[bucket].first;
    for (int64_t chunk = 0, first = 0; chunk < chunks_; ++chunk, first += chunk_length_) {
      const auto* entries = reinterpret_cast<const Entry<Payload>*>(entries_.data()) + first;
      const uint32_t* ends = ends_of(chunk);
      if (chunk + 1 < chunks_)
        __builtin_prefetch(entries + chunk_length_ + ends_of(chunk + 1)[bucket - 1]);
      uint32_t start = ends[bucket - 1];
      for (; block >= 0 && block * kIndexBlock < first + chunk_length_;
           block = samples_[block].next) {
        visit(std::span(entries + start, entries + samples_[block].end), first);
        sample(samples_[block].row);
        start = samples_[block].end;
      }
      visit(std::span(entries + start, entries + ends[bucket]), first);
    }
  }

 private:
  // One for each block of members.
  struct Sample {
    int64_t row;
    int64_t next;  // block with a sample in the same bucket, or -1
    uint32_t end;  // of the block's entries in that bucket
  };

  struct SampleList {
    int64_t first, count;
  };

  // Where each bucket ends in the chunk's entries. Dropped members form bucket -1.
  uint32_t* ends_of(int64_t chunk) const { return ends_.data(chunk) + 1; }

  template <class Payload, bool kCarries>
  void deal(int64_t chunk, int64_t* buffer) const;

  const stw_scatter_args& args_;
  int shift_;
  int64_t members_, buckets_, chunk_length_, chunks_;
  int64_t fullest_ = 0;
  Scratch<char> entries_;
  Scratch<uint32_t> ends_;
  Scratch<Sample> samples_;
  Scratch<SampleList> samples_in_;  // each bucket
};

}  // namespace stw::cpu
