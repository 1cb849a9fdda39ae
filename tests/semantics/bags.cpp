#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

TEST_CASE_METHOD(DeviceFixture, "an empty bag is zeros in every mode, wherever it stands") {
  const auto pooled = [&](stw_reduce reduce, const Values& offsets) {
    return text(embedding_bag(context, table(), i64({0, 1, 3}), i64(offsets), {}, reduce));
  };
  CHECK(pooled(STW_REDUCE_MEAN, {0, 2, 2, 3}) == "[[2,3],[0,0],[7,8],[0,0]]");
  CHECK(pooled(STW_REDUCE_SUM, {0, 0, 3}) == "[[0,0],[11,14],[0,0]]");
  CHECK(pooled(STW_REDUCE_MIN, {0, 0, 3}) == "[[0,0],[1,2],[0,0]]");
  CHECK(pooled(STW_REDUCE_MAX, {0, 0, 3}) == "[[0,0],[7,8],[0,0]]");
}

TEST_CASE_METHOD(DeviceFixture, "offsets start at 0, never decrease and never pass the end") {
  const auto [offsets, fault] = GENERATE(Catch::Generators::table<Values, std::string>({
      {{1, 3}, "offsets, value 1, position 0"},
      {{-1, 3}, "offsets, value -1, position 0"},
      {{0, 3, 2}, "offsets, value 2, position 2"},
      {{0, -1, 4}, "offsets, value -1, position 1"},
      {{0, 5}, "offsets, value 5, position 1"},
  }));
  const Tensor starts = i64(offsets);
  const Tensor ids = i64({0, 1, 2, 3});
  const Tensor out = full(context, STW_F32, {starts.size(), 2}, 9);
  const Tensor scores = full(context, STW_F32, {starts.size(), 4}, 0);
  for (const Failure& failure : {
           FAILURE_OF(embedding_bag(context, table(), ids, starts, {}, STW_REDUCE_SUM)),
           FAILURE_OF(embedding_bag_into(context, table(), ids, starts, {}, STW_REDUCE_MAX, out)),
           FAILURE_OF(segment_reduce(context, table(), starts, {}, STW_REDUCE_SUM)),
           FAILURE_OF(segment_softmax(context, table(), starts, {})),
           FAILURE_OF(top_k(context, scores, ids, starts, 1, 1)),
       }) {
    CHECK_THAT(failure.fields(), Contains(fault));
  }
  CHECK(values(out) == Values(out.size(), 9));
}

TEST_CASE_METHOD(DeviceFixture, "the offsets of segments reach the last row") {
  CHECK_THAT(FAILURE_OF(segment_reduce(context, table(), i64({0, 3}), {}, STW_REDUCE_SUM)).fields(),
             Contains("offsets, value 3, position 1"));
}

TEST_CASE_METHOD(DeviceFixture,
                 "with include_last_offset, ids after the last offset belong to no bag") {
  const Tensor data = learned(table());
  const Tensor pooled = embedding_bag(context, data, i64({0, 1, 2, 3}), i64({0, 1, 3}), {},
                                      STW_REDUCE_SUM, {.include_last_offset = true});
  CHECK(text(pooled) == "[[1,2],[8,10]]");
  CHECK(gradient(pooled, data) == "[[1,1],[1,1],[1,1],[0,0]]");
}

TEST_CASE_METHOD(DeviceFixture, "an id outside every bag is never read, backward either") {
  const Tensor data = learned(table());
  const Tensor weights = learned(f32({1, 1}));
  const Tensor pooled =
      embedding_bag(context, data, i64({1, 1e9}), i64({0, 1}), weights, STW_REDUCE_SUM,
                    {.scale_by_frequency = true, .include_last_offset = true});
  CHECK(gradient(pooled, weights) == "[7,0]");
  backward(context, pooled);
  optimizer_for({data}, STW_SGD, 1).step(context);
  CHECK(text(data) == "[[1,2],[2,3],[5,6],[7,8]]");
}

TEST_CASE_METHOD(DeviceFixture, "2-D ids are one bag a row") {
  CHECK(text(embedding_bag(context, table(), i64({2, 2}, {0, 1, 2, 3}), {}, {}, STW_REDUCE_SUM)) ==
        "[[4,6],[12,14]]");
}

TEST_CASE_METHOD(DeviceFixture,
                 "the padding id adds nothing, counts for nothing and gets no gradient") {
  const Tensor data = learned(table());
  const Tensor pooled = embedding_bag(context, data, i64({2, 2}, {0, 1, 0, 0}), {}, {},
                                      STW_REDUCE_MEAN, {.padding_index = 0});
  CHECK(text(pooled) == "[[3,4],[0,0]]");
  CHECK(gradient(pooled, data) == "[[0,0],[1,1],[0,0],[0,0]]");
}

TEST_CASE_METHOD(DeviceFixture,
                 "a padding row of NaN stays out of a bag and of its weights' gradient") {
  const Tensor weights = learned(f32({1, 2}));
  const Tensor pooled = embedding_bag(context, f32({2, 1}, {kNan, 3}), i64({0, 1}), i64({0}),
                                      weights, STW_REDUCE_SUM, {.padding_index = 0});
  CHECK(text(pooled) == "[[6]]");
  CHECK(gradient(pooled, weights) == "[0,3]");
}

TEST_CASE_METHOD(DeviceFixture, "weights get gradients, over a frozen table too") {
  const Tensor weights = learned(f32({0.5, 2}));
  const Tensor pooled =
      embedding_bag(context, table(), i64({0, 2}), i64({0}), weights, STW_REDUCE_SUM);
  CHECK(text(pooled) == "[[10.5,13]]");
  CHECK(gradient(pooled, weights) == "[3,11]");
}

TEST_CASE_METHOD(DeviceFixture,
                 "a weighted mean divides by the weights' sum, and is 0 when that is 0") {
  const Tensor data = learned(table());
  const Tensor weights = learned(f32({1, 3, 2, -2}));
  const Tensor pooled =
      embedding_bag(context, data, i64({0, 2, 1, 3}), i64({0, 2}), weights, STW_REDUCE_MEAN);
  CHECK(text(pooled) == "[[4,5],[0,0]]");
  CHECK(gradient(pooled, data) == "[[0.25,0.25],[0,0],[0.75,0.75],[0,0]]");
  CHECK(gradient(pooled, weights) == "[-1.5,0.5,0,0]");
}

TEST_CASE_METHOD(DeviceFixture,
                 "a lookup never writes its table, and max-norm is a separate call") {
  const Tensor data = learned(table());
  CHECK(text(embedding(context, data, i64({1}))) == "[[3,4]]");
  CHECK(text(data) == "[[1,2],[3,4],[5,6],[7,8]]");
  renorm_rows(context, data, i64({0, 1, 1}), 2.5);
  CHECK(largest_difference(values(data), {1, 2, 1.5, 2, 5, 6, 7, 8}) < 1e-6);
}

TEST_CASE_METHOD(DeviceFixture,
                 "frequency scaling divides a row's gradient by that row's own count") {
  const Tensor data = learned(table());
  const Tensor pooled = embedding_bag(context, data, i64({0, 0, 0, 2}), i64({0}), {},
                                      STW_REDUCE_SUM, {.scale_by_frequency = true});
  CHECK(gradient(pooled, data) == "[[1,1],[0,0],[1,1],[0,0]]");
}

}  // namespace
}  // namespace strewn::tests
