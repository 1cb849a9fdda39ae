// Tokenizers, embedders and fastText's models; see tokenizer.h, embedder.h and fasttext.h.
//
//   auto embedder = strewn::Embedder::load(context, "potion-base-8M");
//   auto vectors = embedder.embed(context, strewn::strings(context, std::array{"one", "two"}));
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "../embedder.h"
#include "../fasttext.h"
#include "../tokenizer.h"
#include "key_map.hpp"

namespace strewn {

// From `strings`.
using Texts = Keys;

namespace detail {

// The tensors that `call(context, arguments..., outputs...)` gives.
template <size_t kCount>
std::array<Tensor, kCount> results(const Context& context, auto* call, auto... arguments) {
  return [&]<size_t... kPlace>(std::index_sequence<kPlace...>) {
    std::array<stw_tensor*, kCount> outputs{};
    context.check(call(context.get(), arguments..., &outputs[kPlace]...));
    return std::array{Tensor::adopt(outputs[kPlace])...};
  }
  (std::make_index_sequence<kCount>());
}

std::vector<std::string> listed(const Context& context, auto* call, const auto* owner) {
  const auto [bytes, lengths] = results<2>(context, call, owner);
  return read_strings(context, {bytes, lengths});
}

}  // namespace detail

class Tokenizer {
 public:
  static Tokenizer load(const Context& context, const std::string& path) {
    Tokenizer out;
    context.check(stw_tokenizer_load(context.get(), path.c_str(), out.handle_.output()));
    return out;
  }
  static Tokenizer load_bytes(const Context& context, std::string_view bytes) {
    Tokenizer out;
    context.check(stw_tokenizer_load_bytes(context.get(), bytes.data(), std::ssize(bytes),
                                           out.handle_.output()));
    return out;
  }

  stw_tokenizer* get() const noexcept { return handle_.get(); }
  int64_t vocabulary_size() const { return stw_tokenizer_vocabulary_size(get()); }
  std::vector<std::string> vocabulary(const Context& context) const {
    return detail::listed(context, stw_tokenizer_vocabulary, get());
  }

  // The ids and the offsets.
  std::array<Tensor, 2> encode(const Context& context, const Texts& texts, const Texts& pairs = {},
                               const stw_encode_options* options = nullptr) const {
    return detail::results<2>(context, stw_tokenizer_encode, get(), texts.keys.get(),
                              texts.lengths.get(), pairs.keys.get(), pairs.lengths.get(), options);
  }
  // The ids, the mask and the type ids.
  std::array<Tensor, 3> encode_padded(const Context& context, const Texts& texts,
                                      const Texts& pairs = {},
                                      const stw_encode_options* options = nullptr) const {
    return detail::results<3>(context, stw_tokenizer_encode_padded, get(), texts.keys.get(),
                              texts.lengths.get(), pairs.keys.get(), pairs.lengths.get(), options);
  }

 private:
  detail::Handle<stw_tokenizer, stw_tokenizer_retain, stw_tokenizer_release> handle_;
};

class Embedder {
 public:
  static Embedder load(const Context& context, const std::string& path) {
    return made(context, stw_embedder_load, path.c_str());
  }
  static Embedder load_files(const Context& context, const Archive& files,
                             const char* onnx_file = nullptr, bool complete = true) {
    return made(context, stw_embedder_load_files, files.get(), onnx_file, complete);
  }

  stw_embedder* get() const noexcept { return handle_.get(); }
  int64_t width() const { return stw_embedder_width(get()); }

  Tensor embed(const Context& context, const Texts& texts) const {
    return detail::results<1>(context, stw_embedder_embed, get(), texts.keys.get(),
                              texts.lengths.get())[0];
  }

  Tensor table(const Context& context) const {
    return detail::results<1>(context, stw_embedder_table, get())[0];
  }
  Embedder trainable(const Context& context) const {
    return made(context, stw_embedder_trainable, get());
  }
  Embedder quantize(const Context& context, int64_t bits = 8) const {
    return made(context, stw_embedder_quantize, get(), bits);
  }
  void save(const Context& context, const std::string& folder) const {
    context.check(stw_embedder_save(context.get(), get(), folder.c_str()));
  }
  Archive save_files(const Context& context) const {
    stw_archive* out = nullptr;
    context.check(stw_embedder_save_files(context.get(), get(), &out));
    return Archive::adopt(out);
  }

 private:
  static Embedder made(const Context& context, auto* call, auto... arguments) {
    Embedder out;
    context.check(call(context.get(), arguments..., out.handle_.output()));
    return out;
  }

  detail::Handle<stw_embedder, stw_embedder_retain, stw_embedder_release> handle_;
};

class FastText {
 public:
  static FastText load(const Context& context, const std::string& path) {
    FastText out;
    context.check(stw_fasttext_load(context.get(), path.c_str(), out.handle_.output()));
    return out;
  }
  static FastText load_bytes(const Context& context, std::string_view bytes) {
    FastText out;
    context.check(stw_fasttext_load_bytes(context.get(), bytes.data(), std::ssize(bytes),
                                          out.handle_.output()));
    return out;
  }

  stw_fasttext* get() const noexcept { return handle_.get(); }
  int64_t width() const { return stw_fasttext_width(get()); }
  std::vector<std::string> labels(const Context& context) const {
    return detail::listed(context, stw_fasttext_labels, get());
  }
  std::vector<std::string> words(const Context& context) const {
    return detail::listed(context, stw_fasttext_words, get());
  }

  // The labels' places, and their probabilities.
  std::array<Tensor, 2> predict(const Context& context, const Texts& texts, int64_t k = 1,
                                double threshold = 0) const {
    return detail::results<2>(context, stw_fasttext_predict, get(), texts.keys.get(),
                              texts.lengths.get(), k, threshold);
  }
  Tensor word_vectors(const Context& context, const Texts& words) const {
    return detail::results<1>(context, stw_fasttext_word_vectors, get(), words.keys.get(),
                              words.lengths.get())[0];
  }
  Tensor embed(const Context& context, const Texts& texts) const {
    return detail::results<1>(context, stw_fasttext_embed, get(), texts.keys.get(),
                              texts.lengths.get())[0];
  }

 private:
  detail::Handle<stw_fasttext, stw_fasttext_retain, stw_fasttext_release> handle_;
};

}  // namespace strewn
