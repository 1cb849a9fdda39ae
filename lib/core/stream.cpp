#include "core/stream.hpp"

#include <charconv>
#include <mutex>

#include "core/error.hpp"
#include "core/registry.hpp"
#include "core/system.hpp"

namespace stw {
namespace {

// Guards every Turns. It is never held while a stream works or waits.
std::mutex turns_mutex;

[[gnu::constructor]] void guard_against_fork() {
  const auto unlock = [] { turns_mutex.unlock(); };
  system::on_fork([] { turns_mutex.lock(); }, unlock, unlock);
}

template <class Function, class... Arguments>
void call(Function function, Arguments... arguments) {
  stw_fault fault{};
  if (const stw_status status = function(arguments..., &fault)) fail_for(status, fault);
}

}  // namespace

// The state that linked streams share. Work queued on `last` runs after all calls that have
// returned.
struct Stream::Turns {
  Stream* last = nullptr;
  std::shared_ptr<Turns> merged_into;
};

Ref<Stream> Stream::open(std::string_view device, void* native) {
  const std::string_view name = device.substr(0, device.find(':'));
  uint32_t number = 0;
  if (name.size() < device.size()) {
    const char* end = device.data() + device.size();
    const auto parsed = std::from_chars(device.data() + name.size() + 1, end, number);
    if (parsed.ec != std::errc() || parsed.ptr != end) {
      fail(STW_ERROR_ARGUMENT, "device", "device \"", device, "\" must be a name or name:number");
    }
  }
  if (name == "cpu" && number == 0) return {};
  const stw_backend& backend = registry::find(name);
  if (!registry::is_device(backend)) {
    fail(STW_ERROR_BACKEND, "device", "\"", device, "\" is no device: it works on host memory");
  }
  return Ref<Stream>::adopt(new Stream(backend, number, native));
}

Stream::Stream(const stw_backend& backend, int64_t device, void* native)
    : backend_(backend),
      device_(device),
      name_(join({backend.name, ":", device})),
      turns_(std::make_shared<Turns>()) {
  turns_->last = this;
  call(backend_.open_stream, device, native, &handle_);
}

Stream::~Stream() {
  if (takes_turns_) {
    backend_.synchronize(handle_, nullptr);
    const std::lock_guard guard(turns_mutex);
    if (turns().last == this) turns().last = nullptr;
  }
  backend_.close_stream(handle_);
}

Stream::Turns& Stream::turns() {
  while (turns_->merged_into) turns_ = turns_->merged_into;
  return *turns_;
}

void Stream::take_turns_with(Stream& other) {
  const std::lock_guard guard(turns_mutex);
  if (&turns() == &other.turns()) return;
  takes_turns_ = other.takes_turns_ = true;
  for (const Stream* last : {turns().last, other.turns().last}) {
    if (last && last != this) call(backend_.follow, handle_, last->handle_);
  }
  turns_->merged_into = other.turns_;
  turns().last = this;
}

stw_status Stream::take_turn(stw_fault& fault) {
  if (!takes_turns_) return STW_OK;
  const std::lock_guard guard(turns_mutex);
  Stream*& last = turns().last;
  const stw_status status =
      last && last != this ? backend_.follow(handle_, last->handle_, &fault) : STW_OK;
  if (status == STW_OK) last = this;
  return status;
}

// Another thread may take the turn while this work is being queued, so take it again afterwards.
template <class Work>
void Stream::in_turn(const Work& work, const Subject& subject) {
  stw_fault fault{};
  stw_status status = take_turn(fault);
  if (status == STW_OK) status = work(&fault);
  if (status == STW_OK) status = take_turn(fault);
  if (status == STW_OK) return;
  if (fault.kind != STW_FAULT_NONE) ++reported_faults_;
  fail_for(status, fault, subject);
}

// A stream that takes turns with this one may be the first to use the block.
void* Stream::allocate(int64_t bytes, bool is_result) {
  void* data = nullptr;
  call(backend_.allocate, handle_, bytes, is_result, &data);
  stw_fault fault{};
  if (const stw_status status = take_turn(fault)) {
    free({data, bytes}, false);
    fail_for(status, fault);
  }
  return data;
}

void Stream::free(const stw_block& block, bool exported) noexcept {
  stw_fault ignored{};
  const bool has_turn = take_turn(ignored) == STW_OK;
  backend_.free(handle_, &block, exported || !has_turn);
}

void Stream::copy(stw_direction direction, void* to, const void* from, int64_t bytes) {
  in_turn(
      [&](stw_fault* fault) { return backend_.copy(handle_, direction, to, from, bytes, fault); });
}

void Stream::launch(std::span<const stw_launch> launches, const Subject& subject) {
  in_turn(
      [&](stw_fault* fault) {
        return backend_.launch_all(handle_, launches.data(), std::ssize(launches), fault);
      },
      subject);
}

void Stream::hand_over(void* native) {
  in_turn([&](stw_fault* fault) { return backend_.hand_over(handle_, native, fault); });
}

void Stream::synchronize() {
  in_turn([&](stw_fault* fault) { return backend_.synchronize(handle_, fault); });
}

void Stream::drain() noexcept {
  stw_fault ignored{};
  take_turn(ignored);
  backend_.synchronize(handle_, nullptr);
}

}  // namespace stw
