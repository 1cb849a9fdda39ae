// The subcommands that work on a user's own tables, with the ready-made models.
#pragma once

#include <array>
#include <optional>
#include <strewn/strewn.hpp>
#include <string>

#include "tables/input.hpp"

namespace command {

struct FeatureTable {
  std::string path;
  Names columns;  // or none, for all that tell anything
};

// The command line. A number that is 0 was not given.
struct Job {
  std::string model, file, output, format;
  InputFormat input;
  // A flag that was given of those that suit only that kind of model, or "".
  std::string classifier_flag, recommender_flag;

  // The columns
  std::optional<std::string> text, label, user, item, rating, weight;
  std::optional<std::string> label_separator;
  Names kept;
  bool implicit = false;
  std::optional<double> liked;

  // train and evaluate
  std::string from, embedder, test;
  std::array<FeatureTable, 2> features;  // by stw_side
  std::string feature_separator = "|";
  int64_t seed = 0, epochs = 0, width = 0, bits = 0;
  double penalty = 0, hold_out = 0;
  bool json = false;

  // predict, recommend and embed
  int64_t top = 0;
  double threshold = 0;
  Names queries, users, has, similar;
  bool all = false;
  std::string candidates, titles;
};

void train(const strewn::Context& context, const Job& job);
void evaluate(const strewn::Context& context, const Job& job);
void predict(const strewn::Context& context, const Job& job);
void recommend(const strewn::Context& context, const Job& job);
void embed(const strewn::Context& context, const Job& job);

}  // namespace command
