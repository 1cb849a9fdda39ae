// What strewn.hpp adds to the C API. The other tests use the rest of it.
#include <optional>
#include <span>

#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

TEST_CASE_METHOD(Fixture, "copies of a wrapper share one object, which the last releases") {
  const int64_t before = stw_memory_count(STW_LIVE_TENSORS);
  Tensor first = table();
  Tensor second = first;
  CHECK(second.get() == first.get());
  const Tensor& same = second;
  second = same;
  first = {};
  Tensor third = std::move(second);
  CHECK(text(third) == "[[1,2],[3,4],[5,6],[7,8]]");
  CHECK(stw_memory_count(STW_LIVE_TENSORS) == before + 1);
  third = {};
  CHECK(stw_memory_count(STW_LIVE_TENSORS) == before);
}

TEST_CASE_METHOD(Fixture, "copies of an optimizer and of an archive outlive the originals") {
  std::optional<Optimizer> optimizer = optimizer_for({learned(table())}, STW_SGD, 0.5);
  std::optional<Archive> archive = Archive(context);
  const Optimizer same_optimizer = *optimizer;
  const Archive same_archive = *archive;
  archive->set_metadata(context, "key", "value");
  optimizer.reset();
  archive.reset();
  CHECK(same_optimizer.learning_rate(0) == 0.5);
  CHECK(same_archive.metadata("key") == "value");
}

TEST_CASE("a null wrapper has empty properties") {
  const Tensor nothing;
  CHECK_FALSE(nothing);
  CHECK(nothing.shape().empty());
  CHECK(nothing.device().empty());
}

TEST_CASE_METHOD(Fixture, "an exception outlives its context") {
  CHECK_THROWS_WITH(take(Context(), table(), i64({9}), 0), Contains("take: indices[0] is 9"));
}

TEST_CASE_METHOD(Fixture, "the element type follows from the C++ type, and const means read-only") {
  std::vector<double> reals{1, 2};
  CHECK(tensor(context, {2}, reals).dtype() == STW_F64);
  CHECK(tensor(context, {}, std::array<uint32_t, 1>{7}).dtype() == STW_U32);
  CHECK_FALSE(borrow(context, {2}, std::span(reals)).is_read_only());
  CHECK(borrow(context, {2}, std::as_const(reals)).is_read_only());
  CHECK(item<int32_t>(context, f32({7})) == 7);
}

TEST_CASE_METHOD(Fixture, "lists of the wrong length never reach the library") {
  std::vector<float> three(3);
  CHECK_THAT(REPORT_OF(tensor(context, {2, 2}, three)), Contains("3 entries, not 4"));
  CHECK_THAT(REPORT_OF(borrow(context, {2, 2}, three)), Contains("3 entries, not 4"));
  CHECK_THAT(REPORT_OF(borrow(context, STW_F32, {1, 3}, {1}, three.data())), Contains("strides"));
  CHECK(FAILURE_OF(
            multi_embedding_bag(context, {table(), table()}, {i64({0})}, {}, {}, STW_REDUCE_SUM))
            .argument == "indices");
  CHECK(STATUS_OF(item<float>(context, table())) != STW_OK);
}

TEST_CASE_METHOD(Fixture, "NoGrad restores what it found, after an exception too") {
  const auto failing = [&] {
    const NoGrad outer(context);
    { const NoGrad inner(context); }
    CHECK_FALSE(context.recording());
    softmax(context, table(), 5);
  };
  CHECK_THROWS_AS(failing(), Error);
  CHECK(context.recording());
}

}  // namespace
}  // namespace strewn::tests
