// Turns CUDA source into machine code, through NVRTC and the disk cache.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace strida::cuda {

/// The cubin of `source` for an architecture such as "sm_90". Thread-safe, and needs no GPU.
/// A failure is a DeviceError that carries the compiler's log and the numbered source.
std::vector<char> compile(const std::string& source, const std::string& architecture);

/// Throws a DeviceError that says what to install, unless there is an NVRTC that can compile for `architecture`.
void require_compiler(const std::string& architecture);

/// The text of a file under src/cuda/prelude or src/cuda/kernels, such as "types.cuh", embedded at build time.
std::string_view prelude_file(std::string_view name);

}  // namespace strida::cuda
