// Compares our declarations of NVIDIA's functions and constants with the toolkit's headers.
#include "cuda/entry_points.hpp"

#include <gtest/gtest.h>

#if __has_include(<cuda.h>) && __has_include(<nvrtc.h>) && __has_include(<cublas_v2.h>)
#include <cublas_v2.h>
#include <cuda.h>
#include <nvrtc.h>

#include <bit>
#include <cstring>
#include <string>
#include <type_traits>

#include "cuda/module_entry_points.hpp"
#include "strida/cuda_compiler.hpp"

namespace strida::cuda {
namespace {

/// Whether a value is passed in the same way. Our `void*` stands for any pointer, and for a device address.
template <class Ours, class Theirs>
constexpr bool passes_alike() {
  if constexpr (std::is_void_v<Ours> || std::is_void_v<Theirs>) {
    return std::is_same_v<Ours, Theirs>;
  } else if constexpr (std::is_pointer_v<Ours> && std::is_void_v<std::remove_pointer_t<Ours>>) {
    return std::is_pointer_v<Theirs> || std::is_same_v<Theirs, CUdeviceptr>;
  } else if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    return passes_alike<std::remove_cv_t<std::remove_pointer_t<Ours>>,
                        std::remove_cv_t<std::remove_pointer_t<Theirs>>>();
  } else {
    return sizeof(Ours) == sizeof(Theirs) && !std::is_pointer_v<Ours> && !std::is_pointer_v<Theirs> &&
           !std::is_floating_point_v<Theirs>;
  }
}

template <class OurResult, class... Ours, class TheirResult, class... Theirs>
constexpr bool calls_alike(OurResult (* /*ours*/)(Ours...), TheirResult (* /*theirs*/)(Theirs...)) {
  return passes_alike<OurResult, TheirResult>() && (passes_alike<Ours, Theirs>() && ...);
}

#define EXPANDED_NAME(symbol) #symbol
// The headers rename an outdated symbol with a macro, so a name that survives expansion is the current one.
#define EXPECT_DECLARED_ALIKE(name, symbol, ...)                                           \
  EXPECT_TRUE((calls_alike(EntryPoint<__VA_ARGS__>{}, decltype(&(symbol)){}))) << #symbol; \
  EXPECT_STREQ(#symbol, EXPANDED_NAME(symbol));

TEST(EntryPoints, FunctionsMatchTheHeaders){STRIDA_DRIVER_ENTRY_POINTS(EXPECT_DECLARED_ALIKE)
                                                STRIDA_NVRTC_ENTRY_POINTS(EXPECT_DECLARED_ALIKE)
                                                    STRIDA_CUBLAS_ENTRY_POINTS(EXPECT_DECLARED_ALIKE)}

TEST(EntryPoints, ConstantsMatchTheHeaders) {
  using namespace constants;
  static_assert(out_of_memory == CUDA_ERROR_OUT_OF_MEMORY);
  static_assert(not_initialized == CUDA_ERROR_NOT_INITIALIZED);
  static_assert(invalid_value == CUDA_ERROR_INVALID_VALUE);
  static_assert(no_device == CUDA_ERROR_NO_DEVICE);
  static_assert(attribute_multiprocessors == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  static_assert(attribute_capability_major == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  static_assert(attribute_capability_minor == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  static_assert(attribute_max_shared_bytes == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  static_assert(function_dynamic_shared_bytes == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  static_assert(pool_release_threshold == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD);
  static_assert(event_without_timing == CU_EVENT_DISABLE_TIMING);
  static_assert(not_ready == CUDA_ERROR_NOT_READY && stream_non_blocking == CU_STREAM_NON_BLOCKING);
  static_assert(attribute_max_threads == CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  static_assert(attribute_warp_size == CU_DEVICE_ATTRIBUTE_WARP_SIZE);
  static_assert(attribute_l2_bytes == CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  static_assert(pool_reserved_bytes == CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT);
  static_assert(pointer_memory_type == CU_POINTER_ATTRIBUTE_MEMORY_TYPE && memory_on_host == CU_MEMORYTYPE_HOST);
  static_assert(pinned_for_all_contexts == CU_MEMHOSTREGISTER_PORTABLE);
  static_assert(pointer_device == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
  static_assert(version_major == MAJOR_VERSION && version_minor == MINOR_VERSION);
  static_assert(blas_allocation_failed == CUBLAS_STATUS_ALLOC_FAILED);
  static_assert(blas_as_is == CUBLAS_OP_N && blas_transpose == CUBLAS_OP_T);
  static_assert(blas_default_algorithm == CUBLAS_GEMM_DEFAULT);
  static_assert(blas_full_precision_sums == CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
  static_assert(blas_compute_float32 == CUBLAS_COMPUTE_32F && blas_compute_float64 == CUBLAS_COMPUTE_64F);
  static_assert(blas_compute_tf32 == CUBLAS_COMPUTE_32F_FAST_TF32);
  static_assert(blas_float16 == CUDA_R_16F && blas_bfloat16 == CUDA_R_16BF);
  static_assert(blas_float32 == CUDA_R_32F && blas_float64 == CUDA_R_64F);
  static_assert(blas_complex64 == CUDA_C_32F && blas_complex128 == CUDA_C_64F);
}

TEST(EntryPoints, ThoseOfModulesMatchTheHeaders) {
  using namespace constants;
  static_assert(not_found == CUDA_ERROR_NOT_FOUND && first_fatal_status == CUDA_ERROR_ILLEGAL_ADDRESS);
  static_assert(jit_error_log == CU_JIT_ERROR_LOG_BUFFER && jit_error_log_size == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
  static_assert(function_max_threads == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  static_assert(function_static_shared_bytes == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  static_assert(function_constant_bytes == CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES);
  static_assert(function_local_bytes == CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  static_assert(function_registers == CU_FUNC_ATTRIBUTE_NUM_REGS);
  static_assert(function_ptx_version == CU_FUNC_ATTRIBUTE_PTX_VERSION);
  static_assert(function_binary_version == CU_FUNC_ATTRIBUTE_BINARY_VERSION);
  static_assert(function_cache_mode == CU_FUNC_ATTRIBUTE_CACHE_MODE_CA);
  static_assert(function_shared_carveout == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT);
  static_assert(launch_cooperative == CU_LAUNCH_ATTRIBUTE_COOPERATIVE);
  static_assert(static_cast<int>(CodeKind::Cubin) == CU_JIT_INPUT_CUBIN);
  static_assert(static_cast<int>(CodeKind::Ptx) == CU_JIT_INPUT_PTX);
  static_assert(static_cast<int>(CodeKind::Fatbin) == CU_JIT_INPUT_FATBINARY);
  static_assert(static_cast<int>(CodeKind::Object) == CU_JIT_INPUT_OBJECT);
  static_assert(static_cast<int>(CodeKind::Library) == CU_JIT_INPUT_LIBRARY);
  STRIDA_MODULE_ENTRY_POINTS(EXPECT_DECLARED_ALIKE)
  STRIDA_USER_NVRTC_ENTRY_POINTS(EXPECT_DECLARED_ALIKE)
#if CUDA_VERSION >= 12040
  STRIDA_RECENT_MODULE_ENTRY_POINTS(EXPECT_DECLARED_ALIKE)
#endif
}

TEST(EntryPoints, LaunchStructsMatchTheHeaders) {
  static_assert(sizeof(LaunchConfig) == sizeof(CUlaunchConfig));
  static_assert(offsetof(LaunchConfig, threads) == offsetof(CUlaunchConfig, blockDimX));
  static_assert(offsetof(LaunchConfig, stream) == offsetof(CUlaunchConfig, hStream));
  static_assert(offsetof(LaunchConfig, attributes) == offsetof(CUlaunchConfig, attrs));
  static_assert(offsetof(LaunchConfig, attribute_count) == offsetof(CUlaunchConfig, numAttrs));
  static_assert(sizeof(OverlapAttribute) == sizeof(CUlaunchAttribute));
  const auto theirs = std::bit_cast<CUlaunchAttribute>(OverlapAttribute{});
  EXPECT_EQ(theirs.id, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
  EXPECT_EQ(theirs.value.programmaticStreamSerializationAllowed, 1);
}

TEST(EntryPoints, PoolPropertiesMatchTheHeaders) {
  const PoolProperties ours{.device = 3};
  CUmemPoolProps theirs{};
  theirs.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  theirs.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  theirs.location.id = 3;
  static_assert(sizeof(ours) == sizeof(theirs));
  EXPECT_EQ(std::memcmp(&ours, &theirs, sizeof(ours)), 0);
}

}  // namespace
}  // namespace strida::cuda

#if __has_include(<cusolverDn.h>)
#include <cusolverDn.h>

#include "cuda/solver_entry_points.hpp"

namespace strida::cuda {
namespace {

TEST(EntryPoints, CusolverMatchesTheHeaders) {
  using namespace constants;
  static_assert(solver_allocation_failed == CUSOLVER_STATUS_ALLOC_FAILED);
  static_assert(solver_values_only == CUSOLVER_EIG_MODE_NOVECTOR && solver_with_vectors == CUSOLVER_EIG_MODE_VECTOR);
  static_assert(blas_lower == CUBLAS_FILL_MODE_LOWER);
  STRIDA_CUSOLVER_ENTRY_POINTS(EXPECT_DECLARED_ALIKE)
#if CUSOLVER_VERSION >= 11701
  STRIDA_RECENT_CUSOLVER_ENTRY_POINTS(EXPECT_DECLARED_ALIKE)
#endif
}

}  // namespace
}  // namespace strida::cuda
#endif

#if __has_include(<cudnn_graph.h>)
#include <cudnn_graph.h>

#include "cuda/dnn_entry_points.hpp"

namespace strida::cuda {
namespace {

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"  // cuDNN 9.0 knows no other way to name the GPU.
#define ASSERT_SAME_VALUE(name, symbol, value) static_assert(dnn::name == (symbol));

TEST(EntryPoints, CudnnMatchesTheHeaders) {
  STRIDA_CUDNN_CONSTANTS(ASSERT_SAME_VALUE)
  STRIDA_CUDNN_ENTRY_POINTS(EXPECT_DECLARED_ALIKE)
}

}  // namespace
}  // namespace strida::cuda
#endif
#else
TEST(EntryPoints, MatchTheHeaders) { GTEST_SKIP() << "the CUDA toolkit's headers are not installed"; }
#endif
