// The driver's linker, modules and launches.
#include "cuda/modules.hpp"

#include <unordered_map>

#include "core/counters.hpp"
#include "core/fail.hpp"
#include "cuda/driver.hpp"
#include "cuda/images.hpp"
#include "cuda/kernel_cache.hpp"
#include "cuda/library.hpp"
#include "cuda/module_entry_points.hpp"
#include "strida/settings.hpp"

namespace strida::cuda {
namespace {

/// Only once the driver has started.
const ModuleApi& module_api() {
  static const ModuleApi instance = [] {
    const Library library = Library::find_driver().value();
    ModuleApi api;
    STRIDA_MODULE_ENTRY_POINTS(STRIDA_BIND_ENTRY_POINT)
    if (library.has("cuFuncGetParamInfo")) {
      STRIDA_RECENT_MODULE_ENTRY_POINTS(STRIDA_BIND_ENTRY_POINT)
    }
    return api;
  }();
  return instance;
}

/// The options that have the driver's compiler and linker explain a failure. The driver keeps pointers into it.
class ErrorLog {
 public:
  static constexpr unsigned count = 2;

  ErrorLog() = default;
  ErrorLog(const ErrorLog&) = delete;
  ErrorLog& operator=(const ErrorLog&) = delete;

  int* options() { return options_.data(); }
  void** values() { return values_.data(); }

  void check(Status status, std::string_view operation, const char* action) const {
    if (status == 0) return;
    if (status == constants::out_of_memory || status >= constants::first_fatal_status) {
      fail_with_status(driver(), status, action);
    }
    const char* reason = "unknown error";
    driver().error_text(status, &reason);
    throw CompileError(fmt::format("{}: cannot {}: {}", operation, action, reason != nullptr ? reason : ""),
                       text_.front() != '\0' || reason == nullptr ? text_.data() : reason);
  }

 private:
  static constexpr std::uintptr_t capacity = 16384;

  std::vector<char> text_ = std::vector<char>(capacity + 1);
  std::array<int, count> options_ = {constants::jit_error_log, constants::jit_error_log_size};
  std::array<void*, count> values_ = {text_.data(), reinterpret_cast<void*>(capacity)};  // NOLINT(*-no-int-to-ptr)
};

std::string run_linker(std::string_view operation, std::span<const LinkInput> inputs, std::span<const CodeKind> kinds) {
  const ModuleApi& api = module_api();
  ErrorLog log;
  Handle state = nullptr;
  check(driver(), api.create_link(ErrorLog::count, log.options(), log.values(), &state), "start the linker");
  const std::unique_ptr<void, decltype(api.destroy_link)> owner(state, api.destroy_link);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    std::string code = inputs[i].code;
    const std::size_t size = kinds[i] == CodeKind::Ptx ? std::char_traits<char>::length(code.c_str()) + 1 : code.size();
    const std::string name = inputs[i].name.empty() ? fmt::format("input {}", i) : inputs[i].name;
    log.check(api.add_to_link(state, static_cast<int>(kinds[i]), code.data(), size, name.c_str(), 0, nullptr, nullptr),
              operation, "link");
  }
  void* cubin = nullptr;
  std::size_t size = 0;
  log.check(api.complete_link(state, &cubin, &size), operation, "link");
  return {static_cast<const char*>(cubin), size};
}

std::shared_ptr<Module> load_program(Context& context, const UserSource& source, const UserProgram& program,
                                     std::span<const LinkInput> others) {
  UserBuild build = program.build();
  if (build.kind == CodeKind::Ptx || program.is_relocatable()) {
    std::vector<LinkInput> inputs = {{.code = build.code, .kind = build.kind, .name = source.options.name}};
    inputs.insert(inputs.end(), others.begin(), others.end());
    if (auto runtime = program.device_runtime_for(build)) inputs.push_back(*std::move(runtime));
    build.code = link_inputs(context, source.operation, inputs);
  }
  std::map<std::string, std::string> symbols;
  for (std::size_t i = 0; i < build.symbols.size(); ++i) symbols.emplace(source.name_expressions[i], build.symbols[i]);
  return std::make_shared<Module>(context, source.operation, build.code, std::move(build.log), std::move(symbols));
}

}  // namespace

std::string link_inputs(Context& context, std::string_view operation, std::span<const LinkInput> inputs) {
  if (inputs.empty()) fail<ValueError>("{}: there is nothing to link", operation);
  int version = 0;
  check(driver(), driver().version(&version), "query the driver");
  std::string key = fmt::format("linked by driver {} for {}\n", version, context.properties().architecture);
  std::vector<CodeKind> kinds;
  for (const LinkInput& input : inputs) {
    kinds.push_back(checked_kind(operation, input));
    key.append(fmt::format("{}\n", input.code.size())).append(input.code);
  }
  const KernelCache cache(cache_dir());
  if (const auto cached = cache.find(key)) {
    ++counters::kernels_loaded;
    return {cached->begin(), cached->end()};
  }
  std::string cubin;
  context.call_library([&] { cubin = run_linker(operation, inputs, kinds); });
  ++counters::kernels_compiled;
  cache.store(key, {cubin.begin(), cubin.end()});
  return cubin;
}

ModuleFunction::ModuleFunction(Context& context, Handle handle)
    : handle_(handle),
      max_threads_(attribute(context, constants::function_max_threads)),
      static_shared_bytes_(attribute(context, constants::function_static_shared_bytes)),
      dynamic_shared_bytes_(attribute(context, constants::function_dynamic_shared_bytes)) {}

std::optional<std::vector<std::size_t>> ModuleFunction::parameter_sizes(Context& context,
                                                                        std::optional<std::size_t> known_count) {
  const auto get_parameter = module_api().get_parameter;
  if (get_parameter == nullptr) return std::nullopt;
  const std::scoped_lock lock(mutex_);
  while (!has_all_sizes_ && sizes_.size() != known_count) {
    std::size_t offset = 0;
    std::size_t size = 0;
    Status status = 0;
    context.call_library([&] { status = get_parameter(handle_, sizes_.size(), &offset, &size); });
    has_all_sizes_ = status == constants::invalid_value;
    if (status == 0) sizes_.push_back(size);
    if (status != 0 && !has_all_sizes_) return std::nullopt;
  }
  return sizes_;
}

int ModuleFunction::attribute(Context& context, int which) const {
  int value = 0;
  context.call_library(
      [&] { check(driver(), module_api().get_function_attribute(&value, which, handle_), "query a kernel"); });
  return value;
}

void ModuleFunction::set_attribute(Context& context, int which, int value) {
  const std::scoped_lock lock(mutex_);
  context.call_library(
      [&] { check(driver(), driver().set_function_attribute(handle_, which, value), "set a kernel's attribute"); });
  if (which == constants::function_dynamic_shared_bytes) dynamic_shared_bytes_ = value;
}

void ModuleFunction::launch(Context& context, std::string_view operation, const RawLaunch& launch,
                            std::vector<void*> arguments) {
  const std::scoped_lock lock(mutex_);
  if (!has_all_sizes_) {
    // The driver reads an address for each parameter, however few the caller gave.
    static std::array<std::byte, 32768> zeros{};
    arguments.resize(arguments.size() + 1024, zeros.data());
  }
  OverlapAttribute cooperative{.id = constants::launch_cooperative};
  const LaunchConfig config{.blocks = launch.blocks,
                            .threads = launch.threads,
                            .shared_bytes = static_cast<unsigned>(launch.shared_bytes),
                            .stream = context.stream(),
                            .attributes = &cooperative,
                            .attribute_count = launch.cooperative ? 1U : 0U};
  if (launch.shared_bytes > dynamic_shared_bytes_) {
    set_attribute(context, constants::function_dynamic_shared_bytes, launch.shared_bytes);
  }
  context.call_library([&] {
    const Status status = driver().launch(&config, handle_, arguments.data(), nullptr);
    if (status != 0) fail_with_status(driver(), status, fmt::format("launch {}", operation).c_str());
  });
}

Module::Module(Context& context, std::string_view operation, const std::string& image, std::string log,
               std::map<std::string, std::string> symbols)
    : device_(context.device().index()), log_(std::move(log)), symbols_(std::move(symbols)) {
  context.call_library([&] {
    check(driver(), driver().get_context(&driver_context_), "query the current context");
    ErrorLog errors;
    errors.check(module_api().load(&handle_, image.data(), ErrorLog::count, errors.options(), errors.values()),
                 operation, "load the code");
  });
}

Module::~Module() {
  try {
    const ContextScope scope({.api = driver(), .handle = driver_context_, .device = device_});
    driver().wait_for_context();
    module_api().unload(handle_);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): after a fork or at exit, the module is gone
  }
}

const char* Module::symbol_of(const std::string& name) const {
  const auto found = symbols_.find(name);
  if (found != symbols_.end()) return found->second.c_str();
  return name.empty() || name.find('\0') != std::string::npos ? nullptr : name.c_str();
}

ModuleFunction* Module::function(Context& context, const std::string& name) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = functions_.find(name); found != functions_.end()) return &found->second;
  const char* const symbol = symbol_of(name);
  if (symbol == nullptr) return nullptr;
  Handle function = nullptr;
  Status status = 0;
  context.call_library([&] {
    status = driver().get_function(&function, handle_, symbol);
    if (status != constants::not_found) check(driver(), status, "load a kernel");
  });
  return status == 0 ? &functions_.try_emplace(name, context, function).first->second : nullptr;
}

std::span<std::byte> Module::global(Context& context, const std::string& name) const {
  const char* const symbol = symbol_of(name);
  if (symbol == nullptr) return {};
  std::span<std::byte> memory;
  context.call_library([&] {
    void* data = nullptr;
    std::size_t bytes = 0;
    const Status status = module_api().get_global(&data, &bytes, handle_, symbol);
    if (status == constants::not_found) return;
    check(driver(), status, "find a variable");
    memory = {static_cast<std::byte*>(data), bytes};
  });
  return memory;
}

std::shared_ptr<Module> load_module(Context& context, std::string_view operation, std::span<const LinkInput> inputs) {
  if (inputs.size() == 1) {
    const CodeKind kind = checked_kind(operation, inputs[0]);
    if (kind == CodeKind::Cubin || kind == CodeKind::Fatbin) {
      return std::make_shared<Module>(context, operation, inputs[0].code);
    }
  }
  return std::make_shared<Module>(context, operation, link_inputs(context, operation, inputs));
}

std::shared_ptr<Module> build_module(Context& context, UserSource source, std::span<const LinkInput> others) {
  source.options.arch = context.properties().architecture;
  if (!others.empty() && !UserProgram(source).is_relocatable()) source.options.options.emplace_back("-rdc=true");
  return load_program(context, source, UserProgram(source), others);
}

std::shared_ptr<Module> shared_module(Context& context, UserSource source) {
  static auto& mutex = *new std::mutex;
  static auto& modules = *new std::unordered_map<std::string, std::shared_ptr<Module>>;

  source.options.arch = context.properties().architecture;
  const UserProgram program(source);
  if (!program.key()) return load_program(context, source, program, {});
  const std::string key = fmt::format("{} {}", context.device(), *program.key());
  {
    const std::scoped_lock lock(mutex);
    if (const auto found = modules.find(key); found != modules.end()) return found->second;
  }
  const std::shared_ptr<Module> module = load_program(context, source, program, {});
  const std::scoped_lock lock(mutex);
  return modules.emplace(key, module).first->second;
}

}  // namespace strida::cuda
