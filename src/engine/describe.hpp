// Describes kernels, for `explain` and the log.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "program/program.hpp"
#include "strida/control.hpp"

namespace strida::engine {

KernelInfo describe(const Program& program, Device device);
/// What a profiler calls the kernel: its operations, such as "multiply add sum".
std::string profiler_name(const Program& program);

/// Counts a kernel, and logs it if the log is on. The lock must be held.
void record_kernel(const Program& program, Device device);
void record_kernel(std::string_view name, std::int64_t elements, Device device);

}  // namespace strida::engine
