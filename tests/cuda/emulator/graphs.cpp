// Graphs that are one chain of kernels, each with one parameter. A kernel that reads the host's
// arguments runs after they are gone, which AddressSanitizer reports.

#include <cuda.h>

#include <deque>
#include <vector>

#include "machine.hpp"

namespace {

constexpr size_t kMaxParameterBytes = 32764;

}  // namespace

struct CUgraphNode_st {
  CUgraphNode_st(const cudaKernelNodeParams& given, size_t place)
      : kernel(reinterpret_cast<void (*)(const void*)>(given.func)),
        grid(given.gridDim),
        block(given.blockDim),
        place(place) {
    void** extra = given.extra;
    // NOLINTBEGIN(performance-no-int-to-ptr): CUDA's markers
    emulator::require(!given.kernelParams && extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER &&
                          extra[2] == CU_LAUNCH_PARAM_BUFFER_SIZE && !extra[4],
                      "a kernel's parameters come as one buffer");
    // NOLINTEND(performance-no-int-to-ptr)
    const auto* bytes = static_cast<const char*>(extra[1]);
    parameter.assign(bytes, bytes + *static_cast<const size_t*>(extra[3]));
  }

  bool is_within_limits() const {
    return grid.x > 0 && grid.x <= INT32_MAX && block.x > 0 && block.x <= emulator::kLargestBlock &&
           parameter.size() <= kMaxParameterBytes;
  }

  void run() const {
    emulator::run_grid(grid, block, [&] { kernel(parameter.data()); });
  }

  void (*kernel)(const void*);
  dim3 grid, block;
  size_t place;
  std::vector<char> parameter;
};

struct CUgraph_st {
  std::deque<CUgraphNode_st> nodes;
};

struct CUgraphExec_st : CUgraph_st {};

using namespace emulator;

cudaError_t cudaGraphCreate(cudaGraph_t* pGraph, unsigned /*flags*/) {
  const Entry entry;
  *pGraph = new CUgraph_st;
  return cudaSuccess;
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* pGraphNode, cudaGraph_t graph,
                                   const cudaGraphNode_t* pDependencies, size_t numDependencies,
                                   const cudaKernelNodeParams* pNodeParams) {
  const Entry entry;
  require(graph->nodes.empty() ? numDependencies == 0
                               : numDependencies == 1 && *pDependencies == &graph->nodes.back(),
          "each kernel of a graph follows the one before");
  *pGraphNode = &graph->nodes.emplace_back(*pNodeParams, graph->nodes.size());
  return (*pGraphNode)->is_within_limits() ? cudaSuccess : failed(cudaErrorInvalidValue);
}

// Loading the kernels takes memory too.
cudaError_t cudaGraphInstantiate(cudaGraphExec_t* pGraphExec, cudaGraph_t graph,
                                 unsigned long long /*flags*/) {
  const Entry entry;
  if (!may_allocate()) return failed(cudaErrorMemoryAllocation);
  ++counts.graphs_made;
  *pGraphExec = new CUgraphExec_st{*graph};
  return cudaSuccess;
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t hGraphExec, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* pNodeParams) {
  const Entry entry;
  CUgraphNode_st changed(*pNodeParams, node->place);
  require(changed.kernel == node->kernel, "a node keeps its kernel");
  if (!changed.is_within_limits()) return failed(cudaErrorInvalidValue);
  hGraphExec->nodes.at(node->place) = std::move(changed);
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream) {
  const Entry entry;
  ++counts.graph_launches;
  for (const CUgraphNode_st& node : graphExec->nodes) queue(stream, [node] { node.run(); });
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec) {
  delete graphExec;
  return cudaSuccess;
}
