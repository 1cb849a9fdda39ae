// The texts to search.
#pragma once

#include <string>
#include <vector>

namespace search {

struct Source {
  std::string file;  // empty for WordNet
  std::string column = "text";
  std::string wordnet_folder = "/usr/share/wordnet";
};

// At least one, and none that is blank.
std::vector<std::string> read_texts(const Source& source);

}  // namespace search
