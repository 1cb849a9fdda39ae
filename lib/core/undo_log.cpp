#include "core/undo_log.hpp"

#include <algorithm>
#include <new>

namespace stw {

UndoLog::~UndoLog() {
  for (const stw_block& chunk : chunks_) memory::release(chunk);
}

uint64_t UndoLog::blocks_of(int64_t page, int64_t begin, int64_t end) {
  const int64_t first = std::max<int64_t>(begin - page * kPageBytes, 0) / kBlockBytes;
  const int64_t last = (std::min(end - page * kPageBytes, kPageBytes) - 1) / kBlockBytes;
  return (~uint64_t{0} << first) & (~uint64_t{0} >> (63 - last));
}

// Chunks double, so that a log of a few rows is small and a large one rarely asks for memory.
char* UndoLog::allocate(int64_t bytes) {
  constexpr int64_t kMinChunkBytes = 4 << 10;
  constexpr size_t kDoublings = 8;
  bytes += -bytes & int64_t{alignof(Run) - 1};
  if (bytes > room_) {
    const int64_t size = std::max(bytes, kMinChunkBytes << std::min(chunks_.size(), kDoublings));
    chunks_.reserve(std::bit_ceil(chunks_.size() + 1));
    chunks_.push_back(memory::allocate(size));
    room_ = size;
  }
  room_ -= bytes;
  return static_cast<char*>(chunks_.back().data) + room_;
}

void UndoLog::keep_in_page(const char* from, int64_t begin, int64_t end) {
  if (pages_.empty()) pages_.resize(static_cast<size_t>((bytes_ - 1) / kPageBytes + 1));
  const int64_t index = begin / kPageBytes;
  Page& page = pages_[index];
  for_each_run(index, blocks_of(index, begin, end) & ~page.blocks,
               [&](int64_t first, int64_t last) {
                 last = std::min(last, bytes_);
                 char* space = allocate(int64_t{sizeof(Run)} + last - first);
                 std::copy_n(from + (first - begin), last - first, space + sizeof(Run));
                 page.runs = new (space) Run{page.runs, first, last};
                 page.blocks |= blocks_of(index, first, last);
               });
}

void UndoLog::keep(const char* memory, int64_t begin, int64_t end) {
  end = std::min(end, bytes_);
  if (begin >= end) return;
  for (begin -= begin % kBlockBytes; begin < end;) {
    const int64_t stop = std::min(end, (begin / kPageBytes + 1) * kPageBytes);
    keep_in_page(memory + begin, begin, stop);
    begin = stop;
  }
}

void UndoLog::absorb(const UndoLog& later) {
  for (const Page& page : later.pages_) {
    for (const Run* run = page.runs; run; run = run->next) {
      if (run->begin < bytes_) keep_in_page(run->data(), run->begin, std::min(run->end, bytes_));
    }
  }
}

uint64_t UndoLog::restore(int64_t page, uint64_t blocks, int64_t begin, int64_t end,
                          char* out) const {
  if (pages_.empty() || (pages_[page].blocks & blocks) == 0) return blocks;
  for (const Run* run = pages_[page].runs; run; run = run->next) {
    const uint64_t wanted = blocks & blocks_of(page, run->begin, run->end);
    for_each_run(page, wanted, [&](int64_t first, int64_t last) {
      first = std::max(first, begin);
      std::copy_n(run->data() + (first - run->begin), std::min(last, end) - first,
                  out + (first - begin));
    });
  }
  return blocks & ~pages_[page].blocks;
}

}  // namespace stw
