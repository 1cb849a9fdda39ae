#include <pthread.h>

#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

TEST_CASE_METHOD(Fixture, "only results of parameters are recorded, and only while recording") {
  const Tensor x = learned(f32({1, 2}));
  CHECK(relu(context, x).requires_grad());
  CHECK_FALSE(relu(context, f32({1})).requires_grad());
  CHECK_FALSE(argsort(context, x, 0).requires_grad());
  CHECK_FALSE(cast(context, x, STW_I32).requires_grad());
  CHECK_FALSE(detach(context, x).requires_grad());
  CHECK_FALSE(transfer(context, x).requires_grad());
  const NoGrad unrecorded(context);
  CHECK_FALSE(relu(context, x).requires_grad());
  CHECK_FALSE(reshape(context, x, {2, 1}).requires_grad());
}

TEST_CASE_METHOD(Fixture, "a gradient that cannot be had is an error") {
  const Tensor x = learned(f32({1, 2}));
  const Tensor y = relu(context, x);
  CHECK(STATUS_OF(learned(i64({1}))) == STW_ERROR_DTYPE);
  CHECK_THAT(REPORT_OF(set_requires_grad(context, y, false)), Contains("detach"));
  CHECK(STATUS_OF(grad(context, y, {f32({1})})) == STW_ERROR_AUTOGRAD);
  CHECK(STATUS_OF(backward(context, f32({1}))) == STW_ERROR_AUTOGRAD);
  CHECK(STATUS_OF(backward(context, y, f32({1, 2, 3}))) == STW_ERROR_SHAPE);
  CHECK(STATUS_OF(backward(context, y, make(STW_F64, {2}, {1, 2}))) == STW_ERROR_DTYPE);
  CHECK(text(pending_grad(context, x)) == "null");
}

TEST_CASE_METHOD(Fixture, "gradients add up over paths, and grad leaves nothing pending") {
  const Tensor x = learned(f32({1, 2, 3}));
  const Tensor unused = learned(f32({5}));
  const Tensor square = multiply(context, x, x);
  const Tensor y = add(context, square, take(context, x, i64({0, 0, 1}), 0));
  const Tensors slopes = grad(context, y, {x, unused, square, x, y});
  CHECK(text(slopes[0]) == "[4,5,6]");
  CHECK(text(slopes[1]) == "[0]");
  CHECK(text(slopes[2]) == "[1,1,1]");
  CHECK(text(slopes[3]) == "[4,5,6]");
  CHECK(text(slopes[4]) == "[1,1,1]");
  CHECK_FALSE(slopes[0].requires_grad());
  CHECK(text(pending_grad(context, x)) == "null");
}

TEST_CASE_METHOD(Fixture, "a third derivative passes through a lookup") {
  const Tensor x = learned(f32({2, 5}));
  const Tensor picked = take(context, x, i64({0, 0}), 0);
  const Tensor cubes = multiply(context, picked, multiply(context, picked, picked));
  const Tensor first = grad(context, cubes, {x}, {}, true)[0];
  const Tensor second = grad(context, first, {x}, {}, true)[0];
  CHECK(text(first) == "[24,0]");
  CHECK(text(second) == "[24,0]");
  CHECK(gradient(second, x) == "[12,0]");
}

TEST_CASE_METHOD(Fixture, "pending gradients add up, and belong to the context that ran backward") {
  const Tensor data = learned(f32({1, 2}));
  const Tensor other = learned(f32({3}));
  const Context second;
  const Tensor picked = take(context, data, i64({1}), 0);
  backward(context, picked);
  backward(context, multiply(context, data, other));
  backward(second, picked, f32({10}));
  fill(context, pending_grad(context, other), 0);  // a copy
  CHECK(text(pending_grad(context, data)) == "[3,4]");
  CHECK(text(pending_grad(second, data)) == "[0,10]");
  CHECK(text(pending_grad(second, other)) == "null");

  clear_grad(context, data);
  CHECK(text(pending_grad(context, data)) == "null");
  CHECK(text(pending_grad(context, other)) == "[3]");
  clear_grad(context);
  CHECK(text(pending_grad(context, other)) == "null");
  CHECK(text(pending_grad(second, data)) == "[0,10]");
}

TEST_CASE_METHOD(Fixture, "changing a saved tensor in place fails the backward pass") {
  const Tensor x = learned(f32({1, 2}));
  const Tensor factor = f32({2, 1}, {3, 4});
  const Tensor y = multiply(context, x, factor);
  const std::vector<std::function<void()>> changes{
      [&] { fill(context, factor, 0); },
      [&] { fill(context, slice(context, factor, 0, 1, 2, 1), 0); },
      [&] { copy_into(context, f32({0}), factor); },
      [&] {
        take_into(context, f32({1, 1}, {0}), i64({0, 0}), 0, factor);
      },
      [&] { index_add_inplace(context, factor, i64({0}), f32({1}), 0); },
      [&] { renorm_rows(context, factor, i64({0}), 1); },
      [&] {
        const Tensor alias = learned(detach(context, factor));
        backward(context, alias);
        optimizer_for({alias}, STW_SGD, 1).step(context);
      },
  };
  changes.at(GENERATE(Catch::Generators::range(0, 7)))();
  const Failure failure = FAILURE_OF(backward(context, y));
  CHECK(failure.status == STW_ERROR_AUTOGRAD);
  CHECK_THAT(failure.message, Contains("in place"));
  CHECK(text(pending_grad(context, x)) == "null");
}

TEST_CASE_METHOD(Fixture, "changed indices fail the backward pass, or the step that needs them") {
  const Tensor data = learned(f32({1, 2}));
  const Tensor ids = i64({0});
  const Tensor picked = take(context, data, ids, 0);
  backward(context, picked);
  fill(context, ids, 1e9);
  CHECK(STATUS_OF(grad(context, picked, {data})) == STW_ERROR_AUTOGRAD);
  CHECK(STATUS_OF(optimizer_for({data}, STW_SGD, 1).step(context)) == STW_ERROR_AUTOGRAD);
  CHECK(text(data) == "[1,2]");
}

TEST_CASE_METHOD(Fixture, "borrowed indices, offsets and weights can be refilled at once") {
  std::array<int32_t, 3> ids{0, 2, 2};
  std::array<int64_t, 2> offsets{0, 1};
  std::array<float, 3> weights{1, 2, 4};
  std::array<float, 2> incoming{1, 10};
  const Tensor data = learned(f32({3, 1}, {0, 0, 0}));
  const Tensor id_view = borrow(context, {3}, ids);
  const Tensor weight_view = borrow(context, {3}, weights);
  const Tensor pooled = embedding_bag(context, data, id_view, borrow(context, {2}, offsets),
                                      weight_view, STW_REDUCE_SUM);
  const Tensors others{
      take(context, data, id_view, 0),
      gather_nd(context, data, reshape(context, id_view, {3, 1})),
      take_along_axis(context, data, reshape(context, id_view, {3, 1}), 0),
      index_copy(context, f32({3, 1}, {0, 0, 0}), id_view, data, 0),
      segment_reduce(context, data, i64({0, 3}), id_view, STW_REDUCE_SUM).out,
      unsorted_segment_reduce(context, data, id_view, 3, STW_REDUCE_MEAN).out,
      cross_entropy(context, expand(context, transpose(context, data, {}), {3, 3}), id_view, {}),
  };
  std::vector<std::string> before;
  before.reserve(others.size());
  for (const Tensor& output : others) before.push_back(gradient(output, data));

  ids.fill(1'000'000'000);
  offsets.fill(-5);
  weights.fill(0);
  for (size_t i = 0; i < others.size(); ++i) CHECK(gradient(others[i], data) == before[i]);
  backward(context, pooled, borrow(context, {2, 1}, incoming));
  incoming.fill(0);
  optimizer_for({data}, STW_SGD, 1).step(context);
  CHECK(text(data) == "[[-1],[0],[-60]]");
}

TEST_CASE_METHOD(Fixture, "a gradient keeps the index base that its lookup had") {
  const Tensor data = learned(f32({0, 0, 0}));
  context.set_index_base(1);
  const Tensor picked = take(context, data, i64({3}), 0);
  const Tensor written = index_copy(context, f32({0, 0, 0}), i64({1, 3, 3}), data, 0);
  const Tensor ordered = sort(context, data, 0);
  context.set_index_base(0);
  CHECK(gradient(picked, data) == "[0,0,1]");
  CHECK(gradient(written, data, f32({1, 2, 3})) == "[1,0,3]");
  CHECK(gradient(ordered, data, f32({1, 2, 3})) == "[1,2,3]");
}

TEST_CASE_METHOD(Fixture, "a write that would lose a gradient is refused") {
  const Tensor data = learned(table());
  const Tensor out = f32({1, 2}, {0, 0});
  const Tensor shared = copy(context, data);
  const Tensor view = slice(context, shared, 0, 0, 2, 1);
  CHECK(STATUS_OF(take_into(context, data, i64({0}), 0, out)) == STW_ERROR_AUTOGRAD);
  CHECK(STATUS_OF(index_add_inplace(context, data, i64({0}), out, 0)) == STW_ERROR_AUTOGRAD);
  CHECK(STATUS_OF(index_add_inplace(context, shared, i64({0}), out, 0)) == STW_ERROR_AUTOGRAD);
  CHECK(STATUS_OF(index_add_inplace(context, view, i64({0}), out, 0)) == STW_ERROR_AUTOGRAD);
  CHECK(STATUS_OF(copy_into(context, out, data)) == STW_ERROR_AUTOGRAD);
  CHECK(STATUS_OF(fill(context, shared, 0)) == STW_ERROR_AUTOGRAD);
  CHECK(text(out) == "[[0,0]]");
  const NoGrad unrecorded(context);
  take_into(context, data, i64({1}), 0, out);
  index_add_inplace(context, data, i64({0}), out, 0);
  CHECK(text(data) == "[[4,6],[3,4],[5,6],[7,8]]");
}

TEST_CASE_METHOD(Fixture, "a constant that is written in place joins the history") {
  const Tensor source = learned(f32({5}));
  const Tensor memory = f32({0, 0});
  index_copy_inplace(context, memory, i64({0}), source, 0);
  index_add_inplace(context, memory, i64({1, 1}), source, 0);
  CHECK(text(memory) == "[5,10]");
  CHECK(gradient(memory, source, f32({1, 10})) == "[21]");
}

TEST_CASE_METHOD(Fixture, "a long history is walked and freed on a small stack", "[threads]") {
  constexpr size_t kStackBytes = 512 << 10;
  const Tensor x = learned(f32({1}));
  std::function<void()> work = [&] {
    const Tensor one = f32({1});
    Tensor total = x;
    for (int i = 0; i < 50'000; ++i)
      total = add(context, multiply(context, total, relu(context, one)), x);
    Tensor product = x;
    for (int i = 0; i < 50'000; ++i) product = multiply(context, product, x);
    backward(context, add(context, total, product));
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_t thread{};
  const auto run = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  REQUIRE(pthread_create(&thread, &attributes, run, &work) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  CHECK(text(pending_grad(context, x)) == "[100002]");
}

TEST_CASE_METHOD(Fixture, "a history with 2^60 paths is walked once") {
  const Tensor x = learned(f32({1}));
  Tensor y = x;
  for (int i = 0; i < 60; ++i) y = add(context, y, y);
  CHECK(values(grad(context, y, {x})[0]) == Values{0x1p60});
}

}  // namespace
}  // namespace strewn::tests
