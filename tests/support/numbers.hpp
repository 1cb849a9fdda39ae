// The ten element types as the tests understand them, with no help from the library.
#pragma once

#include <strewn/base.h>

#include <array>
#include <cstdint>
#include <limits>
#include <vector>

namespace strewn::tests {

using Bytes = std::vector<uint8_t>;
using Values = std::vector<double>;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

inline constexpr std::array<stw_dtype, 4> kFloatTypes{STW_F32, STW_F64, STW_F16, STW_BF16};
inline constexpr std::array<stw_dtype, 3> kIndexTypes{STW_I32, STW_U32, STW_I64};
inline constexpr std::array<stw_dtype, 9> kNumericTypes{STW_F32, STW_F64, STW_F16, STW_BF16, STW_I8,
                                                        STW_U8,  STW_I32, STW_U32, STW_I64};
inline constexpr std::array<stw_dtype, 10> kAllTypes{STW_F32, STW_F64, STW_F16, STW_BF16, STW_I8,
                                                     STW_U8,  STW_I32, STW_U32, STW_I64,  STW_BOOL};

bool is_float(stw_dtype dtype);
bool is_half(stw_dtype dtype);

// The distance from 1 to the next number; 0 for integers.
double epsilon(stw_dtype dtype);

// The ends of a type's order: infinities for floating point. i64 ends at the last double below
// 2^63.
double lowest(stw_dtype dtype);
double highest(stw_dtype dtype);

// Floating point rounds to nearest even, whole numbers wrap, and a bool is whether it is not zero.
double round_to(stw_dtype dtype, double value);

// Between an f16 or bf16 bit pattern and its exact value.
double decode_half(stw_dtype dtype, uint16_t bits);
uint16_t encode_half(stw_dtype dtype, double value);

// Between packed elements and their values, which the type must hold exactly.
Bytes encode(stw_dtype dtype, const Values& values);
Values decode(stw_dtype dtype, const Bytes& bytes);

}  // namespace strewn::tests
