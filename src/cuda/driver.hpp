// The NVIDIA driver: starting it, its errors, and which context a thread uses.
#pragma once

#include <atomic>
#include <optional>

#include "cuda/entry_points.hpp"

namespace strida::cuda {

/// Loads and starts the driver on first use. A DeviceError says what is missing and how to get it.
const DriverApi& driver();

/// Set in the child of a process that had started the driver. The driver's state does not survive a fork.
inline std::atomic<bool> driver_lost_in_fork = false;

[[noreturn]] void fail_after_fork();

inline void refuse_forked_child() {
  if (driver_lost_in_fork.load(std::memory_order_relaxed)) fail_after_fork();
}

/// Throws OutOfMemoryError or DeviceError. `action` completes "cannot ...".
[[noreturn]] void fail_with_status(const DriverApi& api, Status status, const char* action);

inline void check(const DriverApi& api, Status status, const char* action) {
  if (status != 0) fail_with_status(api, status, action);
}

/// The answer to a query of a stream or an event.
inline bool is_ready(const DriverApi& api, Status status) {
  if (status != constants::not_ready) check(api, status, "finish the GPU's work");
  return status == 0;
}

/// What the driver knows of an address. For ordinary host memory that is nothing.
struct Whereabouts {
  bool is_page_locked = false;
  std::optional<int> gpu;
};

Whereabouts locate(const DriverApi& api, const void* address);

/// One GPU's primary context, which every CUDA library in the process shares.
struct PrimaryContext {
  const DriverApi& api;
  Handle handle = nullptr;
  /// The driver's name for the GPU.
  int device = 0;
};

/// Makes a context current on this thread, and then puts back the one that was.
class ContextScope {
 public:
  explicit ContextScope(const PrimaryContext& context) : api_(context.api) {
    refuse_forked_child();
    check(api_, api_.get_context(&previous_), "query the current context");
    if (previous_ == context.handle) return;
    check(api_, api_.set_context(context.handle), "use the GPU's context");
    // To the CUDA runtime, no context means the first GPU's. So that one can stay, and later calls are shorter.
    restore_ = previous_ != nullptr || context.device != 0;
  }
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope() {
    if (restore_) api_.set_context(previous_);
  }

 private:
  const DriverApi& api_;
  Handle previous_ = nullptr;
  bool restore_ = false;
};

}  // namespace strida::cuda
