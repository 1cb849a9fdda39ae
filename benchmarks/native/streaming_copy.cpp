// The copy that sets the scale for every case's share of bandwidth.
#include <strewn/base.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <thread>
#include <vector>

// Seconds for `threads` threads to copy `size` bytes, `piece` bytes to a memcpy. The size of a
// piece picks the C library's method: vector moves, a string instruction or stores that bypass the
// cache.
STW_API double bench_streaming_copy(char* to, const char* from, int64_t size, int64_t piece,
                                    int64_t threads) {
  const auto copy_share = [=](int64_t thread) {
    const int64_t end = size * (thread + 1) / threads;
    for (int64_t at = size * thread / threads; at < end; at += piece) {
      std::memcpy(to + at, from + at, static_cast<size_t>(std::min(piece, end - at)));
    }
  };
  const auto start = std::chrono::steady_clock::now();
  {
    std::vector<std::jthread> helpers;
    for (int64_t thread = 1; thread < threads; ++thread) helpers.emplace_back(copy_share, thread);
    copy_share(0);
  }
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}
