// A classifier's answers, and how good they are.
#pragma once

#include "models/classifier/parameters.hpp"

namespace stw::models::classifier {

// As stw_text_classifier_predict: the places from `base`, and the probabilities.
std::array<Tensor, 2> predict(const Parameters& model, const text::Texts& texts, int64_t k,
                              double threshold, int64_t base);

// As stw_text_classifier_evaluate, in evaluation.cpp.
Tensor evaluate(const Parameters& model, const text::Texts& texts, const GivenLabels& labels);

}  // namespace stw::models::classifier
