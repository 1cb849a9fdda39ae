#include "compile/executable.hpp"

#include <algorithm>

#include "contract/rounding.hpp"

namespace stw::compile {
namespace {

constexpr int64_t kCacheLine = 64;
// That of a tensor of its own, since cuBLAS chooses its method by it.
constexpr int64_t kDeviceAlignment = 256;
// An arena is laid out for the largest sizes of its range. Above this it is laid out again for each
// run's own sizes, which costs nothing beside so long a run.
constexpr int64_t kMaxOversizedArena = 4 << 20;

std::span<stw_update> updates_of(const void* arguments) {
  const auto& step = *static_cast<const stw_step_args*>(arguments);
  return {const_cast<stw_update*>(step.updates), static_cast<size_t>(step.count)};
}

}  // namespace

char* Workspace::reserve(int64_t bytes) {
  release();
  if (bytes <= int64_t{sizeof small_}) return small_;
  block_ = memory::allocate(bytes);
  return static_cast<char*>(block_.data);
}

char* Workspace::reserve_on_device(const Context& context, int64_t bytes) {
  on_device_ = Storage::allocate(context.stream.get(), bytes);
  return static_cast<char*>(on_device_->data());
}

intptr_t Workspace::upload(const Context& context, std::span<const int64_t> words) {
  const auto bytes = static_cast<int64_t>(words.size_bytes());
  uploaded_ = Storage::allocate(context.stream.get(), bytes);
  context.stream->copy(STW_TO_DEVICE, uploaded_->data(), words.data(), bytes);
  return reinterpret_cast<intptr_t>(uploaded_->data());
}

void Workspace::release() noexcept {
  on_device_ = uploaded_ = {};
  if (block_.data) memory::release(std::exchange(block_, {}));
}

Executable::Executable(Trace trace, Constants& constants, std::vector<void*> addresses,
                       std::span<const int64_t> limits)
    : trace_(std::move(trace)), offsets_(trace_.buffers.size()) {
  constant_bytes_ = simplify(trace_, constants, addresses);
  for (const void* address : addresses) addresses_.push_back(reinterpret_cast<intptr_t>(address));
  const std::vector<int64_t> largest = trace_.words_at(limits);
  TaskList list = find_chains(trace_, largest);
  tasks_ = std::move(list.tasks);

  std::vector<uint8_t>& outside_arena = list.is_tile_local;
  for (const Output& output : trace_.outputs) outside_arena[output.buffer] = true;
  Lifetimes lifetimes(trace_.buffers.size());
  for (int32_t step = 0; step < std::ssize(tasks_); ++step) {
    for (const Launch& launch : tasks_[step].launches) {
      for (const Link& link : trace_.links_of(launch)) {
        if (trace_.is_for_device && trace_.is_upload(launch, link)) {
          uploads_.push_back(link.word);
          uploaded_words_ = std::max(uploaded_words_, launch.first_word);
          continue;
        }
        links_.push_back(link);
        if (trace_.is_temporary(link.buffer) && !outside_arena[link.buffer] &&
            !addresses[link.buffer])
          lifetimes.use(link.buffer, step);
      }
    }
  }
  lifetimes_ = lifetimes.events();
  for (const auto [buffer, begins] : lifetimes_) {
    if (begins) temporaries_.push_back(buffer);
  }
  arena_bytes_ = place_temporaries(largest.data(), offsets_);
  // A size that shrinks as an input grows is not greatest at the limits.
  for (const Formula& formula : trace_.formulas) {
    const auto shrinks = [](const Formula::Term& term) { return term.slope < 0; };
    if (formula.base > 0 && std::ranges::any_of(formula.terms, shrinks)) arena_bytes_ = INT64_MAX;
  }
}

int64_t Executable::place_temporaries(const int64_t* words, std::span<int64_t> offsets) const {
  for (const BufferId buffer : temporaries_) offsets[buffer] = words[trace_.buffers[buffer].bytes];
  return lay_out(lifetimes_, offsets, trace_.is_for_device ? kDeviceAlignment : kCacheLine);
}

void Executable::make_outputs(Context& context, const Run& run, const int64_t* words,
                              intptr_t* addresses) const {
  for (size_t i = 0; i < run.outputs.size(); ++i) {
    const Output& output = trace_.outputs[i];
    if (output.buffer == kWordBuffer) continue;  // it is absent
    const auto [dtype, bytes] = trace_.buffers[output.buffer];
    const int64_t *sizes = words + output.layout, *strides = sizes + output.ndim;
    const Shape shape = Shape::of({sizes, strides});
    Tensor whole = trace_.is_source(output.buffer)
                       ? run.source(output.buffer - 1)
                       : context.allocate(
                             dtype, output.is_whole ? shape : Shape{words[bytes] / size_of(dtype)});
    addresses[output.buffer] = reinterpret_cast<intptr_t>(whole.data());
    if (output.numbered_like >= 0) {
      const Numbering rows = run.source(output.numbered_like).storage().numbering();
      if (!rows.is_table) whole.storage().set_numbering(rows);
    }
    run.outputs[i] = output.is_whole
                         ? std::move(whole)
                         : whole.with_layout(shape, Shape::of({strides, strides + output.ndim}),
                                             strides[output.ndim]);
  }
}

// Returns the seed after the last draw.
int64_t Executable::draw_keys(int64_t seed, int64_t* words) const {
  if (trace_.draws == 0) return seed;
  Context drawing;
  drawing.seed = seed;
  Vector<uint64_t> keys(trace_.draws);
  for (uint64_t& key : keys) {
    key = drawing.random_key();
    drawing.advance_seed();
  }
  for (const auto [word, draw] : trace_.keys) words[word] = static_cast<int64_t>(keys[draw]);
  return drawing.seed;
}

bool Executable::run(Context& context, Run& run) const {
  Vector<int64_t> own_offsets;
  int64_t arena_bytes = arena_bytes_;
  if (!run.symbols.empty() && arena_bytes > kMaxOversizedArena) {
    own_offsets.resize(offsets_.size() + trace_.words.size());
    trace_.write_words(run.symbols, &own_offsets[offsets_.size()]);
    arena_bytes =
        place_temporaries(&own_offsets[offsets_.size()], {own_offsets.data(), offsets_.size()});
  }
  const int64_t* offsets = own_offsets.empty() ? offsets_.data() : own_offsets.data();

  // The workspace holds the words, the address of each buffer and, but for a device, the arena.
  const bool on_device = trace_.is_for_device;
  const int64_t head_bytes =
      round_up((std::ssize(trace_.words) + std::ssize(addresses_)) * 8, kCacheLine);
  char* memory = run.workspace.reserve(head_bytes + (on_device ? 0 : arena_bytes));
  char* arena =
      on_device ? run.workspace.reserve_on_device(context, arena_bytes) : memory + head_bytes;
  auto* words = reinterpret_cast<int64_t*>(memory);
  auto* addresses = reinterpret_cast<intptr_t*>(words + trace_.words.size());
  trace_.write_words(run.symbols, words);
  std::ranges::copy(addresses_, addresses);
  addresses[kWordBuffer] = reinterpret_cast<intptr_t>(words);
  for (size_t i = 0; i < run.sources.size(); ++i)
    addresses[i + 1] = reinterpret_cast<intptr_t>(run.source(i).stored().data());
  for (const BufferId buffer : temporaries_)
    addresses[buffer] = reinterpret_cast<intptr_t>(arena + offsets[buffer]);
  make_outputs(context, run, words, addresses);
  for (const Link& link : links_) words[link.word] += addresses[link.buffer];
  const int64_t next_seed = draw_keys(context.seed, words);
  if (on_device) {
    queue_tasks(context, run, words);
  } else if (!run_tasks(context, run, words)) {
    return false;
  }
  context.seed = next_seed;
  return true;
}

bool Executable::run_tasks(Context& context, Run& run, int64_t* words) const {
  for (const Task& task : tasks_) {
    const stw_kernel kernel = task.launches[0].kernel;
    void* arguments = words + task.launches[0].first_word;
    if (!task.stages.empty()) {
      context.launch(stw_chain_args{words[task.rows], task.stages.data(), std::ssize(task.stages),
                                    words, task.tile_row_bytes, task.row_bytes, run.schedule,
                                    trace_.loss >= 0});
    } else if (kernel == kGuard) {
      if (**static_cast<const uint8_t**>(arguments) != 0) return false;
    } else if (kernel == STW_KERNEL_step) {
      run.updates = updates_of(arguments);
    } else {
      context.launch(kernel, arguments);
    }
  }
  return true;
}

// A device has no chains and no guards, and gets all the launches in one call.
void Executable::queue_tasks(Context& context, Run& run, int64_t* words) const {
  Stream& stream = *context.stream;
  if (!uploads_.empty()) {
    const intptr_t copy = run.workspace.upload(context, {words, words + uploaded_words_});
    for (const WordId word : uploads_) words[word] += copy;
  }
  Vector<stw_launch> launches;
  launches.reserve(tasks_.size());
  for (const Task& task : tasks_) {
    const Launch& launch = task.launches[0];
    if (launch.kernel == STW_KERNEL_step) {
      run.updates = updates_of(words + launch.first_word);
    } else {
      launches.push_back({launch.kernel, words + launch.first_word, launch.function});
    }
  }
  context.last_provider = &stream.backend();
  stream.launch(launches);
}

}  // namespace stw::compile
