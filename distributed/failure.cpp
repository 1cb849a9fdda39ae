#include "failure.hpp"

#include <cstdio>

#include "contract/services.h"

namespace stw::mpi {

Failure Failure::of(stw_status status, const char* argument, const char* cause) noexcept {
  Failure failure = {.status = status};
  std::snprintf(failure.argument, sizeof failure.argument, "%s", argument);
  std::snprintf(failure.cause, sizeof failure.cause, "%s", cause);
  return failure;
}

Failure Failure::in_flight() noexcept {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure;
  } catch (const strewn::Error& error) {
    Failure failure = of(error.status(), error.argument().c_str(), error.what());
    failure.value = error.value();
    failure.position = error.position();
    failure.limit = error.limit();
    return failure;
  } catch (const std::system_error& error) {
    return of(STW_ERROR_IO, "path", error.what());
  } catch (const std::bad_alloc&) {
    return of(STW_ERROR_MEMORY, "", "out of memory");
  } catch (const std::exception& error) {
    return of(STW_ERROR_INTERNAL, "", error.what());
  }
}

stw_status Failure::report(stw_context* context, const char* function) const noexcept {
  return stw_module_fail(context, static_cast<stw_status>(status), function, argument, cause, value,
                         position, limit);
}

}  // namespace stw::mpi
