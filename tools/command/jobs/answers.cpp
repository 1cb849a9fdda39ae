#include "jobs/answers.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "columns.hpp"
#include "unicode.hpp"

namespace command {
namespace {

// Few enough for the progress of an encoder to show.
constexpr size_t kAnswerRows = 1024;

std::string kept_role(const std::string& column) { return "kept " + column; }

}  // namespace

Roles KeptColumns::after(Roles roles) const {
  for (const std::string& name : names_) {
    roles.push_back({kept_role(name), name, {}, Role::Need::kCopied});
  }
  return roles;
}

Names KeptColumns::before(const Names& own) const {
  Names all;
  for (const std::string& name : names_) {
    all.push_back(std::ranges::count(own, tools::name_key(name)) > 0 ? "input_" + name : name);
  }
  all.insert(all.end(), own.begin(), own.end());
  return all;
}

void KeptColumns::read(const Input& input) {
  cells_.erase(cells_.begin(), cells_.begin() + std::exchange(written_, 0));
  for (const std::string& name : names_) {
    const size_t column = input.column(kept_role(name));
    const Names* list = input.rows().list(column);
    std::string& cell = cells_.emplace_back(list ? "" : input.text(column));
    for (size_t at = 0; list && at < list->size(); ++at) cell += (at == 0 ? "" : "|") + (*list)[at];
  }
}

void KeptColumns::write(Output& output) {
  for (size_t column = 0; column < names_.size(); ++column) output.label(cells_[written_++]);
}

TextSource::TextSource(const Job& job, KeptColumns& kept) : kept_(kept), queries_(job.queries) {
  if (!queries_.empty()) return;
  if (std::error_code absent; job.file != "-" && !std::filesystem::exists(job.file, absent)) {
    throw std::runtime_error(
        (job.file.empty() ? "no table is named" : "there is no file " + job.file) +
        "; give a table, - for standard input, or a text after --query");
  }
  InputFormat format = job.input;
  // Each line is then a text, whatever marks it has.
  if (format.dialect.header.size() == 1) format.dialect.quote = tools::kNoCharacter;
  input_.emplace(job.file, format, kept.after({{"text", job.text, tools::text_names()}}));
  const std::string& column = input_->column_name(input_->column("text"));
  if (!job.text && column != "text") note(input_->name() + ": text in " + tools::excerpt(column));
}

Names TextSource::read() {
  if (!input_) return std::exchange(queries_, {});
  const size_t column = input_->column("text");
  Names texts;
  for (int64_t bytes = 0; texts.size() < kAnswerRows && bytes < kBatchRows * kBatchRowBytes &&
                          input_->rows().next_record();) {
    bytes += std::ssize(texts.emplace_back(input_->text(column)));
    kept_.read(*input_);
  }
  return texts;
}

}  // namespace command
