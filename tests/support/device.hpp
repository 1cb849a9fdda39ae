// Where operators run: the device under test, and the implementations to try on it.
#pragma once

#include <strewn/strewn.hpp>
#include <string>
#include <vector>

namespace strewn::tests {

// A context on STREWN_TEST_DEVICE, after loading the module STREWN_TEST_BACKEND; else on the CPU.
Context device_context();

struct Implementation {
  void select(const Context& context) const;
  std::string name() const;

  const char* target = nullptr;
  const char* provider = nullptr;
};

// The default first. Then, on the CPU, the built-in kernels on each other SIMD target, and each
// provider forced.
const std::vector<Implementation>& implementations();

}  // namespace strewn::tests
