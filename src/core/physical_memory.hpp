// The size of the host's memory, from which caches take their limits.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstddef>

namespace strida {

/// Zero if the system does not say.
inline std::size_t physical_memory_bytes() {
  static const auto bytes = static_cast<std::size_t>(std::max(sysconf(_SC_PHYS_PAGES), 0L) * sysconf(_SC_PAGESIZE));
  return bytes;
}

}  // namespace strida
