#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

TEST_CASE_METHOD(DeviceFixture, "take and the scatters accept [-n, n)") {
  const Tensor data = f32({10, 20, 30});
  CHECK(text(take(context, data, i64({-1}), 0)) == "[30]");
  CHECK(text(take(context, data, i64({-3, 2}), 0)) == "[10,30]");
  CHECK(text(index_add(context, data, i64({-1}), f32({5}), 0)) == "[10,20,35]");
  for (const double index : {3, 4, -4}) {
    CHECK(STATUS_OF(take(context, data, i64({index}), 0)) == STW_ERROR_INDEX);
    CHECK(STATUS_OF(index_copy(context, data, i64({index}), f32({5}), 0)) == STW_ERROR_INDEX);
  }
}

TEST_CASE_METHOD(DeviceFixture, "ids that name a row, a class or a segment are never negative") {
  const Tensor ids = make(GENERATE(as<int64_t>(), STW_I32, STW_I64), {4}, {0, 1, -1, 1});
  const Tensor bag = reshape(context, ids, {1, 4});
  for (const Failure& failure : {
           FAILURE_OF(embedding(context, table(), ids)),
           FAILURE_OF(embedding_bag(context, table(), bag, {}, {}, STW_REDUCE_SUM)),
           FAILURE_OF(renorm_rows(context, table(), ids, 1)),
           FAILURE_OF(cross_entropy(context, table(), ids, {})),
           FAILURE_OF(one_hot(context, ids, 2, STW_F32)),
           FAILURE_OF(bincount(context, ids, {}, 2)),
           FAILURE_OF(bincount(context, ids, {}, -1)),
           FAILURE_OF(group_by_id(context, ids, 2)),
           FAILURE_OF(unsorted_segment_reduce(context, table(), ids, 2, STW_REDUCE_SUM)),
           FAILURE_OF(unsorted_segment_softmax(context, table(), ids, 2)),
           FAILURE_OF(top_k(context, table(), ids, {}, 1, 1)),
       }) {
    CHECK_THAT(failure.fields(), Contains("value -1, position 2"));
  }
}

TEST_CASE_METHOD(DeviceFixture, "clip, wrap and fill are opt-in, and backward follows forward") {
  const Tensor data = learned(f32({10, 20, 30}));
  const auto taken = [&](stw_index_mode mode, const Values& indices) {
    return take(context, data, i64(indices), 0, {.mode = mode, .fill_value = 7});
  };
  CHECK(gradient(taken(STW_INDEX_CLIP, {4}), data) == "[0,0,1]");
  CHECK(gradient(taken(STW_INDEX_WRAP, {4}), data) == "[0,1,0]");
  CHECK(gradient(taken(STW_INDEX_FILL, {4}), data) == "[0,0,0]");
  CHECK(text(taken(STW_INDEX_CLIP, {-1})) == "[10]");
  CHECK(text(taken(STW_INDEX_FILL, {-4, -3, 2, 3})) == "[7,10,30,7]");
}

TEST_CASE_METHOD(DeviceFixture, "the index modes take the ends of every index type") {
  const Tensor data = f32({10, 20, 30});
  const auto taken = [&](stw_index_mode mode, const Tensor& indices) {
    return text(take(context, data, indices, 0, {.mode = mode}));
  };
  const Tensor wide = tensor(context, {2}, std::array{INT64_MIN, INT64_MAX});
  const Tensor narrow = tensor(context, {2}, std::array{INT32_MIN, INT32_MAX});
  const Tensor natural = tensor(context, {1}, std::array{UINT32_MAX});
  for (const Tensor& ends : {wide, narrow}) {
    CHECK(taken(STW_INDEX_CLIP, ends) == "[10,30]");
    CHECK(taken(STW_INDEX_WRAP, ends) == "[20,20]");
    CHECK(taken(STW_INDEX_FILL, ends) == "[0,0]");
  }
  CHECK(taken(STW_INDEX_CLIP, natural) == "[30]");
  CHECK(taken(STW_INDEX_WRAP, natural) == "[10]");
  CHECK(FAILURE_OF(take(context, data, wide, 0)).value == INT64_MIN);
  CHECK(FAILURE_OF(take(context, data, natural, 0)).value == UINT32_MAX);
  CHECK(FAILURE_OF(take(context, data, i64({0x1p32}), 0)).value == int64_t{1} << 32);
}

TEST_CASE_METHOD(DeviceFixture, "index base 1 rejects zero and negative indices in every mode") {
  context.set_index_base(1);
  CHECK(text(take(context, table(), i64({1, 4}), 0)) == "[[1,2],[7,8]]");
  const stw_index_mode mode =
      GENERATE(as<int64_t>(), STW_INDEX_RAISE, STW_INDEX_CLIP, STW_INDEX_WRAP, STW_INDEX_FILL);
  for (const int64_t index : {0, -1, INT32_MIN}) {
    const Tensor indices = make(STW_I32, {2}, {1, static_cast<double>(index)});
    const Failure failure = FAILURE_OF(take(context, table(), indices, 0, {.mode = mode}));
    CHECK(failure.value == index);
    CHECK(failure.position == 2);
    CHECK(STATUS_OF(index_add(context, table(), indices, f32({1}), 0, {.mode = mode})) ==
          STW_ERROR_INDEX);
  }
}

TEST_CASE_METHOD(DeviceFixture, "an empty axis has no valid index in any mode but fill") {
  const Tensor empty = f32({0, 2}, {});
  for (const stw_index_mode mode : {STW_INDEX_RAISE, STW_INDEX_CLIP, STW_INDEX_WRAP}) {
    CHECK(STATUS_OF(take(context, empty, i64({0}), 0, {.mode = mode})) == STW_ERROR_INDEX);
    CHECK(STATUS_OF(index_add(context, empty, i64({0}), f32({1}), 0, {.mode = mode})) ==
          STW_ERROR_INDEX);
    CHECK(take(context, empty, i64({}), 0, {.mode = mode}).shape() == Shape{0, 2});
  }
  CHECK(text(take(context, empty, i64({0}), 0, {STW_INDEX_FILL, 9})) == "[[9,9]]");
}

TEST_CASE_METHOD(DeviceFixture, "empty indices are always fine") {
  const Tensor data = learned(table());
  const Tensor nothing = take(context, data, i64({3, 0}, {}), 0);
  CHECK(nothing.shape() == Shape{3, 0, 2});
  CHECK(gradient(nothing, data) == "[[0,0],[0,0],[0,0],[0,0]]");
}

TEST_CASE_METHOD(DeviceFixture, "indices are checked even where the rows are empty") {
  const Tensor hollow = f32({4, 0}, {});
  CHECK(STATUS_OF(take(context, hollow, i64({4}), 0)) == STW_ERROR_INDEX);
  CHECK(STATUS_OF(index_add(context, hollow, i64({4}), f32({1}), 0)) == STW_ERROR_INDEX);
  CHECK(STATUS_OF(embedding_bag(context, hollow, i64({4}), i64({0}), {}, STW_REDUCE_SUM)) ==
        STW_ERROR_INDEX);
}

TEST_CASE_METHOD(DeviceFixture, "a 0-d index drops the axis") {
  CHECK(text(take(context, table(), i64({}, {2}), 0)) == "[5,6]");
  CHECK(text(take(context, table(), i64({2}), 0)) == "[[5,6]]");
}

TEST_CASE_METHOD(DeviceFixture, "a failed call changes nothing, and the next call works") {
  const Tensor data = table();
  CHECK(FAILURE_OF(take(context, data, i64({1, 4}), 0)).fields() ==
        "take: indices, value 4, position 1, limit 4");
  CHECK(text(take(context, data, i64({1}), 0)) == "[[3,4]]");

  CHECK(STATUS_OF(index_add_inplace(context, data, i64({1, 4}), f32({1}), 0)) == STW_ERROR_INDEX);
  CHECK(text(data) == "[[1,2],[3,4],[5,6],[7,8]]");
  index_add_inplace(context, data, i64({1}), f32({1}), 0);
  CHECK(text(data) == "[[1,2],[4,5],[5,6],[7,8]]");
}

TEST_CASE_METHOD(DeviceFixture, "backward reaches the last of 65,537 rows") {
  const Tensor data = learned(full(context, STW_F32, {65'537, 2}, 0));
  const Tensor rows = take(context, data, make(STW_I32, {3}, {65'536, 0, 65'536}), 0);
  const Tensor slopes = grad(context, rows, {data})[0];
  CHECK(text(take(context, slopes, i64({0, 65'535, 65'536}), 0)) == "[[1,1],[0,0],[2,2]]");
  CHECK(text(sum(context, slopes, {})) == "6");
}

TEST_CASE_METHOD(DeviceFixture, "a view gives what its packed copy gives") {
  const Tensor column = slice(context, table(), 1, 0, 1, 1);
  CHECK(text(embedding_bag(context, column, i64({1, 2}), i64({0}), {}, STW_REDUCE_SUM)) == "[[8]]");
}

TEST_CASE_METHOD(DeviceFixture, "an output that overlaps itself is an error") {
  const Tensor row = f32({0, 0});
  const Tensor out = expand(context, row, {2, 2});
  CHECK_THAT(REPORT_OF(take_into(context, table(), i64({0, 1}), 0, out)), Contains("overlaps"));
  CHECK_THAT(REPORT_OF(copy_into(context, f32({1, 2}), out)), Contains("overlaps"));
  CHECK_THAT(REPORT_OF(index_add_inplace(context, out, i64({0}), f32({1}), 0)),
             Contains("overlaps"));
  CHECK(text(row) == "[0,0]");
}

TEST_CASE_METHOD(DeviceFixture, "a source that overlaps its destination fails or acts as a copy") {
  const auto check = [&](const Tensor& data, const Failure& failure, const char* before,
                         const char* after) {
    CHECK(text(data) == (failure.status == STW_OK ? after : before));
  };
  Tensor x = f32({1, 2, 3});
  check(x, FAILURE_OF(index_add_inplace(context, x, i64({1, 2, 0}), x, 0)), "[1,2,3]", "[4,3,5]");
  x = f32({1, 2, 3});
  check(x, FAILURE_OF(take_into(context, x, i64({2, 0, 1}), 0, x)), "[1,2,3]", "[3,1,2]");
  x = f32({1, 2, 3});
  check(x, FAILURE_OF(copy_into(context, slice(context, x, 0, 2, INT64_MIN, -1), x)), "[1,2,3]",
        "[3,2,1]");
  x = i64({1, 2, 0});
  check(x, FAILURE_OF(index_copy_inplace(context, x, x, i64({7, 8, 9}), 0)), "[1,2,0]", "[9,7,8]");
  x = f32({2, 2}, {1, 2, 3, 4});
  check(x, FAILURE_OF(linear_into(context, x, x, {}, x)), "[[1,2],[3,4]]", "[[5,11],[11,25]]");
  x = f32({2, 1}, {1, 2});
  check(x,
        FAILURE_OF(
            embedding_bag_into(context, x, i64({1, 1, 0}), i64({0, 2}), {}, STW_REDUCE_SUM, x)),
        "[[1],[2]]", "[[4],[1]]");
}

}  // namespace
}  // namespace strewn::tests
