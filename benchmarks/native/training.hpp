// The training of a small model, whose steps are too short to drive from Python. workloads/models
// has the order of each model's weights and columns.
#pragma once

#include <memory>
#include <string_view>

#include "array.hpp"

struct Recipe {
  stw_algorithm algorithm;
  stw_sparse_rule sparse_rule;
  double learning_rate;
  double weight_decay;
  double initial_accumulator;
};

class Training {
 public:
  virtual ~Training() = default;

  // One step on each of the consecutive batches that end at the rows `ends`.
  virtual void epoch(const std::vector<strewn::Tensor>& columns, std::span<const int64_t> ends) = 0;
  virtual void read_weights(std::span<const Array> weights) const = 0;

  const strewn::Context context;
};

// Both copy the weights. Scalars after them are constants of the loss.
std::unique_ptr<Training> in_strewn(std::string_view model, std::span<const Array> weights,
                                    const Recipe& recipe, bool captured);
std::unique_ptr<Training> hand_fused(std::string_view model, std::span<const Array> weights,
                                     const Recipe& recipe);
