#include "jobs/report.hpp"

#include <cstdio>
#include <iostream>

#include "tables/json_lines.hpp"
#include "text.hpp"

namespace command {
namespace {

std::string decimals(double value, int count) {
  char digits[320];
  std::snprintf(digits, sizeof digits, "%.*f", count, value);
  return digits;
}

}  // namespace

void print_report(const Report& report, bool json) {
  Rows rows;
  std::vector<std::string> members;
  const auto add_member = [&](const std::string& name, const std::string& value) {
    members.push_back(json_string(name) + ": " + value);
  };
  for (const auto& [name, count] : report.counts) {
    rows.push_back({name, std::to_string(count)});
    add_member(name, std::to_string(count));
  }
  for (const Figure& figure : report.figures) {
    if (std::isnan(figure.value)) continue;
    rows.push_back({figure.name, decimals(figure.value, 4)});
    add_member(figure.name, decimals(figure.value, 6));
    if (std::isnan(figure.baseline)) continue;
    rows.back().push_back(figure.baseline_name + (": " + decimals(figure.baseline, 4)));
    add_member("baseline_" + figure.name, decimals(figure.baseline, 6));
  }
  if (json) {
    std::cout << '{' << joined(members) << "}\n";
  } else {
    print_rows(rows);
  }
}

}  // namespace command
