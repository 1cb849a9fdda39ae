// A static embedding model: a text's vector is the mean of its tokens' rows, which is one bag.
#pragma once

#include "models/embedder.hpp"

namespace stw::models {

class StaticEmbedder final : public Embedder {
 public:
  StaticEmbedder(Context& context, Folder& folder, const Recipe& recipe);

  int64_t width() const override { return head_.width(); }
  Tensor embed(Context& context, const text::Texts& texts) const override;

  const Tensor& table() const { return table_; }
  // The same model with another table of that shape.
  std::shared_ptr<const StaticEmbedder> with_table(Tensor table) const;
  void save(Context& context, const char* folder) const;
  io::Archive files(Context& context) const;  // the bytes of each that a save writes

 private:
  // Those of some texts, as `embedding_bag` takes them.
  struct Bags {
    text::Ids rows, offsets;
    text::Buffer<float> weights;  // none for a plain mean
  };

  void read_table(Context& context);
  void read_model2vec_settings(io::Json config);
  io::Archive tensors_to_save(Context& context) const;
  std::string_view shortened(std::string_view text) const;
  void add_bags(const text::Texts& texts, text::Share share, int64_t user, Bags& bags) const;
  void finish_bag(Bags& bags) const;
  Tensor vectors_of(Context& context, const Bags& bags) const;
  Tensor embed_whole(Context& context, const text::Texts& texts) const;

  std::shared_ptr<const text::Tokenizer> tokenizer_;
  Tensor table_;
  Tensor row_of_token_, weight_of_token_;  // i32 and f32 on the host, or null
  Head head_{0};
  std::string prompt_;
  text::TokenId dropped_ = text::kNoToken;
  text::Truncation truncation_;
  size_t max_tokens_ = SIZE_MAX, max_characters_ = SIZE_MAX;

  // What a save writes.
  Folder::Record files_;
  std::string table_file_, table_name_;
  io::Archive stored_;
};

}  // namespace stw::models
