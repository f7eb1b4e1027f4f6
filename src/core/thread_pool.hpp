// The threads that CPU kernels run on, and that share the work on files and on copies to and from a GPU.
#pragma once

#include <cstdint>

#include "core/function_ref.hpp"

namespace strida {

/// Gets the task's number, and a number below `threads` that no task running at the same time has. Must not throw.
using Task = FunctionRef<void(std::int64_t task, int thread)>;

/// Runs tasks 0 to `count - 1` on at most `threads` threads, the caller's among them, and returns when all are done.
/// While the pool works for one caller, any other runs its tasks by itself. It works in a forked child too.
void parallel_for(std::int64_t count, int threads, Task task) noexcept;

}  // namespace strida
