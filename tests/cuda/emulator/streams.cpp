// Streams and events. Work runs only when something needs it, so a missing wait gives wrong
// results.

#include <array>
#include <deque>
#include <memory>
#include <set>
#include <vector>

#include "machine.hpp"

namespace emulator {

// A longer queue would hold on to too much memory.
constexpr size_t kLongestQueue = 512;

struct Queue {
  int64_t end() const { return done + static_cast<int64_t>(work.size()); }

  void run_until(int64_t place) {
    if (done >= place) return;
    const DeviceAccess access;
    for (; done < place; ++done) {
      work.front()();
      work.pop_front();
    }
  }

  std::deque<std::function<void()>> work;
  int64_t done = 0;
};

}  // namespace emulator

struct CUstream_st {
  static std::set<const CUstream_st*>& all() {
    static auto* const streams = new std::set<const CUstream_st*>;
    return *streams;
  }

  explicit CUstream_st(int number) : device(number) { all().insert(this); }
  ~CUstream_st() { all().erase(this); }

  int device;
  std::shared_ptr<emulator::Queue> queue = std::make_shared<emulator::Queue>();
};

struct CUevent_st {
  void add(const CUstream_st& stream) { places.emplace_back(stream.queue, stream.queue->end()); }

  // Says whether any work was left.
  bool reach() const {
    bool late = false;
    for (const auto& [queue, place] : places) {
      late |= queue->done < place;
      queue->run_until(place);
    }
    return late;
  }

  int device;
  std::vector<std::pair<std::shared_ptr<emulator::Queue>, int64_t>> places;
};

namespace emulator {
namespace {

CUstream_st& resolve(cudaStream_t stream) {
  static auto* const legacy = new std::array{CUstream_st(0), CUstream_st(1)};
  require(stream != nullptr, "no work goes to a default stream unasked");
  require_not_capturing(stream);
  return stream == cudaStreamLegacy ? (*legacy)[current_device()] : *stream;
}

Queue& queue_of(cudaStream_t stream) {
  require(resolve(stream).device == current_device(), "a stream's own device is current");
  return *resolve(stream).queue;
}

}  // namespace

Counts counts;

void queue(cudaStream_t stream, std::function<void()> work) {
  const Entry entry;
  ++counts.operations;
  queue_marker(stream, std::move(work));
}

void queue_marker(cudaStream_t stream, std::function<void()> work) {
  const Entry entry;
  Queue& queue = queue_of(stream);
  queue.work.push_back(std::move(work));
  if (queue.work.size() > kLongestQueue) queue.run_until(queue.end() - kLongestQueue / 2);
}

void finish(cudaStream_t stream) {
  note_unsafe_call();
  ++counts.waits;
  queue_of(stream).run_until(queue_of(stream).end());
}

void finish_all() {
  ++counts.waits;
  for (const CUstream_st* stream : CUstream_st::all()) {
    if (stream->device == current_device()) stream->queue->run_until(stream->queue->end());
  }
}

}  // namespace emulator

using namespace emulator;

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* pStream, unsigned /*flags*/) {
  const Entry entry;
  *pStream = new CUstream_st(current_device());
  return cudaSuccess;
}

cudaError_t cudaStreamGetDevice(cudaStream_t hStream, int* device) {
  const Entry entry;
  *device = resolve(hStream).device;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const Entry entry;
  finish(stream);
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const Entry entry;
  queue_of(stream).run_until(queue_of(stream).end());
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  const Entry entry;
  queue_marker(stream, [recorded = *event] { recorded.reach(); });
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  const Entry entry;
  *event = new CUevent_st{current_device()};
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  const Entry entry;
  require(event->device == resolve(stream).device, "an event is recorded on its own device");
  event->places.clear();
  event->add(resolve(stream));
  return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  const Entry entry;
  note_unsafe_call();
  counts.waits += event->reach();
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  const Entry entry;
  delete event;
  return cudaSuccess;
}
