#include "support/failure.hpp"

namespace strewn::tests {

Failure::Failure(const Error& error)
    : status(error.status()),
      message(error.what()),
      function(error.function()),
      argument(error.argument()),
      value(error.value()),
      position(error.position()),
      limit(error.limit()) {}

std::string Failure::fields() const {
  return function + ": " + argument + ", value " + std::to_string(value) + ", position " +
         std::to_string(position) + ", limit " + std::to_string(limit);
}

}  // namespace strewn::tests
