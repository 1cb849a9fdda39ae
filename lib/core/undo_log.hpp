// The old contents of those parts of some memory that have been overwritten.
#pragma once

#include <bit>

#include "core/memory.hpp"

namespace stw {

class UndoLog {
 public:
  // Old contents are saved in blocks of about a table's row. A page has one bit for each of its
  // blocks.
  static constexpr int64_t kBlockBytes = 256;
  static constexpr int64_t kPageBytes = 64 * kBlockBytes;

  // `bytes` is the size of the memory that it logs.
  explicit UndoLog(int64_t bytes) : bytes_(bytes) {}
  UndoLog(const UndoLog&) = delete;
  UndoLog& operator=(const UndoLog&) = delete;
  ~UndoLog();

  int64_t bytes() const { return bytes_; }

  // Saves the blocks of [begin, end) that it does not have yet.
  void keep(const char* memory, int64_t begin, int64_t end);
  // Saves the blocks that a later log has and this one does not.
  void absorb(const UndoLog& later);

  // The blocks of a page that overlap [begin, end), as bits.
  static uint64_t blocks_of(int64_t page, int64_t begin, int64_t end);
  // Calls `visit(first, last)` with the bounds in bytes of each run of a page's blocks.
  template <class Visit>
  static void for_each_run(int64_t page, uint64_t blocks, const Visit& visit) {
    while (blocks != 0) {
      const int first = std::countr_zero(blocks);
      const int count = std::countr_one(blocks >> first);
      const int64_t begin = page * kPageBytes + first * kBlockBytes;
      visit(begin, begin + count * kBlockBytes);
      blocks &= blocks + (uint64_t{1} << first);
    }
  }

  // Copies those of `blocks` that it has to `out`, which holds [begin, end). Returns the other
  // blocks.
  uint64_t restore(int64_t page, uint64_t blocks, int64_t begin, int64_t end, char* out) const;

 private:
  // The header of a run of adjacent blocks. Their bytes follow it in memory.
  struct Run {
    const char* data() const { return reinterpret_cast<const char*>(this + 1); }

    const Run* next;
    int64_t begin, end;
  };
  struct Page {
    uint64_t blocks = 0;
    const Run* runs = nullptr;
  };

  // `from` holds [begin, end), which lies in one page.
  void keep_in_page(const char* from, int64_t begin, int64_t end);
  char* allocate(int64_t bytes);

  int64_t bytes_;
  Vector<Page> pages_;  // empty until something is kept
  Vector<stw_block> chunks_;
  int64_t room_ = 0;  // free bytes, which are at the start of the last chunk
};

}  // namespace stw
