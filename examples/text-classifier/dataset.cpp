#include "dataset.hpp"

#include <iostream>
#include <stdexcept>
#include <unordered_set>

#include "spreadsheet.hpp"
#include "table.hpp"
#include "unicode.hpp"

namespace classifier {

// Every step scores every label. Far more than this is nearly always the wrong column.
constexpr int64_t kMaxLabels = 10'000;

namespace {

// Refuses labels that are missing or rounded values.
class LabelCheck {
 public:
  void add(const tools::Table& table, const std::string& spelling) {
    if (!seen_.insert(spelling).second) return;
    const std::string label = tools::tidy(spelling);
    const std::string subject = "the label " + tools::excerpt(label) + " ";
    if (const std::string damage = tools::damage_to(label); !damage.empty())
      throw std::runtime_error(table.locate(subject + damage));
    gaps_.add(table, "label", label);
  }

  void finish() const { gaps_.finish(); }

 private:
  std::unordered_set<std::string> seen_;
  tools::GapCheck gaps_;
};

}  // namespace

void Dataset::add(std::string_view text, int32_t label, int64_t hold_out) {
  const bool held_out = hold_out > 0 && (train.count() + test.count() + 1) % hold_out == 0;
  Rows& rows = held_out ? test : train;
  rows.texts.emplace_back(text);
  rows.labels.push_back(label);
}

void Dataset::add_file(const std::string& path, const Columns& columns, int64_t hold_out) {
  tools::Table table(path, {columns.text, columns.label}, columns.literal_quotes);
  LabelCheck check;
  int64_t rows = 0;
  int64_t blank_texts = 0;
  for (; table.next_row(); ++rows) {
    const std::string& spelling = table.cell(1);
    if (tools::is_blank(spelling)) {
      throw std::runtime_error(
          table.locate("this row has no label in column " + tools::excerpt(columns.label)));
    }
    check.add(table, spelling);
    if (tools::is_blank(table.cell(0))) ++blank_texts;
    add(table.cell(0), labels_fixed ? labels.find(spelling) : labels.find_or_add(spelling),
        hold_out);
    if (!labels_fixed && labels.count() > kMaxLabels) {
      throw std::runtime_error(table.locate("column " + tools::excerpt(columns.label) +
                                            " has more than " + std::to_string(kMaxLabels) +
                                            " different labels, which is the limit"));
    }
  }
  check.finish();
  if (rows == 0) throw std::runtime_error(path + " has no rows below its header");
  const std::string blank = path + ": column " + tools::excerpt(columns.text) + " is empty in ";
  if (blank_texts == rows) throw std::runtime_error(blank + "every row");
  if (blank_texts > 0) std::cerr << "note: " << blank << blank_texts << " of " << rows << " rows\n";
  if (rows < hold_out) {
    throw std::runtime_error(path + " has " + std::to_string(rows) +
                             " rows, too few to hold out one in " + std::to_string(hold_out));
  }
}

}  // namespace classifier
