// The public questions about GPUs and NVIDIA's libraries.
#include <array>
#include <exception>

#include "core/fail.hpp"
#include "cuda/backend.hpp"
#include "cuda/blas.hpp"
#include "cuda/compiler.hpp"
#include "cuda/dnn_entry_points.hpp"
#include "cuda/gpu.hpp"
#include "cuda/solver_entry_points.hpp"
#include "strida/cuda.hpp"

namespace strida::cuda {
namespace {

constexpr const char* querying = "query the GPU";

Version version_from(const char* library, EntryPoint<Status(int, int*)> property) {
  Version version;
  if (property(constants::version_major, &version.major) != 0 ||
      property(constants::version_minor, &version.minor) != 0) {
    fail<DeviceError>("cuda: {} does not tell its version", library);
  }
  return version;
}

}  // namespace

int visible_count() {
  const DriverApi& api = driver();
  int count = 0;
  check(api, api.device_count(&count), "count the GPUs");
  return count;
}

int device_handle(int index) {
  const DriverApi& api = driver();
  if (const int count = visible_count(); index < 0 || index >= count) {
    fail<DeviceError>("cuda: there is no device cuda:{}: the number of visible GPUs is {}", index, count);
  }
  int handle = 0;
  check(api, api.device_at(&handle, index), querying);
  return handle;
}

Properties describe(int index) {
  const DriverApi& api = driver();
  const int handle = device_handle(index);
  std::array<char, 256> name{};
  check(api, api.device_name(name.data(), name.size() - 1, handle), querying);
  std::size_t memory = 0;
  check(api, api.device_memory(&memory, handle), querying);
  const auto attribute = [&](int which) { return device_attribute(which, Device::cuda(index)); };
  const int major = attribute(constants::attribute_capability_major);
  const int minor = attribute(constants::attribute_capability_minor);
  return {.name = name.data(),
          .architecture = fmt::format("sm_{}{}", major, minor),
          .capability_major = major,
          .capability_minor = minor,
          .memory_bytes = static_cast<std::int64_t>(memory),
          .l2_cache_bytes = attribute(constants::attribute_l2_bytes),
          .multiprocessors = attribute(constants::attribute_multiprocessors),
          .warp_size = attribute(constants::attribute_warp_size),
          .max_threads_per_block = attribute(constants::attribute_max_threads),
          .max_shared_bytes = attribute(constants::attribute_max_shared_bytes)};
}

Properties describe_usable(int index) {
  Properties gpu = describe(index);
  require_compiler(gpu.architecture);
  return gpu;
}

int gpu_index(const char* operation, std::optional<Device> device) {
  if (device && device->is_cpu()) fail<ValueError>("{}: expected a CUDA device, got {}", operation, *device);
  return (device ? *device : current_device()).index();
}

bool is_available() noexcept { return device_count() > 0; }

std::string unavailable_reason() {
  try {
    describe_usable(0);
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

int device_count() noexcept {
  try {
    describe_usable(0);
    return visible_count();
  } catch (const std::exception&) {
    return 0;
  }
}

Properties properties(std::optional<Device> device) { return describe(gpu_index("properties", device)); }

std::string device_name(std::optional<Device> device) { return describe(gpu_index("device_name", device)).name; }

int device_attribute(int attribute, std::optional<Device> device) {
  const int handle = device_handle(gpu_index("device_attribute", device));
  int value = 0;
  const Status status = driver().device_attribute(&value, attribute, handle);
  if (status == constants::invalid_value) fail<ValueError>("device_attribute: there is no attribute {}", attribute);
  check(driver(), status, querying);
  return value;
}

std::int64_t free_bytes(std::optional<Device> device) {
  const PrimaryContext& context = gpu_at(gpu_index("free_bytes", device)).context;
  const ContextScope scope(context);
  std::size_t free = 0;
  std::size_t total = 0;
  check(context.api, context.api.memory_info(&free, &total), querying);
  return static_cast<std::int64_t>(free);
}

std::uintptr_t context_handle(std::optional<Device> device) {
  return reinterpret_cast<std::uintptr_t>(gpu_at(gpu_index("context_handle", device)).context.handle);
}

Device device_of(const void* pointer) {
  const std::optional<int> gpu = locate(driver(), pointer).gpu;
  if (!gpu) fail<ValueError>("device_of: address {} is not in a GPU's memory", pointer);
  return Device::cuda(*gpu);
}

Version driver_version() {
  int version = 0;
  check(driver(), driver().version(&version), querying);
  return {.major = version / 1000, .minor = version % 1000 / 10};
}

Version cublas_version() { return version_from("cuBLAS", cublas().property); }
Version cusolver_version() { return version_from("cuSOLVER", cusolver().property); }
Version cudnn_version() { return version_from("cuDNN", cudnn().property); }

}  // namespace strida::cuda
