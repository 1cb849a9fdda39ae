// A graph in four text files; README.md has their format.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gcn {

// The places of the ones in a matrix, each once, sorted by row and then by column.
struct Ones {
  std::vector<int64_t> rows, columns;
};

struct Graph {
  std::vector<int64_t> labels;  // one for each node
  std::vector<int64_t> training_nodes, test_nodes;
  Ones features;
  Ones links;  // every edge in both directions, and a loop at each node
};

Graph read_graph(const std::string& folder);

}  // namespace gcn
