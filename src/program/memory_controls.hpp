// What `strida::MemoryPool` asks of a device's allocator. Every method may be called from several threads at once.
#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>

#include "core/fail.hpp"

namespace strida {

/// The accounts of an allocator, which guards them with its own lock.
struct MemoryUse {
  static constexpr std::size_t no_limit = std::numeric_limits<std::size_t>::max();

  std::size_t used_bytes = 0;
  std::size_t peak_bytes = 0;
  std::size_t cached_bytes = 0;
  std::size_t cached_blocks = 0;
  std::size_t limit = no_limit;
  bool caches = true;

  /// Throws OutOfMemoryError unless the limit leaves room.
  void check_room(std::size_t bytes, Device device) const {
    if (bytes <= limit - std::min(limit, used_bytes)) return;
    fail<OutOfMemoryError>("allocate: out of memory on {}: {} bytes are in use, and {} more would pass the limit of {}",
                           device, used_bytes, bytes, limit);
  }
  void add_used(std::size_t bytes) {
    used_bytes += bytes;
    peak_bytes = std::max(peak_bytes, used_bytes);
  }
  /// How much may stay cached, so that used and cached memory together keep to the limit.
  std::size_t room_to_cache() const { return caches ? limit - std::min(limit, used_bytes) : 0; }
};

class MemoryControls {
 public:
  MemoryControls() = default;
  MemoryControls(const MemoryControls&) = delete;
  MemoryControls& operator=(const MemoryControls&) = delete;
  virtual ~MemoryControls() = default;

  virtual MemoryUse use() = 0;
  virtual void reset_peak() = 0;
  /// These two release no memory by themselves.
  virtual void set_limit(std::size_t bytes) = 0;
  virtual void set_caching(bool caches) = 0;
  /// Returns all unused memory to the system.
  virtual void give_back() = 0;
};

}  // namespace strida
