// Many callers, many calls and few cores.
#include <fstream>
#include <thread>

#include "robustness/system.hpp"
#include "runtime/model.hpp"
#include "support/files.hpp"
#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

Graph captured_loss(const Context& context, const Batch& example) {
  const Model model(context, STW_F32, 3000, 24);
  Capture capture(context);
  capture.input("ids", example.ids);
  capture.input("labels", example.labels);
  for (size_t i = 0; i < model.parameters.size(); ++i)
    capture.parameter(std::to_string(i), model.parameters[i]);
  capture.output("loss", model.loss(context, example));
  return capture.end();
}

float loss_of(const Context& context, const Graph& graph, const Batch& batch) {
  return item<float>(context, graph.run(context, {batch.ids, batch.labels})[0]);
}

TEST_CASE_METHOD(Fixture, "32 threads serve one model while another trains a copy", "[threads]") {
  constexpr int kServers = 32;
  set_threads(4);
  std::vector<Batch> batches;
  batches.reserve(kServers);
  for (int i = 0; i < kServers; ++i) batches.emplace_back(context, 3000, 1 + i * i, 10);
  const Graph model = captured_loss(context, batches[0]);
  const auto train_a_copy = [&] {
    const Context own;
    const Graph tuned = model.copy(own);
    const Optimizer optimizer(own, tuned.parameters(own), optimizer_options(STW_ADAM));
    for (const Batch& batch : batches) tuned.step(own, optimizer, {batch.ids, batch.labels});
    return loss_of(own, tuned, batches.back());
  };
  const Graph twin = model.copy(context);
  std::vector<float> alone(kServers);
  for (int i = 0; i < kServers; ++i) alone[i] = loss_of(context, twin, batches[i]);

  std::atomic<int> wrong = 0;
  float trained = 0;
  {
    std::vector<std::jthread> servers(kServers);
    for (int i = 0; i < kServers; ++i) {
      servers[i] = std::jthread([&, i](const std::stop_token& stop) {
        const Context own;
        own.set_recording(i % 2 == 0);
        for (int round = 0; round < 20 || !stop.stop_requested(); ++round) {
          const int next = (i + round) % kServers;
          wrong += loss_of(own, model, batches[next]) != alone[next];
          std::this_thread::yield();
        }
      });
    }
    trained = train_a_copy();
  }
  CHECK(wrong == 0);
  CHECK(trained == train_a_copy());
  CHECK(trained < alone.back());
}

TEST_CASE_METHOD(Fixture, "memory stays level over a million calls") {
  const Model model(context, STW_F32, 3000, 4);
  const Optimizer optimizer = optimizer_for(model.parameters, STW_ADAGRAD, 0.01);
  const Graph graph = captured_loss(context, Batch(context, 3000, 1, 1));
  const Tensor outside = i64({3000});
  // A round draws twice, takes a step in five calls, runs a graph, reads its result and fails once.
  const auto held_after = [&](int64_t rounds) {
    for (int64_t round = 0; round < rounds; ++round) {
      const Batch batch(context, 3000, 1 + round % 4, 1 + round % 5);
      model.train(context, optimizer, batch);
      loss_of(context, graph, batch);
      stw_tensor* out = nullptr;
      stw_take(context.get(), model.parameters[0].get(), outside.get(), 0, nullptr, &out);
    }
    return std::array{heap_blocks(), stw_memory_count(STW_LIVE_TENSORS),
                      stw_memory_count(STW_LIVE_BYTES) + stw_memory_count(STW_CACHED_BYTES)};
  };
  const auto early = held_after(1000);
  const auto late = held_after(100'000);
  CHECK(late[0] == early[0]);
  CHECK(late[1] == early[1]);
  CHECK(late[2] <= early[2] + 4096);
}

class ControlGroups : public Fixture {
 public:
  int64_t budget_with(const std::vector<std::pair<std::string, std::string>>& files) const {
    const TemporaryFolder folder;
    const std::string root = folder / "root";
    for (const auto& [name, contents] : files) {
      std::filesystem::create_directories(std::filesystem::path(root + name).parent_path());
      write_file(root + name, contents);
    }
    move_control_groups(root.c_str());
    set_threads(0);
    move_control_groups(nullptr);
    return stw_num_threads();
  }
};

TEST_CASE_METHOD(ControlGroups, "the default budget follows the container's CPU quota") {
  const int64_t cores = budget_with({});
  const auto under = [&](const char* group, const char* quota) {
    return budget_with({{"/proc/self/cgroup", "0::/pod/app\n"},
                        {"/sys/fs/cgroup" + std::string(group) + "/cpu.max", quota}});
  };
  CHECK(under("/pod/app", "max 100000\n") == cores);
  CHECK(under("/pod/app", "50000 100000\n") == 1);
  CHECK(under("/pod/app", "150000 100000\n") == std::min<int64_t>(cores, 2));
  CHECK(under("/pod", "100000 100000\n") == 1);
  CHECK(under("", "100000 100000\n") == 1);
  CHECK(under("/other", "100000 100000\n") == cores);
  for (const auto& [quota, expected] : {std::pair{"-1", cores}, {"20000", 1}}) {
    CHECK(budget_with({{"/proc/self/cgroup", "5:memory:/app\n3:cpu,cpuacct:/app\n"},
                       {"/sys/fs/cgroup/cpu,cpuacct/app/cpu.cfs_quota_us", quota},
                       {"/sys/fs/cgroup/cpu,cpuacct/app/cpu.cfs_period_us", "100000"}}) ==
          expected);
  }
}

TEST_CASE_METHOD(ControlGroups, "a version 1 quota is found in every order and layout") {
  const int64_t cores = budget_with({});
  const auto budget = [&](const char* group, const std::string& folder, const char* mount = "") {
    return budget_with({{"/proc/self/cgroup", std::string("5:cpuset:/\n") + group + "\n0::/\n"},
                        {"/proc/self/mountinfo", mount},
                        {folder + "/cpu.cfs_quota_us", "100000"},
                        {folder + "/cpu.cfs_period_us", "100000"}});
  };
  for (const char* group : {"4:cpu:/app", "4:cpu,cpuacct:/app", "4:cpuacct,cpu:/app"}) {
    for (const std::string name : {"cpu", "cpu,cpuacct", "cpuacct,cpu"}) {
      CHECK(budget(group, "/sys/fs/cgroup/" + name + "/app") == 1);
      CHECK(budget(group, "/sys/fs/cgroup/" + name) == 1);
      CHECK(budget(group, "/sys/fs/cgroup/" + name + "/other") == cores);
    }
  }
  CHECK(budget("4:cpuset,cpu:/a:b", "/cgroup/all in one/a:b",
               "9 1 0:7 / /cgroup/all\\040in\\040one rw shared:3 - cgroup none rw,cpu,cpuset\n") ==
        1);
  // A container's mount shows its own group as the top.
  const char* inside = "9 1 0:7 /docker/1f /cgroup/cpu rw - cgroup cgroup rw,cpuacct,cpu\n";
  CHECK(budget("4:cpuacct,cpu:/docker/1f/job", "/cgroup/cpu/job", inside) == 1);
  CHECK(budget("4:cpuacct,cpu:/docker/1f", "/cgroup/cpu", inside) == 1);
  CHECK(budget("4:cpuacct,cpu:/docker/2e", "/cgroup/cpu", inside) == cores);
  CHECK(budget("4:cpuacct:/app", "/sys/fs/cgroup/cpu/app") == cores);
}

}  // namespace
}  // namespace strewn::tests
