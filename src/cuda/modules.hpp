// The caller's own code on one GPU: linking it, loading it and launching it. `operation` starts every message.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cuda/context.hpp"
#include "cuda/entry_points.hpp"
#include "cuda/user_program.hpp"

namespace strida::cuda {

/// A cubin, through the disk cache. Throws CompileError.
std::string link_inputs(Context& context, std::string_view operation, std::span<const LinkInput> inputs);

struct RawLaunch {
  std::array<unsigned, 3> blocks;
  std::array<unsigned, 3> threads;
  int shared_bytes = 0;
  bool cooperative = false;
};

/// A kernel of a Module. Thread-safe.
class ModuleFunction {
 public:
  ModuleFunction(Context& context, Handle handle);

  Function function() const { return {handle_}; }
  int max_threads() const { return max_threads_; }
  int static_shared_bytes() const { return static_shared_bytes_; }
  /// The size of each parameter, if the driver can tell. It has no count to give, and a call that finds the end counts
  /// as an error to compute-sanitizer, so the search stops at `known_count`.
  std::optional<std::vector<std::size_t>> parameter_sizes(Context& context, std::optional<std::size_t> known_count);

  /// `which` is a `CUfunction_attribute`.
  int attribute(Context& context, int which) const;
  void set_attribute(Context& context, int which, int value);
  /// `arguments` has the address of each one's bytes. The caller has checked them, and the launch.
  void launch(Context& context, std::string_view operation, const RawLaunch& launch, std::vector<void*> arguments);

 private:
  Handle handle_;
  int max_threads_;
  int static_shared_bytes_;
  /// Guards the rest, and is held from raising the limit on shared memory to the launch that needs it.
  std::recursive_mutex mutex_;
  std::vector<std::size_t> sizes_;
  bool has_all_sizes_ = false;
  int dynamic_shared_bytes_;
};

/// Thread-safe.
class Module {
 public:
  /// Loads a cubin or a fatbin. Throws CompileError.
  Module(Context& context, std::string_view operation, const std::string& image, std::string log = "",
         std::map<std::string, std::string> symbols = {});
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  /// Waits for the GPU, which may still be running its kernels.
  ~Module();

  const std::string& log() const { return log_; }
  /// `name` is a symbol or a name expression. Null if there is no such kernel.
  ModuleFunction* function(Context& context, const std::string& name);
  /// The device memory of a variable, or none.
  std::span<std::byte> global(Context& context, const std::string& name) const;

 private:
  const char* symbol_of(const std::string& name) const;

  Handle handle_ = nullptr;
  Handle driver_context_ = nullptr;
  int device_;
  std::string log_;
  std::map<std::string, std::string> symbols_;
  std::mutex mutex_;
  std::map<std::string, ModuleFunction> functions_;
};

/// Loads compiled code, which is linked first unless it is one cubin or fatbin.
std::shared_ptr<Module> load_module(Context& context, std::string_view operation, std::span<const LinkInput> inputs);

/// Compiles `source` for the GPU, links it with `others` if there are any, and loads it.
std::shared_ptr<Module> build_module(Context& context, UserSource source, std::span<const LinkInput> others);

/// The same, but the module stays loaded for every later caller with the same source, so that a kernel can be defined
/// anew each time that it is used.
std::shared_ptr<Module> shared_module(Context& context, UserSource source);

}  // namespace strida::cuda
