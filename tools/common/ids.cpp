#include "ids.hpp"

#include <stdexcept>

#include "numbers.hpp"
#include "unicode.hpp"

namespace tools {

bool reads_as_itself(const std::string& id) {
  return is_digits(id) || (!is_short_date(id) && damage_to(id).empty() &&
                           without_point_zero(written_out(tidy(id))) == id);
}

std::string intact_id(const RowReader& table, size_t column, const std::string& kind) {
  if (is_digits(table.cell(column))) return table.cell(column);
  const std::string id = tidy(table.cell(column));
  const std::string damage = is_short_date(id)
                                 ? "was made a date by a spreadsheet; export it again from its "
                                   "source, with that column as text"
                                 : damage_to(id);
  if (damage.empty()) return without_point_zero(written_out(id));
  throw std::runtime_error(table.locate("the " + kind + " " + excerpt(id) + " " + damage));
}

std::string id_in(const RowReader& table, size_t column, const std::string& kind, GapCheck& gaps,
                  size_t max_bytes) {
  std::string id = intact_id(table, column, kind);
  if (id.empty()) throw std::runtime_error(table.locate("the " + kind + " is missing"));
  if (id.size() > max_bytes) {
    throw std::runtime_error(table.locate("the " + kind + " " + excerpt(id) + " has over " +
                                          std::to_string(max_bytes) + " bytes"));
  }
  gaps.add(table, kind, id);
  return id;
}

}  // namespace tools
