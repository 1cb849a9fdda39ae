// The subcommands of `strewn`. Each prints its result, and throws what goes wrong.
#pragma once

#include <cstdint>
#include <strewn/strewn.hpp>
#include <string>
#include <vector>

namespace command {

struct Arguments {
  std::string file;
  std::string output;
  std::vector<std::string> inputs;

  // quantize
  int64_t bits = 8;
  int64_t min_rows = 1000;
  std::vector<std::string> tables;

  // bench
  bool mapped = false;
  int64_t batch = 1;
  int64_t runs = 0;  // 0: as many as fit in a second
};

void info(const strewn::Context& context, const Arguments& arguments);
void inspect(const strewn::Context& context, const Arguments& arguments);
void run(const strewn::Context& context, const Arguments& arguments);
void quantize(const strewn::Context& context, const Arguments& arguments);
void bench(const strewn::Context& context, const Arguments& arguments);

}  // namespace command
