// Loads the NVIDIA driver, and explains its failures.
#include "cuda/driver.hpp"

#include <pthread.h>

#include <array>

#include "core/fail.hpp"
#include "cuda/library.hpp"

namespace strida::cuda {
namespace {

DriverApi start_driver() {
  constexpr const char* advice = "Install version 525 or later of it, from https://www.nvidia.com/drivers";
  const auto found = Library::find_driver();
  if (!found) {
    fail<DeviceError>("cuda: the NVIDIA driver (libcuda.so.1) was not found. {}, on a machine with an NVIDIA GPU",
                      advice);
  }
  if (const int major = driver_major(); major != 0 && major < oldest_cuda_major) {
    fail<DeviceError>("cuda: the NVIDIA driver runs CUDA {}, and {} is needed. {}", major, oldest_cuda_major, advice);
  }
  const Library& library = *found;
  DriverApi api;
  STRIDA_DRIVER_ENTRY_POINTS(STRIDA_BIND_ENTRY_POINT)
  STRIDA_SUPERSEDED_DRIVER_ENTRY_POINTS(STRIDA_BIND_ENTRY_POINT)

  const Status status = api.initialize(0);
  if (status == constants::no_device) {
    fail<DeviceError>("cuda: the NVIDIA driver sees no GPU. Check `nvidia-smi` and CUDA_VISIBLE_DEVICES");
  }
  // This is the answer when another library started the driver before a fork.
  if (status == constants::not_initialized) fail_after_fork();
  check(api, status, "start the NVIDIA driver");
  pthread_atfork(nullptr, nullptr, [] { driver_lost_in_fork = true; });
  return api;
}

}  // namespace

const DriverApi& driver() {
  refuse_forked_child();
  static const DriverApi api = start_driver();
  return api;
}

// The call for one attribute fails on ordinary memory, which compute-sanitizer would report as the program's error.
Whereabouts locate(const DriverApi& api, const void* address) {
  unsigned type = 0;
  int gpu = -1;
  std::array attributes = {constants::pointer_memory_type, constants::pointer_device};
  std::array<void*, attributes.size()> values = {&type, &gpu};
  if (api.pointer_attributes(attributes.size(), attributes.data(), values.data(), address) != 0 || type == 0) return {};
  if (type == constants::memory_on_host) return {.is_page_locked = true, .gpu = std::nullopt};
  return {.gpu = gpu >= 0 ? std::optional(gpu) : std::nullopt};
}

void fail_after_fork() {
  fail<DeviceError>(
      "cuda: a forked process cannot use the GPU once its parent has started CUDA. Start workers afresh (in Python, "
      "with multiprocessing's 'spawn' method), or fork before the first use of CUDA");
}

void fail_with_status(const DriverApi& api, Status status, const char* action) {
  if (status == constants::out_of_memory) fail<OutOfMemoryError>("cuda: cannot {}: out of memory", action);
  const char* text = nullptr;
  if (api.error_text(status, &text) != 0 || text == nullptr) text = "unknown error";
  fail<DeviceError>("cuda: cannot {}: {} (driver error {})", action, text, status);
}

}  // namespace strida::cuda
