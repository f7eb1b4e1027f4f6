// The public streams and events, over the CUDA back end's queues.
#include "strida/streams.hpp"

#include <exception>
#include <map>
#include <vector>

#include "core/fail.hpp"
#include "core/per_thread.hpp"
#include "cuda/backend.hpp"
#include "engine/evaluate.hpp"
#include "strida/cuda.hpp"

namespace strida::cuda {
namespace {

using engine::graph;
using engine::Lock;
using engine::Storage;

constexpr std::uintptr_t legacy_handle = 1;
constexpr std::uintptr_t per_thread_handle = 2;

void* as_pointer(std::uintptr_t handle) {
  return reinterpret_cast<void*>(handle);  // NOLINT(performance-no-int-to-ptr): it is a handle
}

// The legacy default stream has two numbers, and this gives 0 for both. The driver reads through any number above
// CUDA's named ones, so those that cannot be addresses, such as a device's index or a stream's id, are refused.
std::uintptr_t checked_handle(const char* operation, std::uintptr_t handle) {
  constexpr std::uintptr_t lowest_address = 1U << 16U;
  if (handle > per_thread_handle && (handle < lowest_address || handle % alignof(void*) != 0)) {
    fail<ValueError>("{}: {} is not a cudaStream_t", operation, handle);
  }
  return handle == legacy_handle ? 0 : handle;
}

void start_pending(Lock& lock, const Queue& queue) {
  engine::evaluate_held(lock, [&](const Storage& storage) { return storage.backend == &queue; });
}

bool is_being_computed_on(const Queue& queue) {
  for (const Storage* storage = graph().pending.oldest; storage != nullptr; storage = storage->newer) {
    if (storage->busy && storage->backend == &queue) return true;
  }
  return false;
}

}  // namespace

struct Stream::State {
  State(Queue& its_queue, bool default_stream)
      : queue(its_queue), handle(reinterpret_cast<std::uintptr_t>(queue.stream())), is_default(default_stream) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State();

  Queue& queue;
  const std::uintptr_t handle;
  const bool is_default;
  /// Guarded by the graph's lock, and dropped without it.
  std::shared_ptr<void> owner;
};

/// Guarded by the graph's lock.
struct Event::State {
  bool timing = true;
  /// Shared, so that a thread can wait on it while another records the event on another GPU.
  std::shared_ptr<const Marker> marker;
  Device device;
};

struct StreamInternals {
  using State = Stream::State;

  /// The live streams by GPU and handle, so that one `CUstream` has one queue. Guarded by the graph's lock.
  static auto& known() {
    static auto& streams = *new std::map<std::pair<int, std::uintptr_t>, std::weak_ptr<State>>;
    return streams;
  }

  /// With no handle, a new stream.
  static Stream open(int gpu, std::optional<std::uintptr_t> handle, std::shared_ptr<void> owner = nullptr) {
    Queue& first = default_queue(gpu);
    // It outlives the lock, which its destructor takes.
    std::shared_ptr<State> state;
    const Lock lock;
    if (const auto found = handle ? known().find({gpu, *handle}) : known().end(); found != known().end()) {
      state = found->second.lock();
    }
    if (state == nullptr) {
      const bool is_default = handle == 0;
      graph().has_several_streams |= !is_default;
      Queue& queue = is_default ? first : acquire_queue(gpu, as_pointer(handle.value_or(0)), &is_being_computed_on);
      state = std::make_shared<State>(queue, is_default);
      known()[{gpu, state->handle}] = state;
    }
    if (state->queue.is_foreign() && state->owner == nullptr) state->owner = std::move(owner);
    return Stream(state);
  }

  static Queue& queue(const Stream& stream) { return stream.state_->queue; }

  static std::shared_ptr<const Marker> marker(const Event& event) {
    const Lock lock;
    return event.state_->marker;
  }

  static const Marker& timed_marker(const Event& event, const char* role) {
    if (!event.state_->timing) fail<ValueError>("elapsed_ms: the {} event was made without timing", role);
    if (!event.state_->marker) fail<ValueError>("elapsed_ms: the {} event has not been recorded", role);
    return *event.state_->marker;
  }

  static double elapsed(const Event& start, const Event& end) {
    Lock lock;
    const Marker& first = timed_marker(start, "start");
    const Marker& last = timed_marker(end, "end");
    if (start.state_->device != end.state_->device) {
      fail<ValueError>("elapsed_ms: the events are on {} and {}", start.state_->device, end.state_->device);
    }
    const std::array keep = {start.state_->marker, end.state_->marker};
    lock.run_unlocked([&] {
      first.wait();
      last.wait();
    });
    return last.milliseconds_since(first);
  }
};

namespace {

/// Keeps this thread's current streams alive, by GPU.
struct CurrentStreams {
  CurrentStreams() = default;
  CurrentStreams(const CurrentStreams&) = delete;
  CurrentStreams& operator=(const CurrentStreams&) = delete;
  ~CurrentStreams() {
    for (const auto& [gpu, stream] : by_gpu) set_current_queue(gpu, nullptr);
  }

  std::map<int, Stream> by_gpu;
};

}  // namespace

// The queue goes on as a stream of Strida's own, for the arrays that still belong to it.
Stream::State::~State() {
  if (is_default) return;
  try {
    Lock lock;
    auto& known = StreamInternals::known();
    const auto entry = known.find({queue.device().index(), handle});
    if (entry != known.end() && entry->second.expired()) known.erase(entry);
    while (queue.is_foreign() && is_being_computed_on(queue)) lock.wait();
    retire_queue(queue);
  } catch (const std::exception&) {
    // The GPU has failed, the process is ending, or this is a forked child. The queue is not needed again.
    return;
  }
}

Stream::Stream(std::optional<Device> device)
    : Stream(StreamInternals::open(gpu_index("Stream", device), std::nullopt)) {}

Stream Stream::wrap(std::uintptr_t handle, std::optional<Device> device, std::shared_ptr<void> owner) {
  if (handle == per_thread_handle) {
    fail<ValueError>(
        "Stream.wrap: cudaStreamPerThread names another stream on each thread, and deferred work may start "
        "on any. Make a stream with cudaStreamCreate");
  }
  return StreamInternals::open(gpu_index("Stream.wrap", device), checked_handle("Stream.wrap", handle),
                               std::move(owner));
}

Device Stream::device() const noexcept { return state_->queue.device(); }

std::uintptr_t Stream::handle() const noexcept { return state_->handle; }

void Stream::synchronize() const {
  Lock lock;
  start_pending(lock, state_->queue);
  lock.run_unlocked([&] { state_->queue.synchronize(); });
}

bool Stream::query() const {
  Lock lock;
  start_pending(lock, state_->queue);
  return state_->queue.is_idle();
}

Event Stream::record() const {
  Event event;
  event.record(*this);
  return event;
}

void Stream::wait(const Event& event) const {
  const Queue& queue = state_->queue;
  if (const auto marker = StreamInternals::marker(event)) marker->hold_back(queue.primary_context(), queue.stream());
}

void Stream::wait(const Stream& other) const {
  if (other == *this) return;
  const Event event({.timing = false});
  event.record(other);
  wait(event);
}

void Stream::order_after(std::uintptr_t handle) const {
  state_->queue.order(as_pointer(checked_handle("Stream.order_after", handle)), as_pointer(state_->handle));
}

void Stream::order_before(std::uintptr_t handle) const {
  state_->queue.order(as_pointer(state_->handle), as_pointer(checked_handle("Stream.order_before", handle)));
}

Stream default_stream(std::optional<Device> device) {
  return StreamInternals::open(gpu_index("default_stream", device), 0);
}

Stream current_stream(std::optional<Device> device) {
  const int gpu = gpu_index("current_stream", device);
  auto& streams = per_thread<CurrentStreams>().by_gpu;
  if (const auto found = streams.find(gpu); found != streams.end()) return found->second;
  return streams.emplace(gpu, default_stream(device)).first->second;
}

Stream set_current_stream(const Stream& stream) {
  const Device device = stream.device();
  Stream previous = current_stream(device);
  per_thread<CurrentStreams>().by_gpu.at(device.index()) = stream;
  set_current_queue(device.index(), &StreamInternals::queue(stream));
  return previous;
}

Event::Event(EventOptions options) : state_(std::make_shared<State>()) { state_->timing = options.timing; }

void Event::record(const std::optional<Stream>& stream) const {
  const Stream target = stream ? *stream : current_stream();
  const Queue& queue = StreamInternals::queue(target);
  Lock lock;
  start_pending(lock, queue);
  if (!state_->marker || state_->device != queue.device()) {
    state_->marker = std::make_shared<Marker>(queue.primary_context(), state_->timing);
    state_->device = queue.device();
  }
  state_->marker->record(queue.stream());
}

void Event::synchronize() const {
  const auto marker = StreamInternals::marker(*this);
  if (!marker) return;
  Lock lock;
  lock.run_unlocked([&] { marker->wait(); });
}

bool Event::query() const {
  const auto marker = StreamInternals::marker(*this);
  return !marker || marker->is_reached();
}

std::uintptr_t Event::handle() const {
  const auto marker = StreamInternals::marker(*this);
  return marker ? reinterpret_cast<std::uintptr_t>(marker->handle()) : 0;
}

double elapsed_ms(const Event& start, const Event& end) { return StreamInternals::elapsed(start, end); }

}  // namespace strida::cuda
