// Reads the tensors of a model, from the file itself or from its external data.
#pragma once

#include "core/tensor.hpp"
#include "onnx/read/exemptions.hpp"
#include "onnx/read/external.hpp"

namespace stw::onnx {

// Strewn's type for one of ONNX's. Refuses, by its name, one that Strewn lacks.
stw_dtype supported_dtype(int64_t element_type);
// Null for a number that is none of those.
const char* lacking_type_name(int64_t element_type);

class TensorReader {
 public:
  struct Named {
    std::string name;
    Tensor tensor;
  };

  // With `mapping`, which holds the model's bytes, tensors lie in their files wherever they can.
  // With `dry`, it makes every check but takes no memory for elements: they are all one zero.
  TensorReader(const char* path, Ref<Storage> mapping, bool dry, const WidenedValues& widened)
      : files_(path), mapping_(std::move(mapping)), dry_(dry), widened_(widened) {}

  Named read(std::string_view bytes);
  // The raw or external data of a tensor of any type, as a u8 vector. Null if it has neither.
  Tensor read_opaque(std::string_view bytes);

 private:
  struct Header;

  static void read_header(std::string_view bytes, Header& header);
  Tensor read_data(const Header& header, std::string_view bytes);
  Tensor from_raw(const Header& header) const;
  Tensor from_numbers(const Header& header, std::string_view bytes) const;
  Tensor from_file(const Header& header);

  ExternalFiles files_;
  Ref<Storage> mapping_;
  bool dry_;
  const WidenedValues& widened_;
};

}  // namespace stw::onnx
