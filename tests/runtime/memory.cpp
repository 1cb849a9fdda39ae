#include "runtime/heap_count.hpp"
#include "runtime/model.hpp"
#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

int64_t live_bytes() { return stw_memory_count(STW_LIVE_BYTES); }

// The most that `work` holds at once, beyond what was live before. The cache starts empty, so that
// no larger block stands in for a smaller.
int64_t peak_of(const std::function<void()>& work) {
  stw_memory_trim();
  stw_memory_reset_peak();
  const int64_t before = live_bytes();
  work();
  return stw_memory_count(STW_PEAK_BYTES) - before;
}

TEST_CASE_METHOD(Fixture, "the counters follow a tensor's life") {
  stw_memory_trim();
  const int64_t before = live_bytes();
  const int64_t tensors = stw_memory_count(STW_LIVE_TENSORS);
  const int64_t allocations = stw_memory_count(STW_SYSTEM_ALLOCATIONS);
  Tensor view = transpose(context, full(context, STW_U8, {1000, 1000}, 0), {});
  CHECK(live_bytes() - before == Approx(1'000'000).epsilon(0.15));
  CHECK(stw_memory_count(STW_LIVE_TENSORS) == tensors + 1);
  CHECK(stw_memory_count(STW_SYSTEM_ALLOCATIONS) > allocations);
  view = {};
  CHECK(live_bytes() == before);
  CHECK(stw_memory_count(STW_PEAK_BYTES) >= before + 1'000'000);
  CHECK(stw_memory_count(STW_CACHED_BYTES) >= 1'000'000);
  stw_memory_trim();
  stw_memory_reset_peak();
  CHECK(stw_memory_count(STW_CACHED_BYTES) == 0);
  CHECK(stw_memory_count(STW_PEAK_BYTES) == before);
  CHECK(stw_memory_count(99) == -1);
}

TEST_CASE_METHOD(Fixture, "the cache holds no more than the peak of live bytes and 64 KiB") {
  peak_of([&] {
    for (int64_t size = 1000; size < 5'000'000; size += size / 3) full(context, STW_U8, {size}, 0);
  });
  CHECK(stw_memory_count(STW_CACHED_BYTES) <= stw_memory_count(STW_PEAK_BYTES) + 65'536);
}

TEST_CASE_METHOD(Fixture, "under a limit, calls that take turns ask the system for no memory") {
  stw_memory_trim();
  const auto take_turns = [&] {
    for (const int64_t size : {1 << 22, 1 << 20, 1 << 18}) full(context, STW_U8, {size}, 0);
    return stw_memory_count(STW_SYSTEM_ALLOCATIONS);
  };
  context.check(stw_memory_set_limit(context.get(), live_bytes() + (6 << 20)));
  const int64_t first = take_turns();
  const int64_t second = take_turns();
  context.check(stw_memory_set_limit(context.get(), 0));
  CHECK(second == first);
}

TEST_CASE_METHOD(Fixture, "a warm training step asks the system for no memory") {
  set_threads(GENERATE(1, 3));
  const stw_algorithm algorithm = GENERATE(as<int64_t>(), STW_SGD, STW_ADAGRAD, STW_ADAM);
  const int64_t bags = GENERATE(4, 1024);
  CAPTURE(stw_num_threads(), algorithm, bags);
  stw_memory_trim();
  const Model model(context, STW_F32, 20'000, 32);
  const Optimizer optimizer = optimizer_for(model.parameters, algorithm, 0.01);
  std::vector<Batch> batches;
  batches.reserve(10);
  for (int i = 0; i < 10; ++i) batches.emplace_back(context, 20'000, bags, 20);
  for (int i = 0; i < 3; ++i) model.train(context, optimizer, batches[i]);

  const int64_t blocks = stw_memory_count(STW_SYSTEM_ALLOCATIONS);
  const int64_t objects = heap_allocations();
  for (int i = 3; i < 10; ++i) model.train(context, optimizer, batches[i]);
  const int64_t new_objects = heap_allocations() - objects;
  CHECK(new_objects == 0);
  CHECK(stw_memory_count(STW_SYSTEM_ALLOCATIONS) == blocks);
}

TEST_CASE_METHOD(Fixture,
                 "a step's peak beyond parameters and state does not grow with the table") {
  stw_optimizer_options options =
      optimizer_options(GENERATE(as<int64_t>(), STW_SGD, STW_ROWWISE_ADAGRAD, STW_ADAMW));
  options.weight_decay = 0.01;
  options.clip_value = 1;
  options.sparse_rule = STW_SPARSE_ROW_STEPS;
  const auto peak_with = [&](int64_t rows) {
    const Model model(context, STW_F32, rows, 2);
    const Optimizer optimizer(context, model.parameters, options);
    optimizer.set_clip_norm(context, 1);
    const Batch batch(context, rows, 64, 20);
    model.train(context, optimizer, batch);
    return peak_of([&] { model.train(context, optimizer, batch); });
  };
  const int64_t small = peak_with(10'000);
  CHECK(peak_with(2'000'000) <= small + small / 10);
}

TEST_CASE_METHOD(Fixture,
                 "scratch is linear in the indices, and never the size of the gathered rows") {
  constexpr int64_t kRows = 500;
  constexpr int64_t kWidth = 256;  // a gathered row has 1,024 bytes, or 512
  constexpr int64_t kBags = 50;
  constexpr int64_t kBytesPerIndex = 96;
  constexpr int64_t kFixedBytes = 4 * kRows * kWidth * 4;  // results in the table's shape
  const stw_dtype dtype = GENERATE(as<int64_t>(), STW_F32, STW_BF16);
  const int64_t count = GENERATE(20'000, 100'000);
  set_threads(4);
  const Tensor data = learned(random_uniform(context, dtype, {kRows, kWidth}, -1, 1));
  const Tensor constant = detach(context, data);
  const Tensor packed = quantize_rows(context, constant, 4);
  const Tensor ids = random_integers(context, STW_I32, {count}, 0, kRows);
  const Tensor offsets =
      range(context, STW_I64, 0, static_cast<double>(count), static_cast<double>(count) / kBags);
  const Tensor bounds = concat(context, {offsets, i64({static_cast<double>(count)})}, 0);
  const Tensor weights = learned(full(context, dtype, {count}, 1));
  const Tensor rows = full(context, dtype, {count, kWidth}, 1);
  const Tensor looked_up = embedding(context, data, ids);
  const Optimizer optimizer = optimizer_for({data}, STW_ROWWISE_ADAGRAD, 0.1);
  const auto step = [&](const Tensor& output, const Tensor& output_grad = {}) {
    backward(context, output, output_grad);
    optimizer.step(context);
    clear_grad(context);
  };
  const std::vector<std::pair<const char*, std::function<void()>>> works{
      {"weighted bag",
       [&] { step(embedding_bag(context, data, ids, offsets, weights, STW_REDUCE_MEAN)); }},
      {"max bag", [&] { step(embedding_bag(context, data, ids, offsets, {}, STW_REDUCE_MAX)); }},
      {"bag's dense gradient",
       [&] {
         grad(context, embedding_bag(context, data, ids, offsets, {}, STW_REDUCE_SUM), {data});
       }},
      {"many bags",
       [&] { step(multi_embedding_bag(context, {data}, {ids}, {offsets}, {}, STW_REDUCE_SUM)); }},
      {"quantised bag", [&] { embedding_bag(context, packed, ids, offsets, {}, STW_REDUCE_SUM); }},
      {"lookup's step", [&] { step(looked_up, rows); }},
      {"lookup's step from ones", [&] { step(looked_up); }},
      {"lookup into rows", [&] { embedding_into(context, constant, ids, rows); }},
      {"segments in an order",
       [&] { step(segment_reduce(context, data, bounds, ids, STW_REDUCE_MEAN).out); }},
      {"segments by id",
       [&] { unsorted_segment_reduce(context, rows, ids, kRows, STW_REDUCE_MAX); }},
      {"index_add", [&] { index_add(context, constant, ids, rows, 0); }},
      {"index_reduce", [&] { index_reduce(context, constant, ids, rows, 0, STW_REDUCE_MEAN); }},
      {"index_fill", [&] { index_fill(context, constant, ids, full(context, dtype, {}, 1), 0); }},
  };
  for (const auto& work : works) {
    CAPTURE(work.first, dtype, count);
    CHECK(peak_of(work.second) < kFixedBytes + kBytesPerIndex * count);
  }
}

TEST_CASE_METHOD(Fixture, "an in-place scatter's memory follows the rows written") {
  const Tensor data = full(context, GENERATE(as<int64_t>(), STW_F32, STW_F16), {1'000'000, 2}, 0);
  const Tensor ids = i64({2, 1}, {5, 999'999});
  const Tensor one = full(context, data.dtype(), {}, 1);
  for (stw_reduce reduce = STW_REDUCE_NONE; reduce <= STW_REDUCE_MAX; ++reduce) {
    CAPTURE(reduce);
    CHECK(peak_of([&] {
            index_reduce_inplace(context, data, ids, one, 0, reduce, {.include_self = false});
            scatter_nd_inplace(context, data, ids, one, reduce);
            scatter_along_axis_inplace(context, data, ids, one, 0, reduce);
          }) < 100'000);
  }
}

TEST_CASE_METHOD(Fixture, "a call over the memory limit fails, and a smaller one works") {
  full(context, STW_U8, {900'000}, 0);
  const int64_t limit = live_bytes() + 1'000'000;
  context.check(stw_memory_set_limit(context.get(), limit));
  CHECK(stw_memory_limit() == limit);
  const Failure failure = FAILURE_OF(full(context, STW_U8, {1'100'000}, 0));
  CHECK(failure.status == STW_ERROR_MEMORY);
  CHECK_THAT(failure.message, Contains("limit") && Contains(std::to_string(limit)));
  const Tensor fits = full(context, STW_U8, {300'000}, 1);
  CHECK(live_bytes() + stw_memory_count(STW_CACHED_BYTES) <= limit);
  CHECK(stw_memory_set_limit(context.get(), -1) == STW_ERROR_ARGUMENT);
}

TEST_CASE_METHOD(Fixture, "running out of memory at any point of a step loses nothing") {
  const int64_t bags = GENERATE(4, 2000);
  set_threads(3);
  const auto trained = [&](bool starved) {
    context.set_seed(1);
    const Model model(context, STW_F32, 300, 16);
    const Optimizer optimizer = optimizer_for(model.parameters, STW_ADAM, 0.1);
    optimizer.set_clip_norm(context, 0.1);
    const Batch batch(context, 300, bags, 10);
    // Each stage is tried with a little more room than before, until it works.
    const auto persist = [&](const std::function<void()>& stage) {
      int failures = 0;
      for (int64_t room = 0;; room += 64 + room / 16, ++failures) {
        context.check(stw_memory_set_limit(context.get(), starved ? live_bytes() + room : 0));
        const stw_status status = STATUS_OF(stage());
        if (status == STW_OK) break;
        REQUIRE(status == STW_ERROR_MEMORY);
      }
      context.check(stw_memory_set_limit(context.get(), 0));
      return failures;
    };
    int failures = 0;
    for (int step = 0; step < 2; ++step) {
      Tensor loss;
      failures += persist([&] { loss = model.loss(context, batch); });
      failures += persist([&] { backward(context, loss); });
      failures += persist([&] { backward(context, loss); });
      failures += persist([&] { optimizer.step(context); });
    }
    CHECK((failures > 0) == starved);
    return model.bits(context);
  };
  CHECK((trained(true) == trained(false)));
}

TEST_CASE_METHOD(Fixture, "training for long leaves no more behind than one step") {
  const Model model(context, STW_F32, 100, 4);
  const Optimizer optimizer = optimizer_for(model.parameters, STW_ADAM, 0.01);
  const auto train = [&] { model.train(context, optimizer, Batch(context, 100, 4, 3)); };
  train();
  const int64_t after_one = live_bytes();
  for (int step = 0; step < 1000; ++step) train();
  CHECK(live_bytes() <= after_one);
}

}  // namespace
}  // namespace strewn::tests
