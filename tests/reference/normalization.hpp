// Softmaxes, norms and the cross-entropy.
#pragma once

#include <strewn/strewn.hpp>

#include "support/array.hpp"

namespace strewn::tests::reference {

Array log_softmax(const Array& data, int64_t axis);
Array softmax(const Array& data, int64_t axis);
Array layer_norm(const Array& data, const Array& scale, const Array& bias, double epsilon);
Array l2_normalize(const Array& data, int64_t axis, double epsilon);
Array cross_entropy(const Array& logits, const Array& labels, const Array& class_weights,
                    const CrossEntropyOptions& options);

}  // namespace strewn::tests::reference
