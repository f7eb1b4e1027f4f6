// Starting, awaiting and inspecting deferred work, and the process-wide settings.
#include "strida/control.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <limits>

#include "define.hpp"
#include "parts.hpp"
#include "strida/installation.hpp"
#include "strida/settings.hpp"

namespace strida::python {
namespace {

using std::optional;

// Arguments are arrays, or lists and tuples of them, so that a function's results can be passed as they come.
std::vector<Array> gather(const char* operation, std::span<PyObject* const> objects) {
  std::vector<Array> arrays;
  arrays.reserve(objects.size());
  for (PyObject* object : objects) {
    if (PyList_Check(object) || PyTuple_Check(object)) {
      for (const nb::handle entry : nb::handle(object)) arrays.push_back(to_held({operation}, entry).array());
    } else {
      arrays.push_back(to_held({operation}, object).array());
    }
  }
  return arrays;
}

PyObject* evaluate(PyObject* /*module*/, PyObject* const* objects, Py_ssize_t count) {
  return guarded([&] {
    if (count == 1 && is_array(objects[0])) {
      eval(std::span<const Array>(&unbox(objects[0]), 1));
    } else {
      eval(std::span<const Array>(gather("eval", {objects, static_cast<std::size_t>(count)})));
    }
    return Py_NewRef(Py_None);
  });
}

std::array raw_functions = {
    PyMethodDef{"eval", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(evaluate)), METH_FASTCALL,
                "eval(*arrays)\n--\n\nStarts the work that puts these arrays in memory. It does not wait for a GPU.\n\n"
                "No program needs this for correctness, memory or speed. Arrays given together can share a kernel."},
    PyMethodDef{},
};

nb::dict counters() {
  const Stats now = stats();
  nb::dict result;
  result["kernels_launched"] = now.kernels_launched;
  result["kernels_compiled"] = now.kernels_compiled;
  result["kernels_loaded"] = now.kernels_loaded;
  result["bytes_in_use"] = now.bytes_in_use;
  result["peak_bytes"] = now.peak_bytes;
  return result;
}

void define_inspection(nb::module_& module) {
  nb::class_<KernelInfo>(module, "KernelInfo", "One kernel of a plan, as `explain` describes it.")
      .def_ro("kind", &KernelInfo::kind, "'map', 'reduce' or 'row'.")
      .def_ro("device", &KernelInfo::device, nb::rv_policy::copy, "Where it runs.")
      .def_ro("shape", &KernelInfo::shape, "The loops that it runs, after neighbouring axes are merged.")
      .def_ro("operations", &KernelInfo::operations, "The names of its operations, in order.")
      .def_ro("inputs", &KernelInfo::inputs, "How many arrays it reads.")
      .def_ro("outputs", &KernelInfo::outputs, "How many arrays it writes.")
      .def_ro("bytes_read", &KernelInfo::bytes_read, "The bytes that it reads.")
      .def_ro("bytes_written", &KernelInfo::bytes_written, "The bytes that it writes.")
      .def("__repr__", [](const KernelInfo& kernel) { return to_string(kernel); });
  module.def(
      "explain",
      [](const nb::args& objects) {
        return explain(
            std::span<const Array>(gather("explain", {PySequence_Fast_ITEMS(objects.ptr()), objects.size()})));
      },
      "The kernels that `eval` would run for these arrays. It runs nothing.",
      nb::sig("def explain(*arrays: Array | Sequence[Array]) -> list[KernelInfo]"));
  module.def(
      "stats", counters,
      "Counters for the whole process, over all devices.\n\n"
      "The keys are `kernels_launched`, `kernels_compiled` (by the GPU compiler), `kernels_loaded` (from the disk "
      "cache), `bytes_in_use` and `peak_bytes`.",
      nb::sig("def stats() -> dict[str, int]"));
  module.def("reset_stats", reset_stats, "Sets the kernel counts to zero, and the peak to the bytes now in use.");
}

int clamp_to_int(std::int64_t value) {
  return static_cast<int>(
      std::clamp<std::int64_t>(value, std::numeric_limits<int>::min(), std::numeric_limits<int>::max()));
}

nb::str path_text(const std::string& path) {
  return nb::borrow<nb::str>(owned(PyUnicode_DecodeFSDefault(path.c_str())));
}

void define_installation(nb::module_& module) {
  module.def(
      "_build_info",
      [] {
        const BuildInfo info = build_info();
        nb::dict result;
        result["version"] = info.version;
        result["compiler"] = info.compiler;
        result["simd_target"] = info.simd_target;
        result["blas"] = info.blas;
        result["blas_path"] = path_text(info.blas_path);
        return result;
      },
      nb::sig("def _build_info() -> dict[str, str]"));
  module.def(
      "_cuda_libraries",
      [] {
        nb::list rows;
        for (const auto& [name, version, path, problem] : cuda::libraries()) {
          const auto number = version ? std::to_string(version->major) + "." + std::to_string(version->minor) : "";
          rows.append(nb::make_tuple(name, number, path_text(path), path_text(problem)));
        }
        return rows;
      },
      nb::sig("def _cuda_libraries() -> list[tuple[str, str, str, str]]"));
}

void define_settings(nb::module_& module) {
  module.def("default_device", default_device, "Where new arrays go unless told otherwise (`STRIDA_DEVICE`).");
  define(module, "set_default_device", "Sets where new arrays go unless told otherwise.", set_default_device,
         "device"_a);
  module.def("fusion_enabled", fusion_enabled, "Whether operations are deferred and fused (`STRIDA_FUSION`).");
  define(module, "set_fusion_enabled", "With False, each operation runs as its own kernel.", set_fusion_enabled,
         "enabled"_a);
  module.def("num_threads", num_threads, "How many threads run a CPU kernel (`STRIDA_NUM_THREADS`).");
  define(
      module, "set_num_threads", "Sets how many threads run a CPU kernel.",
      [](std::int64_t count) { set_num_threads(clamp_to_int(count)); }, "count"_a);
  module.def(
      "cache_dir", [] { return path_text(cache_dir()); }, "The folder of compiled GPU kernels (`STRIDA_CACHE_DIR`).");
  define(
      module, "set_cache_dir", "Sets the folder of compiled GPU kernels.",
      [](const Path& path) { set_cache_dir(path.bytes); }, "path"_a);
  module.def("log_enabled", log_enabled, "Whether each kernel writes one line to standard error (`STRIDA_LOG`).");
  define(module, "set_log_enabled", "With True, each kernel writes one line to standard error.", set_log_enabled,
         "enabled"_a);
  module.def("precompile_architecture", precompile_architecture,
             "The GPU architecture that fused CPU kernels are also compiled for, or '' (`STRIDA_PRECOMPILE`).");
  define(module, "set_precompile_architecture",
         "Has each fused CPU kernel also compiled for a GPU such as 'sm_90', into the cache folder; '' stops it.",
         set_precompile_architecture, "architecture"_a);
}

}  // namespace

void bind_control(nb::module_& module) {
  if (PyModule_AddFunctions(module.ptr(), raw_functions.data()) < 0) throw nb::python_error();
  define(
      module, "synchronize",
      "Starts every pending array that the program holds on `device`, or on any device, and waits for them.",
      [](optional<Device> device) { device ? synchronize(*device) : synchronize(); }, "device"_a = nb::none());
  define_inspection(module);
  define_installation(module);
  define_settings(module);
}

}  // namespace strida::python
