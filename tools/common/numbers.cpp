#include "numbers.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>

namespace tools {
namespace {

// How many minutes a zone such as "+02:00" is ahead of UTC.
std::optional<int> zone_in(std::string text) {
  std::erase_if(text, [](char letter) { return letter == ' ' || letter == ':'; });
  if (text.empty() || text == "Z" || text == "UTC") return 0;
  if (text.size() == 3) text += "00";
  if (text.size() != 5 || text.find_first_of("+-") != 0 ||
      text.find_last_not_of("0123456789") != 0) {
    return {};
  }
  const int digits = std::stoi(text);
  return digits / 100 * 60 + digits % 100;
}

}  // namespace

std::optional<double> number_in(std::string text) {
  const bool may_be_thousands = text.size() > 4 && text[text.size() - 4] == ',' && text[0] != '0';
  std::ranges::replace(text, ',', '.');
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  if (text.empty() || may_be_thousands || *end != '\0' || !std::isfinite(number)) return {};
  return number;
}

std::string without_point_zero(std::string id) {
  const size_t digits = id.find_first_not_of("0123456789");
  if (digits > 0 && id.ends_with(".0") && digits == id.size() - 2) id.resize(digits);
  return id;
}

std::optional<double> time_in(const std::string& text) {
  int year = 0, end = 0;
  unsigned month = 0, day = 0, hour = 0, minute = 0;
  double second = 0;
  if (std::sscanf(text.c_str(), "%4d%*1[-/]%2u%*1[-/]%2u%n%*1[T ]%2u:%2u%n:%lf%n", &year, &month,
                  &day, &end, &hour, &minute, &end, &second, &end) < 3) {
    return number_in(text);
  }
  const auto date = std::chrono::year(year) / std::chrono::month(month) / std::chrono::day(day);
  const std::optional<int> zone = zone_in(text.substr(end));
  if (year < 1000 || !date.ok() || hour > 23 || minute > 59 || !(second >= 0 && second < 61) ||
      !zone)
    return {};
  const double days = std::chrono::sys_days(date).time_since_epoch().count();
  return ((days * 24 + hour) * 60 + minute - *zone) * 60 + second;
}

}  // namespace tools
