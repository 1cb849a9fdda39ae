// Many tables in one launch. Each table queues its chain of kernels on a Batch as it would on the
// stream, and the links that have the same place and the same code then share a grid.
//
//   Batch(stream, tables, [](Batch& batch, const Table& table) { for_each(batch, ...); }).run();
//
// Chains must not depend on each other. A batch counts as one launch for faults: one that it finds
// stops only what follows it.
#pragma once

#include <cstring>
#include <numeric>
#include <utility>

#include "cuda/kernels/launch.hpp"

namespace stw::cuda {

// The bodies are parameters of the kernel, so they need no upload.
template <class Body>
struct Jobs {
  static constexpr size_t kMost =
      std::min<size_t>(32, (kMaxParameterBytes - sizeof(Faults)) / (sizeof(Body) + 16));

  unsigned first_blocks[kMost + 1];
  alignas(Body) char bodies[kMost][sizeof(Body)];
};

template <class Body>
__global__ void __launch_bounds__(kBlock, kMinBlocksAtOnce)
    run_jobs(const Jobs<Body> __grid_constant__ jobs, const Faults faults) {
  if (follows_fault(faults)) return;
  int job = 0;
  while (blockIdx.x >= jobs.first_blocks[job + 1]) ++job;
  const unsigned first = jobs.first_blocks[job];
  (*reinterpret_cast<const Body*>(jobs.bodies[job]))(
      int64_t{blockIdx.x - first} * blockDim.x + threadIdx.x,
      int64_t{jobs.first_blocks[job + 1] - first} * blockDim.x);
}

class Batch {
 public:
  explicit Batch(Stream& stream) : stream_(stream) {}

  // Calls `chain(batch, item)` for each item.
  template <class Items, class Chain>
  Batch(Stream& stream, Items&& items, const Chain& chain) : stream_(stream) {
    for (auto&& item : items) {
      place_ = 0;
      chain(*this, item);
    }
  }

  void run() const {
    for (const std::vector<Link>& links : places_) {
      for (const Link& link : links) link.run(stream_, link);
    }
    stream_.count_launch();
  }

  template <class T>
  T* scratch(int64_t count) {
    return stream_.scratch<T>(count);
  }

  // For a kernel that reports with ranks below `ranks`. Its faults lose to those of earlier chains.
  Faults faults(int64_t ranks, int64_t item = 0) {
    Faults faults = stream_.faults(item);
    faults.first_rank = std::exchange(ranks_, ranks_ + ranks);
    return faults;
  }

  template <class Body>
  friend void launch(Batch& batch, int64_t wanted, const Body& body, int64_t min_block = kWarp) {
    if (wanted == 0) return;
    Link& link = batch.next_link(run_link<Body>);
    const auto* bytes = reinterpret_cast<const char*>(&body);
    link.bodies.insert(link.bodies.end(), bytes, bytes + sizeof body);
    link.wanted.push_back(wanted);
    link.min_block = std::max(link.min_block, min_block);
  }

 private:
  struct Link {
    void (*run)(Stream&, const Link&);
    std::vector<char> bodies;
    std::vector<int64_t> wanted;
    int64_t min_block = kWarp;
  };

  Link& next_link(decltype(Link::run) run) {
    if (place_ == places_.size()) places_.emplace_back();
    std::vector<Link>& links = places_[place_++];
    const auto found = std::ranges::find(links, run, &Link::run);
    return found != links.end() ? *found : links.emplace_back(Link{run});
  }

  template <class Body>
  static void run_link(Stream& stream, const Link& link) {
    const int64_t block =
        block_size(stream, std::accumulate(link.wanted.begin(), link.wanted.end(), int64_t{0}),
                   link.min_block);
    for (size_t first = 0; first < link.wanted.size(); first += Jobs<Body>::kMost) {
      const size_t count = std::min(link.wanted.size() - first, size_t{Jobs<Body>::kMost});
      const char* bodies = link.bodies.data() + first * sizeof(Body);
      if (count == 1) {
        start(stream, run_threads<Body>, *reinterpret_cast<const Body*>(bodies),
              grid_size(stream, link.wanted[first], block), block);
        continue;
      }
      Jobs<Body> jobs = {};
      std::memcpy(jobs.bodies, bodies, count * sizeof(Body));
      for (size_t i = 0; i < count; ++i) {
        jobs.first_blocks[i + 1] =
            jobs.first_blocks[i] + grid_size(stream, link.wanted[first + i], block);
      }
      start(stream, run_jobs<Body>, jobs, jobs.first_blocks[count], block);
    }
  }

  Stream& stream_;
  std::vector<std::vector<Link>> places_;
  size_t place_ = 0;
  int64_t ranks_ = 0;
};

}  // namespace stw::cuda
