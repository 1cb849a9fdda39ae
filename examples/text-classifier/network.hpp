// A classifier built by hand: the mean of a text's table rows, then one linear layer.
#pragma once

#include <cstdint>
#include <strewn/strewn.hpp>
#include <string>
#include <vector>

#include "bags.hpp"
#include "team.hpp"

namespace classifier {

struct Recipe {
  Hashing hashing;
  int64_t width = 64;
  int64_t epochs = 3;
  int64_t batch_size = 64;
  double learning_rate = 0.2;
};

// Trains on the context's device, and saves a file that strewn::TextClassifier opens. Gives the
// seconds that the steps took.
double train_network(const strewn::Context& context, Team& team, const Bags& texts,
                     const std::vector<std::string>& labels, const Recipe& recipe,
                     const std::string& path);

}  // namespace classifier
