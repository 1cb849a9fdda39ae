// Reads what a second table says of users or of items.
#pragma once

#include <string>
#include <unordered_set>

#include "jobs/job.hpp"
#include "jobs/strings.hpp"

namespace command {

struct Features {
  Strings ids, features;  // pairs, such as "1" and "genres: Comedy"
  std::unordered_set<std::string> described;
};

// Nothing, if the job has no table for that side. Its ids are in a column with a usual name, with
// that of the events' column, or named "id".
Features read_features(const Job& job, stw_side side);

// The format of a table other than the job's own, which has a header and a separator of its own.
InputFormat side_format(const Job& job);
// The column of ids in such a table.
Role side_role(const Job& job, stw_side side, const Names& header);

}  // namespace command
