// The caller's own CUDA kernels. Each object is a cheap handle that any thread may use, on any GPU.
//
// A kernel is compiled at its first use, and runs at the call, on the current stream of its arrays' GPU.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "strida/api.hpp"
#include "strida/array.hpp"
#include "strida/cuda_compiler.hpp"
#include "strida/options.hpp"

namespace strida::detail {
class ModuleState;
}  // namespace strida::detail

namespace strida::cuda {

struct ElementwiseKernelOptions {
  std::string name = "kernel";
  /// Whether `_ind` has one axis. If not, `_ind.get()` gives the element's position along each axis.
  bool reduce_dims = true;
  /// Source that comes before the kernel, such as includes and device functions.
  std::string preamble = {};
  /// Statements that each thread runs before its elements, and after them.
  std::string loop_prep = {};
  std::string after_loop = {};
  /// NVRTC's options.
  std::vector<std::string> options = {};
};

struct ElementwiseCallOptions {
  /// An array for each output, or none to have them made.
  std::vector<Array> out = {};
  /// The number of elements, which is given exactly when every array is `raw`.
  std::optional<std::int64_t> size = std::nullopt;
  /// Runs one element in each thread, in blocks of this many.
  std::optional<std::int64_t> block_size = std::nullopt;
};

/// Runs CUDA statements for each element of broadcast arguments: `ElementwiseKernel("T x, T y", "T z", "z = x * y")`.
class STRIDA_API ElementwiseKernel {
 public:
  /// A parameter is a dtype's name or a one-letter placeholder, and a name. `raw` before it leaves indexing to the
  /// operation, which has the element's position as `i` and their number as `_ind.size()`.
  ElementwiseKernel(const std::string& in_params, const std::string& out_params, std::string operation,
                    ElementwiseKernelOptions options = {});

  /// Returns the outputs. Those that it makes are in C order.
  std::vector<Array> operator()(const std::vector<Operand>& inputs, const ElementwiseCallOptions& options = {}) const;

  const std::string& name() const noexcept;
  /// The number of inputs, and of outputs.
  int nin() const noexcept;
  int nout() const noexcept;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

struct ReductionKernelOptions {
  std::string name = "reduce_kernel";
  /// The type of `a` and `b`. If empty, the first output's, or float for a half type.
  std::string reduce_type = {};
  /// Source that comes before the kernel, such as includes and device functions.
  std::string preamble = {};
  /// NVRTC's options.
  std::vector<std::string> options = {};
};

struct ReductionCallOptions {
  Axes axis = std::nullopt;
  bool keepdims = false;
  /// An array for each output, or none to have them made.
  std::vector<Array> out = {};
};

/// Maps each element of broadcast arguments, and combines the values along any axes, the same way at every run.
class STRIDA_API ReductionKernel {
 public:
  /// `reduce_expr` combines `a` and `b`, in any order and grouping. `post_map_expr` assigns the outputs from `a`.
  ReductionKernel(const std::string& in_params, const std::string& out_params, std::string map_expr,
                  std::string reduce_expr, std::string post_map_expr, std::string identity,
                  ReductionKernelOptions options = {});

  /// Returns the outputs. Those that it makes are in C order.
  std::vector<Array> operator()(const std::vector<Operand>& inputs, const ReductionCallOptions& options = {}) const;

  const std::string& name() const noexcept;
  /// The number of inputs, and of outputs.
  int nin() const noexcept;
  int nout() const noexcept;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// One argument of a raw kernel: an array, which goes as the address of its first element, or a value. A number is
/// converted where the source spells its parameter's type plainly, and otherwise goes as it is.
class STRIDA_API KernelArgument {
 public:
  KernelArgument(Array array) noexcept : array_(std::move(array)) {}
  /// A number keeps its C++ type.
  template <Element T>
  KernelArgument(T value) : KernelArgument(Scalar::typed(value)) {}
  /// A typed number keeps its dtype. A weak integer suits any integer parameter that holds it, and a weak real
  /// number is a double.
  KernelArgument(const Scalar& value) : number_(value) {}

  /// The bytes of a struct, or of a device address.
  static KernelArgument from_bytes(std::span<const std::byte> bytes);
  template <class T>
    requires std::is_trivially_copyable_v<T>
  static KernelArgument by_value(const T& value) {
    return from_bytes(std::as_bytes(std::span(&value, 1)));
  }

 private:
  friend class RawKernel;
  KernelArgument() = default;

  std::optional<Array> array_;
  std::optional<Scalar> number_;
  std::vector<std::byte> bytes_;
};

struct RawOptions {
  /// NVRTC's options.
  std::vector<std::string> options = {};
  /// The C++ names of kernels and variables to look up later, such as "scale<float>". They instantiate templates.
  std::vector<std::string> name_expressions = {};
  std::vector<Header> headers = {};
  /// Compiled code that defines what the source only declares.
  std::vector<LinkInput> link = {};
  /// Lets all blocks of a launch synchronise with each other. They must then fit on the GPU at once.
  bool enable_cooperative_groups = false;
};

struct LaunchOptions {
  /// The bytes of `extern __shared__` memory for each block, up to all that the GPU has.
  std::int64_t shared_mem = 0;
  /// Where a kernel with no array argument runs. The current GPU if absent.
  std::optional<Device> device = std::nullopt;
};

/// What the driver knows of a kernel on one GPU.
struct KernelAttributes {
  int max_threads_per_block = 0;
  int shared_size_bytes = 0;
  int const_size_bytes = 0;
  int local_size_bytes = 0;
  int num_regs = 0;
  int ptx_version = 0;
  int binary_version = 0;
  int cache_mode_ca = 0;
  int max_dynamic_shared_size_bytes = 0;
  int preferred_shared_memory_carveout = 0;
};

/// One `__global__` function. Wherever a device is optional, the default is the current GPU.
class STRIDA_API RawKernel {
 public:
  /// `name` is that of an `extern "C"` function, or one of the name expressions.
  RawKernel(std::string source, std::string name, RawOptions options = {});

  /// Launches `grid` blocks of `block` threads, each given along one to three axes. The kernel may write to any array
  /// that is writable, unless the source declares its parameter const.
  void operator()(const Dims& grid, const Dims& block, const std::vector<KernelArgument>& arguments,
                  const LaunchOptions& options = {}) const;

  const std::string& name() const noexcept;
  /// Compiles and loads it now, and returns the compiler's log.
  std::string compile(std::optional<Device> device = std::nullopt) const;
  KernelAttributes attributes(std::optional<Device> device = std::nullopt) const;
  /// A launch raises this by itself when it needs more.
  void set_max_dynamic_shared_size_bytes(std::int64_t bytes, std::optional<Device> device = std::nullopt) const;
  /// The percentage of the on-chip memory to use as shared memory rather than cache, or -1 for the driver's choice.
  void set_preferred_shared_memory_carveout(std::int64_t percent, std::optional<Device> device = std::nullopt) const;

 private:
  friend class RawModule;
  struct State;
  explicit RawKernel(std::shared_ptr<State> state) noexcept : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

/// Kernels and global variables that are loaded together, once on each GPU that uses them.
class STRIDA_API RawModule {
 public:
  /// From CUDA source.
  explicit RawModule(std::string source, RawOptions options = {});
  /// From PTX text, or the bytes of a cubin or fatbin.
  static RawModule from_code(std::string code, RawOptions options = {});
  /// From a file of PTX, a cubin or a fatbin.
  static RawModule from_file(const std::string& path, RawOptions options = {});
  /// From compiled code that is linked for each GPU.
  static RawModule from_inputs(std::vector<LinkInput> inputs, RawOptions options = {});

  /// Compiles and loads it now, and returns the compiler's log.
  std::string compile(std::optional<Device> device = std::nullopt) const;
  /// Loads the module, and throws ValueError if it has no such kernel. The kernel keeps the module loaded.
  RawKernel get_function(const std::string& name, std::optional<Device> device = std::nullopt) const;
  /// A `__device__` or `__constant__` variable, as a vector over its memory. The array keeps that memory valid.
  Array get_global(const std::string& name, DType dtype = uint8, std::optional<Device> device = std::nullopt) const;
  /// Frees the module without waiting for its handles to go. Using it or its kernels is then a ValueError.
  void unload() const;

 private:
  explicit RawModule(std::shared_ptr<detail::ModuleState> state) noexcept : state_(std::move(state)) {}

  std::shared_ptr<detail::ModuleState> state_;
};

}  // namespace strida::cuda
