// Orders the uses of a buffer on different streams. The graph's lock is held for all of this.
//
// Work is noted after it has been queued, so whatever waits for its stretch waits for it too. In between, `busy` and
// `reading` keep other threads away.
#pragma once

#include <span>

#include "engine/graph.hpp"

namespace strida::engine {

inline bool needs_ordering(Device device) {
  return !device.is_cpu() && graph().has_several_streams && !graph().rehearsing;
}

/// One piece of work for one back end. What it writes, it may read too.
struct Work {
  Backend& backend;
  Device device;
  std::span<Storage* const> read;
  std::span<Storage* const> written;

  /// Makes the stream wait for whatever the work would race with.
  void order() const {
    if (needs_ordering(device)) order_on_queue();
  }
  void note() const noexcept {
    if (needs_ordering(device)) note_on_queue();
  }

  void order_on_queue() const;
  void note_on_queue() const noexcept;
};

/// For a buffer that `backend` has just allocated or filled.
inline void note_written(Backend& backend, Storage& storage) noexcept {
  Storage* const written = &storage;
  Work{.backend = backend, .device = storage.device, .read = {}, .written = {&written, 1}}.note();
}

/// For a foreign buffer that is ready in the order of its storage's own back end.
void note_imported(Storage& storage) noexcept;

/// Makes the current stream wait for every use of the buffer so far.
void order_after_uses(const Storage& storage);

/// At the end of a borrow: so do the streams that the buffer's owner is likely to change it on.
void order_hand_back(const Storage& storage);

/// The back end that may free a dying storage's buffer, since its stream is now behind every use. If the buffer is
/// foreign, so are the streams that its owner is likely to reuse it on.
Backend& order_release(Storage& storage) noexcept;

}  // namespace strida::engine
