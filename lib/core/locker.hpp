// Reader-writer locks for objects that many threads read and few change.
//
// On the fast path a reader writes no shared cache line: it lists the guards in its own locker, and
// then checks that nobody is waiting for them. So does the writer of an object that only it has
// used. All other requests queue in order of arrival, so that neither side starves, and scan the
// lockers until the conflicting ones are done.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

namespace stw {

class Locker;

// The lock of one object.
class Guard {
 public:
  // Makes `locker` the user of a new object, which saves it a compare-and-swap on first use.
  void assign(const Locker* locker) {
    user_.store(reinterpret_cast<uintptr_t>(locker), std::memory_order_relaxed);
  }

 private:
  friend class Locker;
  enum : uintptr_t { kUnused, kReaders, kQueued };

  // One of those states, or the address of the only locker that can be holding it.
  mutable std::atomic<uintptr_t> user_{kUnused};
  mutable int64_t queued_ = 0;
};

// The locks of one context, as a stack. A request takes all of its guards at once, and holds none
// of them while it waits.
class Locker {
 public:
  // A request to read or to write one guard.
  struct Claim {
    const Guard* guard() const { return reinterpret_cast<const Guard*>(load() & ~kWrite); }
    bool writes() const { return (load() & kWrite) != 0; }
    void set(const Guard& guard, bool write) {
      word.store(reinterpret_cast<uintptr_t>(&guard) | (write ? kWrite : 0),
                 std::memory_order_release);
    }
    uintptr_t load() const { return word.load(std::memory_order_acquire); }

    // Only its own locker copies a claim.
    Claim() = default;
    Claim(const Claim& other) : word(other.load()), note(other.note) {}
    Claim& operator=(const Claim& other) {
      word.store(other.load(), std::memory_order_release);
      note = other.note;
      return *this;
    }

    static constexpr uintptr_t kWrite = 1;
    std::atomic<uintptr_t> word{0};
    uintptr_t note = 0;  // for the caller's use
  };

  Locker();
  Locker(const Locker&) = delete;
  Locker& operator=(const Locker&) = delete;
  ~Locker();

  size_t size() const { return size_; }
  Claim& operator[](size_t index) { return claims_[index]; }
  Claim& push() {
    if (size_ == capacity_) grow();
    return claims_[size_++];
  }

  // Takes the claims from `first` on, and may reorder them.
  void lock(size_t first) {
    held_.store(size_);  // ordered before the loads below, unlike a plain release
    const auto self = reinterpret_cast<uintptr_t>(this);
    for (size_t i = first; i < size_; ++i) {
      const Claim& claim = claims_[i];
      const uintptr_t user = claim.guard()->user_.load();
      if (!admits(claim, user == self, user)) return lock_slowly(first);
    }
  }

  void unlock(size_t first) noexcept {
    held_.store(first, std::memory_order_release);
    if (awaited_.load(std::memory_order_relaxed)) wake();
  }
  void pop(size_t first) noexcept { size_ = first; }

  // Mutexes that a call may take while it holds locks, outermost first. A fork waits until no call
  // is writing and then holds these, so the child sees no half-done step and no held lock.
  static std::mutex fill_mutex, versions_mutex;
  // Makes a fork wait for writers before it runs the fork handlers of the code loaded so far. Those
  // take locks that a writer may still need.
  static void precede_fork_handlers();

 private:
  struct Registry;
  static constexpr size_t kInlineClaims = 16;

  static bool admits(const Claim& claim, bool own, uintptr_t user) {
    return claim.writes() ? own && !forking.load() : own || user == Guard::kReaders;
  }
  void grow();
  void lock_slowly(size_t first);
  void wake() noexcept;

  static std::atomic<bool> forking;

  Claim* claims_ = inline_claims_;
  size_t size_ = 0;
  size_t capacity_ = kInlineClaims;
  std::atomic<size_t> held_{0};
  std::atomic<bool> awaited_{false};
  Claim inline_claims_[kInlineClaims];
  std::unique_ptr<Claim[]> more_claims_;
  // Guarded by the registry's mutex.
  Locker* previous_ = nullptr;
  Locker* next_ = nullptr;
  Locker* next_in_queue_ = nullptr;
  size_t first_wanted_ = 0;
};

}  // namespace stw
