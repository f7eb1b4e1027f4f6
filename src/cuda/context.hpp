// One stream of a GPU, as the code that launches kernels sees it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/function_ref.hpp"
#include "strida/cuda.hpp"

namespace strida::cuda {

/// A loaded kernel. It is never unloaded.
struct Function {
  void* handle = nullptr;
};

struct LaunchShape {
  std::uint32_t blocks = 1;
  std::uint32_t threads = 1;
  /// Whether blocks may become resident while the kernel ahead still runs, on a GPU that can do that.
  bool overlaps = false;
  /// The size of the kernel's `extern __shared__` array.
  std::uint32_t shared_bytes = 0;
};

struct Handwritten;

/// Every method is thread-safe, and leaves the calling thread on the GPU that it was using.
class Context {
 public:
  Context() = default;
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  virtual ~Context() = default;

  virtual Device device() const = 0;
  virtual const Properties& properties() const = 0;
  /// The `CUstream` that all this context's work goes to. It may change between two operations.
  virtual void* stream() const = 0;

  /// From the pool, in stream order, and aligned to 256 bytes. Throws OutOfMemoryError.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* data, std::size_t bytes) noexcept = 0;
  virtual void set_to_zero(void* data, std::size_t bytes) = 0;
  virtual void copy(void* destination, const void* source, std::size_t bytes) = 0;
  /// Waits for the work before it.
  virtual void download(void* host, const void* source, std::size_t bytes) = 0;

  /// Runs `call` with this GPU current, and once more with the pool's cache given back if it runs out of memory.
  virtual void call_library(FunctionRef<void()> call) = 0;

  /// Compiles the kernel at its first use.
  virtual Function find(const Handwritten& kernel) = 0;
  virtual Function load(const std::vector<char>& cubin, const std::string& name) = 0;
  /// The kernel takes one argument, a struct, whose bytes are at `parameters`.
  virtual void launch(Function function, const LaunchShape& shape, const void* parameters) = 0;
};

/// Memory for one routine. It may go while kernels that use it are still queued, since the pool is in stream order.
class Scratch {
 public:
  Scratch(Context& context, std::size_t bytes)
      : context_(context), bytes_(bytes), data_(bytes > 0 ? context.allocate(bytes) : nullptr) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (data_ != nullptr) context_.release(data_, bytes_);
  }

  template <class T = void>
  T* data() const {
    return static_cast<T*>(data_);
  }

 private:
  Context& context_;
  std::size_t bytes_;
  void* data_;
};

}  // namespace strida::cuda
