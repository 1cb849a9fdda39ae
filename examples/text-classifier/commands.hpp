// What each command does, once its arguments are parsed.
#pragma once

#include <cstdint>
#include <strewn/strewn.hpp>
#include <string>
#include <vector>

#include "dataset.hpp"
#include "network.hpp"

namespace classifier {

struct Arguments {
  std::string data_path;
  std::string test_path;
  std::string model_path;
  std::string features_path;
  std::string wordnet_folder = "/usr/share/wordnet";
  std::vector<std::string> texts;
  Columns columns;
  strewn::TextClassifierOptions options;  // of the library's classifier
  Recipe recipe;                          // of the network
  bool trains_network = false;
  int64_t hold_out = 0;
  int64_t top = 1;
  bool distributed = false;
};

void run_train(const strewn::Context& context, const Arguments& arguments);
void run_eval(const strewn::Context& context, const Arguments& arguments);
void run_predict(const strewn::Context& context, const Arguments& arguments);
void run_features(const strewn::Context& context, const Arguments& arguments);
void run_wordnet(const strewn::Context& context, const Arguments& arguments);
void run_demo(const strewn::Context& context, const Arguments& arguments);

}  // namespace classifier
