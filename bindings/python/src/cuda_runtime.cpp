// What `strida.cuda`'s devices, streams, events and memory pools are made from.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>

#include "define.hpp"
#include "interpreter.hpp"
#include "parts.hpp"
#include "strida/cuda.hpp"

namespace strida::python {
namespace {

using cuda::Event;
using cuda::Stream;
using std::optional;

// Its filters may turn the warning into an exception.
void warn_in_python(const char* message) {
  const nb::gil_scoped_acquire lock;
  const nb::object category = nb::module_::import_("strida.exceptions").attr("SyncWarning");
  if (PyErr_WarnEx(category.ptr(), message, 1) < 0) throw nb::python_error();
}

template <cuda::Version (*function)()>
std::pair<int, int> version() {
  const cuda::Version found = function();
  return {found.major, found.minor};
}

nb::dict properties(optional<Device> device) {
  const cuda::Properties gpu = cuda::properties(device);
  nb::dict fields;
  fields["name"] = gpu.name;
  fields["architecture"] = gpu.architecture;
  fields["capability"] = nb::make_tuple(gpu.capability_major, gpu.capability_minor);
  fields["memory_bytes"] = gpu.memory_bytes;
  fields["l2_cache_bytes"] = gpu.l2_cache_bytes;
  fields["multiprocessors"] = gpu.multiprocessors;
  fields["warp_size"] = gpu.warp_size;
  fields["max_threads_per_block"] = gpu.max_threads_per_block;
  fields["max_shared_bytes"] = gpu.max_shared_bytes;
  return fields;
}

int attribute(std::int64_t number, optional<Device> device) {
  return cuda::device_attribute(std::in_range<int>(number) ? static_cast<int>(number) : -1, device);
}

Stream wrap_stream(std::int64_t handle, optional<Device> device, nb::handle owner) {
  if (handle < 0) fail<ValueError>("Stream.wrap", "the handle " + std::to_string(handle) + " is negative");
  std::shared_ptr<void> hold;
  if (!owner.is_none()) hold = {owner.inc_ref().ptr(), [drop = reference_dropper(owner.ptr())](void*) { drop(); }};
  return Stream::wrap(static_cast<std::uintptr_t>(handle), device, hold);
}

void define_devices(nb::module_& module) {
  module.def("_cuda_is_available", [] { return cuda::is_available(); });
  module.def("_cuda_unavailable_reason", cuda::unavailable_reason);
  module.def("_cuda_device_count", [] { return cuda::device_count(); });
  module.def("_cuda_current_device", cuda::current_device);
  define(module, {"_cuda_set_current_device", "set_current_device"}, "", cuda::set_current_device, "device"_a.none());
  define(module, {"_cuda_properties", "properties"}, "", properties, "device"_a.none(),
         nb::sig("def _cuda_properties(device: Device | str | None) -> dict[str, Any]"));
  define(module, {"_cuda_device_attribute", "device_attribute"}, "", attribute, "number"_a.none(), "device"_a.none());
  define(module, {"_cuda_free_bytes", "free_bytes"}, "", cuda::free_bytes, "device"_a.none());
  module.def("_cuda_driver_version", version<cuda::driver_version>);
  module.def("_cuda_nvrtc_version", version<cuda::nvrtc_version>);
  module.def("_cuda_cublas_version", version<cuda::cublas_version>);
  module.def("_cuda_cusolver_version", version<cuda::cusolver_version>);
  module.def("_cuda_cudnn_version", version<cuda::cudnn_version>);
}

void define_settings(nb::module_& module) {
  module.def("_cuda_tf32_enabled", cuda::tf32_enabled);
  define(module, {"_cuda_set_tf32_enabled", "set_tf32_enabled"}, "", cuda::set_tf32_enabled, "enabled"_a.none());
  module.def("_cuda_sync_warnings_enabled", cuda::sync_warnings_enabled);
  define(module, {"_cuda_set_sync_warnings_enabled", "set_sync_warnings_enabled"}, "", cuda::set_sync_warnings_enabled,
         "enabled"_a.none());
  cuda::set_sync_warning_handler(warn_in_python);
  module.def(
      "_cuda_add_library_dirs",
      [](const nb::list& folders) {
        std::vector<std::string> paths;
        for (const nb::handle folder : folders) paths.push_back(to_path({"add_library_dirs"}, folder).bytes);
        cuda::add_library_dirs(paths);
      },
      nb::sig("def _cuda_add_library_dirs(folders: list[str], /) -> None"));
}

void define_streams(nb::module_& module) {
  nb::class_<Stream> stream(module, "_Stream", "The handle inside `strida.cuda.Stream`.");
  nb::class_<Event>(module, "_Event", "The handle inside `strida.cuda.Event`.")
      .def(
          "__init__", [](Event* self, bool timing) { new (self) Event({.timing = timing}); }, "timing"_a)
      .def("record", &Event::record, "stream"_a.none())
      .def("synchronize", &Event::synchronize)
      .def("query", &Event::query)
      .def("handle", &Event::handle)
      .def("elapsed_ms", cuda::elapsed_ms, "end"_a);
  stream.def("device", &Stream::device)
      .def("handle", &Stream::handle)
      .def("synchronize", &Stream::synchronize)
      .def("query", &Stream::query)
      .def("wait_for_event", nb::overload_cast<const Event&>(&Stream::wait, nb::const_), "event"_a)
      .def("wait_for_stream", nb::overload_cast<const Stream&>(&Stream::wait, nb::const_), "stream"_a)
      .def("make_current", cuda::set_current_stream);
  define(
      module, {"_cuda_new_stream", "Stream"}, "", [](optional<Device> device) { return Stream(device); },
      "device"_a.none());
  define(module, {"_cuda_wrap_stream", "Stream.wrap"}, "", wrap_stream, "handle"_a, "device"_a.none(),
         "owner"_a.none());
  define(module, {"_cuda_default_stream", "default_stream"}, "", cuda::default_stream, "device"_a.none());
  define(module, {"_cuda_current_stream", "current_stream"}, "", cuda::current_stream, "device"_a.none());
}

void define_memory_pool(nb::module_& module) {
  nb::class_<MemoryPool>(module, "MemoryPool", "One device's allocator, which keeps released memory for reuse.")
      .def_prop_ro("device", &MemoryPool::device, "Whose memory it is.")
      .def("used_bytes", &MemoryPool::used_bytes,
           "What arrays and workspace occupy, with each block's size rounded up.")
      .def("cached_bytes", &MemoryPool::cached_bytes, "What the pool has taken from the system and nothing uses.")
      .def("cached_blocks", &MemoryPool::cached_blocks, "How many released blocks are ready to be handed out again.")
      .def("peak_bytes", &MemoryPool::peak_bytes, "The highest that `used_bytes` has been.")
      .def("reset_peak", &MemoryPool::reset_peak, "Sets the peak to the bytes now in use.")
      .def("release", &MemoryPool::release, "Gives the cached memory back to the system.")
      .def("limit", &MemoryPool::limit, "The most that `used_bytes` may reach, or None.")
      .def(
          "set_limit",
          [](const MemoryPool& self, Passed<optional<std::int64_t>> bytes) {
            self.set_limit(Parameter<optional<std::int64_t>>::convert({"set_limit"}, bytes.object));
          },
          "bytes"_a.none(),
          "Makes an allocation beyond so many used bytes an `OutOfMemoryError`. None lifts the limit.")
      .def("enabled", &MemoryPool::enabled, "Whether released memory is kept for reuse.")
      .def(
          "set_enabled",
          [](const MemoryPool& self, Passed<bool> enabled) {
            self.set_enabled(to_truth({"set_enabled"}, enabled.object));
          },
          "enabled"_a, "With False, each block goes back to the system when its array dies. That is slow.")
      .def("__repr__", [](const MemoryPool& self) {
        return "<MemoryPool on " + to_string(self.device()) + ": " + std::to_string(self.used_bytes()) +
               " bytes used, " + std::to_string(self.cached_bytes()) + " cached>";
      });
  define(module, "memory_pool", "The allocator of `device`, or of the default device.", strida::memory_pool,
         "device"_a = nb::none());
  define(module, {"_cuda_memory_pool", "memory_pool"}, "", cuda::memory_pool, "device"_a.none());
}

}  // namespace

void bind_cuda_runtime(nb::module_& module) {
  define_devices(module);
  define_settings(module);
  define_streams(module);
  define_memory_pool(module);
}

}  // namespace strida::python
