// A classifier's own copy of a static embedder, which it keeps in its file.
#pragma once

#include "models/common/model_file.hpp"
#include "models/static_embedder.hpp"

namespace stw::models::classifier {

class Embedding {
 public:
  // It refuses an encoder.
  static std::shared_ptr<const Embedding> copy_of(Context& context, const Embedder& embedder);
  // Null if the file has none.
  static std::shared_ptr<const Embedding> read(const ModelFile& file);
  explicit Embedding(io::Archive files);

  void save(io::Archive& archive) const;
  std::shared_ptr<const Embedding> quantized(int64_t bits) const;

  // f32 [texts, width], on the host.
  Tensor embed(std::span<const std::string_view> texts) const;

 private:
  io::Archive files_;
  std::shared_ptr<const Embedder> embedder_;
};

}  // namespace stw::models::classifier
