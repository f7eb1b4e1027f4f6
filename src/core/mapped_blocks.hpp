// The large blocks that the host's allocator has mapped, and which of them are page-locked for a GPU.
//
// Locking a block takes about as long as one staged copy of it, and later copies then run at the speed of the bus. So a
// block is locked at its second copy, and stays so, through the allocator's cache, until it is unmapped.
#pragma once

#include <cstddef>
#include <functional>

#include "core/function_ref.hpp"

namespace strida::mapped_blocks {

/// A block that cannot be listed is never locked.
void add(void* data, std::size_t bytes) noexcept;
void remove(void* data) noexcept;

/// Locks the pages, and returns what unlocks them, or null if it could not.
using Locker = FunctionRef<std::function<void()>(void* data, std::size_t bytes)>;

/// Notes a copy to or from this memory, which stays alive meanwhile, and locks its block if that is now worth it.
void note_copy(const void* data, std::size_t bytes, Locker lock_pages);

/// For `fork`, since a child may not inherit locked pages. No copy is under way.
void unlock_all() noexcept;

}  // namespace strida::mapped_blocks
