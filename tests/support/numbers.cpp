#include "support/numbers.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace strewn::tests {
namespace {

struct HalfFormat {
  int fraction_bits;
  int bias;
};

HalfFormat format_of(stw_dtype dtype) {
  return dtype == STW_F16 ? HalfFormat{10, 15} : HalfFormat{7, 127};
}

double round_to_half(stw_dtype dtype, double value) {
  if (value == 0 || !std::isfinite(value)) return value;
  const auto [fraction_bits, bias] = format_of(dtype);
  const int last_place = std::max(std::ilogb(value), 1 - bias) - fraction_bits;
  const double rounded = std::ldexp(std::rint(std::ldexp(value, -last_place)), last_place);
  return std::abs(rounded) >= std::ldexp(2.0, bias) ? std::copysign(kInfinity, value) : rounded;
}

template <class Element>
Bytes pack(const Values& values) {
  Bytes bytes(values.size() * sizeof(Element));
  for (size_t i = 0; i < values.size(); ++i) {
    const auto element = static_cast<Element>(values[i]);
    std::memcpy(&bytes[i * sizeof element], &element, sizeof element);
  }
  return bytes;
}

template <class Element>
Values unpack(const Bytes& bytes) {
  Values values(bytes.size() / sizeof(Element));
  for (size_t i = 0; i < values.size(); ++i) {
    Element element;
    std::memcpy(&element, &bytes[i * sizeof element], sizeof element);
    values[i] = static_cast<double>(element);
  }
  return values;
}

}  // namespace

bool is_half(stw_dtype dtype) { return dtype == STW_F16 || dtype == STW_BF16; }

bool is_float(stw_dtype dtype) { return dtype == STW_F32 || dtype == STW_F64 || is_half(dtype); }

double epsilon(stw_dtype dtype) {
  switch (dtype) {
    case STW_F32:
      return 0x1p-23;
    case STW_F64:
      return 0x1p-52;
    case STW_F16:
      return 0x1p-10;
    case STW_BF16:
      return 0x1p-7;
    default:
      return 0;
  }
}

double lowest(stw_dtype dtype) {
  switch (dtype) {
    case STW_I8:
      return INT8_MIN;
    case STW_I32:
      return INT32_MIN;
    case STW_I64:
      return -0x1p63;
    default:
      return is_float(dtype) ? -kInfinity : 0;
  }
}

double highest(stw_dtype dtype) {
  switch (dtype) {
    case STW_BOOL:
      return 1;
    case STW_I8:
      return INT8_MAX;
    case STW_U8:
      return UINT8_MAX;
    case STW_I32:
      return INT32_MAX;
    case STW_U32:
      return UINT32_MAX;
    case STW_I64:
      return std::nextafter(0x1p63, 0);
    default:
      return kInfinity;
  }
}

double round_to(stw_dtype dtype, double value) {
  switch (dtype) {
    case STW_F32:
      return static_cast<float>(value);
    case STW_F16:
    case STW_BF16:
      return round_to_half(dtype, value);
    case STW_I8:
      return static_cast<int8_t>(static_cast<int64_t>(value));
    case STW_U8:
      return static_cast<uint8_t>(static_cast<int64_t>(value));
    case STW_I32:
      return static_cast<int32_t>(static_cast<int64_t>(value));
    case STW_U32:
      return static_cast<uint32_t>(static_cast<int64_t>(value));
    case STW_I64:
      return value == 0 ? 0 : value;
    case STW_BOOL:
      return value != 0 ? 1 : 0;
    default:
      return value;
  }
}

double decode_half(stw_dtype dtype, uint16_t bits) {
  const auto [fraction_bits, bias] = format_of(dtype);
  const int exponent = (bits & 0x7fff) >> fraction_bits;
  const int fraction = bits & ((1 << fraction_bits) - 1);
  const double sign = (bits & 0x8000) != 0 ? -1 : 1;
  if (exponent == 2 * bias + 1) return std::copysign(fraction == 0 ? kInfinity : kNan, sign);
  const int significand = exponent == 0 ? fraction : fraction + (1 << fraction_bits);
  return sign * std::ldexp(significand, std::max(exponent, 1) - bias - fraction_bits);
}

uint16_t encode_half(stw_dtype dtype, double value) {
  const auto [fraction_bits, bias] = format_of(dtype);
  const int sign = std::signbit(value) ? 0x8000 : 0;
  if (std::isnan(value)) return sign | 0x7fff;
  if (std::isinf(value)) return sign | ((2 * bias + 1) << fraction_bits);
  if (value == 0) return sign;
  const int exponent = std::max(std::ilogb(value), 1 - bias);
  const auto significand = static_cast<int>(std::ldexp(std::abs(value), fraction_bits - exponent));
  return sign | (((exponent + bias - 1) << fraction_bits) + significand);
}

Bytes encode(stw_dtype dtype, const Values& values) {
  switch (dtype) {
    case STW_F32:
      return pack<float>(values);
    case STW_F64:
      return pack<double>(values);
    case STW_I8:
      return pack<int8_t>(values);
    case STW_U8:
    case STW_BOOL:
      return pack<uint8_t>(values);
    case STW_I32:
      return pack<int32_t>(values);
    case STW_U32:
      return pack<uint32_t>(values);
    case STW_I64:
      return pack<int64_t>(values);
    default: {
      Values patterns = values;
      for (double& pattern : patterns) pattern = encode_half(dtype, pattern);
      return pack<uint16_t>(patterns);
    }
  }
}

Values decode(stw_dtype dtype, const Bytes& bytes) {
  switch (dtype) {
    case STW_F32:
      return unpack<float>(bytes);
    case STW_F64:
      return unpack<double>(bytes);
    case STW_I8:
      return unpack<int8_t>(bytes);
    case STW_U8:
    case STW_BOOL:
      return unpack<uint8_t>(bytes);
    case STW_I32:
      return unpack<int32_t>(bytes);
    case STW_U32:
      return unpack<uint32_t>(bytes);
    case STW_I64: {
      Values values = unpack<int64_t>(bytes);
      for (double& value : values) value = std::min(value, highest(dtype));
      return values;
    }
    default: {
      Values values = unpack<uint16_t>(bytes);
      for (double& value : values) value = decode_half(dtype, static_cast<uint16_t>(value));
      return values;
    }
  }
}

}  // namespace strewn::tests
