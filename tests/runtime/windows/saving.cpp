#include "runtime/saved_files.hpp"

namespace strewn::tests {
namespace {

TEST_CASE_METHOD(Files, "a save over a mapped file fails, loses nothing and works afterwards") {
  save(f32({1, 2}));
  {
    const Tensor mapped = saved(Way::kMap);
    CHECK(STATUS_OF(save(f32({9}))) == STW_ERROR_IO);
    CHECK(text(mapped) == "[1,2]");
    CHECK(text(saved()) == "[1,2]");
    CHECK(folder.names() == std::vector<std::string>{"model.safetensors"});
  }
  save(f32({9}));
  CHECK(text(saved()) == "[9]");
}

TEST_CASE_METHOD(Files, "a path in another encoding is refused") {
  path += "caf\xe9.npy";
  CHECK_THAT(REPORT_OF(save(table())), Contains("UTF-8"));
  CHECK_THAT(REPORT_OF(saved()), Contains("UTF-8"));
}

}  // namespace
}  // namespace strewn::tests
