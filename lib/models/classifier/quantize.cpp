#include "models/classifier/parameters.hpp"

namespace stw::models::classifier {

Parameters quantized(const Parameters& model, int64_t bits) {
  Parameters copy = model;
  copy.table = model.table.quantized(bits);
  // A packed row has a scale and a bias too, which outweigh a very narrow one.
  if (model.table.bits() == 0 && copy.table.row_bytes() >= model.table.row_bytes())
    copy.table = model.table;
  copy.samples = model.samples.halved();
  if (model.featurizer.embedding)
    copy.featurizer.embedding = model.featurizer.embedding->quantized(bits);
  return copy;
}

}  // namespace stw::models::classifier
