// Kernels reach the GPU as CUDA graphs. A call lists its kernels, and the graph that an earlier
// call made of the same ones is replayed, with the parameters that differ set anew. That costs the
// host less than plain launches do, even for one kernel, and all of a list starts or none does.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "cuda/toolkit/failure.hpp"

namespace stw::cuda {

class Launches {
 public:
  struct Launch {
    const void* kernel;  // it has one parameter
    unsigned blocks, block;
    size_t first_byte, bytes;
  };

  bool is_empty() const { return launches_.empty(); }
  void clear();

  // Gives the place of the parameter, which starts as zeros.
  size_t add(const void* kernel, unsigned blocks, unsigned block, size_t bytes);
  char* parameter_at(size_t place) { return parameters_.data() + place; }

  // All the parameters, whose pointers are aligned.
  std::span<const uintptr_t> words() const {
    return {reinterpret_cast<const uintptr_t*>(parameters_.data()),
            parameters_.size() / sizeof(uintptr_t)};
  }

  // Queues the list, and clears it.
  void submit(cudaStream_t stream);

 private:
  class Replay {
   public:
    explicit Replay(const Launches& list);
    void update(const Launches& list);
    void launch(cudaStream_t stream) const { check(cudaGraphLaunch(executable_.get(), stream)); }

   private:
    // The graph stays, since its nodes name those of the executable.
    std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)> graph_{nullptr, cudaGraphDestroy};
    std::unique_ptr<CUgraphExec_st, decltype(&cudaGraphExecDestroy)> executable_{
        nullptr, cudaGraphExecDestroy};
    std::vector<cudaGraphNode_t> nodes_;
    std::vector<Launch> launches_;
    std::vector<char> parameters_;
  };

  std::vector<Launch> launches_;
  std::vector<char> parameters_;
  std::vector<const void*> kernels_;
  std::map<std::vector<const void*>, Replay> replays_;
  size_t nodes_ = 0;  // in all replays
};

}  // namespace stw::cuda
