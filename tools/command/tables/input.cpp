#include "tables/input.hpp"

#include <algorithm>
#include <iostream>

#include "ids.hpp"
#include "numbers.hpp"
#include "table.hpp"
#include "tables/guard.hpp"
#include "tables/json_lines.hpp"
#include "text.hpp"
#include "unicode.hpp"

namespace command {
namespace {

using tools::excerpt, tools::name_key;

// The columns that could play a role. One with the role's own name settles it.
Names columns_for(const Role& role, const Names& header, const Roles& all) {
  if (role.chosen && role.chosen->empty()) return {};
  if (role.chosen && std::ranges::count(header, *role.chosen) > 0) return {*role.chosen};
  Names keys, found;
  for (const std::string& name : role.chosen ? Names{*role.chosen} : role.usual) {
    keys.push_back(name_key(name));
  }
  for (const Role& other : all) {
    if (!role.chosen && other.chosen && other.need != Role::Need::kCopied) {
      std::erase(keys, name_key(*other.chosen));
    }
  }
  for (const std::string& name : header) {
    const std::string key = name_key(name);
    if (std::ranges::count(keys, key) == 0) continue;
    if (role.chosen) return {*role.chosen};
    if (key == role.name) return {role.name};
    found.push_back(name);
  }
  return found;
}

std::string flags_advice(const Roles& roles) {
  std::string flags;
  for (const Role& role : roles) {
    if (role.need == Role::Need::kRequired) flags += (flags.empty() ? "--" : " and --") + role.name;
  }
  return "choose with " + flags + ", or if the file has no header, name its columns with --header";
}

std::string_view without_marks(std::string_view text, std::string_view marks) {
  text.remove_prefix(std::min(text.find_first_not_of(marks), text.size()));
  return text.substr(0, text.find_last_not_of(marks) + 1);
}

}  // namespace

size_t missing_roles(const Names& header, const Roles& roles) {
  return std::ranges::count_if(roles, [&](const Role& role) {
    return role.need == Role::Need::kRequired && columns_for(role, header, roles).empty();
  });
}

Input::Input(const std::string& path, const InputFormat& format, const RoleChooser& choose,
             const std::string& advice) {
  auto stream = std::make_unique<tools::TextStream>(path, format.encoding);
  const auto columns = [&](const Names& header) { return choose_columns(header, choose(header)); };
  try {
    if (is_json(*stream)) {
      rows_ = read_json_lines(std::move(stream), columns);
    } else {
      rows_ = std::make_unique<tools::Table>(std::move(stream), columns, format.dialect);
    }
  } catch (const tools::MissingColumns& error) {
    throw std::runtime_error(error.what() + ("; " + advice));
  }
  const Roles roles = choose(rows_->names());
  for (const Role& role : roles) {
    const Names found = columns_for(role, rows_->names(), roles);
    if (found.size() < 2) continue;
    fail("the " + role.name + " could be in " + excerpt(found[0]) + " or in " + excerpt(found[1]) +
         "; choose with --" + role.name);
  }
  if (rows_->line() > 1) note(rows_->locate("this is taken as the header"));
}

Input::Input(const std::string& path, const InputFormat& format, const Roles& roles)
    : Input(
          path, format, [&](const Names&) { return roles; }, flags_advice(roles)) {}

// The reader's last call is for the header that it settles on.
Names Input::choose_columns(const Names& header, const Roles& roles) {
  roles_.clear();
  columns_.clear();
  for (const Role& role : roles) {
    const Names found = columns_for(role, header, roles);
    const bool is_named = role.chosen && !role.chosen->empty();
    if (found.empty() && !is_named && role.need == Role::Need::kOptional) continue;
    const std::string& name = !found.empty() ? found[0] : is_named ? *role.chosen : role.name;
    const auto shared = role.need == Role::Need::kCopied
                            ? std::ranges::find(columns_, name_key(name), name_key)
                            : columns_.end();
    roles_.emplace_back(role.name, shared - columns_.begin());
    if (shared == columns_.end()) columns_.push_back(name);
  }
  return columns_;
}

std::optional<size_t> Input::find(const std::string& role) const {
  for (const auto& [name, column] : roles_) {
    if (name == role) return column;
  }
  return {};
}

std::string Input::description() const {
  Names parts;
  for (const auto& [role, column] : roles_)
    parts.push_back(role + " in " + excerpt(columns_[column]));
  return joined(parts);
}

std::string_view Input::text(size_t column) const {
  return rows_->is_string(column) ? rows_->cell(column) : unguarded(rows_->cell(column));
}

Names Input::entries(size_t column, const std::string& separator) const {
  Names entries;
  if (const Names* list = rows_->list(column)) {
    entries = *list;
  } else if (separator.empty()) {
    entries.emplace_back(text(column));
  } else {
    std::string_view rest = text(column);
    const bool is_printed = separator == "," && rest.starts_with('[') && rest.ends_with(']');
    for (size_t start = 0; start <= rest.size();) {
      const std::string_view entry = rest.substr(start, rest.find(separator, start) - start);
      entries.emplace_back(without_marks(entry, is_printed ? " []'\"" : " "));
      start += entry.size() + separator.size();
    }
  }
  std::erase_if(entries, tools::is_blank);
  return entries;
}

double Input::number(size_t column, const char* role) const {
  const std::string written = tools::tidy(text(column));
  if (const std::optional<double> number = tools::number_in(written)) return *number;
  fail(std::string("the ") + role + " " +
       (written.empty() ? "is missing" : excerpt(written) + " is no number such as 4.5 or 1200"));
}

void Input::fail(const std::string& message) const {
  throw std::runtime_error(rows_->locate(message));
}

void Input::refuse_row(const strewn::Error& error, std::span<const int64_t> lines) const {
  if (error.position() < 0 || error.position() >= std::ssize(lines))
    throw std::runtime_error(error.what());
  // "fit: users[3] is ..." becomes "the user is ...", since 3 is only its place in the batch.
  std::string message = error.what();
  if (const size_t end = message.find("] ");
      end != message.npos && error.argument().ends_with('s')) {
    message.replace(0, end + 1, "the " + error.argument().substr(0, error.argument().size() - 1));
  }
  throw std::runtime_error(tools::at_line(name(), lines[error.position()], message));
}

void Input::require_rows(int64_t count) const {
  if (count == 0) throw std::runtime_error(name() + " has no rows below its header");
}

std::string IdColumn::read() {
  const tools::RowReader& rows = input_.rows();
  const std::string& cell = rows.cell(column_);
  const bool is_exact = rows.is_string(column_) ? !tools::is_blank(cell) : is_guarded(cell);
  if (!is_exact || cell.size() > tools::kMaxIdBytes) {
    return tools::id_in(rows, column_, role_, gaps_);
  }
  return std::string(input_.text(column_));
}

void note(const std::string& message) { std::cerr << "note: " + printable(message) + '\n'; }

}  // namespace command
