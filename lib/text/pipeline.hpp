// From one text to its ids, with no template or truncation: added tokens are cut out, and the rest
// goes through the normaliser, the pre-tokenizer and the model.
#pragma once

#include <atomic>

#include "text/added_tokens.hpp"
#include "text/models/model.hpp"
#include "text/normalizer.hpp"
#include "text/pre_tokenizer.hpp"

namespace stw::text {

class Pipeline {
 public:
  class Encoder;

  Pipeline(io::Json file, const NormalizerOverrides& overrides);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline();

  const Model& model() const { return *model_; }
  std::span<const AddedToken> added_tokens() const { return added_; }

 private:
  struct Workspace;

  Normalizer normalizer_;
  PreTokenizer pre_tokenizer_;
  std::unique_ptr<Model> model_;
  std::vector<AddedToken> added_;
  AddedTokenFinder in_raw_text_, in_normalized_text_;

  // Workspaces that no thread is using. There is no lock, which a fork could leave held.
  struct alignas(64) Shelf {
    std::atomic<Workspace*> workspace{nullptr};
  };
  mutable std::array<Shelf, 64> shelves_;
};

// One thread's use of a pipeline. It borrows buffers and a word cache, which later ones find warm.
class Pipeline::Encoder {
 public:
  // Threads that give different numbers for `user` tend to get back their own.
  Encoder(const Pipeline& pipeline, int64_t user);
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;
  ~Encoder();

  // Appends the ids of a text of valid UTF-8.
  void encode(std::string_view text, Ids& ids);

 private:
  void encode_piece(size_t step, std::string_view piece, size_t head, Ids& ids);
  void encode_words(std::string_view text, std::span<const Span> words, Ids& ids);
  void encode_new_word(std::string_view word, Ids& ids);
  std::atomic<Workspace*>& shelf(size_t turn) const;

  const Pipeline& pipeline_;
  size_t user_;
  std::unique_ptr<Workspace> workspace_;
  size_t longest_ = 0;  // of its texts
};

}  // namespace stw::text
