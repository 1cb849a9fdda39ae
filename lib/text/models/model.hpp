// The "model" of a tokenizer.json, which cuts one word into tokens.
#pragma once

#include <array>
#include <memory>

#include "text/vocabulary.hpp"

namespace stw::text {

class Model {
 public:
  // What one thread keeps from word to word.
  struct Scratch {
    virtual ~Scratch() = default;
  };

  static std::unique_ptr<Model> read(io::Json source);
  virtual ~Model() = default;

  virtual std::unique_ptr<Scratch> new_scratch() const { return std::make_unique<Scratch>(); }
  // Appends the ids of a word, which is not empty.
  virtual void encode(std::string_view word, Scratch& scratch, Ids& ids) const = 0;

  const Vocabulary& vocabulary() const { return vocabulary_; }
  TokenId unknown() const { return unknown_; }  // or kNoToken

 protected:
  explicit Model(io::Json source);

  // With "byte_fallback", appends a token such as <0xE2> for each byte. Says whether it could.
  bool spell_in_bytes(std::string_view text, Ids& ids) const;

  Vocabulary vocabulary_;
  TokenId unknown_ = kNoToken;

 private:
  std::array<TokenId, 256> byte_tokens_{};
};

std::unique_ptr<Model> read_bpe(io::Json source);
std::unique_ptr<Model> read_unigram(io::Json source);
std::unique_ptr<Model> read_word_level(io::Json source);
std::unique_ptr<Model> read_word_piece(io::Json source);

}  // namespace stw::text
