#include "models/classifier/parameters.hpp"

namespace stw::models::classifier {

Parameters quantized(const Parameters& model, int64_t bits) {
  Parameters copy = model;
  copy.table = model.table.quantized(bits);
  if (model.featurizer.embedding)
    copy.featurizer.embedding = model.featurizer.embedding->quantized(bits);
  return copy;
}

}  // namespace stw::models::classifier
