#include "jobs/labelled_texts.hpp"

#include <algorithm>
#include <unordered_set>

#include "columns.hpp"
#include "ids.hpp"
#include "tables/guard.hpp"
#include "unicode.hpp"

namespace command {
namespace {

// Training scores every label for every text. Far more than this is nearly always the wrong column.
constexpr int64_t kMaxLabels = 10'000;

class LabelColumn {
 public:
  LabelColumn(const Input& input, const Job& job, LabelSet& labels)
      : input_(input),
        column_(input.column("label")),
        separator_(job.label_separator.value_or("")),
        labels_(labels),
        limit_(labels.spellings.count() + kMaxLabels) {}

  // This row's labels, rising.
  std::span<const int32_t> read() {
    const tools::RowReader& rows = input_.rows();
    const bool is_list = !separator_.empty() || rows.list(column_) != nullptr;
    if (!labels_.is_multi) labels_.is_multi = is_list;
    has_lists_ |= is_list;
    row_.clear();
    if (is_list || rows.cell(column_).starts_with('\'')) {
      for (const std::string& label : input_.entries(column_, separator_)) add(label);
      std::ranges::sort(row_);
      row_.erase(std::ranges::unique(row_).begin(), row_.end());
    } else if (!tools::is_blank(rows.cell(column_))) {
      add(rows.cell(column_));
    }
    if (row_.size() == 1 || *labels_.is_multi) return row_;
    input_.fail(row_.empty()
                    ? "this row has no label in column " + column_name()
                    : "this row has several labels, but the model takes one for each text");
  }

  bool has_lists() const { return has_lists_; }
  void finish() const { gaps_.finish(); }

 private:
  void add(const std::string& spelling) {
    const size_t known = labels_.spellings.spelling_count();
    row_.push_back(labels_.spellings.find_or_add(spelling));
    if (labels_.spellings.spelling_count() > known) check_new(tools::tidy(spelling));
  }

  void check_new(const std::string& label) {
    const tools::RowReader& rows = input_.rows();
    const std::string subject = "the label " + tools::excerpt(label) + " ";
    if (label.size() > tools::kMaxIdBytes) input_.fail(subject + "is too long; see --label");
    if (labels_.spellings.count() > limit_) {
      input_.fail("column " + column_name() + " has more than " + std::to_string(kMaxLabels) +
                  " different labels, which is the limit; see --label");
    }
    if (rows.list(column_) || rows.is_string(column_) || is_guarded(rows.cell(column_))) return;
    if (const std::string damage = tools::damage_to(label); !damage.empty()) {
      input_.fail(subject + damage);
    }
    gaps_.add(rows, "label", label);
  }

  std::string column_name() const { return tools::excerpt(input_.column_name(column_)); }

  const Input& input_;
  size_t column_;
  std::string separator_;
  LabelSet& labels_;
  int64_t limit_;
  bool has_lists_ = false;
  std::vector<int32_t> row_;
  tools::GapCheck gaps_;
};

// A list such as "a|b" must not become a label of its own. Names have commas and semicolons too, so
// those count only after another label.
void refuse_joined_labels(const Input& input, std::span<const std::string> labels, size_t first) {
  const std::unordered_set<std::string_view> alone(labels.begin(), labels.end());
  for (const std::string_view label : labels.subspan(first)) {
    const bool is_printed = label.starts_with("['") || label.starts_with("[\"");
    const size_t at = label.find_first_of("|;,");
    if (!is_printed &&
        (at == label.npos || (label[at] != '|' && !alone.contains(label.substr(0, at))))) {
      continue;
    }
    throw std::runtime_error(input.name() + ": " + tools::excerpt(label) +
                             " looks like a list of labels; pass --label-separator '" +
                             (is_printed ? ',' : label[at]) +
                             "' if it is, and --label-separator '' if it is one label");
  }
}

}  // namespace

strewn::TextLabels LabelSet::of(const strewn::Context& context, const TextBatch& batch) {
  spellings.fix_names();
  const auto name_of = [&](int32_t label) -> auto& { return spellings.names()[label]; };
  strewn::TextLabels labels{
      strewn::strings(context, batch.labels | std::views::transform(name_of))};
  if (is_multi == true)
    labels.counts = strewn::tensor(context, {batch.texts.count()}, batch.counts);
  return labels;
}

Roles labelled_text_roles(const Job& job) {
  return {{"text", job.text, tools::text_names()}, {"label", job.label, tools::label_names()}};
}

int64_t read_labelled_texts(
    Input& input, const Job& job, LabelSet& labels,
    const std::function<void(std::string_view, std::span<const int32_t>)>& visit) {
  const size_t known = labels.spellings.names().size();
  const size_t text_column = input.column("text");
  LabelColumn label_column(input, job, labels);
  int64_t rows = 0, blank = 0;
  for (; input.rows().next_row(); ++rows) {
    const std::string_view text = input.text(text_column);
    blank += tools::is_blank(text);
    visit(text, label_column.read());
  }
  label_column.finish();
  input.require_rows(rows);
  if (!job.label_separator && !label_column.has_lists()) {
    refuse_joined_labels(input, labels.spellings.names(), known);
  }
  const std::string empty =
      input.name() + ": column " + tools::excerpt(input.column_name(text_column)) + " is empty in ";
  if (blank == rows) throw std::runtime_error(empty + "every row");
  if (blank > 0) note(empty + std::to_string(blank) + " of " + std::to_string(rows) + " rows");
  return rows;
}

}  // namespace command
