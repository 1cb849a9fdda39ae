// What a second device adds to the conformance suite: moving data, and faults that arrive late.

#include <catch2/catch.hpp>
#include <cstdlib>
#include <strewn/strewn.hpp>

using Catch::Contains;
using Floats = std::vector<float>;
using Ids = std::vector<int64_t>;

namespace {

strewn::Context on_device(const std::string& suffix = "") {
  strewn::Context context;
  context.check(stw_backend_load(context.get(), std::getenv("STREWN_TEST_BACKEND")));
  context.set_device(std::getenv("STREWN_TEST_DEVICE") + suffix);
  return context;
}

strewn::Tensor table(const strewn::Context& context) {
  return strewn::tensor(context, {4, 2}, Floats{1, 2, 3, 4, 5, 6, 7, 8});
}

}  // namespace

TEST_CASE("data changes device only by transfer, but host indices are uploaded") {
  const strewn::Context host;
  const strewn::Context device = on_device();
  const strewn::Tensor ids = strewn::tensor(host, {2}, Ids{3, 0});
  CHECK_THROWS_WITH(strewn::take(device, table(host), ids, 0), Contains("data is on cpu"));
  CHECK_THROWS_WITH(strewn::take(host, table(device), ids, 0), Contains("data is on mock:0"));
  CHECK_THROWS_WITH(strewn::relu(on_device(":1"), table(device)), Contains("is on mock:1"));

  const strewn::Tensor rows = strewn::take(device, strewn::transfer(device, table(host)), ids, 0);
  CHECK(rows.device() == "mock:0");
  CHECK(device.last_provider() == "mock");
  const strewn::Tensor back = strewn::transfer(host, strewn::transpose(device, rows, {}));
  CHECK(back.device() == "cpu");
  CHECK(strewn::read<float>(host, back) == Floats{7, 1, 8, 2});
}

TEST_CASE("a device that is missing says so, and the context stays where it was") {
  const strewn::Context device = on_device();
  CHECK_THROWS_WITH(device.set_device("mock:7"), Contains("devices 0 and 1"));
  CHECK_THROWS_WITH(device.set_device("absent"), Contains("libstrewn-absent.so"));
  CHECK(device.device() == "mock:0");
}

TEST_CASE("a bad index on a device is reported at the next wait, and drops the step on top of it") {
  const strewn::Context device = on_device();
  const strewn::Tensor weights = table(device);
  strewn::set_requires_grad(device, weights, true);
  stw_optimizer_options options = strewn::optimizer_options(STW_ADAM);
  options.learning_rate = 0.5;
  const strewn::Optimizer optimizer(device, {weights}, options);
  const auto train = [&](const Ids& ids) {
    strewn::backward(device, strewn::embedding(device, weights, strewn::tensor(device, {2}, ids)));
    optimizer.step(device);
  };

  train({1, 4});
  CHECK_THROWS_WITH(device.synchronize(), "embedding: indices[1] is 4, outside [0, 4)");
  CHECK(strewn::read<float>(device, weights) == Floats{1, 2, 3, 4, 5, 6, 7, 8});

  // Only Adam's first step moves by exactly the rate, so the dropped one was not counted.
  train({1, 1});
  CHECK_THAT(strewn::read<float>(device, weights),
             Catch::Approx(Floats{1, 2, 2.5, 3.5, 5, 6, 7, 8}));
}

TEST_CASE("a device's tensors are saved like any others, and outlive their context") {
  const strewn::Context host;
  const strewn::Archive archive(host);
  archive.set_tensor(host, "table", table(on_device()));
  const auto bytes = strewn::read<uint8_t>(host, archive.save_bytes(host));
  const strewn::Tensor loaded = strewn::Archive::load_bytes(host, bytes).tensor(host, "table");
  CHECK(strewn::read<float>(host, loaded) == Floats{1, 2, 3, 4, 5, 6, 7, 8});
}
