// An error on its way to a context, or to the other ranks.
#pragma once

#include <sstream>
#include <strewn/strewn.hpp>

namespace stw::mpi {

// It has a fixed size, so that it can be made and sent without allocating.
struct Failure {
  int64_t status = STW_OK;
  int64_t value = 0, position = -1, limit = 0;
  char argument[64] = {};
  char cause[2048] = {};

  static Failure of(stw_status status, const char* argument, const char* cause) noexcept;
  static Failure in_flight() noexcept;
  stw_status report(stw_context* context, const char* function) const noexcept;
};

template <class... Parts>
[[noreturn]] void fail(stw_status status, const char* argument, const Parts&... parts) {
  std::ostringstream cause;
  (cause << ... << parts);
  throw Failure::of(status, argument, cause.str().c_str());
}

}  // namespace stw::mpi
