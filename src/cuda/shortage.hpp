// NVIDIA's libraries load their kernels as they need them, and report a lack of GPU memory for that as an internal
// error. An OutOfMemoryError instead has the pool emptied, and the call made again.
#pragma once

#include <cstddef>

#include "core/fail.hpp"
#include "cuda/driver.hpp"

namespace strida::cuda {

/// Throws OutOfMemoryError if the current context's GPU works, but has less memory left than `library` may need.
inline void require_room_for(const char* library) {
  constexpr std::size_t enough_bytes = std::size_t{256} << 20U;
  std::size_t free = 0;
  std::size_t total = 0;
  if (driver().memory_info(&free, &total) != 0 || free >= enough_bytes) return;
  fail<OutOfMemoryError>("cuda: out of GPU memory: {} may need {} bytes for its kernels, and {} are free", library,
                         enough_bytes, free);
}

}  // namespace strida::cuda
