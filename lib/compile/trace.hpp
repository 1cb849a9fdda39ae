// The kernel launches of one stretch of a plan, in a form that can be replayed on other tensors.
//
// All numbers lie in one array of *words*: each launch's argument struct, the arrays that it points
// to, and the sizes of buffers and outputs. A word that is a pointer holds an offset, and a link
// names the buffer whose address a run adds to it. A word that follows from the sizes of the inputs
// has a formula.
#pragma once

#include <span>
#include <vector>

#include "core/context.hpp"

namespace stw::compile {

using WordId = int32_t;
// The words themselves, then one for each source, then the temporaries.
using BufferId = int32_t;
constexpr BufferId kWordBuffer = 0;

// Not a kernel. Its one argument points to a bool, and the run is given up if that is true.
constexpr stw_kernel kGuard = STW_KERNEL_COUNT;

struct Link {
  WordId word;
  BufferId buffer;
  bool writes;
  bool operator==(const Link&) const = default;
};

struct Launch {
  stw_kernel kernel;
  int64_t tile_axis;
  WordId first_word, end_word;  // its struct comes first
  int32_t first_link, end_link;
  bool is_random;
  const char* function;  // for a fault that a device reports later
  bool packs_weight = false;
  bool operator==(const Launch&) const = default;
};

struct Buffer {
  stw_dtype dtype;
  WordId bytes;  // of a temporary; otherwise -1
  bool operator==(const Buffer&) const = default;
};

// A tensor that the stretch gives.
struct Output {
  BufferId buffer;
  int32_t ndim;
  WordId layout;          // its shape, its strides, and its offset in elements
  bool is_whole;          // it is all of a temporary, and contiguous
  int32_t numbered_like;  // the source whose key-map numbering it carries, or -1
  bool operator==(const Output&) const = default;
};

// A word that takes the key of the run's `draw`-th random operator.
struct RandomKey {
  WordId word;
  int32_t draw;
  bool operator==(const RandomKey&) const = default;
};

// What does not change with the sizes of the inputs.
struct TraceStructure {
  std::vector<Link> links;
  std::vector<Launch> launches;
  std::vector<Buffer> buffers;
  std::vector<Output> outputs;
  std::vector<RandomKey> keys;
  std::vector<WordId> batch_sizes;  // the first size of each input
  bool is_for_device = false;
  int32_t source_count = 0;
  int32_t draws = 0;
  int32_t loss = -1;  // of a step: its place among the outputs
  bool operator==(const TraceStructure&) const = default;
};

// n = base + the sum of slope * symbol over its terms.
struct Formula {
  enum Form : uint8_t { kInteger, kReal, kReciprocal };  // the word is n, double(n) or 1.0 / n
  struct Term {
    int32_t symbol;
    int64_t slope;
  };

  WordId word;
  Form form;
  int64_t base;
  std::vector<Term> terms;
};

struct Trace : TraceStructure {
  std::span<const Link> links_of(const Launch& launch) const {
    return {links.data() + launch.first_link, links.data() + launch.end_link};
  }
  bool is_source(BufferId buffer) const { return buffer > kWordBuffer && buffer <= source_count; }
  bool is_temporary(BufferId buffer) const { return buffer > source_count; }

  // Whether a link of the launch is to values that the host gave, which lie among earlier words.
  bool is_upload(const Launch& launch, const Link& link) const {
    return link.buffer == kWordBuffer && words[link.word] < int64_t{launch.first_word} * 8;
  }

  // Writes the words for these values of the symbols.
  void write_words(std::span<const int64_t> symbols, int64_t* out) const;
  std::vector<int64_t> words_at(std::span<const int64_t> symbols) const;
  // The words where each symbol is a large number that is unrelated to the others. An equation
  // that holds among these words holds at all sizes.
  std::vector<int64_t> words_at_huge_sizes() const;
  // Runs one launch now, given the address of each buffer but the words.
  void run_alone(Context& context, const Launch& launch, std::span<void* const> addresses) const;

  std::vector<int64_t> words;  // where all symbols are 0
  std::vector<Formula> formulas;
  int32_t symbol_count = 0;
  bool is_pinned = false;  // to the sizes that it was traced at
};

}  // namespace stw::compile
