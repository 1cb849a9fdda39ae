// What was measured, beside a baseline.
#pragma once

#include <cmath>
#include <string>
#include <vector>

namespace command {

struct Figure {
  std::string name;
  double value;  // NaN if it does not apply
  double baseline = NAN;
  const char* baseline_name = "";
};

struct Report {
  std::vector<std::pair<const char*, int64_t>> counts;
  std::vector<Figure> figures;
};

// In columns, or as one JSON object.
void print_report(const Report& report, bool json);

}  // namespace command
