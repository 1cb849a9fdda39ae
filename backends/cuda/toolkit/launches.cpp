#include "cuda/toolkit/launches.hpp"

#include <cuda.h>

#include <cstring>

#include "contract/rounding.hpp"

namespace stw::cuda {
namespace {

constexpr size_t kParameterAlignment = 16;
// Beyond this many the graphs are all dropped, and those still in use are made again.
constexpr size_t kMaxKeptNodes = 8192;

// Passes a launch to `use` as CUDA describes a node.
template <class Use>
void as_node(const Launches::Launch& launch, const std::vector<char>& parameters, const Use& use) {
  size_t bytes = launch.bytes;
  // NOLINTBEGIN(performance-no-int-to-ptr): CUDA's markers
  void* buffer[] = {CU_LAUNCH_PARAM_BUFFER_POINTER,
                    const_cast<char*>(&parameters[launch.first_byte]), CU_LAUNCH_PARAM_BUFFER_SIZE,
                    &bytes, CU_LAUNCH_PARAM_END};
  // NOLINTEND(performance-no-int-to-ptr)
  const cudaKernelNodeParams node = {.func = const_cast<void*>(launch.kernel),
                                     .gridDim = dim3(launch.blocks),
                                     .blockDim = dim3(launch.block),
                                     .extra = buffer};
  check(use(&node));
}

}  // namespace

Launches::Replay::Replay(const Launches& list)
    : nodes_(list.launches_.size()), launches_(list.launches_), parameters_(list.parameters_) {
  cudaGraph_t graph = nullptr;
  check(cudaGraphCreate(&graph, 0));
  graph_.reset(graph);
  for (size_t i = 0; i < nodes_.size(); ++i) {
    as_node(launches_[i], parameters_, [&](const cudaKernelNodeParams* node) {
      return cudaGraphAddKernelNode(&nodes_[i], graph, i > 0 ? &nodes_[i - 1] : nullptr, i > 0,
                                    node);
    });
  }
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, graph, 0));
  executable_.reset(executable);
}

// Launches that are already queued keep the parameters that they had.
void Launches::Replay::update(const Launches& list) {
  for (size_t i = 0; i < nodes_.size(); ++i) {
    const Launch& wanted = list.launches_[i];
    const char* given = &list.parameters_[wanted.first_byte];
    char* held = &parameters_[wanted.first_byte];
    if (wanted.blocks == launches_[i].blocks && wanted.block == launches_[i].block &&
        std::memcmp(given, held, wanted.bytes) == 0)
      continue;
    as_node(wanted, list.parameters_, [&](const cudaKernelNodeParams* node) {
      return cudaGraphExecKernelNodeSetParams(executable_.get(), nodes_[i], node);
    });
    launches_[i] = wanted;
    std::memcpy(held, given, wanted.bytes);
  }
}

void Launches::clear() {
  launches_.clear();
  parameters_.clear();
  kernels_.clear();
}

size_t Launches::add(const void* kernel, unsigned blocks, unsigned block, size_t bytes) {
  const size_t place = round_up(parameters_.size(), kParameterAlignment);
  parameters_.resize(place + bytes);
  launches_.push_back({kernel, blocks, block, place, bytes});
  kernels_.push_back(kernel);
  return place;
}

void Launches::submit(cudaStream_t stream) {
  if (is_empty()) return;
  auto found = replays_.find(kernels_);
  if (found == replays_.end()) {
    if (nodes_ > kMaxKeptNodes) replays_.clear(), nodes_ = 0;
    found = replays_.try_emplace(kernels_, *this).first;
    nodes_ += kernels_.size();
  } else {
    found->second.update(*this);
  }
  found->second.launch(stream);
  clear();
}

}  // namespace stw::cuda
