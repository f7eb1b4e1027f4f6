// Kernels that the user wrote.
#pragma once

#include "engine/engine.hpp"

namespace strida::engine {

/// Runs `body` at once. It may read `inputs`, and read and write `targets`, which no pending array sees change. Any of
/// them may share memory. There is at least one, and they are on one device. A derivative through it is an error.
void run_kernel_on(std::string_view name, std::span<const Array> inputs, std::span<const Array> targets,
                   std::int64_t cost, KernelBodyOfSeveral body);

}  // namespace strida::engine
