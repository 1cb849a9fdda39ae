#include "reference/embedding.hpp"

#include <algorithm>
#include <cmath>

namespace strewn::tests::reference {
namespace {

// The share of a nudge that each row lets through, which is how its gradient is scaled.
Values gradient_shares(int64_t rows, const Array& ids, int64_t used, const Lookup& lookup) {
  Values counts(rows);
  for (int64_t i = 0; i < used; ++i) ++counts[ids.index(i)];
  Values shares(rows, 1);
  for (int64_t row = 0; row < rows; ++row) {
    if (lookup.scale_by_frequency && counts[row] > 0) shares[row] /= counts[row];
    if (row == lookup.padding_index) shares[row] = 0;
  }
  return shares;
}

double element(const Array& table, int64_t place, double share) {
  const double steady = table.steady(place);
  return table.before_nudge.empty() ? steady : steady + share * (table[place] - steady);
}

// Where each bag starts, and then where the last one ends.
std::vector<int64_t> bag_bounds(const Array& ids, const Array& offsets, const Lookup& lookup) {
  std::vector<int64_t> bounds;
  if (offsets.missing()) {
    for (int64_t bag = 0; bag <= ids.shape[0]; ++bag) bounds.push_back(bag * ids.shape[1]);
    return bounds;
  }
  for (int64_t i = 0; i < offsets.size(); ++i) bounds.push_back(offsets.index(i));
  if (!lookup.include_last_offset) bounds.push_back(ids.size());
  return bounds;
}

stw_dtype trailer_type(int64_t bits) { return bits == 8 ? STW_F32 : STW_F16; }

}  // namespace

Array embedding(const Array& table, const Array& ids, const Lookup& lookup) {
  const int64_t width = table.shape[1];
  const Values shares = gradient_shares(table.shape[0], ids, ids.size(), lookup);
  Array out(table.dtype, joined(ids.shape, {width}));
  for (int64_t i = 0; i < ids.size(); ++i) {
    const int64_t row = ids.index(i);
    for (int64_t column = 0; column < width; ++column) {
      out[i * width + column] = element(table, row * width + column, shares[row]);
    }
  }
  return out;
}

Array embedding_bag(const Array& table, const Array& ids, const Array& offsets,
                    const Array& weights, const Lookup& lookup) {
  const int64_t width = table.shape[1];
  const std::vector<int64_t> bounds = bag_bounds(ids, offsets, lookup);
  const Values shares = gradient_shares(table.shape[0], ids, bounds.back(), lookup);
  const bool sums = lookup.reduce == STW_REDUCE_SUM || lookup.reduce == STW_REDUCE_MEAN;
  Array out(table.dtype, {std::ssize(bounds) - 1, width});
  Values holders(width);
  for (int64_t bag = 0; bag < out.shape[0]; ++bag) {
    double total_weight = 0;
    for (int64_t i = bounds[bag]; i < bounds[bag + 1]; ++i) {
      const int64_t row = ids.index(i);
      if (row == lookup.padding_index) continue;
      const double weight = weights.missing() ? 1 : weights[i];
      for (int64_t column = 0; column < width; ++column) {
        const int64_t place = row * width + column;
        if (sums) {
          out[bag * width + column] += weight * element(table, place, shares[row]);
        } else if (total_weight == 0 ||
                   beats(table.steady(place), holders[column], lookup.reduce)) {
          holders[column] = table.steady(place);
          out[bag * width + column] = element(table, place, shares[row]);
        }
      }
      total_weight += weight;
    }
    for (int64_t column = 0; lookup.reduce == STW_REDUCE_MEAN && column < width; ++column) {
      out[bag * width + column] *= total_weight == 0 ? 0 : 1 / total_weight;
    }
  }
  return out;
}

Array renorm_rows(const Array& table, const Array& ids, double max_norm, double order) {
  const int64_t width = table.shape[1];
  Array out = table;
  for (int64_t i = 0; i < ids.size(); ++i) {
    const int64_t start = ids.index(i) * width;
    double norm = 0;
    for (int64_t place = start; place < start + width; ++place) {
      const double magnitude = std::abs(table[place]);
      norm = std::isinf(order) ? std::max(norm, magnitude) : norm + std::pow(magnitude, order);
    }
    if (!std::isinf(order)) norm = std::pow(norm, 1 / order);
    for (int64_t place = start; norm > max_norm && place < start + width; ++place) {
      out[place] = table[place] * max_norm / (norm + 1e-7);
    }
  }
  return out;
}

Array quantize_rows(const Array& table, int64_t bits) {
  const int64_t width = table.shape[1];
  const int64_t code_bytes = (width * bits + 7) / 8;
  const stw_dtype trailer = trailer_type(bits);
  const float levels = bits == 8 ? 255 : 15;
  Values packed;
  for (int64_t row = 0; row < table.shape[0]; ++row) {
    const std::vector<float> elements(table.values.begin() + row * width,
                                      table.values.begin() + (row + 1) * width);
    const auto bias = static_cast<float>(round_to(trailer, std::ranges::min(elements)));
    const float range = std::ranges::max(elements) - bias;
    auto scale = static_cast<float>(round_to(trailer, range / levels));
    if (bits == 4 && scale == 0) scale = 1;
    const float inverse = bits == 8 ? levels / (range + 1e-8F) : 1 / scale;
    Bytes codes(code_bytes);
    for (int64_t column = 0; column < width; ++column) {
      const float code = std::clamp(std::rint((elements[column] - bias) * inverse), 0.0F, levels);
      codes[column * bits / 8] |= static_cast<int>(code) << (column * bits % 8);
    }
    const Bytes tail = encode(trailer, {scale, bias});
    packed.insert(packed.end(), codes.begin(), codes.end());
    packed.insert(packed.end(), tail.begin(), tail.end());
  }
  return {STW_U8, {table.shape[0], code_bytes + bits}, packed};
}

Array dequantize_rows(const Array& packed, int64_t bits, int64_t width) {
  Array out(STW_F32, {packed.shape[0], width});
  for (int64_t row = 0; row < packed.shape[0]; ++row) {
    const int64_t start = row * packed.shape[1];
    const auto end = packed.values.begin() + start + packed.shape[1];
    const Values scale_and_bias = decode(trailer_type(bits), Bytes(end - bits, end));
    for (int64_t column = 0; column < width; ++column) {
      const int64_t byte = packed.index(start + column * bits / 8);
      const int64_t code = (byte >> (column * bits % 8)) & ((1 << bits) - 1);
      out[row * width + column] = static_cast<double>(code) * scale_and_bias[0] + scale_and_bias[1];
    }
  }
  return out;
}

}  // namespace strewn::tests::reference
