// Lookups in embedding tables, and the packing of quantised rows.
#pragma once

#include "reference/indexing.hpp"

namespace strewn::tests::reference {

struct Lookup {
  stw_reduce reduce = STW_REDUCE_SUM;
  int64_t padding_index = kNowhere;
  bool scale_by_frequency = false;
  bool include_last_offset = false;
};

Array embedding(const Array& table, const Array& ids, const Lookup& lookup);
Array embedding_bag(const Array& table, const Array& ids, const Array& offsets,
                    const Array& weights, const Lookup& lookup);
Array renorm_rows(const Array& table, const Array& ids, double max_norm, double order);

// To and from the bytes of PyTorch's layout. Packing is worked in f32, as the layout defines it.
Array quantize_rows(const Array& table, int64_t bits);
Array dequantize_rows(const Array& packed, int64_t bits, int64_t width);

}  // namespace strewn::tests::reference
