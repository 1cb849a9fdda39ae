#include "cuda/toolkit/stream.hpp"

#include <atomic>
#include <cstring>
#include <list>
#include <memory>

namespace stw::cuda {
namespace {

// A call's first launch has one of these two tags, and the others count on from there. The
// next launch after a fault has another tag and so seals it, after which a tag may come again.
constexpr FaultRecord::Word kFirstTag = 1, kOtherFirstTag = 2;

void order(cudaStream_t earlier, cudaStream_t later) {
  cudaEvent_t reached = nullptr;
  check(cudaEventCreateWithFlags(&reached, cudaEventDisableTiming));
  // Destroying the event does not cancel the queued wait.
  const std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)> owner(reached, cudaEventDestroy);
  check(cudaEventRecord(reached, earlier));
  check(cudaStreamWaitEvent(later, reached, cudaEventWaitDefault));
}

}  // namespace

class Stream::Spares {
 public:
  // Never destroyed, since tensors may outlive `main`.
  static Spares& instance() {
    static auto* const spares = new Spares;
    return *spares;
  }

  Equipment* take(int device) {
    const std::lock_guard guard(mutex_);
    const auto found = std::ranges::find(idle_, device, &Equipment::device);
    if (found == idle_.end()) return &busy_.emplace_front(Equipment{device});
    busy_.splice(busy_.begin(), idle_, found);
    return &busy_.front();
  }

  void give_back(const Equipment* equipment) {
    const std::lock_guard guard(mutex_);
    const auto is_it = [&](const Equipment& other) { return &other == equipment; };
    idle_.splice(idle_.begin(), busy_, std::ranges::find_if(busy_, is_it));
  }

 private:
  std::mutex mutex_;
  std::list<Equipment> idle_, busy_;
};

Stream::Stream(const Device& device, cudaStream_t callers) : device_(device), native_(callers) {
  if (callers == cudaStreamPerThread) {
    fail("a context may change threads, so it cannot use cudaStreamPerThread", STW_ERROR_ARGUMENT);
  }
  if (callers) {
    refuse_capturing(callers);
    int home = 0;
    check(cudaStreamGetDevice(callers, &home));
    if (home != device.number()) {
      fail("the stream belongs to cuda:" + std::to_string(home), STW_ERROR_ARGUMENT);
    }
  } else {
    check(cudaStreamCreateWithFlags(&native_, cudaStreamNonBlocking));
    owned_ = true;
  }
  try {
    equipment_ = Spares::instance().take(device.number());
    FaultRecord*& record = equipment_->record;
    if (!record)
      record = static_cast<FaultRecord*>(device.memory().allocate(sizeof *record, native_).data);
    if (!equipment_->alarm) {
      check(cudaHostAlloc(reinterpret_cast<void**>(&equipment_->alarm), sizeof(int),
                          cudaHostAllocMapped));
    }
    clear_fault();
  } catch (...) {
    close();
    throw;
  }
}

Stream::~Stream() { close(); }

void Stream::close() noexcept {
  try {
    device_.memory().forget(native_);
    drain();
    if (equipment_) Spares::instance().give_back(equipment_);
  } catch (...) {  // NOLINT(bugprone-empty-catch): what may still be in use is not handed on
  }
  if (owned_) cudaStreamDestroy(native_);
}

std::unique_lock<std::mutex> Stream::enter() {
  refuse_capturing(native_);
  return std::unique_lock(mutex_);
}

void* Stream::allocate(int64_t bytes, bool is_result) {
  const auto guard = enter();
  const Block block = device_.memory().allocate(bytes, native_);
  try {
    if (is_result) results_.add(block);
  } catch (...) {
    device_.memory().free(block, native_);
    throw;
  }
  return block.data;
}

void Stream::free(const Block& block, bool exported) {
  const std::lock_guard guard(mutex_);
  results_.forget(block.data);
  exported ? device_.memory().free_after_all_work(block) : device_.memory().free(block, native_);
}

void Stream::drain() const {
  is_capturing(native_) ? Memory::wait_for_all_work() : check(cudaStreamSynchronize(native_));
}

void Stream::upload(void* to, const void* from, int64_t bytes) {
  const auto guard = enter();
  results_.forget(to);
  for (int64_t done = 0; done < bytes; done += Staging::kSlotBytes) {
    const int64_t part = std::min(bytes - done, Staging::kSlotBytes);
    const auto size = static_cast<size_t>(part);
    void* staged = equipment_->staging.reserve(part, native_);
    std::memcpy(staged, static_cast<const char*>(from) + done, size);
    check(cudaMemcpyAsync(static_cast<char*>(to) + done, staged, size, cudaMemcpyHostToDevice,
                          native_));
  }
}

void Stream::download(void* to, const void* from, int64_t bytes) {
  const auto guard = enter();
  if (bytes == 0) return wait_for_fault();
  // A large copy goes straight to `to`, since the driver stages it as well as this code could.
  void* landing = bytes <= Staging::kSlotBytes ? equipment_->staging.reserve(bytes, native_) : to;
  const auto size = static_cast<size_t>(bytes);
  check(cudaMemcpyAsync(landing, from, size, cudaMemcpyDeviceToHost, native_));
  wait_for_fault();
  if (landing != to) std::memcpy(to, landing, size);
}

void Stream::synchronize() {
  const auto guard = enter();
  results_.forget_all();  // another library may be about to write to one
  wait_for_fault();
}

void Stream::clear_fault() const {
  *equipment_->alarm = 0;
  check(cudaMemsetAsync(equipment_->record, 0xff, sizeof(FaultRecord), native_));
}

bool Stream::has_alarm() const { return std::atomic_ref(*equipment_->alarm).load() != 0; }

void Stream::wait_for_fault() {
  check(cudaStreamSynchronize(native_));
  may_hold_fault_ = false;
  if (!has_alarm()) return;
  FaultRecord seen;
  check(cudaMemcpyAsync(&seen, equipment_->record, sizeof seen, cudaMemcpyDeviceToHost, native_));
  check(cudaStreamSynchronize(native_));
  clear_fault();
  const stw_fault fault = seen.fault();
  if (fault.kind == STW_FAULT_NOT_FINITE || fault.kind == STW_FAULT_OVERFLOW)
    throw Failure{STW_ERROR_AUTOGRAD, {}, fault};
  throw Failure{
      fault.kind == STW_FAULT_UNPACKABLE ? STW_ERROR_ARGUMENT : STW_ERROR_INDEX, {}, fault};
}

void Stream::follow(const Stream& other) const {
  refuse_capturing(native_);
  is_capturing(other.native_) ? Memory::wait_for_all_work() : order(other.native_, native_);
}

// A stream that captures cannot wait for work outside its graph, so the host does.
void Stream::hand_over(cudaStream_t consumer) {
  const auto guard = enter();
  results_.forget_all();
  if (has_alarm() || (consumer && (may_hold_fault_ || is_capturing(consumer))))
    return wait_for_fault();
  if (consumer && consumer != native_) order(native_, consumer);
}

Stream::Call::Call(Stream& stream, void (*launch_nothing)(Stream&))
    : stream_(stream), guard_(stream.mutex_), scratch_(stream.device_.memory(), stream.native_) {
  refuse_capturing(stream.native_);
  stream.scratch_ = &scratch_;
  stream.launch_nothing_ = launch_nothing;
  stream.tag_ = stream.last_queued_tag_ == kFirstTag ? kOtherFirstTag : kFirstTag;
  stream.last_listed_tag_ = stream.last_queued_tag_;
}

Stream::Call::~Call() {
  stream_.equipment_->launches.clear();
  stream_.results_.end_call();
  stream_.last_stoppable_.reset();
}

void Stream::Call::begin_kernel(const char* function) const {
  stream_.function_ = function;
  stream_.scratch_->rewind();
}

// Tells the last launch that a fault can stop, and more launches if it has no room for them all.
void Stream::clear_if_stopped(std::span<const Block> blocks) {
  while (last_stoppable_ && !blocks.empty()) {
    const size_t count = std::min(blocks.size(), Prologue::kMaxBlocks);
    auto* prologue =
        reinterpret_cast<Prologue*>(equipment_->launches.parameter_at(*last_stoppable_));
    std::ranges::copy(blocks.first(count), prologue->results);
    blocks = blocks.subspan(count);
    if (!blocks.empty()) launch_nothing_(*this);
  }
}

char* Stream::add_launch(const void* kernel, unsigned blocks, unsigned block, size_t bytes,
                         bool stops_at_fault) {
  const size_t place = equipment_->launches.add(kernel, blocks, block, bytes);
  if (stops_at_fault) last_stoppable_ = place;
  last_listed_tag_ = tag_;
  char* parameter = equipment_->launches.parameter_at(place);
  new (parameter) Prologue{equipment_->record, tag_};
  return parameter;
}

void Stream::count_launch() {
  if (last_listed_tag_ == tag_) tag_ = std::max(tag_, kOtherFirstTag) + 1;
}

void Stream::submit(std::span<const Block> scratch_inputs) {
  results_.claim(equipment_->launches.words());
  std::vector<Block> blocks(scratch_inputs.begin(), scratch_inputs.end());
  blocks.insert(blocks.end(), results_.of_call().begin(), results_.of_call().end());
  clear_if_stopped(blocks);
  equipment_->launches.submit(native_);
  last_queued_tag_ = last_listed_tag_;
  last_stoppable_.reset();
}

cudaStream_t Stream::for_library(std::initializer_list<Block> scratch_inputs) {
  submit(scratch_inputs);
  return native_;
}

bool Stream::multiply(const stw_matmul_args& args, void* out) {
  results_.claim(std::array{reinterpret_cast<uintptr_t>(out)});
  return equipment_->blas.multiply(args, out, for_library());
}

}  // namespace stw::cuda
