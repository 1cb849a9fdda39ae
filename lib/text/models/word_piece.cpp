// WordPiece takes the longest token at each place in a word. WordLevel takes only whole words.

#include "text/models/model.hpp"
#include "text/utf8.hpp"

namespace stw::text {
namespace {

class WordLevel : public Model {
 public:
  explicit WordLevel(io::Json source) : Model(source) {
    unknown_ = vocabulary_.require(source["unk_token"].text(), "its unk_token");
  }

  void encode(std::string_view word, Scratch& /*scratch*/, Ids& ids) const override {
    const TokenId id = vocabulary_.find(word);
    ids.push(id == kNoToken ? unknown_ : id);
  }
};

class WordPiece final : public WordLevel {
 public:
  explicit WordPiece(io::Json source)
      : WordLevel(source),
        continuation_(vocabulary_.trie().walk(source["continuing_subword_prefix"].text())),
        most_characters_(source["max_input_chars_per_word"].integer(0, INT64_MAX)) {}

  void encode(std::string_view word, Scratch& /*scratch*/, Ids& ids) const override {
    const size_t before = ids.size();
    const bool is_short =
        word.size() <= most_characters_ || count_characters(word) <= most_characters_;
    for (Trie::Node from = Trie::kRoot; is_short && !word.empty(); from = continuation_) {
      const Trie::Match longest = vocabulary_.trie().longest_prefix(word, from);
      if (longest.size == 0) break;
      ids.push(longest.value);
      word.remove_prefix(longest.size);
    }
    if (word.empty()) return;
    ids.end_at(ids.begin() + before);
    ids.push(unknown_);
  }

 private:
  Trie::Node continuation_;  // where the tokens that start with "##" go on
  uint64_t most_characters_;
};

}  // namespace

std::unique_ptr<Model> read_word_level(io::Json source) {
  return std::make_unique<WordLevel>(source);
}

std::unique_ptr<Model> read_word_piece(io::Json source) {
  return std::make_unique<WordPiece>(source);
}

}  // namespace stw::text
