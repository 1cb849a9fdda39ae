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

#include "cuda/kernels/for_each.hpp"

namespace stw::cuda {

// The bodies are parameters of the kernel, so they need no upload.
template <class Body>
struct Jobs {
  static constexpr size_t kMost = 32;

  unsigned first_blocks[kMost + 1];  // the grid's size where there is no job
  alignas(Body) char bodies[kMost][sizeof(Body)];
};

template <class Body>
__global__ void __launch_bounds__(kBlock, kBlocksAtOnce<Body>)
    run_jobs(const Parameter<Jobs<Body>> __grid_constant__ given) {
  if (is_stopped<Body>(given.prologue)) return;
  const Jobs<Body>& jobs = given.work;
  size_t job = 0;
  for (size_t step = Jobs<Body>::kMost / 2; step > 0; step /= 2)
    job += blockIdx.x >= jobs.first_blocks[job + step] ? step : 0;
  const unsigned first = jobs.first_blocks[job];
  (*reinterpret_cast<const Body*>(jobs.bodies[job]))(
      int64_t{blockIdx.x - first} * blockDim.x + threadIdx.x,
      int64_t{jobs.first_blocks[job + 1] - first} * blockDim.x);
}

class Batch {
 public:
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

  const Device& device() const { return stream_.device(); }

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
    const int64_t wanted = std::accumulate(link.wanted.begin(), link.wanted.end(), int64_t{0});
    const int64_t block = block_size(stream, wanted, link.min_block);
    // The jobs share one grid's limit, which is lower since a block must first find its job.
    const int64_t per_block =
        std::max(block, divide_up(wanted, grid_size(stream, wanted, block, kManyWaves / 2)));
    for (size_t first = 0; first < link.wanted.size(); first += Jobs<Body>::kMost) {
      const size_t count = std::min(link.wanted.size() - first, size_t{Jobs<Body>::kMost});
      const char* bodies = link.bodies.data() + first * sizeof(Body);
      if (count == 1) {
        start<Body>(stream, reinterpret_cast<const void*>(run_threads<Body>),
                    *reinterpret_cast<const Body*>(bodies),
                    grid_size(stream, link.wanted[first], block), block);
        continue;
      }
      Jobs<Body> jobs = {};
      std::memcpy(jobs.bodies, bodies, count * sizeof(Body));
      for (size_t i = 0; i < Jobs<Body>::kMost; ++i) {
        const int64_t blocks = i < count ? divide_up(link.wanted[first + i], per_block) : 0;
        jobs.first_blocks[i + 1] = jobs.first_blocks[i] + static_cast<unsigned>(blocks);
      }
      start<Body>(stream, reinterpret_cast<const void*>(run_jobs<Body>), jobs,
                  jobs.first_blocks[count], block);
    }
  }

  Stream& stream_;
  std::vector<std::vector<Link>> places_;
  size_t place_ = 0;
  int64_t ranks_ = 0;
};

}  // namespace stw::cuda
