#include "core/locker.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <new>
#include <span>
#include <utility>

#include "core/spin.hpp"
#include "core/system.hpp"

namespace stw {

constinit std::mutex Locker::fill_mutex, Locker::versions_mutex;
constinit std::atomic<bool> Locker::forking{false};

// All lockers, and the queue of those that wait.
struct Locker::Registry {
  using Claims = std::span<const Claim>;

  // Waking a thread takes about this long, and most calls are done sooner.
  static constexpr std::chrono::microseconds kSpinTime{50};
  // An unlock has no fence, so it can miss a waiter that arrives at that very moment.
  static constexpr std::chrono::milliseconds kMaxSleep{1};

  // Never destroyed, since finalizers release contexts during exit. Its fork handlers are
  // registered after the allocator's, and so run before them.
  static Registry& get() {
    alignas(Registry) static char space[sizeof(Registry)];
    static Registry* const registry = [] {
      Registry* made = new (space) Registry;
      system::on_fork([] { get().before_fork(); }, [] { get().after_fork(); },
                      [] { get().after_fork_in_child(); });
      return made;
    }();
    return *registry;
  }

  static Claims held_by(const Locker& locker) { return {locker.claims_, locker.held_.load()}; }
  static Claims wanted_by(const Locker& locker) {
    return {locker.claims_ + locker.first_wanted_, locker.claims_ + locker.size_};
  }

  // `wanted` is sorted. The guards of `others` are never dereferenced, since they may have been
  // freed.
  static bool conflict(Claims wanted, Claims others) {
    return std::ranges::any_of(others, [&](const Claim& other) {
      const uintptr_t word = other.load();
      const uintptr_t least = word & Claim::kWrite ? word - Claim::kWrite : word | Claim::kWrite;
      const auto found = std::ranges::lower_bound(wanted, least, {}, &Claim::load);
      return found != wanted.end() && found->load() <= (word | Claim::kWrite);
    });
  }

  // A call that already holds a lock may go on during a fork, which may be waiting for it to
  // finish.
  bool waits_for_fork(const Locker& locker) const {
    return writers_stopped || (forking && locker.first_wanted_ == 0);
  }

  bool is_turn_of(const Locker& locker) const {
    const Claims wanted = wanted_by(locker);
    if (waits_for_fork(locker)) return false;
    for (const Locker* other = queue; other != &locker; other = other->next_in_queue_) {
      if (!waits_for_fork(*other) && conflict(wanted, wanted_by(*other))) return false;
    }
    return none_holds(
        [&](const Locker& other) { return &other != &locker && conflict(wanted, held_by(other)); });
  }

  template <class IsInTheWay>
  bool none_holds(const IsInTheWay& is_in_the_way) const {
    for (Locker* other = lockers; other; other = other->next_) {
      if (!is_in_the_way(*other)) continue;
      other->awaited_ = true;
      if (is_in_the_way(*other)) return false;
    }
    return true;
  }

  template <class Done>
  void wait(std::unique_lock<std::mutex>& guard, const Done& done) {
    if (done()) return;
    const auto sleep_time = std::chrono::steady_clock::now() + kSpinTime;
    do {
      if (std::chrono::steady_clock::now() < sleep_time) {
        const uint64_t seen = changes.load(std::memory_order_relaxed);
        guard.unlock();
        while (changes.load(std::memory_order_relaxed) == seen &&
               std::chrono::steady_clock::now() < sleep_time) {
          pause();
        }
        guard.lock();
      } else {
        wakeup.wait_for(guard, kMaxSleep);
      }
    } while (!done());
  }

  void notify() {
    changes.fetch_add(1, std::memory_order_relaxed);
    wakeup.notify_all();
  }

  Locker*& link_to(const Locker* waiter) {
    Locker** link = &queue;
    while (*link != waiter) link = &(*link)->next_in_queue_;
    return *link;
  }

  void stop_writers() {
    std::unique_lock guard(mutex);
    if (forking && forker == std::this_thread::get_id()) return;
    wait(guard, [] { return !forking; });
    forking = true;
    forker = std::this_thread::get_id();
    wait(guard, [&] {
      return none_holds(
          [](const Locker& other) { return std::ranges::any_of(held_by(other), &Claim::writes); });
    });
    writers_stopped = true;
  }

  void before_fork() {
    stop_writers();
    fill_mutex.lock();
    versions_mutex.lock();
    mutex.lock();
  }

  void after_fork() {
    versions_mutex.unlock();
    fill_mutex.unlock();
    forking = writers_stopped = false;
    notify();
    mutex.unlock();
  }

  // The child has none of the threads that were reading or waiting, so forget their claims.
  void after_fork_in_child() {
    for (; queue; queue = std::exchange(queue->next_in_queue_, nullptr)) {
      for (const Claim& claim : wanted_by(*queue)) claim.guard()->queued_ = 0;
    }
    for (Locker* locker = lockers; locker; locker = locker->next_)
      locker->held_ = locker->size_ = 0;
    new (&wakeup) std::condition_variable;
    after_fork();
  }

  std::mutex mutex;
  std::condition_variable wakeup;
  std::atomic<uint64_t> changes{0};
  std::thread::id forker;
  bool writers_stopped = false;
  Locker* lockers = nullptr;
  Locker* queue = nullptr;
};

Locker::Locker() {
  Registry& registry = Registry::get();
  const std::lock_guard guard(registry.mutex);
  next_ = std::exchange(registry.lockers, this);
  if (next_) next_->previous_ = this;
}

Locker::~Locker() {
  Registry& registry = Registry::get();
  const std::lock_guard guard(registry.mutex);
  (previous_ ? previous_->next_ : registry.lockers) = next_;
  if (next_) next_->previous_ = previous_;
}

void Locker::precede_fork_handlers() {
  Registry::get();
  system::on_fork([] { Registry::get().stop_writers(); }, nullptr, nullptr);
}

void Locker::grow() {
  auto more = std::make_unique<Claim[]>(2 * capacity_);
  std::copy_n(claims_, size_, more.get());
  const std::lock_guard guard(Registry::get().mutex);
  claims_ = more.get();
  capacity_ *= 2;
  more_claims_.swap(more);
}

void Locker::lock_slowly(size_t first) {
  const auto self = reinterpret_cast<uintptr_t>(this);
  const std::span<Claim> wanted(claims_ + first, claims_ + size_);
  const auto is_free = [&](const Claim& claim) {
    uintptr_t user = Guard::kUnused;
    const bool own = claim.guard()->user_.compare_exchange_strong(user, self) || user == self;
    return admits(claim, own, user);
  };
  if (std::ranges::all_of(wanted, is_free)) return;

  unlock(first);
  std::ranges::sort(wanted, {}, &Claim::load);
  Registry& registry = Registry::get();
  std::unique_lock guard(registry.mutex);
  first_wanted_ = first;
  registry.link_to(nullptr) = this;
  for (const Claim& claim : wanted) {
    ++claim.guard()->queued_;
    claim.guard()->user_ = Guard::kQueued;
  }
  registry.wait(guard, [&] { return registry.is_turn_of(*this); });

  held_ = size_;
  registry.link_to(this) = std::exchange(next_in_queue_, nullptr);
  // The sort put a guard's write claim after its read claims, so a write decides the new state.
  for (const Claim& claim : wanted) {
    if (--claim.guard()->queued_ == 0)
      claim.guard()->user_ = claim.writes() ? self : uintptr_t{Guard::kReaders};
  }
  awaited_ = registry.queue != nullptr || forking;
}

void Locker::wake() noexcept {
  Registry& registry = Registry::get();
  const std::lock_guard guard(registry.mutex);
  awaited_ = false;
  registry.notify();
}

}  // namespace stw
