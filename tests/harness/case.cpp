#include "harness/case.hpp"

#include <sstream>

namespace strewn::tests {

Rounding sum_of(int64_t terms, stw_reduce reduce) {
  const auto steps = static_cast<double>(terms + 1);
  switch (reduce) {
    case STW_REDUCE_SUM:
      return {steps, 1};
    case STW_REDUCE_MEAN:
      return {steps, 1 / steps};
    case STW_REDUCE_PROD:
      return {steps, 0};
    default:
      return {};
  }
}

std::string describe(std::initializer_list<Setting> settings) {
  std::ostringstream text;
  for (const Setting& setting : settings) {
    text << (&setting == settings.begin() ? "" : ", ") << setting.name << ' ' << setting.value;
  }
  return text.str();
}

std::string describe(const Array& array) {
  constexpr int64_t kMostShown = 24;
  if (array.missing()) return "null";
  std::ostringstream text;
  text << stw_dtype_name(array.dtype) << ' ' << shape_text(array.shape);
  for (int64_t i = 0; array.size() <= kMostShown && i < array.size(); ++i) text << ' ' << array[i];
  return text.str();
}

std::string describe(const Case& example) {
  std::string text = example.settings;
  for (const Array& input : example.inputs) text += "\ninput " + describe(input);
  return text;
}

}  // namespace strewn::tests
