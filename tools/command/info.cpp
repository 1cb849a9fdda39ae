#include "commands.hpp"
#include "text.hpp"

namespace command {
namespace {

std::string listed(const char* (*name_at)(int64_t)) {
  std::vector<std::string> names;
  while (const char* name = name_at(std::ssize(names))) names.emplace_back(name);
  return joined(names);
}

}  // namespace

void info(const strewn::Context& /*context*/, const Arguments& /*arguments*/) {
  print_rows({{"version", stw_version()},
              {"backends", listed(stw_backend_name)},
              {"SIMD target", stw_simd_target()},
              {"SIMD targets", listed(stw_simd_target_name)},
              {"threads", std::to_string(stw_num_threads())}});
}

}  // namespace command
