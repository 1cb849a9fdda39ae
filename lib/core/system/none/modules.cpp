// Stands in for core/modules.cpp, in a build that loads no code.

#include "core/modules.hpp"

#include "core/error.hpp"

namespace stw::modules {
namespace {

constexpr const char* kAdvice =
    "this build loads no modules, so link the backend and pass it to stw_backend_register";

}  // namespace

std::string find(std::string_view name) {
  fail(STW_ERROR_BACKEND, "", "there is no backend \"", name, "\": ", kAdvice);
}

const stw_backend* load(const char* path) {
  fail(STW_ERROR_BACKEND, "path", "cannot load ", path, ": ", kAdvice);
}

}  // namespace stw::modules
