#include <set>

#include "support/files.hpp"
#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

TEST_CASE_METHOD(Fixture, "a new context is on the CPU, recording, with base 0 and no error") {
  CHECK(context.device() == "cpu");
  CHECK(context.recording());
  CHECK(context.index_base() == 0);
  CHECK(Error(context.get()).status() == STW_OK);
  CHECK(std::string(stw_error_message(context.get())).empty());
}

TEST_CASE("contexts with no seed draw different numbers, and those with one seed the same") {
  const auto draws = [](const Context& own) {
    return read<int64_t>(own, random_integers(own, STW_I64, {4}, 0, 1'000'000'000));
  };
  std::set<std::vector<int64_t>> unseeded, seeded;
  for (int i = 0; i < 50; ++i) {
    const Context own;
    unseeded.insert(draws(own));
    unseeded.insert(draws(own));
    own.set_seed(7);
    seeded.insert(draws(own));
  }
  CHECK(unseeded.size() == 100);
  CHECK(seeded.size() == 1);
}

TEST_CASE_METHOD(Fixture,
                 "an index error names the operator, argument, value, position and limit") {
  const Failure failure = FAILURE_OF(take(context, table(), i64({1, 4}), 0));
  CHECK(failure.message == "take: indices[1] is 4, outside [-4, 4) for axis 0 of shape [4, 2]");
  CHECK_THAT(REPORT_OF(embedding(context, table(), i64({2, 2}, {0, 1, 9, 2}))),
             Contains("indices[1, 0] is 9, outside [0, 4)"));
  CHECK_THAT(REPORT_OF(gather_nd(context, table(), i64({1, 2}, {3, 2}))),
             Contains("for axis 1 of shape [4, 2]"));
}

TEST_CASE_METHOD(Fixture, "an error lasts until the next, which replaces every field") {
  const Failure first = FAILURE_OF(take(context, table(), i64({1, 4}), 0));
  relu(context, table());
  CHECK(stw_error_message(context.get()) == first.message);
  CHECK(FAILURE_OF(softmax(context, table(), 2)).fields() ==
        "softmax: axis, value 0, position -1, limit 0");
}

TEST_CASE_METHOD(Fixture, "an unknown setting is named, and changes nothing") {
  const std::string target = stw_simd_target();
  CHECK_THAT(REPORT_OF(context.set_index_base(2)), Contains("2"));
  CHECK_THAT(REPORT_OF(context.set_device("abacus")), Contains("abacus"));
  CHECK_THAT(REPORT_OF(context.set_device("abacus:x")), Contains("abacus"));
  CHECK_THAT(REPORT_OF(context.set_provider("abacus")), Contains("abacus"));
  CHECK_THAT(REPORT_OF(context.check(stw_set_simd_target(context.get(), "abacus"))),
             Contains("abacus"));
  CHECK(context.index_base() == 0);
  CHECK(context.device() == "cpu");
  CHECK(stw_simd_target() == target);
}

TEST_CASE_METHOD(Fixture, "each SIMD target can be chosen, and null restores the best") {
  REQUIRE(stw_simd_target_name(0) != nullptr);
  CHECK(stw_simd_target_name(-1) == nullptr);
  for (int64_t i = 0; const char* name = stw_simd_target_name(i); ++i) {
    context.check(stw_set_simd_target(context.get(), name));
    CHECK(std::string(stw_simd_target()) == name);
  }
  context.check(stw_set_simd_target(context.get(), nullptr));
  CHECK(std::string(stw_simd_target()) == stw_simd_target_name(0));
}

TEST_CASE_METHOD(Fixture, "a forced provider runs the kernels that it has") {
  CHECK(std::string(stw_backend_name(0)) == "cpu");
  for (const Implementation& implementation : implementations()) {
    if (implementation.provider == nullptr) continue;
    implementation.select(context);
    matmul(context, table(), transpose(context, table(), {}));
    CHECK(context.last_provider() == implementation.provider);
    take(context, table(), i64({0}), 0);
    CHECK(context.last_provider() == "cpu");
  }
}

TEST_CASE_METHOD(Fixture, "a file that is no backend is refused") {
  const TemporaryFolder folder;
  write_file(folder / "text.so", "hello");
  const auto loading = [&](const std::string& path) {
    return REPORT_OF(context.check(stw_backend_load(context.get(), path.c_str())));
  };
  CHECK_THAT(loading(folder / "missing.so"), Contains("missing.so"));
  CHECK_THAT(loading(folder / "text.so"), Contains("text.so"));
  CHECK_THAT(loading("libstrewn-openblas.so"),
             Contains("absolute") || Contains("loads no modules"));
}

TEST_CASE("the version, statuses and types have their names") {
  CHECK(stw_version() == std::to_string(STW_VERSION_MAJOR) + "." +
                             std::to_string(STW_VERSION_MINOR) + "." +
                             std::to_string(STW_VERSION_PATCH));
  CHECK(std::string(stw_status_name(STW_ERROR_INDEX)) == "index error");
  for (const stw_status status : {-1, 0, 12, 13}) CHECK(stw_status_name(status) != nullptr);
  std::string types;
  for (const stw_dtype dtype : kAllTypes) {
    types += stw_dtype_name(dtype) + (":" + std::to_string(stw_dtype_size(dtype))) + " ";
  }
  CHECK(types == "f32:4 f64:8 f16:2 bf16:2 i8:1 u8:1 i32:4 u32:4 i64:8 bool:1 ");
  for (const stw_dtype dtype : {0, 11}) {
    CHECK(stw_dtype_name(dtype) == nullptr);
    CHECK(stw_dtype_size(dtype) == 0);
  }
}

}  // namespace
}  // namespace strewn::tests
