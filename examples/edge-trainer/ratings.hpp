// Reads who liked what, and in which order, from a table.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace edge {

struct Feedback {
  int32_t item;
  bool liked;
};
using History = std::vector<Feedback>;  // one user's, oldest first

struct Ratings {
  std::vector<std::string> ids;     // of the items, rising
  std::vector<std::string> titles;  // of each, or none at all
  std::vector<History> histories;   // in the order of the users' ids
  double least_liked = 0;
};

// An empty string stands for the default.
struct Source {
  std::string path, titles_path;
  std::string user, item, rating, time;  // names of columns
  std::string least_liked;
  bool literal_quotes = false;
};

Ratings read_ratings(Source source);

}  // namespace edge
