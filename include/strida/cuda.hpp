// NVIDIA GPUs. The CUDA libraries are loaded on first use.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "strida/api.hpp"
#include "strida/device.hpp"

namespace strida::cuda {

/// Whether arrays can be made and computed on "cuda".
STRIDA_API bool is_available() noexcept;
/// What is missing and how to get it, or "" if CUDA is available.
STRIDA_API std::string unavailable_reason();
/// The number of usable GPUs.
STRIDA_API int device_count() noexcept;
/// The GPU's product name.
STRIDA_API std::string device_name(Device device = Device::cuda());

/// Makes a foreign `CUstream` wait for the work that Strida has started on `device` so far.
STRIDA_API void order_stream_after(Device device, std::uintptr_t stream);

/// Whether float32 matrix products and convolutions may round their operands to TF32, which has 10 bits of fraction,
/// to run on tensor cores. `STRIDA_TF32=1`; off if unset.
STRIDA_API bool tf32_enabled();
STRIDA_API void set_tf32_enabled(bool enabled);

/// More folders in which to look for NVIDIA's libraries. Call it before the first use of a GPU.
STRIDA_API void add_library_dirs(const std::vector<std::string>& folders);

}  // namespace strida::cuda
