// A classifier that many threads use at once, while one at a time teaches it.
#pragma once

#include "core/access.hpp"
#include "models/classifier/parameters.hpp"

namespace stw::models::classifier {

class TextClassifier {
 public:
  explicit TextClassifier(Parameters model)
      : model_(std::move(model)), label_count_(model_.labels.rows()) {}

  bool is_multi_label() const { return model_.multi_label; }
  int64_t label_count() const { return label_count_; }

  // Gives `use(parameters)`, during which they do not change.
  template <class Use>
  auto read(Context& context, const Use& use) const {
    Access access(context);
    access.read(state_).lock();
    return use(model_);
  }
  // A copy that shares its memory, and that later learning leaves alone.
  Parameters snapshot(Context& context) const;

  void learn(Context& context, const text::Texts& texts, const GivenLabels& labels);

 private:
  // A learner holds `turn_` throughout, and writes `state_` only to put its rows in.
  Guard turn_, state_;
  Parameters model_;
  std::atomic<int64_t> label_count_;
};

}  // namespace stw::models::classifier
