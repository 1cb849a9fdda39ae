#include "compile/recorder.hpp"

#include <cstring>

#include "contract/tiling.hpp"
#include "ops/operators.hpp"

namespace stw::compile {
namespace {

// A traced address is the tag, the buffer's number, and an offset from the middle of its range.
constexpr int kOffsetBits = 38;
constexpr int64_t kMiddle = int64_t{1} << (kOffsetBits - 1);
// Longer stretches run node by node. This bounds the pause to compile one, to about 50 ms.
constexpr size_t kMaxBuffers = 1 << 15;
// Lists of sizes are shorter. Larger values are not worked out while tracing.
constexpr int64_t kMaxKnownBytes = 512;
// A larger matrix is rather a table, which should not be held twice.
constexpr int64_t kMaxPackedBytes = 4 << 20;

void* address_of(BufferId buffer, int64_t offset) {
  const uint64_t start = Tracer::kAddressTag | static_cast<uint64_t>(buffer) << kOffsetBits;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): nothing reads through it
  return reinterpret_cast<void*>(start + static_cast<uint64_t>(kMiddle + offset));
}

void require_addressable(const Tensor& tensor) {
  int64_t reach = 1;
  for (int64_t axis = 0; axis < tensor.ndim(); ++axis)
    reach += std::abs(tensor.strides()[axis]) * tensor.shape()[axis];
  if (reach >= kMiddle / size_of(tensor.dtype())) throw Untraceable();
}

}  // namespace

Recorder::Recorder(const Context& settings, bool optimistic)
    : context_(settings),
      device_(settings.stream.get()),
      optimistic_(optimistic),
      writer_{trace_, std::bind_front(&Recorder::operand_at, this),
              [this](uint64_t key) { return count_draws(), draws_.at(key); }} {
  trace_.is_for_device = device_ != nullptr;
  context_.stream = {};
  context_.tracer = this;
  context_.seed = drawn_.seed;
  draws_[drawn_.random_key()] = 0;
  add_buffer(STW_I64, -1);
}

Ref<Storage> Recorder::add_buffer(stw_dtype dtype, WordId bytes, int64_t start) {
  if (facts_.size() == kMaxBuffers) throw Untraceable();
  Ref<Storage> storage =
      Storage::wrap(nullptr, address_of(static_cast<BufferId>(facts_.size()), -start), false);
  storage->set_owner({.object = static_cast<Tracer*>(this)});
  trace_.buffers.push_back({dtype, bytes});
  facts_.emplace_back();
  values_.push_back(nullptr);
  return storage;
}

WordId Recorder::add_words(std::span<const int64_t> values) {
  trace_.words.insert(trace_.words.end(), values.begin(), values.end());
  return static_cast<WordId>(trace_.words.size() - values.size());
}

Tensor Recorder::add_input(stw_dtype dtype, const Shape& shape, const Strides& strides) {
  const Ref<Storage> storage = add_buffer(dtype, -1);
  // A cast passes on which key map its rows came from. The source's own number stands in for the
  // map's, so that an output says which source to take that from in a run.
  storage->set_numbering({.map = static_cast<uint32_t>(++trace_.source_count)});
  if (shape.ndim() > 0) trace_.batch_sizes.push_back(add_words({shape.data(), 1}));
  Tensor input = Tensor::over(storage, storage->data(), dtype, shape, strides);
  require_addressable(input);
  return input;
}

Tensor Recorder::add_initializer(const Tensor& tensor, bool is_constant) {
  const Tensor& bytes = tensor.stored();
  require_addressable(bytes);
  if (std::abs(tensor.start()) >= kMiddle) throw Untraceable();
  Tensor stand_in = tensor.in(add_buffer(tensor.dtype(), -1, tensor.start()));
  ++trace_.source_count;
  stand_in.set_history(Ref<History>::share(tensor.history()));
  facts_.back().is_constant = is_constant;
  const bool is_known = is_constant && !tensor.stream() && bytes.bytes() <= kMaxKnownBytes;
  if (is_known) values_.back() = bytes.data();
  if (same_device(tensor.stream(), device_)) return stand_in;
  // A list of sizes stays on the host, and yet a kernel may read it.
  if (!is_known || !bytes.is_contiguous()) throw Untraceable();
  note_upload(bytes.data(), bytes.bytes());
  return stand_in;
}

Place Recorder::place_of(const void* address) const {
  const uint64_t bits = reinterpret_cast<uintptr_t>(address);
  const uint64_t buffer = (bits & ~kAddressTag) >> kOffsetBits;
  if (bits < kAddressTag || buffer >= facts_.size()) throw Untraceable();
  return {static_cast<BufferId>(buffer), static_cast<int64_t>(bits % (2 * kMiddle)) - kMiddle};
}

bool Recorder::is_source(const Tensor& tensor) const {
  return trace_.is_source(place_of(tensor.stored().data()).buffer);
}

// A run that fails is made again node by node, so it must not have changed a source.
Place Recorder::operand_at(const void* address, bool writes) const {
  const Place place = place_of(address);
  const WordId upload = facts_[place.buffer].upload;
  if (writes && (trace_.is_source(place.buffer) || upload >= 0)) throw Untraceable();
  return upload < 0 ? place : Place{kWordBuffer, int64_t{upload} * 8 + place.offset};
}

Tensor Recorder::allocate(stw_dtype dtype, const Shape& shape) {
  const int64_t bytes = checked_count(shape) * size_of(dtype);
  if (bytes >= kMiddle) throw Untraceable();
  const Ref<Storage> storage = add_buffer(dtype, add_words({&bytes, 1}));
  return Tensor::over(storage, storage->data(), dtype, shape, contiguous_strides(shape));
}

// Of the newest buffer.
void Recorder::note_upload(const void* values, int64_t bytes) {
  std::vector<int64_t>& copy = known_values_.emplace_back(bytes / 8 + 1);
  if (bytes > 0) std::memcpy(copy.data(), values, bytes);
  facts_.back().upload = add_words(copy);
  values_.back() = copy.data();
}

Tensor Recorder::upload(stw_dtype dtype, const Shape& shape, const void* values) {
  Tensor tensor = allocate(dtype, shape);
  note_upload(values, tensor.bytes());
  return tensor;
}

void Recorder::count_draws() {
  while (drawn_.seed != context_.seed) {
    drawn_.advance_seed();
    draws_[drawn_.random_key()] = ++trace_.draws;
  }
}

void Recorder::record(stw_kernel kernel, const void* arguments, int64_t tile_axis) {
  const auto first_word = static_cast<WordId>(trace_.words.size());
  const auto first_link = static_cast<int32_t>(trace_.links.size());
  const size_t keys = trace_.keys.size();
  writer_.write(kernel, arguments);
  trace_.launches.push_back(
      {kernel, tile_axis, first_word, static_cast<WordId>(trace_.words.size()), first_link,
       static_cast<int32_t>(trace_.links.size()), trace_.keys.size() > keys, context_.function});
  if (kernel != kGuard && kernel != STW_KERNEL_step) evaluate_if_known(trace_.launches.back());
}

// `simplify` makes the copy once, for all runs. Under a memory limit it could crowd out the run.
stw_matmul_args Recorder::with_packed_weight(stw_matmul_args args) {
  if (!gains_from_packing(args) || !facts_[place_of(args.b.data).buffer].is_constant ||
      args.k * args.n * size_of(args.dtype) > kMaxPackedBytes || memory::limit() != 0) {
    return args;
  }
  const Tensor packed = allocate(args.dtype, {args.k, args.n});
  const int64_t strides[] = {args.b.row_stride, args.b.column_stride};
  const stw_copy_args copy = {2,
                              packed.shape().data(),
                              {const_cast<void*>(args.b.data), args.dtype, strides},
                              packed.view()};
  record(STW_KERNEL_copy, &copy, kUntiled);
  trace_.launches.back().packs_weight = true;
  args.b = {packed.data(), 0, args.n, 1};
  return args;
}

void Recorder::launch(stw_kernel kernel, const void* arguments, bool is_built_in) {
  if (!is_built_in) return record(kernel, arguments, kUntiled);
  if (kernel == STW_KERNEL_matmul) {
    const stw_matmul_args args =
        with_packed_weight(*static_cast<const stw_matmul_args*>(arguments));
    return record(kernel, &args, tile_axis(args));
  }
  int64_t axis = kUntiled;
  with_tiled_arguments(kernel, arguments, [&](const auto& args) { axis = tile_axis(args); });
  record(kernel, arguments, axis);
}

// Imported models compute shapes with tensors, and then read them on the host.
void Recorder::evaluate_if_known(const Launch& launch) {
  const auto bytes_of = [&](const Link& link) {
    return trace_.words[trace_.buffers[link.buffer].bytes];
  };
  bool known = !launch.is_random;
  const int64_t* arguments = &trace_.words[launch.first_word];
  bool irregular = launch.kernel != STW_KERNEL_copy && launch.kernel != STW_KERNEL_gather;
  if (launch.kernel == STW_KERNEL_map) {
    const stw_map_function function =
        reinterpret_cast<const stw_map_args*>(arguments)->formula.function;
    irregular =
        function != STW_MAP_ADD && function != STW_MAP_SUBTRACT && function != STW_MAP_MULTIPLY;
  }
  for (const Link& link : trace_.links_of(launch)) {
    if (link.buffer == kWordBuffer) continue;
    const bool is_new = link.writes && !facts_[link.buffer].is_written;
    known &= is_new ? bytes_of(link) <= kMaxKnownBytes : values_[link.buffer] != nullptr;
    irregular |= facts_[link.buffer].is_irregular;
  }
  for (const Link& link : trace_.links_of(launch)) {
    if (!link.writes) continue;
    void*& values = values_[link.buffer];
    if (known && !values) values = known_values_.emplace_back(bytes_of(link) / 8 + 1).data();
    if (!known) values = nullptr;
    facts_[link.buffer].is_written = true;
    facts_[link.buffer].is_irregular = irregular;
  }
  if (Context host; known) trace_.run_alone(host, launch, values_);
}

Tensor Recorder::values_of(const Tensor& tensor) {
  const auto [buffer, offset] = place_of(tensor.data());
  if (tensor.size() == 0) return Tensor::allocate(nullptr, tensor.dtype(), tensor.shape());
  if (!values_[buffer]) throw Untraceable();
  if (facts_[buffer].is_irregular) pin_sizes();
  void* data = static_cast<char*>(values_[buffer]) + offset;
  return Tensor::over(Storage::wrap(nullptr, data, true), data, tensor.dtype(), tensor.shape(),
                      tensor.strides());
}

bool Recorder::rarely_true(const Tensor& flag) {
  const void* address = flag.data();
  if (optimistic_) record(kGuard, static_cast<const void*>(&address), kUntiled);
  return !optimistic_;
}

void Recorder::add_output(const Tensor& tensor) {
  if (!tensor) return trace_.outputs.push_back({kWordBuffer});
  if (tensor.is_encoded()) throw Untraceable();
  const auto [buffer, offset] = place_of(tensor.data());
  const bool is_temporary = trace_.is_temporary(buffer);
  // The plan would replace a broadcast or reversed output, and free what a step still reads.
  const auto is_odd = [](int64_t stride) { return stride <= 0; };
  if (facts_[buffer].upload >= 0 ||
      (is_temporary && (std::ranges::any_of(tensor.strides(), is_odd) ||
                        std::exchange(facts_[buffer].is_output, true))))
    return add_output(ops::copy(context_, tensor.detached()));

  const int64_t start = offset / size_of(tensor.dtype());
  const WordId layout = add_words(tensor.shape());
  add_words(tensor.strides());
  add_words({&start, 1});
  const bool is_whole = is_temporary && tensor.is_contiguous() &&
                        tensor.bytes() == trace_.words[trace_.buffers[buffer].bytes];
  const int32_t numbered =
      is_temporary ? static_cast<int32_t>(tensor.storage().numbering().map) : 0;
  trace_.outputs.push_back(
      {buffer, static_cast<int32_t>(tensor.ndim()), layout, is_whole, numbered - 1});
}

Trace Recorder::finish() && {
  count_draws();
  return std::move(trace_);
}

}  // namespace stw::compile
