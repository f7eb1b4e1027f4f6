// The few functions and constants of NVIDIA's libraries that Strida uses, declared here so that building needs no
// toolkit. A test compares every one with the real headers, where those are installed.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace strida::cuda {

/// A context, stream, event, module, function, pool, program or cuBLAS handle.
using Handle = void*;
/// What every entry point returns. Zero is success.
using Status = int;

namespace constants {
inline constexpr Status invalid_value = 1;
inline constexpr Status out_of_memory = 2;
inline constexpr Status not_initialized = 3;
inline constexpr Status no_device = 100;
inline constexpr Status not_ready = 600;
inline constexpr int attribute_max_threads = 1;
inline constexpr int attribute_warp_size = 10;
inline constexpr int attribute_multiprocessors = 16;
inline constexpr int attribute_l2_bytes = 38;
inline constexpr int attribute_capability_major = 75;
inline constexpr int attribute_capability_minor = 76;
inline constexpr int attribute_max_shared_bytes = 97;
inline constexpr int function_dynamic_shared_bytes = 8;
inline constexpr unsigned shared_bytes_without_asking = 32 * 1024;
inline constexpr int pool_release_threshold = 4;
inline constexpr int pool_reserved_bytes = 5;
inline constexpr int pointer_memory_type = 2;
inline constexpr int pointer_device = 9;
inline constexpr unsigned memory_on_host = 1;
inline constexpr unsigned pinned_for_all_contexts = 1;
inline constexpr unsigned event_without_timing = 2;
inline constexpr unsigned stream_non_blocking = 1;
inline constexpr int version_major = 0;
inline constexpr int version_minor = 1;

inline constexpr Status blas_allocation_failed = 3;
inline constexpr int blas_as_is = 0;
inline constexpr int blas_transpose = 1;
inline constexpr int blas_default_algorithm = -1;
inline constexpr int blas_full_precision_sums = 16;
inline constexpr int blas_compute_float32 = 68;
inline constexpr int blas_compute_float64 = 70;
inline constexpr int blas_compute_tf32 = 77;
inline constexpr int blas_float16 = 2;
inline constexpr int blas_bfloat16 = 14;
inline constexpr int blas_float32 = 0;
inline constexpr int blas_float64 = 1;
inline constexpr int blas_complex64 = 4;
inline constexpr int blas_complex128 = 5;
}  // namespace constants

/// `CUmemPoolProps`, preset to ordinary device memory.
struct PoolProperties {
  int allocation_type = 1;
  int handle_types = 0;
  int location_type = 1;
  int device = 0;
  std::array<std::uint64_t, 9> unused{};
};

/// `CUlaunchAttribute`, preset to let a kernel become resident while the one ahead of it still runs.
struct OverlapAttribute {
  std::int64_t id = 6;
  std::array<int, 16> value{1};
};

/// `CUlaunchConfig`.
struct LaunchConfig {
  std::array<unsigned, 3> blocks{1, 1, 1};
  std::array<unsigned, 3> threads{1, 1, 1};
  unsigned shared_bytes = 0;
  Handle stream = nullptr;
  OverlapAttribute* attributes = nullptr;
  unsigned attribute_count = 0;
};

// Each row is ENTRY(our name, the symbol, its type). Device addresses are 64-bit integers to NVIDIA, pointers to us.
// clang-format off
#define STRIDA_DRIVER_ENTRY_POINTS(ENTRY)                                                                             \
  ENTRY(initialize, cuInit, Status(unsigned))                                                                         \
  ENTRY(version, cuDriverGetVersion, Status(int*))                                                                    \
  ENTRY(error_text, cuGetErrorString, Status(Status, const char**))                                                   \
  ENTRY(device_count, cuDeviceGetCount, Status(int*))                                                                 \
  ENTRY(device_at, cuDeviceGet, Status(int*, int))                                                                    \
  ENTRY(device_name, cuDeviceGetName, Status(char*, int, int))                                                        \
  ENTRY(device_attribute, cuDeviceGetAttribute, Status(int*, int, int))                                               \
  ENTRY(device_memory, cuDeviceTotalMem_v2, Status(std::size_t*, int))                                                \
  ENTRY(retain_primary_context, cuDevicePrimaryCtxRetain, Status(Handle*, int))                                       \
  ENTRY(get_context, cuCtxGetCurrent, Status(Handle*))                                                                \
  ENTRY(set_context, cuCtxSetCurrent, Status(Handle))                                                                 \
  ENTRY(create_pool, cuMemPoolCreate, Status(Handle*, const PoolProperties*))                                         \
  ENTRY(set_pool_attribute, cuMemPoolSetAttribute, Status(Handle, int, void*))                                        \
  ENTRY(get_pool_attribute, cuMemPoolGetAttribute, Status(Handle, int, void*))                                        \
  ENTRY(trim_pool, cuMemPoolTrimTo, Status(Handle, std::size_t))                                                      \
  ENTRY(allocate_from_pool, cuMemAllocFromPoolAsync, Status(void**, std::size_t, Handle, Handle))                     \
  ENTRY(free_to_pool, cuMemFreeAsync, Status(void*, Handle))                                                          \
  ENTRY(allocate, cuMemAlloc_v2, Status(void**, std::size_t))                                                         \
  ENTRY(free, cuMemFree_v2, Status(void*))                                                                            \
  ENTRY(allocate_pinned, cuMemHostAlloc, Status(void**, std::size_t, unsigned))                                       \
  ENTRY(pin, cuMemHostRegister_v2, Status(void*, std::size_t, unsigned))                                              \
  ENTRY(unpin, cuMemHostUnregister, Status(void*))                                                                    \
  ENTRY(fill, cuMemsetD8Async, Status(void*, unsigned char, std::size_t, Handle))                                     \
  ENTRY(copy_to_device, cuMemcpyHtoDAsync_v2, Status(void*, const void*, std::size_t, Handle))                        \
  ENTRY(copy_to_host, cuMemcpyDtoHAsync_v2, Status(void*, const void*, std::size_t, Handle))                          \
  ENTRY(copy_on_device, cuMemcpyDtoDAsync_v2, Status(void*, const void*, std::size_t, Handle))                        \
  ENTRY(copy_between_devices, cuMemcpyPeerAsync, Status(void*, Handle, const void*, Handle, std::size_t, Handle))     \
  ENTRY(pointer_attributes, cuPointerGetAttributes, Status(unsigned, int*, void**, const void*))                      \
  ENTRY(memory_info, cuMemGetInfo_v2, Status(std::size_t*, std::size_t*))                                             \
  ENTRY(load_module, cuModuleLoadData, Status(Handle*, const void*))                                                  \
  ENTRY(get_function, cuModuleGetFunction, Status(Handle*, Handle, const char*))                                      \
  ENTRY(set_function_attribute, cuFuncSetAttribute, Status(Handle, int, int))                                         \
  ENTRY(launch, cuLaunchKernelEx, Status(const LaunchConfig*, Handle, void**, void**))                                \
  ENTRY(create_event, cuEventCreate, Status(Handle*, unsigned))                                                       \
  ENTRY(destroy_event, cuEventDestroy_v2, Status(Handle))                                                             \
  ENTRY(record_event, cuEventRecord, Status(Handle, Handle))                                                          \
  ENTRY(wait_for_event, cuEventSynchronize, Status(Handle))                                                           \
  ENTRY(order_stream_after_event, cuStreamWaitEvent, Status(Handle, Handle, unsigned))                                \
  ENTRY(query_event, cuEventQuery, Status(Handle))                                                                    \
  ENTRY(create_stream, cuStreamCreate, Status(Handle*, unsigned))                                                     \
  ENTRY(stream_context, cuStreamGetCtx, Status(Handle, Handle*))                                                      \
  ENTRY(query_stream, cuStreamQuery, Status(Handle))                                                                  \
  ENTRY(wait_for_context, cuCtxSynchronize, Status())                                                                 \
  ENTRY(wait_for_stream, cuStreamSynchronize, Status(Handle))

/// CUDA 13's headers name a successor, which older drivers lack. Every driver has these.
#define STRIDA_SUPERSEDED_DRIVER_ENTRY_POINTS(ENTRY)                                                                  \
  ENTRY(elapsed_time, cuEventElapsedTime, Status(float*, Handle, Handle))

#define STRIDA_NVRTC_ENTRY_POINTS(ENTRY)                                                                              \
  ENTRY(version, nvrtcVersion, Status(int*, int*))                                                                    \
  ENTRY(error_text, nvrtcGetErrorString, const char*(Status))                                                         \
  ENTRY(architecture_count, nvrtcGetNumSupportedArchs, Status(int*))                                                  \
  ENTRY(architectures, nvrtcGetSupportedArchs, Status(int*))                                                          \
  ENTRY(create_program, nvrtcCreateProgram,                                                                           \
        Status(Handle*, const char*, const char*, int, const char* const*, const char* const*))                       \
  ENTRY(destroy_program, nvrtcDestroyProgram, Status(Handle*))                                                        \
  ENTRY(compile_program, nvrtcCompileProgram, Status(Handle, int, const char* const*))                                \
  ENTRY(log_size, nvrtcGetProgramLogSize, Status(Handle, std::size_t*))                                               \
  ENTRY(log, nvrtcGetProgramLog, Status(Handle, char*))                                                               \
  ENTRY(cubin_size, nvrtcGetCUBINSize, Status(Handle, std::size_t*))                                                  \
  ENTRY(cubin, nvrtcGetCUBIN, Status(Handle, char*))

using Gemv = Status(Handle, int, std::int64_t, std::int64_t, const void*, const void*, std::int64_t, const void*,
                    std::int64_t, const void*, void*, std::int64_t);

using LuBatch = Status(Handle, int, const void*, int, int*, int*, int);
using SolveBatch = Status(Handle, int, int, int, const void*, int, const int*, const void*, int, int*, int);

/// The rows for a routine that comes in four types, whose letter goes between `prefix` and the routine's name.
#define STRIDA_FOUR_ENTRY_POINTS(ENTRY, name, prefix, real_routine, complex_routine, Type)                            \
  ENTRY(name##_float32, prefix##S##real_routine, Type)                                                                \
  ENTRY(name##_float64, prefix##D##real_routine, Type)                                                                \
  ENTRY(name##_complex64, prefix##C##complex_routine, Type)                                                           \
  ENTRY(name##_complex128, prefix##Z##complex_routine, Type)

#define STRIDA_CUBLAS_ENTRY_POINTS(ENTRY)                                                                             \
  ENTRY(create, cublasCreate_v2, Status(Handle*))                                                                     \
  ENTRY(error_text, cublasGetStatusString, const char*(Status))                                                       \
  ENTRY(property, cublasGetProperty, Status(int, int*))                                                               \
  ENTRY(set_stream, cublasSetStream_v2, Status(Handle, Handle))                                                       \
  ENTRY(set_math_mode, cublasSetMathMode, Status(Handle, int))                                                        \
  STRIDA_FOUR_ENTRY_POINTS(ENTRY, gemv, cublas, gemv_v2_64, gemv_v2_64, Gemv)                                         \
  STRIDA_FOUR_ENTRY_POINTS(ENTRY, lu_batch, cublas, getrfBatched, getrfBatched, LuBatch)                              \
  STRIDA_FOUR_ENTRY_POINTS(ENTRY, solve_batch, cublas, getrsBatched, getrsBatched, SolveBatch)                        \
  ENTRY(gemm, cublasGemmEx_64,                                                                                        \
        Status(Handle, int, int, std::int64_t, std::int64_t, std::int64_t, const void*, const void*, int,             \
               std::int64_t, const void*, int, std::int64_t, const void*, void*, int, std::int64_t, int, int))        \
  ENTRY(gemm_batched, cublasGemmStridedBatchedEx_64,                                                                  \
        Status(Handle, int, int, std::int64_t, std::int64_t, std::int64_t, const void*, const void*, int,             \
               std::int64_t, std::int64_t, const void*, int, std::int64_t, std::int64_t, const void*, void*, int,     \
               std::int64_t, std::int64_t, std::int64_t, int, int))
// clang-format on

template <class Signature>
using EntryPoint = Signature*;

#define STRIDA_DECLARE_ENTRY_POINT(name, symbol, ...) EntryPoint<__VA_ARGS__> name = nullptr;
/// Needs an `api` and a `library` in scope.
#define STRIDA_BIND_ENTRY_POINT(name, symbol, ...) library.bind(api.name, #symbol);

struct DriverApi {
  STRIDA_DRIVER_ENTRY_POINTS(STRIDA_DECLARE_ENTRY_POINT)
  STRIDA_SUPERSEDED_DRIVER_ENTRY_POINTS(STRIDA_DECLARE_ENTRY_POINT)
};

struct NvrtcApi {
  STRIDA_NVRTC_ENTRY_POINTS(STRIDA_DECLARE_ENTRY_POINT)
};

struct CublasApi {
  STRIDA_CUBLAS_ENTRY_POINTS(STRIDA_DECLARE_ENTRY_POINT)
};

}  // namespace strida::cuda
