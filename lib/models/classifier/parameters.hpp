// All that a classifier knows, as a value whose copies share their memory until one changes.
//
// It is a linear model. Each feature has a row of the table, and a text's scores come from the
// weighted sum of its features' rows. Each row also has a variance, as in a Bayesian model: it says
// how far the row may move, starts from the feature's IDF, and shrinks as texts bear on the row.
#pragma once

#include "models/classifier/calibration.hpp"
#include "models/classifier/featurizer.hpp"
#include "models/classifier/label_samples.hpp"
#include "models/classifier/output_layer.hpp"

namespace stw::models::classifier {

struct Parameters {
  Featurizer featurizer;
  IdIndex features{STW_KEYS_INTEGER};  // empty if the featurizer has buckets
  Table table;
  Array<float> variances;  // a network's are 0 or absent until their rows learn
  OutputLayer output;
  IdIndex labels;
  LabelSamples samples;
  bool multi_label = false;
  Calibration calibration;
  float penalty = 0;
  int64_t seed = 0, texts_seen = 0;
  int64_t unlabelled_seen = 0;  // of those texts

  // Or kMissing.
  int64_t row_of(Feature feature) const {
    if (featurizer.buckets > 0) return static_cast<int64_t>(feature);
    return features.find({reinterpret_cast<const char*>(&feature), sizeof feature});
  }
};

// In file.cpp. `name` is for messages.
Parameters read_parameters(const io::Archive& archive, std::string name);
io::Archive to_archive(const Parameters& model);

Parameters quantized(const Parameters& model, int64_t bits);

}  // namespace stw::models::classifier
