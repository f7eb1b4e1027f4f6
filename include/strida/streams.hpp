// CUDA streams and events. An operation takes the calling thread's current stream at its call, whenever it runs.
// Strida orders the uses of an array on different streams, and its release, by itself.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "strida/api.hpp"
#include "strida/device.hpp"

namespace strida::cuda {

class Event;

/// A queue of work on one GPU. This is a handle: copies are the same stream, and any thread may use it.
/// Wherever a device is optional here, it defaults to `current_device()`.
class STRIDA_API Stream {
 public:
  /// A new stream, which does not wait for the default one. Arrays and their work may outlive it.
  explicit Stream(std::optional<Device> device = std::nullopt);
  /// The caller's `cudaStream_t`. It must stay alive as long as a copy of the result does, as `owner` then does.
  static Stream wrap(std::uintptr_t handle, std::optional<Device> device = std::nullopt,
                     std::shared_ptr<void> owner = nullptr);
  template <class Opaque>
  static Stream wrap(Opaque* handle, std::optional<Device> device = std::nullopt,
                     std::shared_ptr<void> owner = nullptr) {
    return wrap(reinterpret_cast<std::uintptr_t>(handle), device, std::move(owner));
  }

  Device device() const noexcept;
  /// The `cudaStream_t`, which is 0 for the default stream.
  std::uintptr_t handle() const noexcept;

  /// Starts the stream's pending arrays, and waits for all its work.
  void synchronize() const;
  /// Starts the stream's pending arrays, and tells whether all its work has ended.
  bool query() const;
  /// Records a new event here.
  Event record() const;

  /// Makes later work on this stream wait for the event. The host does not wait.
  void wait(const Event& event) const;
  /// Makes later work on this stream wait for all that `other` has been given, its pending arrays included.
  void wait(const Stream& other) const;

  /// Makes later work on this stream wait for what has been started on another library's `cudaStream_t`.
  void order_after(std::uintptr_t handle) const;
  /// Makes later work on another library's `cudaStream_t` wait for what has been started on this stream.
  void order_before(std::uintptr_t handle) const;

  friend bool operator==(const Stream& a, const Stream& b) noexcept { return a.state_ == b.state_; }

 private:
  struct State;
  friend struct StreamInternals;
  explicit Stream(std::shared_ptr<State> state) noexcept : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

/// CUDA's legacy default stream, which is each thread's current stream at first.
STRIDA_API Stream default_stream(std::optional<Device> device = std::nullopt);
/// The stream that this thread's operations on `device` go to.
STRIDA_API Stream current_stream(std::optional<Device> device = std::nullopt);
/// Makes `stream` the current one for its GPU on this thread, and returns the one that was.
STRIDA_API Stream set_current_stream(const Stream& stream);

/// Makes a stream current on this thread for as long as it lives.
class StreamScope {
 public:
  explicit StreamScope(const Stream& stream) : previous_(set_current_stream(stream)) {}
  StreamScope(const StreamScope&) = delete;
  StreamScope& operator=(const StreamScope&) = delete;
  ~StreamScope() { set_current_stream(previous_); }

 private:
  Stream previous_;
};

struct EventOptions {
  /// Whether `elapsed_ms` can use it. An event without timing is cheaper.
  bool timing = true;
};

/// A point in a stream's work. This is a handle: copies are the same event. One that was never recorded counts as done.
class STRIDA_API Event {
 public:
  explicit Event(EventOptions options = {});

  /// Starts the stream's pending arrays, and marks the point after them. The default is the current stream.
  void record(const std::optional<Stream>& stream = std::nullopt) const;
  /// Waits until the GPU has reached that point.
  void synchronize() const;
  /// Whether the GPU has reached that point.
  bool query() const;
  /// The `cudaEvent_t`, or 0 before the first `record`.
  std::uintptr_t handle() const;

 private:
  struct State;
  friend struct StreamInternals;

  std::shared_ptr<State> state_;
};

/// The GPU's time from one event to another, in milliseconds. It waits for both.
STRIDA_API double elapsed_ms(const Event& start, const Event& end);

}  // namespace strida::cuda
