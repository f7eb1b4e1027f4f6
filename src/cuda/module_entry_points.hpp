// The functions and constants of the driver and of NVRTC that only the caller's own code needs. See entry_points.hpp.
#pragma once

#include "cuda/entry_points.hpp"

namespace strida::cuda {

namespace constants {
inline constexpr Status not_found = 500;
/// From here on, a status tells of an earlier kernel's failure, or of the system's.
inline constexpr Status first_fatal_status = 700;
inline constexpr int jit_error_log = 5;
inline constexpr int jit_error_log_size = 6;
inline constexpr int function_max_threads = 0;
inline constexpr int function_static_shared_bytes = 1;
inline constexpr int function_constant_bytes = 2;
inline constexpr int function_local_bytes = 3;
inline constexpr int function_registers = 4;
inline constexpr int function_ptx_version = 5;
inline constexpr int function_binary_version = 6;
inline constexpr int function_cache_mode = 7;
inline constexpr int function_shared_carveout = 9;
inline constexpr int launch_cooperative = 2;
}  // namespace constants

// clang-format off
#define STRIDA_MODULE_ENTRY_POINTS(ENTRY)                                                                             \
  ENTRY(load, cuModuleLoadDataEx, Status(Handle*, const void*, unsigned, int*, void**))                               \
  ENTRY(unload, cuModuleUnload, Status(Handle))                                                                       \
  ENTRY(get_global, cuModuleGetGlobal_v2, Status(void**, std::size_t*, Handle, const char*))                          \
  ENTRY(get_function_attribute, cuFuncGetAttribute, Status(int*, int, Handle))                                        \
  ENTRY(create_link, cuLinkCreate_v2, Status(unsigned, int*, void**, Handle*))                                        \
  ENTRY(add_to_link, cuLinkAddData_v2, Status(Handle, int, void*, std::size_t, const char*, unsigned, int*, void**))  \
  ENTRY(complete_link, cuLinkComplete, Status(Handle, void**, std::size_t*))                                          \
  ENTRY(destroy_link, cuLinkDestroy, Status(Handle))

/// This came with CUDA 12.4, and is null before it.
#define STRIDA_RECENT_MODULE_ENTRY_POINTS(ENTRY)                                                                      \
  ENTRY(get_parameter, cuFuncGetParamInfo, Status(Handle, std::size_t, std::size_t*, std::size_t*))

#define STRIDA_USER_NVRTC_ENTRY_POINTS(ENTRY)                                                                         \
  ENTRY(ptx_size, nvrtcGetPTXSize, Status(Handle, std::size_t*))                                                      \
  ENTRY(ptx, nvrtcGetPTX, Status(Handle, char*))                                                                      \
  ENTRY(add_name, nvrtcAddNameExpression, Status(Handle, const char*))                                                \
  ENTRY(lowered_name, nvrtcGetLoweredName, Status(Handle, const char*, const char**))
// clang-format on

struct ModuleApi {
  STRIDA_MODULE_ENTRY_POINTS(STRIDA_DECLARE_ENTRY_POINT)
  STRIDA_RECENT_MODULE_ENTRY_POINTS(STRIDA_DECLARE_ENTRY_POINT)
};

struct UserNvrtcApi {
  STRIDA_USER_NVRTC_ENTRY_POINTS(STRIDA_DECLARE_ENTRY_POINT)
};

}  // namespace strida::cuda
