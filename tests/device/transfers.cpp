// How data gets to a device and back, and passes between its contexts and to other libraries.

#include <dlpack/dlpack.h>

#include <thread>

#include "support/fixture.hpp"
#include "support/process.hpp"

namespace strewn::tests {
namespace {

TEST_CASE_METHOD(DeviceFixture,
                 "data changes device only by transfer, but host indices are uploaded") {
  const Fixture host;
  const Tensor ids = host.i64({3, 0});
  CHECK_THROWS_WITH(take(context, host.table(), ids, 0), Contains("data is on cpu"));
  CHECK_THROWS_WITH(take(host.context, table(), ids, 0),
                    Contains("data is on " + context.device()));

  const Tensor rows = take(context, transfer(context, host.table()), ids, 0);
  CHECK(rows.device() == context.device());
  CHECK(context.last_provider() + ":0" == context.device());
  const Tensor back = transfer(host.context, transpose(context, rows, {}));
  CHECK(back.device() == "cpu");
  CHECK(host.text(back) == "[[7,1],[8,2]]");
}

TEST_CASE_METHOD(DeviceFixture,
                 "a device that is missing says so, and the context stays where it was") {
  const std::string name = context.device();
  CHECK_THROWS_WITH(context.set_device(name + "999"),
                    Contains("there is no " + name.substr(0, name.size() - 1) + "999"));
  CHECK_THROWS_WITH(context.set_device("absent"), Contains("libstrewn-absent.so"));
  CHECK(context.device() == name);
  CHECK(text(table()) == "[[1,2],[3,4],[5,6],[7,8]]");
}

TEST_CASE_METHOD(DeviceFixture, "a host buffer can be refilled as soon as its upload returns") {
  const int64_t size = GENERATE(3, 100'003, 1'500'007);
  std::vector<int32_t> buffer(size);
  Tensors uploads;
  for (int32_t round = 0; round < 12; ++round) {
    for (int32_t i = 0; i < size; ++i) buffer[i] = round + i;
    uploads.push_back(tensor(context, {size}, buffer));
  }
  for (int32_t round = 0; round < 12; ++round) {
    for (int32_t i = 0; i < size; ++i) buffer[i] = round + i;
    CHECK((read<int32_t>(context, uploads[round]) == buffer));
  }
}

TEST_CASE_METHOD(DeviceFixture,
                 "a device's tensors are saved like any others, and outlive their context") {
  const Fixture host;
  const Archive archive(host.context);
  archive.set_tensor(host.context, "table", table());
  context = Context();
  const auto file = read<uint8_t>(host.context, archive.save_bytes(host.context));
  const Tensor loaded = Archive::load_bytes(host.context, file).tensor(host.context, "table");
  CHECK(host.text(loaded) == "[[1,2],[3,4],[5,6],[7,8]]");
}

TEST_CASE_METHOD(DeviceFixture, "contexts see each other's work in the order of the calls") {
  const Context second = device_context();
  const Context third = device_context();
  Tensor shared = f32({1, 2, 3});
  const Tensor before = negate(second, shared);
  index_add_inplace(third, shared, tensor(third, {1}, std::array{0}), full(third, STW_F32, {1}, 10),
                    0);
  const Tensor after = negate(second, shared);
  const Tensor last = negate(third, shared);
  shared = f32({0, 0, 0});
  context.synchronize();
  CHECK(read<float>(second, before) == std::vector<float>{-1, -2, -3});
  CHECK(read<float>(second, after) == std::vector<float>{-11, -2, -3});
  CHECK(read<float>(context, last) == std::vector<float>{-11, -2, -3});
}

TEST_CASE_METHOD(DeviceFixture, "threads serve one table, and a context can change threads") {
  const Tensor data = table();
  std::array<std::vector<float>, 4> sums;
  std::vector<std::thread> threads;
  threads.reserve(sums.size());
  for (int32_t row = 0; row < 4; ++row) {
    threads.emplace_back([&, row, own = device_context()] {
      Tensor sum = full(own, STW_F32, {2}, 0);
      for (int i = 0; i < 100; ++i)
        sum = add(own, sum, take(own, data, tensor(own, {}, std::array{row}), 0));
      sums[row] = read<float>(own, sum);
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(sums ==
        std::array<std::vector<float>, 4>{{{100, 200}, {300, 400}, {500, 600}, {700, 800}}});
}

TEST_CASE_METHOD(DeviceFixture, "lent device memory goes back only when the work on it is done") {
  // Another library, which reuses its memory at once.
  struct Lender {
    Context context = device_context();
    Tensor memory = full(context, STW_F32, {3}, 7);
  } lender;
  DLManagedTensor* exported = nullptr;
  lender.context.check(
      stw_tensor_to_legacy_dlpack(lender.context.get(), lender.memory.get(), &exported));
  CHECK(exported->dl_tensor.device.device_type != kDLCPU);
  CHECK(exported->dl_tensor.data == stw_tensor_data(lender.memory.get()));
  DLManagedTensor lent = {exported->dl_tensor, &lender, [](DLManagedTensor* self) {
                            const auto& [owner, memory] = *static_cast<Lender*>(self->manager_ctx);
                            copy_into(owner, full(owner, STW_F32, {3}, 0), memory);
                            owner.synchronize();
                          }};
  stw_tensor* imported = nullptr;
  CHECK(stw_tensor_from_legacy_dlpack(Context().get(), &lent, &imported) == STW_ERROR_BACKEND);
  context.check(stw_tensor_from_legacy_dlpack(context.get(), &lent, &imported));
  const Tensor result = negate(context, Tensor::adopt(imported));
  CHECK(text(lender.memory) == "[0,0,0]");
  CHECK(text(result) == "[-7,-7,-7]");
  exported->deleter(exported);
}

TEST_CASE_METHOD(DeviceFixture,
                 "exported memory is not reused under work that another library has queued") {
  DLManagedTensor* exported = nullptr;
  context.check(stw_tensor_to_legacy_dlpack(context.get(), f32({7, 8}).get(), &exported));
  const Context consumer = device_context();
  DLManagedTensor view = {exported->dl_tensor};
  stw_tensor* imported = nullptr;
  consumer.check(stw_tensor_from_legacy_dlpack(consumer.get(), &view, &imported));
  const Tensor operand = Tensor::adopt(imported);
  const Tensor result = negate(consumer, operand);
  exported->deleter(exported);
  CHECK(text(f32({0, 0})) == "[0,0]");
  CHECK(text(result) == "[-7,-8]");
}

TEST_CASE_METHOD(DeviceFixture, "running out of device memory fails one call") {
  CHECK_THAT(REPORT_OF(full(context, STW_U8, {int64_t{1} << 44}, 0)), Contains("out of memory"));
  CHECK(stw_error_status(context.get()) == STW_ERROR_MEMORY);
  stw_memory_trim();
  CHECK(text(table()) == "[[1,2],[3,4],[5,6],[7,8]]");
}

TEST_CASE_METHOD(DeviceFixture, "a forked child is told that the device is its parent's") {
  Tensor data = table();
  const std::string name = context.device();
  CHECK(outcome_in_child([&] {
          const auto refused = [](const auto& call) {
            return failure_of(call).message.find("fork") != std::string::npos;
          };
          const bool told = refused([&] { negate(context, data); }) &&
                            refused([&] { read<float>(context, data); }) &&
                            refused([&] { Context().set_device(name); });
          data = Tensor();
          context = Context();
          stw_memory_trim();
          return told && text(table()) == "[[1,2],[3,4],[5,6],[7,8]]";
        }) == "true");
  CHECK(text(negate(context, data)) == "[[-1,-2],[-3,-4],[-5,-6],[-7,-8]]");
}

}  // namespace
}  // namespace strewn::tests
