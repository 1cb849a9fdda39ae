#include "onnx/read/value_reader.hpp"

#include "onnx/message.hpp"
#include "onnx/read/tensor_reader.hpp"
#include "onnx/schema.hpp"

namespace stw::onnx {
namespace {

std::vector<Dim> read_shape(std::string_view bytes) {
  std::vector<Dim> shape;
  for (Message message(bytes); message.next();) {
    if (message.field<ShapeField>() != ShapeField::kDim) continue;
    if (shape.size() == STW_MAX_NDIM) refuse("a tensor can have at most ", STW_MAX_NDIM, " axes");
    Dim& dim = shape.emplace_back();
    for (Message field(message.bytes()); field.next();) {
      if (field.field<DimField>() == DimField::kValue) {
        dim.size = std::max<int64_t>(field.integer(), -1);  // some exporters write -1 for any
      } else if (field.field<DimField>() == DimField::kName) {
        dim.name = field.text();
      }
    }
  }
  return shape;
}

void read_type(std::string_view bytes, bool widens, Value& value) {
  for (Message message(bytes); message.next();) {
    switch (message.field<TypeField>()) {
      case TypeField::kSequence:
        refuse("it is a sequence, and Strewn has only tensors");
      case TypeField::kMap:
        refuse("it is a map, and Strewn has only tensors");
      case TypeField::kOptional:
        refuse("it is an optional, and Strewn has only tensors");
      case TypeField::kSparse:
        refuse("it is sparse, and Strewn has only dense tensors");
      case TypeField::kTensor:
        for (Message tensor(message.bytes()); tensor.next();) {
          if (tensor.field<TensorTypeField>() == TensorTypeField::kShape) {
            value.shape = read_shape(tensor.bytes());
          } else if (tensor.field<TensorTypeField>() == TensorTypeField::kElementType) {
            const int64_t element_type = tensor.integer();
            const io::Widened widened = widens ? widened_of(element_type) : io::Widened::kNo;
            value.dtype = widened != io::Widened::kNo ? io::wide_dtype(widened)
                          : element_type == 0         ? 0
                                                      : supported_dtype(element_type);
          }
        }
        break;
      default:
        break;
    }
  }
}

}  // namespace

Value read_value(std::string_view bytes, const char* role, bool widens, bool takes_sequences) {
  Value value;
  std::string_view type;
  for (Message message(bytes); message.next();) {
    if (message.field<ValueInfoField>() == ValueInfoField::kName) {
      value.name = message.text();
    } else if (message.field<ValueInfoField>() == ValueInfoField::kType) {
      type = message.bytes();
    }
  }
  if (takes_sequences && !field_of(type, TypeField::kSequence).empty()) return value;
  try {
    read_type(type, widens, value);
  } catch (const Error& error) {
    refuse(role, " \"", value.name, "\": ", error.message);
  }
  return value;
}

}  // namespace stw::onnx
