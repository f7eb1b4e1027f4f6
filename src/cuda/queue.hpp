// One stream of a GPU, as the engine sees it: a back end whose work runs in order, and that can wait for another's.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "cuda/marker.hpp"
#include "program/backend.hpp"
#include "strida/device.hpp"

namespace strida::cuda {

class Queue;

/// A queue's work is cut into numbered stretches, each closed by an event. This names one.
struct Stretch {
  Queue* queue = nullptr;
  std::uint64_t number = 0;
};

/// Queues are never destroyed, since memory and pending arrays outlive a `Stream`. One that is no longer needed waits
/// for the next `Stream`. The methods declared here are called with the graph's lock held.
class Queue : public Backend {
 public:
  virtual Device device() const = 0;
  virtual const PrimaryContext& primary_context() const = 0;
  /// The `CUstream`.
  virtual void* stream() const = 0;
  /// Whether that stream is a caller's.
  virtual bool is_foreign() const = 0;
  virtual bool is_idle() const = 0;
  /// Sends later work to a caller's stream, or with null to the queue's own, ordered after all the work so far.
  /// No other thread is using the queue.
  virtual void redirect(void* foreign_stream) = 0;

  virtual void copy_from(void* destination, const Queue& peer, const void* source, std::size_t bytes) = 0;

  /// Makes later work on one `CUstream` of this GPU wait for what has been started on another. Needs no lock.
  void order(void* first, void* second) const;

  /// The stretch that work started now belongs to.
  Stretch now() { return {this, stretch_}; }
  void close_stretch();
  /// Whether work started now would run after that stretch.
  bool follows(Stretch stretch) const;
  void wait_for(Stretch stretch);

 private:
  std::uint64_t stretch_ = 0;
  /// The ends of the latest stretches. Waiting for any of them also waits for those before it.
  std::array<std::unique_ptr<Marker>, 8> ends_;
  /// The latest stretch of each other queue that this one has waited for.
  std::vector<Stretch> awaited_;
};

}  // namespace strida::cuda
