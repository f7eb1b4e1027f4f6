// RawKernel, RawModule, and the public compiler and linker.
#include <algorithm>
#include <map>
#include <mutex>

#include "cuda/backend.hpp"
#include "cuda/module_entry_points.hpp"
#include "cuda/modules.hpp"
#include "custom/binding.hpp"
#include "custom/raw_arguments.hpp"
#include "engine/blocking.hpp"
#include "engine/user_kernel.hpp"
#include "io/reader.hpp"
#include "ops/checks.hpp"
#include "strida/cuda_kernels.hpp"
#include "strida/interop.hpp"

namespace strida::detail {

/// The mutex is never held while something may wait for an interpreter's lock, or drop an array.
class ModuleState {
 public:
  /// One GPU's copy. It never changes: finding another variable replaces it.
  struct Loaded {
    std::shared_ptr<cuda::Module> module;
    /// The variables that have arrays, as bytes. Any launch may write to them.
    std::map<std::string, Array> globals;
  };

  /// With no source, `options.link` is all the code. A shared module also serves others with the same source.
  ModuleState(std::string operation, std::optional<std::string> source, cuda::RawOptions options, bool is_shared)
      : operation_(std::move(operation)),
        source_(std::move(source)),
        options_(std::move(options)),
        is_shared_(is_shared && options_.link.empty()) {}

  bool is_cooperative() const { return options_.enable_cooperative_groups; }

  std::optional<std::vector<custom::Declaration>> declared_parameters(std::string_view kernel) const {
    return source_ ? custom::declared_parameters(*source_, kernel, options_.options) : std::nullopt;
  }

  std::shared_ptr<const Loaded> on(int gpu) {
    if (auto loaded = find(gpu, nullptr)) return loaded;
    const auto built = std::make_shared<Loaded>();
    engine::run_blocking([&] { built->module = build(cuda::context(gpu)); });
    return find(gpu, built);
  }

  Array global(int gpu, const std::string& name) {
    while (true) {
      const std::shared_ptr<const Loaded> loaded = on(gpu);
      if (const auto found = loaded->globals.find(name); found != loaded->globals.end()) return found->second;
      const std::span<std::byte> memory = loaded->module->global(cuda::context(gpu), name);
      if (memory.empty()) fail<ValueError>("get_global: the module has no variable named '{}'", name);
      const auto wider = std::make_shared<Loaded>(*loaded);
      wider->globals.emplace(name, wrap(memory.data(), memory.size(), uint8,
                                        {.device = Device::cuda(gpu), .release = [module = loaded->module] {}}));
      const std::scoped_lock lock(mutex_);
      if (const auto entry = loaded_.find(gpu); entry != loaded_.end() && entry->second == loaded)
        entry->second = wider;
    }
  }

  void unload() {
    std::map<int, std::shared_ptr<const Loaded>> dropped;
    const std::scoped_lock lock(mutex_);
    is_unloaded_ = true;
    dropped.swap(loaded_);
  }

 private:
  std::shared_ptr<const Loaded> find(int gpu, const std::shared_ptr<const Loaded>& fallback) {
    const std::scoped_lock lock(mutex_);
    if (is_unloaded_) fail<ValueError>("{}: the module has been unloaded", operation_);
    std::shared_ptr<const Loaded>& loaded = loaded_[gpu];
    if (loaded == nullptr) loaded = fallback;
    return loaded;
  }

  std::shared_ptr<cuda::Module> build(cuda::Context& context) const {
    if (!source_) return cuda::load_module(context, operation_, options_.link);
    cuda::UserSource source{.operation = operation_,
                            .text = *source_,
                            .options = {.options = options_.options, .headers = options_.headers},
                            .name_expressions = options_.name_expressions};
    return is_shared_ ? cuda::shared_module(context, std::move(source))
                      : cuda::build_module(context, std::move(source), options_.link);
  }

  const std::string operation_;
  const std::optional<std::string> source_;
  const cuda::RawOptions options_;
  const bool is_shared_;
  std::mutex mutex_;
  std::map<int, std::shared_ptr<const Loaded>> loaded_;
  bool is_unloaded_ = false;
};

}  // namespace strida::detail

namespace strida::cuda {
namespace {

using detail::ModuleState;

Compilation compile_to(CodeKind kind, const char* operation, const std::string& source, CompileOptions options) {
  const std::optional<std::string> named = architecture_in(options.options);
  if (named && !options.arch.empty()) {
    fail<ValueError>("{}: arch is '{}', and the options name '{}' too", operation, options.arch, *named);
  }
  if (kind == CodeKind::Cubin && named && named->starts_with("compute_")) {
    fail<ValueError>("{}: a cubin needs a real architecture, such as 'sm_90', but got '{}'", operation, *named);
  }
  UserBuild build;
  engine::run_blocking([&] {
    if (!named && options.arch.empty()) {
      if (!is_available())
        fail<DeviceError>("{}: with no GPU, arch must be given. {}", operation, unavailable_reason());
      options.arch = properties().architecture;
    }
    build = UserProgram({.operation = operation, .text = source, .options = options, .wanted = kind}).build();
  });
  return {std::move(build.code), std::move(build.log)};
}

std::array<unsigned, 3> checked_extents(const std::string& name, const char* what, const Dims& given,
                                        const std::array<std::int64_t, 3>& limits) {
  std::array<unsigned, 3> extents = {1, 1, 1};
  if (given.empty() || given.size() > 3) fail<ValueError>("{}: {} must have 1 to 3 axes, but is {}", name, what, given);
  for (std::size_t axis = 0; axis < given.size(); ++axis) {
    if (given[axis] < 1 || given[axis] > limits[axis]) {
      fail<ValueError>("{}: each axis of {} must be from 1 up to {}, but it is {}", name, what, Dims(limits), given);
    }
    extents[axis] = static_cast<unsigned>(given[axis]);
  }
  return extents;
}

int checked_shared_bytes(const std::string& name, int gpu, const ModuleFunction& function, std::int64_t bytes) {
  const int most = context(gpu).properties().max_shared_bytes - function.static_shared_bytes();
  if (bytes < 0 || bytes > most) {
    fail<ValueError>("{}: asked for {} bytes of dynamic shared memory, but can have from 0 to {}", name, bytes, most);
  }
  return static_cast<int>(bytes);
}

}  // namespace

Compilation compile_ptx(const std::string& source, const CompileOptions& options) {
  return compile_to(CodeKind::Ptx, "compile_ptx", source, options);
}

Compilation compile_cubin(const std::string& source, const CompileOptions& options) {
  return compile_to(CodeKind::Cubin, "compile_cubin", source, options);
}

LinkInput LinkInput::from_file(const std::string& path, std::optional<CodeKind> kind) {
  io::Reader reader("link", path);
  const io::Reader::Extent extent = reader.start_random_access();
  std::string code(static_cast<std::size_t>(extent.end - extent.begin), '\0');
  code.resize(reader.read_at(extent.begin, io::writable_bytes(code)));
  return {std::move(code), kind, path};
}

std::string link(const std::vector<LinkInput>& inputs, std::optional<Device> device) {
  const int gpu = gpu_index("link", device);
  std::string cubin;
  engine::run_blocking([&] { cubin = link_inputs(context(gpu), "link", inputs); });
  return cubin;
}

KernelArgument KernelArgument::from_bytes(std::span<const std::byte> bytes) {
  if (bytes.empty()) fail<ValueError>("KernelArgument: a value has at least one byte");
  KernelArgument argument;
  argument.bytes_.assign(bytes.begin(), bytes.end());
  return argument;
}

struct RawKernel::State {
  std::shared_ptr<ModuleState> module;
  std::string name;
  std::optional<std::vector<custom::Declaration>> declared = module->declared_parameters(name);

  /// `function` is valid as long as `loaded` lives.
  struct Found {
    int gpu;
    std::shared_ptr<const ModuleState::Loaded> loaded;
    ModuleFunction& function;
  };

  Found find(std::optional<Device> device) const {
    const int gpu = gpu_index(name.c_str(), device);
    std::shared_ptr<const ModuleState::Loaded> loaded = module->on(gpu);
    ModuleFunction* const function = loaded->module->function(context(gpu), name);
    if (function == nullptr) {
      fail<ValueError>("{}: there is no such kernel; declare it extern \"C\", or list it in name_expressions", name);
    }
    return {gpu, std::move(loaded), *function};
  }
};

RawKernel::RawKernel(std::string source, std::string name, RawOptions options) {
  // No symbol has these characters, so the name can only be an expression.
  if (name.find_first_of("<:") != std::string::npos && std::ranges::count(options.name_expressions, name) == 0) {
    options.name_expressions.push_back(name);
  }
  auto module = std::make_shared<ModuleState>(name, std::move(source), std::move(options), true);
  state_ = std::make_shared<State>(State{std::move(module), std::move(name)});
}

void RawKernel::operator()(const Dims& grid, const Dims& block, const std::vector<KernelArgument>& arguments,
                           const LaunchOptions& options) const {
  // These limits are the same on every GPU that CUDA 12 runs on.
  RawLaunch launch{.blocks = checked_extents(name(), "grid", grid, {2147483647, 65535, 65535}),
                   .threads = checked_extents(name(), "block", block, {1024, 1024, 64}),
                   .cooperative = state_->module->is_cooperative()};
  std::optional<Device> device = options.device;
  for (const KernelArgument& argument : arguments) {
    if (argument.array_) custom::join_device(name(), *argument.array_, device);
  }

  const State::Found kernel = state_->find(device);
  if (element_count(block) > kernel.function.max_threads()) {
    fail<ValueError>("{}: block is {}, but this kernel can have at most {} threads in one", name(), block,
                     kernel.function.max_threads());
  }
  launch.shared_bytes = checked_shared_bytes(name(), kernel.gpu, kernel.function, options.shared_mem);
  const bool count_is_declared = state_->declared && state_->declared->size() == arguments.size();
  const auto sizes = kernel.function.parameter_sizes(
      context(kernel.gpu), count_is_declared ? std::optional(arguments.size()) : std::nullopt);
  custom::RawArguments given(name(), arguments.size(), sizes, state_->declared);
  for (const KernelArgument& argument : arguments) {
    if (argument.array_) {
      given.add(*argument.array_);
    } else if (argument.number_) {
      given.add(*argument.number_);
    } else {
      given.add(std::span(argument.bytes_));
    }
  }

  for (const auto& [symbol, variable] : kernel.loaded->globals) given.targets.push_back(variable);
  // The engine takes the GPU from an array, and a kernel may have none.
  if (given.inputs.empty() && given.targets.empty()) {
    given.inputs.push_back(engine::allocate({}, {}, bool_, Device::cuda(kernel.gpu)));
  }
  const auto body = [&](Backend& backend, std::span<const void* const> read, std::span<void* const> written) {
    kernel.function.launch(context_of(backend), name(), launch, given.addresses(read, written));
  };
  engine::run_kernel_on(name(), given.inputs, given.targets, element_count(grid), body);
}

const std::string& RawKernel::name() const noexcept { return state_->name; }

std::string RawKernel::compile(std::optional<Device> device) const {
  return state_->find(device).loaded->module->log();
}

KernelAttributes RawKernel::attributes(std::optional<Device> device) const {
  const State::Found kernel = state_->find(device);
  const auto get = [&](int which) { return kernel.function.attribute(context(kernel.gpu), which); };
  return {.max_threads_per_block = get(constants::function_max_threads),
          .shared_size_bytes = get(constants::function_static_shared_bytes),
          .const_size_bytes = get(constants::function_constant_bytes),
          .local_size_bytes = get(constants::function_local_bytes),
          .num_regs = get(constants::function_registers),
          .ptx_version = get(constants::function_ptx_version),
          .binary_version = get(constants::function_binary_version),
          .cache_mode_ca = get(constants::function_cache_mode),
          .max_dynamic_shared_size_bytes = get(constants::function_dynamic_shared_bytes),
          .preferred_shared_memory_carveout = get(constants::function_shared_carveout)};
}

void RawKernel::set_max_dynamic_shared_size_bytes(std::int64_t bytes, std::optional<Device> device) const {
  const State::Found kernel = state_->find(device);
  kernel.function.set_attribute(context(kernel.gpu), constants::function_dynamic_shared_bytes,
                                checked_shared_bytes(name(), kernel.gpu, kernel.function, bytes));
}

void RawKernel::set_preferred_shared_memory_carveout(std::int64_t percent, std::optional<Device> device) const {
  if (percent < -1 || percent > 100)
    fail<ValueError>("{}: the carveout is a percentage or -1, not {}", name(), percent);
  const State::Found kernel = state_->find(device);
  kernel.function.set_attribute(context(kernel.gpu), constants::function_shared_carveout, static_cast<int>(percent));
}

RawModule::RawModule(std::string source, RawOptions options)
    : state_(std::make_shared<ModuleState>("RawModule", std::move(source), std::move(options), false)) {}

RawModule RawModule::from_code(std::string code, RawOptions options) {
  return from_inputs({{.code = std::move(code)}}, std::move(options));
}

RawModule RawModule::from_file(const std::string& path, RawOptions options) {
  return from_inputs({LinkInput::from_file(path)}, std::move(options));
}

RawModule RawModule::from_inputs(std::vector<LinkInput> inputs, RawOptions options) {
  if (!options.options.empty() || !options.name_expressions.empty() || !options.headers.empty()) {
    fail<ValueError>("RawModule: options, name_expressions and headers need CUDA source, but this code is compiled");
  }
  options.link.insert(options.link.begin(), std::move_iterator(inputs.begin()), std::move_iterator(inputs.end()));
  return RawModule(std::make_shared<ModuleState>("RawModule", std::nullopt, std::move(options), false));
}

std::string RawModule::compile(std::optional<Device> device) const {
  return state_->on(gpu_index("RawModule", device))->module->log();
}

RawKernel RawModule::get_function(const std::string& name, std::optional<Device> device) const {
  auto kernel = std::make_shared<RawKernel::State>(RawKernel::State{state_, name});
  kernel->find(device);
  return RawKernel(std::move(kernel));
}

Array RawModule::get_global(const std::string& name, DType dtype, std::optional<Device> device) const {
  const int gpu = gpu_index("get_global", device);
  const Array bytes = state_->global(gpu, name);
  const auto item_bytes = static_cast<std::int64_t>(itemsize(dtype));
  if (bytes.size() % item_bytes != 0 || engine::shared_address(bytes) % item_bytes != 0) {
    fail<ValueError>("get_global: '{}' has {} bytes, which are not whole, aligned elements of {}", name, bytes.size(),
                     dtype);
  }
  return engine::view_as(bytes, {.shape = bytes.size() / item_bytes, .strides = 1}, dtype);
}

void RawModule::unload() const { state_->unload(); }

}  // namespace strida::cuda
