// Spin-waiting, for waits that last only nanoseconds.
#pragma once

#include <atomic>
#include <thread>

namespace stw {

inline void pause() {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

// After a short while it yields, in case the thread that it waits for has lost its core.
template <class Done>
void spin_until(Done done) {
  constexpr int kSpinsBeforeYield = 256;
  for (int spins = 0; !done();) {
    if (spins < kSpinsBeforeYield) {
      ++spins;
      pause();
    } else {
      std::this_thread::yield();
    }
  }
}

// Locking and unlocking take one atomic exchange, where a mutex takes two. The smallest calls show
// it.
class SpinLock {
 public:
  bool try_lock() { return !held_.exchange(true, std::memory_order_acquire); }
  void lock() {
    while (!try_lock()) {
      spin_until([&] { return !held_.load(std::memory_order_relaxed); });
    }
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> held_{false};
};

}  // namespace stw
