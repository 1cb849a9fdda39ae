// Byte-pair encoding starts from a word's characters. It then merges two neighbours at a time: the
// pair that comes first in the list of merges, and of equal pairs the leftmost.

#include <algorithm>
#include <bit>
#include <map>

#include "contract/hashing.hpp"
#include "text/models/model.hpp"
#include "text/utf8.hpp"

namespace stw::text {
namespace {

constexpr uint32_t kNoMerge = UINT32_MAX;

// The list of merges, by the pair of tokens.
class Merges {
 public:
  struct Merge {
    uint64_t pair = 0;
    uint32_t rank = kNoMerge;
    TokenId merged = kNoToken;
  };

  explicit Merges(size_t count = 0) : slots_(std::bit_ceil(2 * count + 1)) {}

  void add(TokenId left, TokenId right, uint32_t rank, TokenId merged) {
    slots_[place_of(pair_of(left, right))] = {pair_of(left, right), rank, merged};
  }
  const Merge& find(TokenId left, TokenId right) const {
    return slots_[place_of(pair_of(left, right))];
  }

 private:
  static uint64_t pair_of(TokenId left, TokenId right) {
    return static_cast<uint64_t>(left) << 32 | static_cast<uint64_t>(right);
  }

  size_t place_of(uint64_t pair) const {
    const size_t mask = slots_.size() - 1;
    size_t place = static_cast<size_t>(fibonacci_hash(pair) >> 37) & mask;
    while (slots_[place].rank != kNoMerge && slots_[place].pair != pair) place = (place + 1) & mask;
    return place;
  }

  std::vector<Merge> slots_;
};

// The merges that are possible in a word, in the order in which they are made. Those of a
// sentence are a heap. A very long word's wait in a list for each rank, which keeps the time
// linear.
class MergeQueue {
 public:
  struct Candidate {
    uint32_t rank, place;
  };

  void start(size_t symbols) {
    heap_.clear();
    current_.clear();
    later_.clear();
    rank_ = symbols <= 4096 ? kNoMerge : 0;
  }

  void push(Candidate candidate) {
    if (candidate.rank > rank_) return later_[candidate.rank].push_back(candidate.place);
    heap_.push_back(uint64_t{candidate.rank} << 32 | candidate.place);
    std::ranges::push_heap(heap_, std::greater());
  }

  // The rank is kNoMerge once there are no more. The heap can go first, since a merge offers new
  // candidates only at its own place and to the left.
  Candidate pop() {
    if (!heap_.empty()) {
      std::ranges::pop_heap(heap_, std::greater());
      const uint64_t first = heap_.back();
      heap_.pop_back();
      return {static_cast<uint32_t>(first >> 32), static_cast<uint32_t>(first)};
    }
    if (current_.empty()) {
      if (later_.empty()) return {kNoMerge, 0};
      auto next = later_.extract(later_.begin());
      rank_ = next.key();
      current_ = std::move(next.mapped());
      if (!std::ranges::is_sorted(current_)) std::ranges::sort(current_);
      std::ranges::reverse(current_);
    }
    const uint32_t place = current_.back();
    current_.pop_back();
    return {rank_, place};
  }

 private:
  uint32_t rank_ = 0;              // of `current_`
  std::vector<uint64_t> heap_;     // of ranks up to that
  std::vector<uint32_t> current_;  // places, the leftmost last
  std::map<uint32_t, std::vector<uint32_t>> later_;
};

// A token of the word, in a linked list.
struct Symbol {
  uint32_t previous, next;
  uint32_t rank;  // of its merge with the next
  TokenId merged;
};

struct MergeScratch final : Model::Scratch {
  Buffer<Symbol> symbols;
  MergeQueue queue;
  std::string spelling;
};

class Bpe final : public Model {
 public:
  explicit Bpe(io::Json source)
      : Model(source),
        prefix_(source["continuing_subword_prefix"].text_or("")),
        suffix_(source["end_of_word_suffix"].text_or("")),
        fuses_unknown_(source["fuse_unk"].flag_or(false)),
        tries_whole_word_(source["ignore_merges"].flag_or(false)) {
    if (source["dropout"] && source["dropout"].number() != 0)
      io::refuse("Strewn lacks BPE dropout, which gives ids at random");
    if (prefix_.size() + suffix_.size() > kMaxTokenBytes)
      io::refuse("its subword prefix and suffix have more than ", kMaxTokenBytes, " bytes");
    if (const io::Json token = source["unk_token"]) {
      unknown_ = vocabulary_.find(token.text());
      lacks_unknown_ = unknown_ == kNoToken;
    }
    read_merges(source["merges"]);
  }

  std::unique_ptr<Scratch> new_scratch() const override { return std::make_unique<MergeScratch>(); }

  void encode(std::string_view word, Scratch& scratch, Ids& ids) const override {
    const TokenId whole = tries_whole_word_ ? vocabulary_.find(word) : kNoToken;
    if (whole != kNoToken) return ids.push(whole);
    auto& own = static_cast<MergeScratch&>(scratch);
    const size_t first = ids.size();
    add_characters(word, own.spelling, ids);
    ids.end_at(merge({ids.begin() + first, ids.end()}, own));
  }

 private:
  // Each is "left right" or [left, right].
  void read_merges(io::Json list) {
    std::vector<std::pair<std::string_view, std::string_view>> pairs;
    for (const io::Json item : list.items()) {
      if (item.is_list()) {
        pairs.emplace_back(item.at(0).text(), item.at(1).text());
      } else if (const std::string_view both = item.text(); !both.starts_with("#version")) {
        if (std::ranges::count(both, ' ') != 1) io::refuse("the merge \"", both, "\" is no pair");
        pairs.emplace_back(both.substr(0, both.find(' ')), both.substr(both.find(' ') + 1));
      }
    }
    merges_ = Merges(pairs.size());
    std::string merged;
    for (uint32_t rank = 0; const auto& [left, right] : pairs) {
      const auto id = [&](std::string_view token) {
        return vocabulary_.require(token, "which a merge needs");
      };
      merged.assign(left).append(right.substr(std::min(prefix_.size(), right.size())));
      merges_.add(id(left), id(right), rank++, id(merged));
    }
  }

  // With no unknown token, an unknown character is dropped.
  void add_characters(std::string_view word, std::string& spelling, Ids& ids) const {
    bool owes_unknown = false;
    for_each_character(word, [&](char32_t /*character*/, std::string_view bytes) {
      if (!prefix_.empty() || !suffix_.empty()) {
        spelling.assign(bytes.begin() == word.begin() ? "" : prefix_).append(bytes);
        bytes = bytes.end() == word.end() ? spelling.append(suffix_) : spelling;
      }
      const TokenId id = vocabulary_.find(bytes);
      if (id == kNoToken && spell_in_bytes(bytes, ids)) return;
      if (id == kNoToken && lacks_unknown_)
        fail(STW_ERROR_ARGUMENT, "texts", "the tokenizer has no token for \"", bytes,
             "\", and lacks its unk_token");
      if (owes_unknown && (id != kNoToken || !fuses_unknown_)) ids.push(unknown_);
      owes_unknown = id == kNoToken && unknown_ != kNoToken;
      if (id != kNoToken) ids.push(id);
    });
    if (owes_unknown) ids.push(unknown_);
  }

  // In place. Gives the new end.
  TokenId* merge(std::span<TokenId> tokens, MergeScratch& scratch) const {
    const auto count = static_cast<uint32_t>(tokens.size());
    Symbol* symbols = scratch.symbols.room(count + 1);
    MergeQueue& queue = scratch.queue;
    const bool is_short = count <= 32;
    const auto offer = [&](uint32_t place) {
      Symbol& symbol = symbols[place];
      const Merges::Merge found =
          symbol.next < count ? merges_.find(tokens[place], tokens[symbol.next]) : Merges::Merge();
      symbol.rank = found.rank;
      symbol.merged = found.merged;
      if (!is_short && found.rank != kNoMerge) queue.push({found.rank, place});
    };
    // Of a few symbols, it is quicker to look at them all than to keep a queue.
    const auto next_merge = [&] {
      if (!is_short) return queue.pop();
      uint64_t first = UINT64_MAX;
      for (uint32_t place = 0; place < count; ++place)
        first = std::min(first, uint64_t{symbols[place].rank} << 32 | place);
      return MergeQueue::Candidate{static_cast<uint32_t>(first >> 32),
                                   static_cast<uint32_t>(first)};
    };
    queue.start(count);
    for (uint32_t place = 0; place < count; ++place) {
      symbols[place] = {.previous = place - 1, .next = place + 1};
      offer(place);
    }
    for (auto next = next_merge(); next.rank != kNoMerge; next = next_merge()) {
      Symbol& left = symbols[next.place];
      if (left.rank != next.rank) continue;
      tokens[next.place] = left.merged;
      symbols[left.next].rank = kNoMerge;
      left.next = symbols[left.next].next;
      symbols[left.next].previous = next.place;
      if (next.place > 0) offer(left.previous);
      offer(next.place);
    }
    TokenId* end = tokens.data();
    for (uint32_t place = 0; place < count; place = symbols[place].next) *end++ = tokens[place];
    return end;
  }

  std::string prefix_, suffix_;
  bool fuses_unknown_, tries_whole_word_;
  bool lacks_unknown_ = false;  // which does no harm where every character has a token
  Merges merges_;
};

}  // namespace

std::unique_ptr<Model> read_bpe(io::Json source) { return std::make_unique<Bpe>(source); }

}  // namespace stw::text
