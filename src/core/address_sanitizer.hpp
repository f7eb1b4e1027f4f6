// What code that manages memory itself needs in order not to hide faults from AddressSanitizer.
#pragma once

#include <cstddef>

// GCC defines the macro, and Clang has the feature.
#ifdef __SANITIZE_ADDRESS__
#define STRIDA_ADDRESS_SANITIZER
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define STRIDA_ADDRESS_SANITIZER
#endif
#endif

#ifdef STRIDA_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#endif

namespace strida::address_sanitizer {

#ifdef STRIDA_ADDRESS_SANITIZER
inline constexpr bool is_on = true;

/// Makes any use of a block past its first `usable` bytes a finding.
inline void limit(void* block, std::size_t usable, std::size_t bytes) {
  __asan_poison_memory_region(block, bytes);
  __asan_unpoison_memory_region(block, usable);
}
#else
inline constexpr bool is_on = false;

inline void limit(void* /*block*/, std::size_t /*usable*/, std::size_t /*bytes*/) {}
#endif

}  // namespace strida::address_sanitizer
