// Slow work outside the graph, such as waiting for a file.
#pragma once

#include "core/function_ref.hpp"

namespace strida::engine {

/// Runs `work` through the long-work wrapper, so that an interpreter's other threads go on, and rethrows what it threw.
/// Unlike a kernel, it holds up no fork and may call back into the interpreter. Calls may nest.
void run_blocking(FunctionRef<void()> work);

}  // namespace strida::engine
