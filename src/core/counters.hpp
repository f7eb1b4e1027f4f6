// The counters that back ends add to. The engine counts launches and bytes itself.
#pragma once

#include <atomic>
#include <cstdint>

namespace strida::counters {

inline std::atomic<std::int64_t> kernels_compiled = 0;
inline std::atomic<std::int64_t> kernels_loaded = 0;
/// How often this thread has waited to read something from a GPU.
inline constinit thread_local std::uint64_t waits_for_gpu = 0;

}  // namespace strida::counters
