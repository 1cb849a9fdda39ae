// The model: the mean of a text's table rows, then one linear layer.
#pragma once

#include <cstdint>
#include <strewn/strewn.hpp>
#include <vector>

#include "bags.hpp"
#include "team.hpp"

namespace classifier {

struct Model {
  Team* team = &Team::alone();
  strewn::Tensor table;   // [buckets, width], or this process's share of the rows
  strewn::Tensor weight;  // [labels, width]
  strewn::Tensor bias;    // [labels]
};

struct Schedule {
  int64_t epochs = 3;
  int64_t batch_size = 64;
  double learning_rate = 0.2;
};

// For each text in turn, its best labels and their probabilities, best first.
struct Ranking {
  std::vector<int64_t> labels;
  std::vector<float> probabilities;
};

Model new_model(const strewn::Context& context, Team& team, int64_t buckets, int64_t width,
                int64_t labels);
void train(const strewn::Context& context, const Model& model, const Bags& texts,
           const Schedule& schedule);
Ranking rank_labels(const strewn::Context& context, const Model& model, const Bags& texts,
                    int64_t top);

}  // namespace classifier
