// Unigram takes the tokens whose scores have the highest sum, by the Viterbi algorithm.

#include <algorithm>
#include <cmath>

#include "text/models/model.hpp"
#include "text/utf8.hpp"

namespace stw::text {
namespace {

// An unknown character scores this much below the rarest token.
constexpr double kUnknownPenalty = 10;
// So that the sum for any text is finite.
constexpr double kMaxScore = 1e100;

// The best path to a place in the word, by its last token.
struct BestPath {
  double score;
  uint64_t step;  // the token above its start, so that one move replaces both

  TokenId token() const { return static_cast<TokenId>(step >> 32); }
  size_t start() const { return static_cast<uint32_t>(step); }
};

struct Lattice final : Model::Scratch {
  Buffer<BestPath> paths;
};

class Unigram final : public Model {
 public:
  explicit Unigram(io::Json source) : Model(source) {
    for (const io::Json item : source["vocab"].items()) scores_.push_back(item.at(1).number());
    if (scores_.empty()) io::refuse("its vocabulary is empty");
    if (!std::ranges::all_of(scores_, [](double score) { return std::abs(score) < kMaxScore; }))
      io::refuse("a token's score is beyond ", kMaxScore);
    unknown_score_ = std::ranges::min(scores_) - kUnknownPenalty;
    if (const io::Json id = source["unk_id"])
      unknown_ = static_cast<TokenId>(id.integer(0, std::ssize(scores_) - 1));
  }

  std::unique_ptr<Scratch> new_scratch() const override { return std::make_unique<Lattice>(); }

  void encode(std::string_view word, Scratch& scratch, Ids& ids) const override {
    BestPath* paths = static_cast<Lattice&>(scratch).paths.room(word.size() + 1);
    find_paths(word, paths);
    const size_t first = ids.size();
    for (size_t end = word.size(), start = 0; end > 0; end = start) {
      start = paths[end].start();
      if (paths[end].token() != unknown_) {
        ids.push(paths[end].token());
        continue;
      }
      while (start > 0 && paths[start].token() == unknown_) start = paths[start].start();
      const size_t before = ids.size();
      add_unknown(word.substr(start, end - start), ids);
      std::reverse(ids.begin() + before, ids.end());
    }
    std::reverse(ids.begin() + first, ids.end());
  }

 private:
  void find_paths(std::string_view word, BestPath* paths) const {
    std::fill_n(paths, word.size() + 1, BestPath{-INFINITY, 0});
    paths[0].score = 0;
    for (size_t start = 0, size = 0; start < word.size(); start += size) {
      const double so_far = paths[start].score;
      // Which path is better cannot be predicted, so no branch asks.
      const auto offer = [&](size_t end, TokenId token, double score) {
        BestPath& best = paths[end];
        const uint64_t if_better = -static_cast<uint64_t>(so_far + score > best.score);
        best.step ^= (best.step ^ (static_cast<uint64_t>(token) << 32 | start)) & if_better;
        best.score = std::max(best.score, so_far + score);
      };
      size = character_size(word[start]);
      bool is_known = false;
      vocabulary_.trie().for_each_prefix(word.substr(start), Trie::kRoot, [&](Trie::Match match) {
        offer(start + match.size, match.value, scores_[match.value]);
        is_known = is_known || match.size == size;
      });
      if (is_known) continue;
      if (unknown_ == kNoToken) {
        fail(STW_ERROR_ARGUMENT, "texts", "the tokenizer has no token for \"",
             word.substr(start, size), "\", and no unk_id");
      }
      offer(start + size, unknown_, unknown_score_);
    }
  }

  // For a run of unknown characters.
  void add_unknown(std::string_view run, Ids& ids) const {
    const TokenId whole = vocabulary_.find(run);
    if (whole != kNoToken) return ids.push(whole);
    if (!spell_in_bytes(run, ids)) ids.push(unknown_);
  }

  std::vector<double> scores_;
  double unknown_score_;
};

}  // namespace

std::unique_ptr<Model> read_unigram(io::Json source) { return std::make_unique<Unigram>(source); }

}  // namespace stw::text
