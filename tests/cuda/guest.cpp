// Strewn inside a program that uses the GPU too. The emulator ends the process at a call that would
// invalidate that program's capture of a graph.

#include <dlpack/dlpack.h>

#include "emulator.hpp"
#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

class Guest : public DeviceFixture {
 public:
  Guest() { cudaStreamCreateWithFlags(&hosts_stream, cudaStreamDefault); }
  Guest(const Guest&) = delete;
  Guest& operator=(const Guest&) = delete;
  ~Guest() {
    stw_context_set_device(context.get(), "cpu", nullptr);
    cudaStreamDestroy(hosts_stream);
  }

  template <class Work>
  void while_capturing(const Work& work) const {
    cudaStreamBeginCapture(hosts_stream, cudaStreamCaptureModeGlobal);
    work();
    cudaStreamEndCapture(hosts_stream, nullptr);
  }

  DLManagedTensor* lend(const Tensor& tensor, void* stream) const {
    DLManagedTensor* lent = nullptr;
    context.check(stw_tensor_to_legacy_dlpack_async(context.get(), tensor.get(), stream, &lent));
    return lent;
  }

  // What a kernel of the host's would read now, on its stream.
  std::array<float, 2> seen_by_host(DLManagedTensor* lent) const {
    std::array<float, 2> seen{};
    cudaStreamSynchronize(hosts_stream);
    emulator::peek(seen.data(), lent->dl_tensor.data, sizeof seen);
    lent->deleter(lent);
    return seen;
  }

  emulator::HostProgram host;
  cudaStream_t hosts_stream = nullptr;
};

TEST_CASE_METHOD(Guest, "a context on its own stream works while the host captures a graph") {
  DLManagedTensor* lent = lend(table(), hosts_stream);
  while_capturing([&] {
    lent->deleter(lent);
    stw_memory_trim();
    const Context opened = device_context();
    CHECK(read<float>(opened, negate(opened, f32({1, 2}))) == std::vector<float>{-1, -2});
  });
}

TEST_CASE_METHOD(Guest, "a stream that captures is refused, and works again afterwards") {
  cudaStream_t stream = GENERATE(false, true) ? cudaStreamLegacy : hosts_stream;
  context.set_device("cuda", stream);
  const Tensor data = table();
  while_capturing([&] {
    const auto refused = Contains("is capturing a CUDA graph");
    CHECK_THROWS_WITH(Context().set_device("cuda", stream), refused);
    CHECK_THROWS_WITH(negate(context, data), refused);
    CHECK_THROWS_WITH(copy_into(context, data, data), refused);
    CHECK_THROWS_WITH(read<float>(context, data), refused);
    CHECK_THROWS_WITH(context.synchronize(), refused);
  });
  CHECK(text(data) == "[[1,2],[3,4],[5,6],[7,8]]");
}

TEST_CASE_METHOD(Guest, "tensors and contexts may be released while their stream captures") {
  context.set_device("cuda", hosts_stream);
  Tensor small = table(), large = full(context, STW_U8, {200 << 20}, 0);
  const int64_t blocks = (stw_memory_trim(), emulator::live_blocks());
  while_capturing([&] {
    small = large = Tensor();
    context = Context();
  });
  stw_memory_trim();
  CHECK(emulator::live_blocks() == blocks - 2);
}

TEST_CASE_METHOD(Guest, "an export makes the consumer's stream wait, and not the host") {
  const Tensor data = negate(context, f32({1, 2}));
  const int64_t waits = emulator::counts.waits;
  DLManagedTensor *unordered = lend(data, nullptr), *ordered = lend(data, hosts_stream);
  unordered->deleter(unordered);
  CHECK(emulator::counts.waits == waits);
  CHECK(seen_by_host(ordered) == std::array<float, 2>{-1, -2});
}

TEST_CASE_METHOD(Guest, "an export to a stream that captures is ready at once") {
  const Tensor data = negate(context, f32({1, 2}));
  DLManagedTensor* lent = nullptr;
  while_capturing([&] { lent = lend(data, hosts_stream); });
  CHECK(seen_by_host(lent) == std::array<float, 2>{-1, -2});
}

TEST_CASE_METHOD(Guest, "an export waits for ids to be checked, and a bad one fails it") {
  const Tensor rows = take(context, table(), i64({9}), 0);
  CHECK_THROWS_WITH(lend(rows, hosts_stream), Contains("indices[0] is 9"));
  const int64_t waits = emulator::counts.waits;
  DLManagedTensor* lent = lend(table(), hosts_stream);
  CHECK(emulator::counts.waits == waits);
  CHECK(seen_by_host(lent) == std::array<float, 2>{1, 2});
}

TEST_CASE_METHOD(Guest, "a consumer that never lets the host wait still hears of a bad index") {
  context.set_device("cuda", hosts_stream);
  const Tensor data = table();
  const Tensor rows = negate(context, take(context, data, i64({9}), 0));
  CHECK(seen_by_host(lend(rows, nullptr)) == std::array<float, 2>{0, 0});
  CHECK_THROWS_WITH(lend(data, nullptr), Contains("indices[0] is 9"));
  CHECK(seen_by_host(lend(data, nullptr)) == std::array<float, 2>{1, 2});
}

TEST_CASE_METHOD(Guest, "exported memory comes back, with few waits") {
  stw_memory_trim();
  const int64_t blocks = emulator::live_blocks(), waits = emulator::counts.waits;
  for (int i = 0; i < 5000; ++i) {
    DLManagedTensor* lent = lend(full(context, STW_F32, {2}, 1), nullptr);
    lent->deleter(lent);
  }
  CHECK(emulator::live_blocks() - blocks < 1000);
  CHECK(emulator::counts.waits - waits == 1);
}

}  // namespace
}  // namespace strewn::tests
