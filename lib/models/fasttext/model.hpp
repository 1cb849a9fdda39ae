// A model in fastText's .bin or .ftz format, which is read where it lies.
#pragma once

#include "models/fasttext/dictionary.hpp"
#include "models/fasttext/output_layer.hpp"
#include "text/texts.hpp"

namespace stw::models::fasttext {

class Model {
 public:
  // `file` is its bytes, on the host. `name` is for messages.
  static std::shared_ptr<const Model> read(const Tensor& file, std::string_view name);
  Model(Tensor file, Reader reader);

  int64_t width() const { return header_.width; }
  const Dictionary& dictionary() const { return dictionary_; }

  // In host memory; fasttext.h has the shapes. Labels count from `base`.
  std::array<Tensor, 2> predict(const text::Texts& texts, int64_t k, double threshold,
                                int64_t base) const;
  Tensor word_vectors(const text::Texts& words) const;
  Tensor sentence_vectors(const text::Texts& texts) const;

 private:
  struct Header {
    explicit Header(Reader& reader);

    int64_t width;
    NgramSettings ngrams;
    Loss loss;
    bool is_classifier;
  };
  struct Scratch;

  template <class Use>
  void for_each_text(const text::Texts& texts, const Use& use) const;
  bool mean_of_rows(Scratch& scratch, float* mean) const;
  void mean_of_words(std::string_view line, Scratch& scratch, float* mean) const;

  Tensor file_;
  Header header_;
  Dictionary dictionary_;
  Matrix input_;
  OutputLayer output_;
};

}  // namespace stw::models::fasttext
