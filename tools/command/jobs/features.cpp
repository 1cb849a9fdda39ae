#include "jobs/features.hpp"

#include <algorithm>

#include "ids.hpp"
#include "jobs/events.hpp"
#include "labels.hpp"
#include "text.hpp"
#include "unicode.hpp"

namespace command {
namespace {

struct FeatureColumn {
  size_t column;
  std::vector<std::pair<std::string, std::string>> pairs;

  // Titles or addresses say nothing of what two ids have in common.
  bool is_mostly_unique() const {
    std::unordered_set<std::string_view> values;
    for (const auto& pair : pairs) values.insert(pair.second);
    return 10 * values.size() >= 9 * pairs.size();
  }
};

std::string feature_role(const std::string& column) { return "feature " + column; }

Names feature_columns(const FeatureTable& table, Names header) {
  std::erase_if(header, tools::is_blank);
  return table.columns.empty() ? header : table.columns;
}

}  // namespace

InputFormat side_format(const Job& job) {
  return {job.input.encoding, {.quote = job.input.dialect.quote}};
}

Role side_role(const Job& job, stw_side side, const Names& header) {
  Role role = side == STW_USERS ? user_role(job) : item_role(job);
  if (missing_roles(header, {role}) > 0) role.chosen.reset();
  if (missing_roles(header, {role}) > 0) role.usual = {"id"};
  return role;
}

Features read_features(const Job& job, stw_side side) {
  const FeatureTable& table = job.features[side];
  if (table.path.empty()) return {};
  const std::string kind = side == STW_USERS ? "user" : "item";
  const auto roles = [&](const Names& header) {
    Roles roles{side_role(job, side, header)};
    for (const std::string& name : feature_columns(table, header)) {
      roles.push_back({feature_role(name), name, {}, Role::Need::kCopied});
    }
    return roles;
  };
  Input input(table.path, side_format(job), roles,
              "the ids' column is named as in the events, or \"id\"");

  std::vector<FeatureColumn> columns;
  for (const std::string& name : feature_columns(table, input.rows().names())) {
    const size_t column = input.column(feature_role(name));
    if (column != input.column(kind)) columns.push_back({column, {}});
  }
  IdColumn ids(input, kind);
  int64_t rows = 0;
  for (; input.rows().next_row(); ++rows) {
    const std::string id = ids.read();
    for (auto& [column, pairs] : columns) {
      const std::string prefix = tools::name_key(input.column_name(column)) + ": ";
      for (const std::string& value : input.entries(column, job.feature_separator)) {
        pairs.emplace_back(id, prefix + tools::label_key(value));
      }
    }
  }
  ids.finish();
  input.require_rows(rows);

  Features found;
  Names used, unique;
  for (const FeatureColumn& column : columns) {
    // A few new rows cannot show which columns tell anything.
    const bool is_used = !table.columns.empty() || !job.from.empty() || !column.is_mostly_unique();
    (is_used ? used : unique).push_back(tools::excerpt(input.column_name(column.column)));
    if (!is_used) continue;
    for (const auto& [id, feature] : column.pairs) {
      if (feature.size() > tools::kMaxIdBytes) {
        throw std::runtime_error(input.name() + ": the feature " + tools::excerpt(feature) +
                                 " of " + tools::excerpt(id) + " is too long; see --" + kind +
                                 "-feature-columns");
      }
      found.ids.add(id);
      found.features.add(feature);
      found.described.insert(id);
    }
  }
  const std::string left_out = unique.empty()
                                   ? ""
                                   : "; nearly every row differs in " + joined(unique) +
                                         ", so only --" + kind + "-feature-columns would use that";
  if (found.described.empty())
    throw std::runtime_error(input.name() + " has no features" + left_out);
  note(input.name() + ": features of " + counted(std::ssize(found.described), kind) + " in " +
       joined(used) + left_out);
  return found;
}

}  // namespace command
