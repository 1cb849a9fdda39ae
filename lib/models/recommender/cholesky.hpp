// The one piece of small dense algebra that the ranker's fit needs.
#pragma once

#include "core/tensor.hpp"

namespace stw::models::recommender {

// For a Gram matrix G, f32 [width, width], the W of that shape with W (G + ridge I) W' = I. So rows
// times W' have orthonormal columns, and W' W is the inverse. A direction that G all but lacks, as
// with fewer rows than columns, gives a row of zeros.
Tensor whitening_of(const Tensor& gram, double ridge = 0);

}  // namespace stw::models::recommender
