// Catches a call's failure as a value.
//
//   CHECK(STATUS_OF(take(context, table(), i64({4}), 0)) == STW_ERROR_INDEX);
#pragma once

#include <strewn/strewn.hpp>
#include <string>

namespace strewn::tests {

struct Failure {
  Failure() = default;
  explicit Failure(const Error& error);

  // The fields of an index error, as "take: indices, value 4, position 1, limit 4".
  std::string fields() const;
  std::string report() const { return stw_status_name(status) + (": " + message); }

  stw_status status = STW_OK;
  std::string message;
  std::string function;
  std::string argument;
  int64_t value = 0;
  int64_t position = -1;
  int64_t limit = 0;
};

template <class Call>
Failure failure_of(const Call& call) {
  try {
    call();
  } catch (const Error& error) {
    return Failure(error);
  }
  return {};
}

}  // namespace strewn::tests

// A device may report a fault late, so this waits for the `context` in scope.
#define FAILURE_OF(...)             \
  ::strewn::tests::failure_of([&] { \
    static_cast<void>(__VA_ARGS__); \
    context.synchronize();          \
  })
// The status of a failure and its message, as "shape error: take: ...", for a matcher.
#define REPORT_OF(...) FAILURE_OF(__VA_ARGS__).report()
#define STATUS_OF(...) FAILURE_OF(__VA_ARGS__).status
