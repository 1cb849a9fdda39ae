#include "text/pipeline.hpp"

#include "text/word_cache.hpp"

namespace stw::text {
namespace {

// Buffers that grew for a longer text are not kept.
constexpr size_t kMaxKeptTextBytes = size_t{1} << 18;

using ShortWords = WordCache<16>;
using LongWords = WordCache<32>;  // most of those in scripts with several bytes a letter
static_assert(Chars::kSlack >= sizeof(LongWords::Key) && Ids::kSlack >= LongWords::kMaxIds);

// How much of the text's head (normalizer.hpp) lies from `start` on.
size_t left_of(size_t head, size_t start) { return head - std::min(head, start); }

}  // namespace

struct Pipeline::Workspace {
  explicit Workspace(const Pipeline& pipeline)
      : pieces(pipeline.pre_tokenizer_.steps().size()), modelling(pipeline.model_->new_scratch()) {}

  Normalizer::Scratch normalizing;
  std::vector<PreTokenizer::Pieces> pieces;  // of each step
  std::unique_ptr<Model::Scratch> modelling;
  ShortWords short_words;
  LongWords long_words;
};

Pipeline::Pipeline(io::Json file, const NormalizerOverrides& overrides)
    : normalizer_(file["normalizer"], overrides),
      pre_tokenizer_(file["pre_tokenizer"]),
      model_(Model::read(file["model"])),
      added_(read_added_tokens(file["added_tokens"], model_->vocabulary())) {
  std::vector<AddedToken> raw, normalized;
  Normalizer::Scratch scratch;
  for (AddedToken token : added_) {
    if (token.normalized) token.text = normalizer_.apply(token.text, scratch);
    (token.normalized ? normalized : raw).push_back(std::move(token));
  }
  in_raw_text_ = AddedTokenFinder(std::move(raw));
  in_normalized_text_ = AddedTokenFinder(std::move(normalized));
}

Pipeline::~Pipeline() {
  for (const Shelf& shelf : shelves_) delete shelf.workspace.load();
}

std::atomic<Pipeline::Workspace*>& Pipeline::Encoder::shelf(size_t turn) const {
  return pipeline_.shelves_[(user_ + turn) % pipeline_.shelves_.size()].workspace;
}

Pipeline::Encoder::Encoder(const Pipeline& pipeline, int64_t user)
    : pipeline_(pipeline), user_(static_cast<size_t>(user)) {
  for (size_t turn = 0; turn < pipeline.shelves_.size() && !workspace_; ++turn) {
    if (shelf(turn).load(std::memory_order_relaxed))
      workspace_.reset(shelf(turn).exchange(nullptr));
  }
  if (!workspace_) workspace_ = std::make_unique<Workspace>(pipeline);
}

Pipeline::Encoder::~Encoder() {
  if (longest_ > kMaxKeptTextBytes) return;
  Workspace* const own = workspace_.release();
  for (size_t turn = 0; turn < pipeline_.shelves_.size(); ++turn) {
    Workspace* none = nullptr;
    if (shelf(turn).compare_exchange_strong(none, own)) return;
  }
  delete own;
}

void Pipeline::Encoder::encode(std::string_view text, Ids& ids) {
  longest_ = std::max(longest_, text.size());
  pipeline_.in_raw_text_.split(text, ids, [&](std::string_view raw) {
    Normalizer::Scratch& scratch = workspace_->normalizing;
    const bool needs_head =
        pipeline_.pre_tokenizer_.steps_that_need_first() > 0 && raw.begin() == text.begin();
    scratch.head = needs_head ? character_size(raw[0]) : 0;
    const std::string_view normalized = pipeline_.normalizer_.apply(raw, scratch);
    pipeline_.in_normalized_text_.split(normalized, ids, [&](std::string_view piece) {
      encode_piece(0, piece,
                   left_of(scratch.head, static_cast<size_t>(piece.data() - normalized.data())),
                   ids);
    });
  });
}

// Takes a piece through the pre-tokenizer's steps from `step` on, and then through the model.
void Pipeline::Encoder::encode_piece(size_t step, std::string_view piece, size_t head, Ids& ids) {
  const PreTokenizer& pre_tokenizer = pipeline_.pre_tokenizer_;
  if (step == pre_tokenizer.steps().size())
    return pipeline_.model_->encode(piece, *workspace_->modelling, ids);
  PreTokenizer::Pieces& pieces = workspace_->pieces[step];
  pieces.text = piece;
  pre_tokenizer.steps()[step++](pieces, head > 0);
  if (step >= pre_tokenizer.steps_that_need_first()) head = 0;
  for (std::span<const Span> rest = pieces.spans; !rest.empty(); rest = rest.subspan(1)) {
    const auto [start, end] = rest.front();
    if (step == pre_tokenizer.steps_to_words() && start >= head)
      return encode_words(pieces.text, rest, ids);
    encode_piece(step, pieces.text.substr(start, end - start), left_of(head, start), ids);
  }
}

void Pipeline::Encoder::encode_words(std::string_view text, std::span<const Span> words, Ids& ids) {
  const ShortWords& cache = workspace_->short_words;
  const auto word_at = [&](Span span) {
    return std::string_view(text.data() + span.start, span.end - span.start);
  };
  // The rarer words are far from the processor, so a run of them is asked for before any is read.
  constexpr size_t kRun = 32;
  for (; !words.empty(); words = words.subspan(std::min(words.size(), kRun))) {
    const size_t count = std::min(words.size(), kRun);
    ShortWords::Key keys[kRun];
    for (size_t i = 0; i < count; ++i)
      cache.prefetch(keys[i] = ShortWords::key_of(word_at(words[i])));
    TokenId* out = ids.room(kRun * ShortWords::kMaxIds);
    for (size_t i = 0; i < count; ++i) {
      const size_t found = cache.find(keys[i], out);
      out += found;
      if (found > 0) [[likely]]
        continue;
      ids.end_at(out);
      encode_new_word(word_at(words[i]), ids);
      out = ids.room(kRun * ShortWords::kMaxIds);
    }
    ids.end_at(out);
  }
}

// For one that is not among the short words.
[[gnu::noinline]] void Pipeline::Encoder::encode_new_word(std::string_view word, Ids& ids) {
  const size_t step = pipeline_.pre_tokenizer_.steps_to_words();
  if (!LongWords::takes(word)) return encode_piece(step, word, 0, ids);
  const LongWords::Key key = LongWords::key_of(word);
  TokenId* out = ids.room(LongWords::kMaxIds);
  if (const size_t count = workspace_->long_words.find(key, out)) return ids.end_at(out + count);
  const size_t first = ids.size();
  encode_piece(step, word, 0, ids);
  const std::span<const TokenId> own(ids.begin() + first, ids.end());
  if (!ShortWords::takes(word) || !workspace_->short_words.add(ShortWords::key_of(word), own))
    workspace_->long_words.add(key, own);
}

}  // namespace stw::text
