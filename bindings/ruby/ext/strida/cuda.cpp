// GPUs, their memory pools, and the caller's own CUDA code.
#include "strida/cuda.hpp"

#include "define.hpp"
#include "parts.hpp"
#include "strida/cuda_compiler.hpp"
#include "strida/cuda_kernels.hpp"
#include "strida/memory.hpp"

namespace strida::ruby {
namespace {

Dims numbers_of(cuda::Version version) { return {version.major, version.minor}; }

// The library may wait without the GVL, when Ruby cannot be called. So the warning is kept for Ruby to ask for.
thread_local bool has_waited = false;

void define_devices() {
  define("gpu_count", [] { return cuda::device_count(); });
  define("gpu_unavailable_reason", [] { return cuda::unavailable_reason(); });
  define("driver_version", [] { return numbers_of(cuda::driver_version()); });
  define("nvrtc_version", [] { return numbers_of(cuda::nvrtc_version()); });
  define("gpu_attribute", [](int attribute, Device device) { return cuda::device_attribute(attribute, device); });
  define("gpu_context", [](Device device) { return cuda::context_handle(device); });
  define("watch_waits", [] {
    cuda::set_sync_warning_handler([](const char* /*message*/) { has_waited = true; });
    cuda::set_sync_warnings_enabled(true);
  });
  define("waited?", [] { return std::exchange(has_waited, false); });
}

void define_pools() {
  define("pool_enabled?", [](Device device) { return MemoryPool(device).enabled(); });
  define("enable_pool", [](Device device, bool enabled) { MemoryPool(device).set_enabled(enabled); });
  define("release_pool", [](Device device) { MemoryPool(device).release(); });
  define("pool_used_bytes", [](Device device) { return MemoryPool(device).used_bytes(); });
  define("pool_cached_bytes", [](Device device) { return MemoryPool(device).cached_bytes(); });
  define("pool_cached_blocks", [](Device device) { return MemoryPool(device).cached_blocks(); });
}

void define_compilation() {
  // Gives the PTX, or nil if the source is at fault, and the log.
  define("compile_ptx", [](const std::string& source, const std::string& name, const std::vector<std::string>& flags,
                           const std::vector<std::vector<std::string>>& headers) {
    using Outcome = std::vector<std::optional<std::string>>;
    cuda::CompileOptions options{.options = flags, .name = name};
    for (const auto& header : headers) options.headers.push_back({.name = header.at(0), .source = header.at(1)});
    try {
      const cuda::Compilation result = cuda::compile_ptx(source, options);
      return Outcome{result.code, result.log};
    } catch (const cuda::CompileError& error) {
      return Outcome{std::nullopt, error.log()};
    }
  });
  // Each input is its `CUjitInputType`, which CodeKind follows, its bytes and its name.
  define("link", [](const std::vector<std::vector<Object>>& triples, Device device) {
    std::vector<cuda::LinkInput> inputs;
    inputs.reserve(triples.size());
    for (const auto& triple : triples) {
      inputs.push_back({.code = from_ruby<std::string>(triple.at(1).value),
                        .kind = static_cast<cuda::CodeKind>(from_ruby<int>(triple.at(0).value)),
                        .name = from_ruby<std::string>(triple.at(2).value)});
    }
    return Bytes{cuda::link(inputs, device)};
  });
}

// A `Strida::NativeModule` holds a RawModule, which is unloaded when the object is collected.
VALUE module_class = Qnil;
const rb_data_type_t module_type = [] {
  rb_data_type_t type{};
  type.wrap_struct_name = "Strida::NativeModule";
  type.function.dfree = [](void* module) { delete static_cast<cuda::RawModule*>(module); };
  type.flags = RUBY_TYPED_FREE_IMMEDIATELY | RUBY_TYPED_WB_PROTECTED | RUBY_TYPED_FROZEN_SHAREABLE;
  return type;
}();

cuda::RawModule module_in(Object object) {
  if (rb_typeddata_is_kind_of(object.value, &module_type) == 0) fail_to_convert(object.value, "a Strida::NativeModule");
  return *static_cast<const cuda::RawModule*>(RTYPEDDATA_DATA(object.value));
}

cuda::KernelArgument kernel_argument(VALUE object) {
  if (const Array* array = find_array(object)) return *array;
  if (!RB_TYPE_P(object, T_STRING)) return from_ruby<Scalar>(object);
  const auto bytes = from_ruby<std::string>(object);
  return cuda::KernelArgument::from_bytes(std::as_bytes(std::span(bytes)));
}

void define_modules() {
  module_class = rb_define_class_under(rb_define_module("Strida"), "NativeModule", rb_cObject);
  rb_gc_register_mark_object(module_class);
  rb_undef_alloc_func(module_class);
  define("load_module", [](const std::string& code, Device device) {
    const auto module = cuda::RawModule::from_code(code);
    module.compile(device);
    const VALUE object =
        protect([] { return rb_obj_freeze(rb_data_typed_object_wrap(module_class, nullptr, &module_type)); });
    RTYPEDDATA_DATA(object) = new cuda::RawModule(module);
    return Object{object};
  });
  define("unload_module", [](Object module) { module_in(module).unload(); });
  define("module_global", [](Object module, const std::string& name, Device device) {
    return module_in(module).get_global(name, uint8, device);
  });
  define("find_kernel",
         [](Object module, const std::string& name, Device device) { module_in(module).get_function(name, device); });
  define("launch", [](Object module, const std::string& name, Device device, const Dims& grid, const Dims& block,
                      const std::vector<Object>& objects, std::int64_t shared_bytes) {
    std::vector<cuda::KernelArgument> arguments;
    arguments.reserve(objects.size());
    for (const Object object : objects) arguments.push_back(kernel_argument(object.value));
    const cuda::RawKernel kernel = module_in(module).get_function(name, device);
    kernel(grid, block, arguments, {.shared_mem = shared_bytes, .device = device});
  });
}

}  // namespace

void define_cuda() {
  define_devices();
  define_pools();
  define_compilation();
  define_modules();
}

}  // namespace strida::ruby
