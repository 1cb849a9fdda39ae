#include "support/fixture.hpp"

namespace strewn::tests {
namespace {

TEST_CASE("the kernels use the platform's vector instructions") {
  CHECK_THAT(stw_simd_target(), Catch::Equals("neon") || Catch::Equals("wasm"));
}

}  // namespace
}  // namespace strewn::tests
