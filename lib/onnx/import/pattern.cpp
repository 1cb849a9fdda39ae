#include "onnx/import/pattern.hpp"

namespace stw::onnx {
namespace {

// Removes what precedes the first `separator` outside brackets, and that separator.
std::string_view take_part(std::string_view& text, char separator) {
  size_t end = 0;
  for (int depth = 0; end < text.size() && (depth > 0 || text[end] != separator); ++end)
    depth += (text[end] == '(' || text[end] == '[') - (text[end] == ')' || text[end] == ']');
  const std::string_view part = text.substr(0, end);
  text.remove_prefix(std::min(end + 1, text.size()));
  return part;
}

// strtod would take the decimal point from the host's locale.
double parse_decimal(std::string_view text) {
  double digits = 0;
  double scale = 1;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '-' && text[i] != '.') digits = 10 * digits + (text[i] - '0');
    if (i > text.find('.')) scale *= 10;
  }
  return (text[0] == '-' ? -digits : digits) / scale;
}

bool has_attributes(const Node& node, std::string_view conditions) {
  while (!conditions.empty()) {
    std::string_view condition = take_part(conditions, ',');
    const std::string_view name = take_part(condition, '=');
    const auto wanted = static_cast<int64_t>(parse_decimal(condition));
    const auto* list = find_attribute<std::vector<int64_t>>(node.attributes, name);
    if (list ? *list != std::vector<int64_t>{wanted}
             : integer_of(node.attributes, name, 0) != wanted)
      return false;
  }
  return true;
}

}  // namespace

ValueId Match::operator[](std::string_view name) const {
  const auto found = std::ranges::find(names_, name, [](const auto& entry) { return entry.first; });
  return found == names_.end() ? kAbsent : found->second;
}

bool Match::matches(ValueId value, std::string_view pattern, int64_t max_ndim) {
  const size_t known = names_.size();
  while (value != kAbsent && !pattern.empty()) {
    if (matches_term(value, take_part(pattern, '|'), max_ndim)) return true;
    names_.resize(known);
  }
  return false;
}

bool Match::matches_term(ValueId value, std::string_view term, int64_t max_ndim) {
  for (const auto& [part, pattern] : parts_) {
    if (term[0] == '$' && term.substr(1) == part) return matches(value, pattern, max_ndim);
  }
  if (term[0] <= '9') {
    const auto number = builder_.number(value);
    return number && static_cast<float>(*number) == static_cast<float>(parse_decimal(term)) &&
           builder_.type(value).ndim() <= max_ndim;
  }
  const size_t end = term.find_first_of("=[(");
  const std::string_view name = term.substr(0, end);
  if (end == std::string_view::npos || term[end] == '=') {
    if ((*this)[name] == kAbsent) bind(name, value);
    return (*this)[name] == value &&
           (end == std::string_view::npos || matches_term(value, term.substr(end + 1), max_ndim));
  }
  const Node* node = builder_.producer(value);
  const size_t open = term.find('(');
  if (!node || !is(*node, name) || node->outputs[0] != value ||
      (open > end && !has_attributes(*node, term.substr(end + 1, open - end - 2)))) {
    return false;
  }
  const std::string_view inputs = term.substr(open + 1, term.size() - open - 2);
  const size_t known = names_.size();
  if (matches_inputs(*node, inputs, false)) return true;
  names_.resize(known);
  return (name == "add" || name == "multiply") && matches_inputs(*node, inputs, true);
}

bool Match::matches_inputs(const Node& node, std::string_view patterns, bool swapped) {
  for (size_t place = 0; place < node.inputs.size(); ++place) {
    const size_t input = swapped ? 1 - place : place;
    // A graph-only operator takes its constants as lists.
    int64_t max_ndim = node.op->domain == Domain::kGraphOnly ? 1 : 0;
    for (size_t other = 0; other < node.inputs.size(); ++other) {
      if (other != input) max_ndim = std::max(max_ndim, builder_.type(node.inputs[other]).ndim());
    }
    if (!matches(node.inputs[input], take_part(patterns, ','), max_ndim)) return false;
  }
  return patterns.empty();
}

}  // namespace stw::onnx
