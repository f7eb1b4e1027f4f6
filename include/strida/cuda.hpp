// NVIDIA GPUs. The CUDA libraries are loaded on first use.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "strida/api.hpp"
#include "strida/device.hpp"
#include "strida/memory.hpp"
#include "strida/streams.hpp"

namespace strida::cuda {

/// Whether arrays can be made and computed on "cuda".
STRIDA_API bool is_available() noexcept;
/// What is missing and how to get it, or "" if CUDA is available.
STRIDA_API std::string unavailable_reason();
/// The number of usable GPUs.
STRIDA_API int device_count() noexcept;

/// The GPU that "cuda" names on this thread: `default_device()`, or the first GPU if that is the CPU.
/// Wherever a device is optional in this namespace, this is its default.
STRIDA_API Device current_device();
/// Makes a GPU, or the CPU, the default device of this thread alone. With none, the thread follows the process's
/// setting again. Returns what was set before.
STRIDA_API std::optional<Device> set_current_device(std::optional<Device> device);

/// Makes a device current on this thread for as long as it lives.
class DeviceScope {
 public:
  explicit DeviceScope(Device device) : previous_(set_current_device(device)) {}
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope() { set_current_device(previous_); }

 private:
  std::optional<Device> previous_;
};

struct Properties {
  std::string name;
  /// Such as "sm_90".
  std::string architecture;
  int capability_major = 0;
  int capability_minor = 0;
  std::int64_t memory_bytes = 0;
  std::int64_t l2_cache_bytes = 0;
  int multiprocessors = 0;
  int warp_size = 0;
  int max_threads_per_block = 0;
  /// The most shared memory that one block can ask for.
  int max_shared_bytes = 0;
};

STRIDA_API Properties properties(std::optional<Device> device = std::nullopt);
/// The GPU's product name.
STRIDA_API std::string device_name(std::optional<Device> device = std::nullopt);
/// Any other property, by its number in CUDA's `CUdevice_attribute`, which `cudaDeviceAttr` shares.
STRIDA_API int device_attribute(int attribute, std::optional<Device> device = std::nullopt);
/// The bytes of the GPU's memory that no process has taken.
STRIDA_API std::int64_t free_bytes(std::optional<Device> device = std::nullopt);
/// The `CUcontext` that Strida uses: the GPU's primary one.
STRIDA_API std::uintptr_t context_handle(std::optional<Device> device = std::nullopt);
/// The GPU whose memory `pointer` is in. Throws ValueError if there is none.
STRIDA_API Device device_of(const void* pointer);

struct Version {
  int major = 0;
  int minor = 0;
};

/// The newest CUDA that the driver can run. Each of these throws DeviceError if its library is missing.
STRIDA_API Version driver_version();
STRIDA_API Version nvrtc_version();
STRIDA_API Version cublas_version();
STRIDA_API Version cusolver_version();
STRIDA_API Version cudnn_version();

/// The GPU's pool.
STRIDA_API MemoryPool memory_pool(std::optional<Device> device = std::nullopt);

/// Whether Strida warns each time that the host waits for a GPU, other than in a `synchronize` call.
/// `STRIDA_WARN_SYNC=1`; off if unset.
STRIDA_API bool sync_warnings_enabled();
STRIDA_API void set_sync_warnings_enabled(bool enabled);
/// For language bindings. `handler` gets those warnings in place of standard error, on the thread that waited, and
/// may throw. Null restores the default.
STRIDA_API void set_sync_warning_handler(void (*handler)(const char* message)) noexcept;

/// Whether float32 matrix products and convolutions may round their operands to TF32, which has 10 bits of fraction,
/// to run on tensor cores. `STRIDA_TF32=1`; off if unset.
STRIDA_API bool tf32_enabled();
STRIDA_API void set_tf32_enabled(bool enabled);

/// More folders in which to look for NVIDIA's libraries. Call it before the first use of a GPU.
STRIDA_API void add_library_dirs(const std::vector<std::string>& folders);

}  // namespace strida::cuda
