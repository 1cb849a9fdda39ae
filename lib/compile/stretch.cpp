#include "compile/stretch.hpp"

#include "compile/generalize.hpp"
#include "compile/recorder.hpp"
#include "ops/gradients.hpp"
#include "ops/operators.hpp"

namespace stw::compile {
namespace {

// Once its variants hold this much, a stretch compiles no more. A variant counts as at least the
// second number, which bounds the search to 128 of them.
constexpr int64_t kMaxKeptBytes = 16 << 20;
constexpr int64_t kMinVariantBytes = kMaxKeptBytes / 128;
// Compiling is paid for in runs that found no variant. A trace takes as long as one or two of
// those, so shapes that never come back cost at most a quarter more than the nodes alone.
constexpr int64_t kRunsPerTrace = 8;
constexpr int64_t kRunsPerFailure = 256;
constexpr int64_t kFirstCredit = 100 * kRunsPerTrace;
// An attempt costs several traces, so a stretch whose sizes multiply one another gives up.
constexpr int kMaxFailuresToGeneralize = 4;
// The widest first. The narrower ones stay on one side of a threshold at which an operator changes
// its method.
constexpr SizeRange::Spread kSpreads[] = {{0.25, 4}, {1, 4}, {0.25, 1}, {0.875, 1.125}};

// The update runs after the sources have been unlocked, so it gets copies of those that it reads.
void copy_sources(Recorder& recorder, autograd::Gradient& gradient) {
  const auto own = [&](autograd::Saved& saved) {
    if (saved && recorder.is_source(saved.get()))
      saved = ops::copy(recorder.context(), saved.get());
  };
  own(gradient.dense);
  for (autograd::RowGradient& term : gradient.terms) {
    for (autograd::Saved* part : {&term.indices, &term.values, &term.sources, &term.scales})
      own(*part);
  }
}

void trace_backward(Recorder& recorder, const Tensor& loss, const optim::Optimizer& optimizer) {
  Context& context = recorder.context();
  context.recording = false;
  Vector<autograd::NodeGradient> gradients = ops::parameter_gradients(context, loss, {});
  for (autograd::NodeGradient& given : gradients) copy_sources(recorder, given.gradient);
  if (!optimizer.trace_step(context, gradients)) throw Untraceable();
}

}  // namespace

// One run as numbers: a key that a variant must have exactly, and sizes that its range must hold.
class Stretch::Request {
 public:
  Request(const Context& context, const Frame& frame, std::span<const Slot> inputs,
          const TrainingStep* step, bool optimistic)
      : context(context), frame(frame), step(step), optimistic(optimistic) {
    size_t key_length = 2 + inputs.size(), size_count = 0;
    for (const Slot input : inputs) size_count += 2 * frame[input].ndim();
    if (step) key_length += step->optimizer.layout_length();
    if (key_length + 2 * size_count > std::size(few_)) many_.resize(key_length + 2 * size_count);
    int64_t* const first = many_.empty() ? few_ : many_.data();

    int64_t* next = first;
    *next++ = int64_t{context.training} | int64_t{context.deterministic} << 1 |
              int64_t{optimistic} << 2 | int64_t{step != nullptr} << 3;
    *next++ = reinterpret_cast<intptr_t>(context.forced_provider);
    for (const Slot input : inputs) {
      const Tensor& tensor = frame[input];
      *next++ = tensor.dtype() << 8 | tensor.ndim() << 1 | int64_t{tensor.is_contiguous()};
    }
    if (step) next = step->optimizer.write_layout(next);
    key = {first, next};
    for (const Slot input : inputs) {
      const Tensor& tensor = frame[input];
      for (const int64_t size : tensor.shape()) *next++ = size;
      if (!tensor.is_contiguous()) next = std::ranges::copy(tensor.strides(), next).out;
    }
    sizes = {first + key.size(), next};
    symbols = next;
  }

  // Whether the device has reported an earlier call's fault since, which it does only once.
  bool has_met_fault() const { return reported_faults() != faults_before_; }

  const Context& context;
  const Frame& frame;
  const TrainingStep* step;
  bool optimistic;
  std::span<const int64_t> key, sizes;
  int64_t* symbols;

 private:
  int64_t reported_faults() const { return context.stream ? context.stream->reported_faults() : 0; }

  int64_t faults_before_ = reported_faults();
  int64_t few_[256];
  Vector<int64_t> many_;
};

struct Stretch::Variant {
  std::vector<int64_t> key;
  Sizes sample;
  SizeRange range;
  Executable executable;
  const Variant* next = nullptr;
};

Stretch::Stretch(const Program& program, Definition definition)
    : program_(program),
      definition_(std::move(definition)),
      sources_(definition_.inputs),
      credit_(kFirstCredit) {
  for (const Slot slot : definition_.initializers) {
    sources_.push_back(slot);
    has_parameters_ |= program.initializer(slot)->requires_grad();
  }
}

Stretch::~Stretch() {
  for (const Variant* variant = variants_; variant;) delete std::exchange(variant, variant->next);
}

Trace Stretch::trace(const Request& request, std::span<const int64_t> sizes) const {
  credit_ -= kRunsPerTrace;
  Recorder recorder(request.context, request.optimistic);
  recorder.context().recording = request.step != nullptr;
  const auto next_shape = [&](int64_t ndim) {
    return Shape::of(std::exchange(sizes, sizes.subspan(ndim)).first(ndim));
  };
  std::vector<Tensor> sources;
  for (const Slot slot : definition_.inputs) {
    const Tensor& given = request.frame[slot];
    const Shape shape = next_shape(given.ndim());
    const Strides strides =
        given.is_contiguous() ? contiguous_strides(shape) : next_shape(given.ndim());
    sources.push_back(recorder.add_input(given.dtype(), shape, strides));
  }
  for (size_t i = 0; i < definition_.initializers.size(); ++i)
    sources.push_back(recorder.add_initializer(request.frame[definition_.initializers[i]],
                                               definition_.is_constant[i]));

  Frame frame(program_, recorder.context(), {});
  for (size_t i = 0; i < sources.size(); ++i) frame.put(sources_[i], sources[i]);
  frame.execute(definition_.steps);
  std::vector<Tensor> outputs;
  for (const Slot slot : definition_.outputs)
    recorder.add_output(outputs.emplace_back(frame[slot]));
  if (!request.step) return std::move(recorder).finish();

  const size_t loss = request.step->choice.choose(outputs);
  trace_backward(recorder, outputs[loss], request.step->optimizer);
  Trace trace = std::move(recorder).finish();
  trace.loss = static_cast<int32_t>(loss);
  return trace;
}

// The first variant of a key is for its sizes alone. A later one covers what has varied so far.
std::unique_ptr<Stretch::Variant> Stretch::make_variant(const Request& request) const {
  Trace best = trace(request, request.sizes);
  SizeRange covered(request.sizes);

  std::vector<Sizes> earlier;
  for (const Variant* other = variants_; other; other = other->next) {
    if (std::ranges::equal(other->key, request.key)) earlier.push_back(other->sample);
  }
  const auto widen = [&](const SizeRange& range) {
    try {
      auto general = generalize(std::bind_front(&Stretch::trace, this, std::cref(request)), range,
                                request.sizes, best);
      if (general) best = std::move(*general), covered = range;
      return general.has_value();
    } catch (const std::exception&) {
      if (request.has_met_fault()) throw;
      return false;  // some sizes in the range do not fit one another
    }
  };
  bool tried = false, done = best.is_pinned || failures_to_generalize_ == kMaxFailuresToGeneralize;
  for (const SizeRange::Spread spread : kSpreads) {
    for (const auto tying : {SizeRange::Tying::kEqual, SizeRange::Tying::kProportional}) {
      const SizeRange range(request.sizes, earlier, tying, spread);
      if (done || range.limits().empty()) continue;
      tried = true;
      done = widen(range);
    }
  }
  if (tried) failures_to_generalize_ = done ? 0 : failures_to_generalize_ + 1;

  std::vector<void*> addresses(best.buffers.size());
  for (size_t i = 0; i < definition_.initializers.size(); ++i) {
    if (definition_.is_constant[i])
      addresses[1 + definition_.inputs.size() + i] =
          request.frame[definition_.initializers[i]].stored().data();
  }
  Constants constants = constants_;  // a failure keeps none
  auto variant = std::make_unique<Variant>(
      Variant{{request.key.begin(), request.key.end()},
              {request.sizes.begin(), request.sizes.end()},
              covered,
              Executable(std::move(best), constants, std::move(addresses), covered.limits()),
              variants_});
  constants_.swap(constants);
  return variant;
}

void Stretch::compile(const Request& request) const {
  if (kept_bytes_ >= kMaxKeptBytes || ++credit_ < 0 || compiling_.exchange(true)) return;
  try {
    const Variant* variant = variants_ = make_variant(request).release();
    kept_bytes_ += std::max(variant->executable.bytes(), kMinVariantBytes);
  } catch (const Error&) {
    if (request.has_met_fault()) {  // the nodes will report any other error
      compiling_ = false;
      throw;
    }
  } catch (const std::exception&) {
    credit_ -= kRunsPerFailure;
  }
  compiling_ = false;
}

const Stretch::Variant* Stretch::find(Request& request) const {
  const Variant* variant = variants_.load(std::memory_order_acquire);
  while (variant && !(std::ranges::equal(variant->key, request.key) &&
                      variant->range.find(request.sizes, request.symbols)))
    variant = variant->next;
  return variant;
}

bool Stretch::run(Context& context, const Frame& frame, std::span<Tensor> outputs,
                  stw_schedule schedule, TrainingStep* step) const {
  // A run that keeps a history for its caller is not compiled.
  if (context.recording && has_parameters_ && !step) return false;
  for (const Slot slot : definition_.inputs) {
    const Tensor& input = frame[slot];
    if (!input || !context.take_up(input.stream()) || input.is_encoded() ||
        (context.recording && input.requires_grad()))
      return false;
  }
  for (const Slot slot : definition_.initializers) {
    Stream* home = frame[slot].stream();
    if (home && !context.take_up(home)) return false;
  }
  // A guard would make the host wait for a device.
  Request request(context, frame, definition_.inputs, step,
                  !context.stream && optimistic_.load(std::memory_order_relaxed));
  const Variant* variant = find(request);
  if (!variant) compile(request), variant = find(request);
  if (!variant) return false;

  Workspace own;
  Executable::Run run = {frame,
                         sources_,
                         {request.symbols, variant->range.limits().size()},
                         outputs,
                         step ? step->workspace : own,
                         schedule};
  try {
    if (variant->executable.run(context, run)) {
      if (step) step->loss = variant->executable.loss(), step->updates = run.updates;
      return true;
    }
    optimistic_ = false;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the nodes will report it
  }
  run.workspace.release();
  std::ranges::fill(outputs, Tensor());
  return false;
}

}  // namespace stw::compile
