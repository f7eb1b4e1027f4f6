// The memory that Strida keeps for reuse on each device.
#pragma once

#include <cstdint>
#include <optional>

#include "strida/api.hpp"
#include "strida/device.hpp"

namespace strida {

/// One device's allocator. This is a handle: every copy controls the same pool, from any thread.
class STRIDA_API MemoryPool {
 public:
  /// Throws DeviceError if the device cannot be used.
  explicit MemoryPool(Device device);

  Device device() const noexcept { return device_; }

  /// What arrays and the workspace of running operations occupy, with each block's size rounded up.
  std::int64_t used_bytes() const;
  /// What the pool has taken from the system and nothing uses.
  std::int64_t cached_bytes() const;
  /// How many released blocks are ready to be handed out again.
  std::int64_t cached_blocks() const;
  /// The highest that `used_bytes` has been.
  std::int64_t peak_bytes() const;
  /// Sets the peak to the bytes now in use.
  void reset_peak() const;

  /// Gives the cached memory back to the system. On a GPU this waits for the work that has been started.
  void release() const;

  /// The most that `used_bytes` may reach. An allocation beyond it is an OutOfMemoryError.
  std::optional<std::int64_t> limit() const;
  void set_limit(std::optional<std::int64_t> bytes) const;

  /// While the pool is off, each block goes back to the system when its array dies. That is slow.
  bool enabled() const;
  void set_enabled(bool enabled) const;

 private:
  Device device_;
};

/// The pool of `device`, or of the default device.
STRIDA_API MemoryPool memory_pool(std::optional<Device> device = std::nullopt);

}  // namespace strida
