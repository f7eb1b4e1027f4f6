// Matrix products through cuBLAS.
#pragma once

#include <mutex>

#include "core/function_ref.hpp"
#include "cuda/entry_points.hpp"
#include "program/backend.hpp"

namespace strida::cuda {

/// Loads cuBLAS on first use. A DeviceError says how to get it.
const CublasApi& cublas();

/// One queue's cuBLAS handle, made at its first use and kept for good.
class Blas {
 public:
  /// The GPU's context must be current. Throws OutOfMemoryError if cuBLAS cannot get its workspace.
  void multiply(const CublasApi& api, const MatrixProduct& product);
  /// The same for any other of cuBLAS's functions, which `function` calls with the handle.
  void call(const CublasApi& api, FunctionRef<Status(Handle)> function);

  /// Later calls go to `stream`.
  void use(Handle stream);

 private:
  Handle handle(const CublasApi& api);

  /// Calls on one handle share its workspace.
  std::mutex mutex_;
  Handle handle_ = nullptr;
  Handle stream_ = nullptr;
  Handle handles_stream_ = nullptr;
};

}  // namespace strida::cuda
