// A user's CSV, TSV or JSON lines, with columns by the part that they play.
//
//   Input input(path, format, {{"text", job.text, tools::text_names()}});
//   for (const size_t column = input.column("text"); input.rows().next_row();)
//   use(input.text(column));
#pragma once

#include <optional>
#include <span>
#include <strewn/cpp/error.hpp>
#include <string>
#include <vector>

#include "spreadsheet.hpp"
#include "table_header.hpp"

namespace command {

using tools::Names;

struct InputFormat {
  std::string encoding = "UTF-8";
  tools::Dialect dialect;
};

struct Role {
  enum class Need { kRequired, kOptional, kCopied };

  std::string name;                   // that of its flag, and the plainest name of its column
  std::optional<std::string> chosen;  // by that flag, where "" means no column
  Names usual;
  Need need = Need::kRequired;  // A copied column may play another part too.
};
using Roles = std::vector<Role>;
using RoleChooser = std::function<Roles(const Names& header)>;

// How many required roles have no column in `header`.
size_t missing_roles(const Names& header, const Roles& roles);

class Input {
 public:
  // `advice` ends the message about a missing column.
  Input(const std::string& path, const InputFormat& format, const RoleChooser& choose,
        const std::string& advice);
  Input(const std::string& path, const InputFormat& format, const Roles& roles);

  tools::RowReader& rows() { return *rows_; }
  const tools::RowReader& rows() const { return *rows_; }
  const std::string& name() const { return rows_->stream().name(); }

  std::optional<size_t> find(const std::string& role) const;
  size_t column(const std::string& role) const { return find(role).value(); }
  const std::string& column_name(size_t column) const { return columns_[column]; }
  // As `text in "body", label in "team"`.
  std::string description() const;

  // This row's cell, without a guard.
  std::string_view text(size_t column) const;
  // Its entries, if it is a list in JSON or as Python prints one, or has that separator.
  Names entries(size_t column, const std::string& separator) const;
  double number(size_t column, const char* role) const;

  [[noreturn]] void fail(const std::string& message) const;
  // Throws the library's error again, with the line if it is about a row of a batch on `lines`.
  [[noreturn]] void refuse_row(const strewn::Error& error, std::span<const int64_t> lines) const;
  void require_rows(int64_t count) const;

 private:
  Names choose_columns(const Names& header, const Roles& roles);

  std::vector<std::pair<std::string, size_t>> roles_;
  Names columns_;
  std::unique_ptr<tools::RowReader> rows_;
};

// A column of users or items.
class IdColumn {
 public:
  IdColumn(const Input& input, const std::string& role)
      : input_(input), column_(input.column(role)), role_(role) {}

  std::string read();
  // After the last row.
  void finish() const { gaps_.finish(); }

 private:
  const Input& input_;
  size_t column_;
  std::string role_;
  tools::GapCheck gaps_;
};

// On standard error.
void note(const std::string& message);

}  // namespace command
