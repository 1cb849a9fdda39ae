#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

TEST_CASE_METHOD(Fixture, "a size beyond 32 bits is refused, and not cut to its low bits") {
  constexpr int64_t kWraps = (int64_t{1} << 32) + 4;
  const std::array<uint8_t, 4> four{};
  CHECK(STATUS_OF(full(context, STW_U8, {kWraps}, 0)) == STW_ERROR_MEMORY);
  CHECK(STATUS_OF(full(context, STW_F32, {kWraps / 4}, 0)) == STW_ERROR_MEMORY);
  CHECK(STATUS_OF(tensor(context, STW_U8, {kWraps}, four.data())) == STW_ERROR_MEMORY);
  CHECK(STATUS_OF(take(context, table(), i64({kWraps - 4}), 0)) == STW_ERROR_INDEX);
  CHECK(text(take(context, table(), i64({1}), 0)) == "[[3,4]]");
}

TEST_CASE_METHOD(Fixture, "a full memory fails one call") {
  CHECK(STATUS_OF(full(context, STW_U8, {INT32_MAX - 4096}, 0)) == STW_ERROR_MEMORY);
  CHECK(text(sum(context, table(), {})) == "36");
}

}  // namespace
}  // namespace strewn::tests
