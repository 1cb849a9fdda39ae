// A trace made ready to run: its launches in chains, and its temporaries in one arena. It never
// changes, so many threads run it at once.
#pragma once

#include "compile/arena.hpp"
#include "compile/chains.hpp"
#include "compile/simplify.hpp"
#include "graph/frame.hpp"

namespace stw::compile {

// The memory of one run.
class Workspace {
 public:
  Workspace() {}  // NOLINT(modernize-use-equals-default): that would let `{}` clear the bytes
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() { release(); }

  // Aligned to 64. It lasts until the next call.
  char* reserve(int64_t bytes);
  // Likewise, on the context's device.
  char* reserve_on_device(const Context& context, int64_t bytes);
  // Gives the address of a copy there.
  intptr_t upload(const Context& context, std::span<const int64_t> words);
  void release() noexcept;

 private:
  Ref<Storage> on_device_, uploaded_;
  stw_block block_{};
  alignas(64) char small_[8192];  // a short run then asks the allocator only for its outputs
};

class Executable {
 public:
  struct Run {
    const Tensor& source(size_t index) const { return frame[sources[index]]; }

    const graph::Frame& frame;
    std::span<const graph::Slot> sources;
    std::span<const int64_t> symbols;
    std::span<Tensor> outputs;
    Workspace& workspace;
    stw_schedule schedule;
    std::span<stw_update> updates;  // of a step; the run sets them, and they lie in the workspace
  };

  // `addresses` is as for `simplify`, and `limits` has the greatest value of each symbol.
  Executable(Trace trace, Constants& constants, std::vector<void*> addresses,
             std::span<const int64_t> limits);

  int32_t loss() const { return trace_.loss; }
  // About what it holds.
  int64_t bytes() const { return 16 * std::ssize(trace_.words) + constant_bytes_; }

  // False if a guard failed. Unless it succeeds, it has changed nothing but the outputs.
  bool run(Context& context, Run& run) const;

 private:
  int64_t place_temporaries(const int64_t* words, std::span<int64_t> offsets) const;
  void make_outputs(Context& context, const Run& run, const int64_t* words,
                    intptr_t* addresses) const;
  bool run_tasks(Context& context, Run& run, int64_t* words) const;
  void queue_tasks(Context& context, Run& run, int64_t* words) const;
  int64_t draw_keys(int64_t seed, int64_t* words) const;

  Trace trace_;
  std::vector<Task> tasks_;
  std::vector<Link> links_;          // of the tasks
  std::vector<WordId> uploads_;      // for a device: the links to values among the words
  WordId uploaded_words_ = 0;        // those values lie before this word
  std::vector<intptr_t> addresses_;  // of constants; otherwise 0
  std::vector<LifeEvent> lifetimes_;
  std::vector<BufferId> temporaries_;  // those in the arena
  std::vector<int64_t> offsets_;       // there, at the greatest sizes
  int64_t arena_bytes_ = 0;
  int64_t constant_bytes_ = 0;
};

}  // namespace stw::compile
