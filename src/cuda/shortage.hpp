// NVIDIA's libraries often report a lack of GPU memory as an internal error. These tell the two apart.
#pragma once

#include <cstddef>

#include "core/fail.hpp"
#include "cuda/driver.hpp"

namespace strida::cuda {

/// Whether the current context's GPU works, but has less memory left than a library may need to load its kernels.
inline bool is_nearly_full() {
  constexpr std::size_t enough_bytes = std::size_t{512} << 20U;
  std::size_t free = 0;
  std::size_t total = 0;
  return driver().memory_info(&free, &total) == 0 && free < enough_bytes;
}

/// For the status of making a library's handle. An OutOfMemoryError has the pool emptied, and the call made again.
inline Status unless_short_of_memory(const char* library, Status status) {
  if (status != 0 && is_nearly_full()) fail<OutOfMemoryError>("cuda: out of GPU memory to start {}", library);
  return status;
}

}  // namespace strida::cuda
