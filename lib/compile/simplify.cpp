#include "compile/simplify.hpp"

#include <numeric>

namespace stw::compile {
namespace {

// A constant that is no packed weight may be this large. It is held for as long as the plan.
constexpr int64_t kMaxConstantBytes = 64 << 10;

// Whether it checks indices or values, and so must run even if nobody reads its results.
bool can_fail(stw_kernel kernel) {
  constexpr stw_kernel kSafe[] = {STW_KERNEL_copy,      STW_KERNEL_fill,
                                  STW_KERNEL_range,     STW_KERNEL_random,
                                  STW_KERNEL_map,       STW_KERNEL_sum,
                                  STW_KERNEL_scan,      STW_KERNEL_matmul,
                                  STW_KERNEL_normalize, STW_KERNEL_normalize_gradient,
                                  STW_KERNEL_dropout};
  return std::ranges::count(kSafe, kernel) == 0;
}

class Simplifier {
 public:
  Simplifier(Trace& trace, Constants& constants, std::span<void*> addresses)
      : trace_(trace),
        constants_(constants),
        addresses_(addresses),
        huge_(trace.words_at_huge_sizes()),
        writers_(trace.buffers.size()),
        same_as_(trace.buffers.size()),
        needed_(trace.buffers.size()) {
    std::iota(same_as_.begin(), same_as_.end(), 0);
    for (const Link& link : trace.links) writers_[link.buffer] += link.writes;
    for (const Output& output : trace.outputs) needed_[output.buffer] = true;
  }

  int64_t run() {
    std::vector<Launch> kept;
    for (const Launch& launch : trace_.launches) {
      if (!is_redundant(launch)) kept.push_back(launch);
    }
    trace_.launches.clear();
    std::ranges::reverse(kept);
    for (const Launch& launch : kept) {
      const auto is_needed = [&](const Link& link) { return link.writes && needed_[link.buffer]; };
      if (!can_fail(launch.kernel) && std::ranges::none_of(trace_.links_of(launch), is_needed))
        continue;
      for (const Link& link : trace_.links_of(launch)) needed_[link.buffer] = true;
      trace_.launches.push_back(launch);
    }
    std::ranges::reverse(trace_.launches);
    return new_bytes_;
  }

 private:
  // The one buffer that it writes, if that and all that it reads are written only once; else -1.
  BufferId sole_result(const Launch& launch) const {
    BufferId result = -1;
    for (const Link& link : trace_.links_of(launch)) {
      if (writers_[link.buffer] > 1 || (link.writes && result >= 0)) return -1;
      if (trace_.is_upload(launch, link)) return -1;
      if (link.writes) result = link.buffer;
    }
    return launch.is_random ? -1 : result;
  }

  // Equal for launches that compute the same. A constant that was made here is named by its
  // address.
  std::vector<int64_t> describe(const Launch& launch, BufferId result) const {
    std::vector<int64_t> words(huge_.begin() + launch.first_word, huge_.begin() + launch.end_word);
    for (const Link& link : trace_.links_of(launch)) {
      if (link.buffer == kWordBuffer)
        words[link.word - launch.first_word] -= int64_t{launch.first_word} * 8;
      const void* address = trace_.is_source(link.buffer) ? nullptr : addresses_[link.buffer];
      words.push_back(link.writes ? -1
                      : address   ? reinterpret_cast<intptr_t>(address)
                                  : link.buffer);
    }
    words.insert(words.end(), {launch.kernel, huge_[trace_.buffers[result].bytes]});
    return words;
  }

  bool is_constant(const Launch& launch, BufferId result) const {
    const WordId bytes = trace_.buffers[result].bytes;
    const auto is_fixed = [&](const Link& link) {
      return link.writes || link.buffer == kWordBuffer || addresses_[link.buffer];
    };
    return std::ranges::all_of(trace_.links_of(launch), is_fixed) &&
           huge_[bytes] == trace_.words[bytes] &&
           (launch.packs_weight || huge_[bytes] <= kMaxConstantBytes) &&
           std::equal(huge_.begin() + launch.first_word, huge_.begin() + launch.end_word,
                      trace_.words.begin() + launch.first_word);
  }

  bool is_redundant(const Launch& launch) {
    for (int32_t i = launch.first_link; i < launch.end_link; ++i)
      trace_.links[i].buffer = same_as_[trace_.links[i].buffer];
    const BufferId result = sole_result(launch);
    if (result < 0 || needed_[result]) return false;
    std::vector<int64_t> description = describe(launch, result);
    if (trace_.is_for_device || !is_constant(launch, result)) {
      same_as_[result] = results_.try_emplace(std::move(description), result).first->second;
      return same_as_[result] != result;
    }
    auto found = constants_.find(description);
    if (found == constants_.end()) {
      const Tensor bytes =
          Tensor::allocate(nullptr, STW_U8, {trace_.words[trace_.buffers[result].bytes]});
      addresses_[result] = bytes.data();
      Context host;
      trace_.run_alone(host, launch, addresses_);
      found = constants_.emplace(std::move(description), bytes).first;
      if (!launch.packs_weight) new_bytes_ += bytes.bytes();
    }
    addresses_[result] = found->second.data();
    return true;
  }

  Trace& trace_;
  Constants& constants_;
  std::span<void*> addresses_;
  std::vector<int64_t> huge_;
  std::vector<int32_t> writers_;
  std::vector<BufferId> same_as_;
  std::vector<uint8_t> needed_;
  std::map<std::vector<int64_t>, BufferId> results_;
  int64_t new_bytes_ = 0;
};

}  // namespace

int64_t simplify(Trace& trace, Constants& constants, std::span<void*> addresses) {
  return Simplifier(trace, constants, addresses).run();
}

}  // namespace stw::compile
