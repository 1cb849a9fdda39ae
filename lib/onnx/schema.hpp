// The part of onnx.proto that Strewn reads and writes: field numbers, and element types.
#pragma once

#include <strewn/base.h>

#include <iterator>
#include <string_view>

#include "io/widening.hpp"

namespace stw::onnx {

// A node of this domain is one of Strewn's operators, laid out as graph.hpp says. Its f64 tensor
// attributes stand for numbers that a float would round: a 0-d one for a number, and a 1-D one for
// a list.
constexpr std::string_view kStrewnDomain = "strewn";
constexpr int64_t kStrewnDomainVersion = 1;
// ONNX Runtime's own operators, which have only ever had this version.
constexpr std::string_view kMicrosoftDomain = "com.microsoft";
constexpr int64_t kMicrosoftDomainVersion = 1;

// Keys of the model's metadata. The first is followed by the name of a quantised table, and holds
// "BITS WIDTH". The second holds "1" where the indices of Strewn's nodes count from 1.
constexpr std::string_view kQuantizedPrefix = "strewn.quantized.";
constexpr std::string_view kIndexBaseKey = "strewn.index_base";

// The count of turns and the condition, which come before the values that a Loop carries.
constexpr size_t kLoopHead = 2;

// In no file: of a node with subgraphs, how many of its last inputs they take from around it.
constexpr std::string_view kCapturedAttribute = "captured";
// In no file: of a Gather, the row of its table that it gives no gradient.
constexpr std::string_view kPaddingAttribute = "padding_index";
// In no file: of a Gather, that a row's gradient is divided by the times that it is looked up.
constexpr std::string_view kFrequencyAttribute = "scale_by_frequency";

enum class ModelField : uint32_t {
  kIrVersion = 1,
  kProducerName = 2,
  kProducerVersion = 3,
  kDocumentation = 6,
  kGraph = 7,
  kOpsetImport = 8,
  kMetadata = 14,
  kFunction = 25,
};
enum class FunctionField : uint32_t {
  kName = 1,
  kInput = 4,
  kOutput = 5,
  kNode = 7,
  kDomain = 10,
  kDefault = 11,
  kOverload = 13,
};
enum class OpsetField : uint32_t { kDomain = 1, kVersion = 2 };
// Of the metadata, and of a tensor's external data.
enum class EntryField : uint32_t { kKey = 1, kValue = 2 };
enum class GraphField : uint32_t {
  kNode = 1,
  kName = 2,
  kInitializer = 5,
  kInput = 11,
  kOutput = 12,
  kValueInfo = 13,
  kSparseInitializer = 15,
  kMetadata = 16,
};
enum class NodeField : uint32_t {
  kInput = 1,
  kOutput = 2,
  kName = 3,
  kOperator = 4,
  kAttribute = 5,
  kDomain = 7,
  kOverload = 8,
  kMetadata = 9,
};
enum class AttributeField : uint32_t {
  kName = 1,
  kFloat = 2,
  kInt = 3,
  kString = 4,
  kTensor = 5,
  kGraph = 6,
  kFloats = 7,
  kInts = 8,
  kStrings = 9,
  kType = 20,
  kReference = 21,
};
enum class AttributeType : int32_t {
  kFloat = 1,
  kInt = 2,
  kString = 3,
  kTensor = 4,
  kGraph = 5,
  kFloats = 6,
  kInts = 7,
  kStrings = 8,
};
enum class TensorField : uint32_t {
  kDims = 1,
  kDataType = 2,
  kFloatData = 4,
  kInt32Data = 5,
  kInt64Data = 7,
  kName = 8,
  kRawData = 9,
  kDoubleData = 10,
  kUint64Data = 11,
  kDocumentation = 12,
  kExternalData = 13,
  kDataLocation = 14,
  kMetadata = 16,
};
constexpr int32_t kExternalLocation = 1;
enum class SparseField : uint32_t { kValues = 1 };
enum class ValueInfoField : uint32_t { kName = 1, kType = 2, kMetadata = 4 };
enum class TypeField : uint32_t {
  kTensor = 1,
  kSequence = 4,
  kMap = 5,
  kSparse = 8,
  kOptional = 9
};
enum class TensorTypeField : uint32_t { kElementType = 1, kShape = 2 };
enum class ShapeField : uint32_t { kDim = 1 };
enum class DimField : uint32_t { kValue = 1, kName = 2 };

// Strewn's type for each of ONNX's numbers, or 0.
constexpr stw_dtype kDtypes[] = {0,        STW_F32, STW_U8,  STW_I8,  0, 0, STW_I32, STW_I64, 0,
                                 STW_BOOL, STW_F16, STW_F64, STW_U32, 0, 0, 0,       STW_BF16};

constexpr stw_dtype dtype_of(int64_t element_type) {
  return element_type >= 0 && element_type < std::ssize(kDtypes) ? kDtypes[element_type] : 0;
}

// ONNX's number for each type that is widened, in the order of io::Widened.
constexpr int32_t kWidenedTypes[] = {0, 5, 4, 13};

constexpr io::Widened widened_of(int64_t element_type) {
  for (const io::Widened type : {io::Widened::kI16, io::Widened::kU16, io::Widened::kU64}) {
    if (kWidenedTypes[static_cast<int>(type)] == element_type) return type;
  }
  return io::Widened::kNo;
}

constexpr int32_t element_type_of(stw_dtype dtype) {
  int32_t element_type = 0;
  while (kDtypes[element_type] != dtype) ++element_type;
  return element_type;
}

}  // namespace stw::onnx
