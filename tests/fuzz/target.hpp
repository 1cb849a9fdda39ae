// What the fuzz targets share. Any status but an internal error is a fair answer to any bytes.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <span>
#include <strewn/strewn.hpp>

namespace strewn::tests {

inline void require(bool holds, const char* rule) {
  if (holds) return;
  std::fprintf(stderr, "broken: %s\n", rule);
  std::abort();
}

template <class Work>
int fuzz(const Work& work) {
  const Context context;
  context.check(stw_memory_set_limit(context.get(), 64 << 20));
  try {
    work(context);
  } catch (const Error& error) {
    require(error.status() != STW_ERROR_INTERNAL, error.what());
  }
  require(stw_memory_count(STW_LIVE_TENSORS) == 0, "every tensor is released");
  return 0;
}

}  // namespace strewn::tests
