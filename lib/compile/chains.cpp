#include "compile/chains.hpp"

#include <algorithm>

#include "compile/arena.hpp"
#include "contract/tiling.hpp"

namespace stw::compile {
namespace {

// Two rows that are longer would not fit a second-level cache, so tiles would gain nothing.
constexpr int64_t kMaxRowBytes = 256 << 10;
// What postponed launches read stays in memory until the chain ends. Past this much, besides the
// largest buffer, it ends at once, so that memory does not grow with the depth of a model.
constexpr int64_t kMaxHeldBytes = 4 << 20;
// An axis that follows from no input is taken for a batch from this size on.
constexpr int64_t kMinInnerBatch = 32;

// How a launch is cut, as contract/tiling.hpp reports it.
struct Cut {
  struct Operand {
    WordId word;
    int64_t step, reach;
  };

  void size(const int64_t& field) { size_word = word_of(&field); }
  void shape(const int64_t* sizes, int64_t /*ndim*/, int64_t axis) { size(sizes[axis]); }
  static stw_pooling& own_copy(const stw_pooling* pooling) {
    return *const_cast<stw_pooling*>(pooling);
  }
  template <class Data>
  void operand(Data* const& field, int64_t step, int64_t reach) {
    operands[operand_count++] = {word_of(static_cast<const void*>(&field)), step, reach};
  }
  WordId word_of(const void* field) const {
    return static_cast<WordId>(static_cast<const int64_t*>(field) - words);
  }

  const int64_t* words;
  WordId size_word = -1;
  Operand operands[STW_MAX_TILED_OPERANDS] = {};
  int operand_count = 0;
};

// A launch as a stage of a chain over some batch.
struct Member {
  Launch launch;
  Cut cut;
  WordId rows;
  int64_t per_row;
  int64_t row_bytes;
};

class ChainFinder {
 public:
  ChainFinder(const Trace& trace, std::span<const int64_t> largest)
      : trace_(trace),
        largest_(largest),
        huge_(trace.words_at_huge_sizes()),
        states_(trace.buffers.size()),
        uses_(trace.buffers.size()) {
    list_.is_tile_local.resize(trace.buffers.size());
    for (const Launch& launch : trace.launches) {
      for (const Link& link : trace.links_of(launch)) {
        ++uses_[link.buffer];
        if (link.buffer == kWordBuffer)
          huge_[link.word] += reinterpret_cast<intptr_t>(huge_.data());
      }
    }
    for (const Output& output : trace.outputs) ++uses_[output.buffer];
  }

  // One chain is open at a time. A launch joins it, moves ahead of it, or waits until after it. So
  // a loss's sum does not part the forward pass from the backward one, which does not read it.
  TaskList run() && {
    for (const Launch& launch : trace_.launches) {
      const std::optional<Cut> cut = cut_of(launch);
      const auto joining =
          cut && !members_.empty() ? as_member(launch, *cut, members_[0].rows) : std::nullopt;
      if (joining && !must_follow(launch, &*joining)) {
        join(*joining);
        continue;
      }
      const bool follows = must_follow(launch, nullptr);
      const std::optional<Member> first = cut ? as_first_member(launch, *cut) : std::nullopt;
      if (first && (follows || huge_[first->rows] * first->row_bytes > chain_bytes_)) {
        close_chain();
        join(*first);
      } else if (follows) {
        postpone(launch);
      } else {
        list_.tasks.push_back({{launch}});
      }
    }
    close_chain();
    return std::move(list_);
  }

 private:
  // How the open chain, and the launches that wait for it, use a buffer.
  struct State {
    bool read, written;              // by either
    bool read_whole, written_whole;  // other than row by row in the chain
    int32_t uses_by_rows;
  };

  std::optional<Cut> cut_of(const Launch& launch) {
    if (launch.tile_axis == kUntiled) return {};
    Cut result = {huge_.data()};
    with_tiled_arguments(launch.kernel, &huge_[launch.first_word],
                         [&]<class Args>(const Args& args) {
                           cut(const_cast<Args&>(args), launch.tile_axis, result);
                         });
    return result;
  }

  // The fixed number that `word` is of `rows`, at all sizes; or 0.
  int64_t multiple(WordId word, WordId rows) const {
    const int64_t factor = trace_.words[rows] < 2 ? 0 : trace_.words[word] / trace_.words[rows];
    const bool exact =
        trace_.words[word] == factor * trace_.words[rows] && huge_[word] == factor * huge_[rows];
    return exact ? factor : 0;
  }

  std::optional<Member> as_member(const Launch& launch, const Cut& cut, WordId rows) const {
    Member member = {launch, cut, rows, multiple(cut.size_word, rows), 0};
    if (member.per_row == 0 ||
        (member.per_row > 1 && reduces_tiles(launch.kernel, launch.tile_axis)))
      return {};
    for (const Cut::Operand& operand : std::span(cut.operands, cut.operand_count)) {
      const int64_t step = std::abs(operand.step);
      if (step > kMaxRowBytes / member.per_row) return {};
      member.row_bytes += member.per_row * std::min(step, operand.reach);
    }
    return member;
  }

  std::optional<Member> as_first_member(const Launch& launch, const Cut& cut) const {
    WordId rows = huge_[cut.size_word] >= kMinInnerBatch ? cut.size_word : -1;
    int64_t least = INT64_MAX;
    for (const WordId batch : trace_.batch_sizes) {
      const int64_t factor = multiple(cut.size_word, batch);
      if (factor > 0 && factor < least) rows = batch, least = factor;
    }
    return rows < 0 ? std::nullopt : as_member(launch, cut, rows);
  }

  // Whether each row of the batch touches only its own part of the buffer.
  bool is_by_rows(const Member& member, const Link& link) const {
    const auto operands = std::span(member.cut.operands, member.cut.operand_count);
    const auto operand = std::ranges::find(operands, link.word, &Cut::Operand::word);
    if (operand == operands.end() || !trace_.is_temporary(link.buffer)) return false;
    const int64_t row_bytes = multiple(trace_.buffers[link.buffer].bytes, member.rows);
    const int64_t offset = huge_[link.word];
    return row_bytes > 0 && row_bytes == operand->step * member.per_row && offset >= 0 &&
           operand->reach <= operand->step - offset;
  }

  // Whether it must come after the open chain, even as that `member` of it, if there is one.
  bool must_follow(const Launch& launch, const Member* member) const {
    return std::ranges::any_of(trace_.links_of(launch),
                               [&](const Link& link) {
                                 const State& state = states_[link.buffer];
                                 if (member && is_by_rows(*member, link))
                                   return state.written_whole || (link.writes && state.read_whole);
                                 return state.written || (link.writes && state.read);
                               }) ||
           (launch.kernel == STW_KERNEL_step);
  }

  void note_use(const Link& link, bool by_rows) {
    State& state = states_[link.buffer];
    (link.writes ? state.written : state.read) = true;
    (link.writes ? state.written_whole : state.read_whole) |= !by_rows;
    state.uses_by_rows += by_rows;
    touched_.push_back(link.buffer);
  }

  void join(const Member& member) {
    for (const Link& link : trace_.links_of(member.launch))
      note_use(link, is_by_rows(member, link));
    chain_bytes_ += huge_[member.rows] * member.row_bytes;
    members_.push_back(member);
  }

  void postpone(const Launch& launch) {
    for (const Link& link : trace_.links_of(launch)) {
      if (const State& state = states_[link.buffer]; state.written && !state.read_whole) {
        const int64_t bytes = largest_[trace_.buffers[link.buffer].bytes];
        held_bytes_ += bytes;
        largest_held_ = std::max(largest_held_, bytes);
      }
      note_use(link, false);
    }
    postponed_.push_back(launch);
    if (held_bytes_ - largest_held_ > kMaxHeldBytes) close_chain();
  }

  void close_chain() {
    if (members_.size() == 1) list_.tasks.push_back({{members_[0].launch}});
    if (members_.size() > 1) list_.tasks.push_back(make_chain());
    for (const Launch& launch : postponed_) list_.tasks.push_back({{launch}});
    for (const BufferId buffer : touched_) states_[buffer] = {};
    members_.clear();
    postponed_.clear();
    touched_.clear();
    chain_bytes_ = held_bytes_ = largest_held_ = 0;
  }

  Task make_chain() {
    Task task = {.rows = members_[0].rows};
    // Buffers that nothing else uses are laid out in the tile buffer, numbered among themselves.
    std::ranges::sort(touched_);
    touched_.erase(std::unique(touched_.begin(), touched_.end()), touched_.end());
    const auto number_of = [&](BufferId buffer) {
      return static_cast<int32_t>(std::ranges::lower_bound(touched_, buffer) - touched_.begin());
    };
    std::vector<int64_t> slots(touched_.size(), -1);
    Lifetimes lifetimes(touched_.size());
    for (int32_t step = 0; step < std::ssize(members_); ++step) {
      for (const Link& link : trace_.links_of(members_[step].launch)) {
        const State& state = states_[link.buffer];
        if (!state.written || state.uses_by_rows != uses_[link.buffer]) continue;
        list_.is_tile_local[link.buffer] = true;
        slots[number_of(link.buffer)] = multiple(trace_.buffers[link.buffer].bytes, task.rows);
        lifetimes.use(number_of(link.buffer), step);
      }
    }
    task.tile_row_bytes = lay_out(lifetimes.events(), slots, sizeof(double));

    for (const Member& member : members_) {
      const Launch& launch = task.launches.emplace_back(member.launch);
      stw_stage stage = {launch.kernel, launch.first_word, launch.tile_axis, member.per_row};
      const std::span<const Link> links = trace_.links_of(launch);
      for (int i = 0; i < member.cut.operand_count; ++i) {
        const auto link = std::ranges::find(links, member.cut.operands[i].word, &Link::word);
        stage.slots[i] = link == links.end() ? -1 : slots[number_of(link->buffer)];
      }
      task.stages.push_back(stage);
      task.row_bytes += member.row_bytes;
    }
    return task;
  }

  const Trace& trace_;
  std::span<const int64_t> largest_;
  std::vector<int64_t> huge_;  // with their own pointers linked
  std::vector<State> states_;
  std::vector<int32_t> uses_;
  std::vector<Member> members_;
  std::vector<Launch> postponed_;
  std::vector<BufferId> touched_;
  int64_t chain_bytes_ = 0;
  int64_t held_bytes_ = 0, largest_held_ = 0;  // of buffers that postponed launches read
  TaskList list_;
};

}  // namespace

TaskList find_chains(const Trace& trace, std::span<const int64_t> largest) {
  return ChainFinder(trace, largest).run();
}

}  // namespace stw::compile
