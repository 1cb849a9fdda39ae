// The exception of a failed call, with the fields that context.h describes.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "../context.h"

namespace strewn {

class Error : public std::runtime_error {
 public:
  // The last failure on `context`.
  explicit Error(const stw_context* context)
      : std::runtime_error(stw_error_message(context)),
        status_(stw_error_status(context)),
        function_(stw_error_function(context)),
        argument_(stw_error_argument(context)),
        value_(stw_error_value(context)),
        position_(stw_error_position(context)),
        limit_(stw_error_limit(context)) {}

  // A failure that the wrappers find before they reach the library.
  Error(stw_status status, const char* function, const char* argument, const std::string& problem)
      : std::runtime_error(function + (": " + problem)),
        status_(status),
        function_(function),
        argument_(argument) {}

  stw_status status() const noexcept { return status_; }
  const std::string& function() const noexcept { return function_; }
  const std::string& argument() const noexcept { return argument_; }
  int64_t value() const noexcept { return value_; }
  int64_t position() const noexcept { return position_; }
  int64_t limit() const noexcept { return limit_; }

 private:
  stw_status status_;
  std::string function_;
  std::string argument_;
  int64_t value_ = 0;
  int64_t position_ = -1;
  int64_t limit_ = 0;
};

}  // namespace strewn
