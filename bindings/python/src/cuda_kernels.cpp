// What the classes of `strida._cuda_kernels` are made from.
#include "strida/cuda_kernels.hpp"

#include <nanobind/stl/string.h>

#include "define.hpp"
#include "parts.hpp"
#include "strida/cuda.hpp"

namespace strida::python {
namespace {

using nb::handle;

std::vector<std::string> to_texts(const Call& call, handle object) {
  if (!PyList_Check(object.ptr()) && !PyTuple_Check(object.ptr())) reject(call.name, "a tuple of strings", object);
  std::vector<std::string> texts;
  for (const handle entry : nb::tuple(object)) texts.push_back(to_text(call, entry));
  return texts;
}

std::vector<cuda::Header> to_headers(const Call& call, handle object) {
  std::vector<cuda::Header> headers;
  if (object.is_none()) return headers;
  if (!PyDict_Check(object.ptr())) reject(call.name, "a dict from each header's name to its source", object);
  for (const auto [name, source] : nb::borrow<nb::dict>(object)) {
    headers.push_back({to_text(call, name), to_text(call, source)});
  }
  return headers;
}

/// Each is bytes, PTX text or a path. A string of one line can only be a path.
std::vector<cuda::LinkInput> to_link_inputs(const Call& call, handle object) {
  if (!PyList_Check(object.ptr()) && !PyTuple_Check(object.ptr())) reject(call.name, "a list of code or paths", object);
  std::vector<cuda::LinkInput> inputs;
  for (const handle entry : nb::tuple(object)) {
    if (PyObject_CheckBuffer(entry.ptr()) != 0) {
      const nb::bytes code(entry);
      inputs.push_back({.code = {code.c_str(), code.size()}});
    } else if (PyUnicode_Check(entry.ptr()) && to_text(call, entry).find('\n') != std::string::npos) {
      inputs.push_back({.code = to_text(call, entry)});
    } else {
      inputs.push_back(cuda::LinkInput::from_file(to_path(call, entry).bytes));
    }
  }
  return inputs;
}

cuda::RawOptions to_raw_options(const Call& call, handle options, handle names, handle headers, handle link,
                                handle cooperative) {
  return {to_texts(call, options), to_texts(call, names), to_headers(call, headers), to_link_inputs(call, link),
          to_truth(call, cooperative)};
}

template <class T>
std::optional<T> if_given(const Call& call, handle object) {
  return Parameter<std::optional<T>>::convert(call, object);
}

nb::bytes to_bytes(const std::string& text) { return nb::bytes(text.data(), text.size()); }

/// Calls an elementwise or reduction kernel with its inputs, which its outputs may follow.
template <class Kernel, class Options>
nb::list call_generated(const Kernel& kernel, const nb::tuple& arguments, Options options) {
  const Call call{kernel.name().c_str(), {PySequence_Fast_ITEMS(arguments.ptr()), arguments.size()}};
  const std::span given = call.arguments.first(std::min<std::size_t>(kernel.nin(), arguments.size()));
  const std::span outputs = call.arguments.subspan(given.size());
  for (const handle output : outputs) options.out.push_back(to_held(call, output).array());

  std::vector<Array> converted(given.size());
  std::vector<Operand> inputs;
  inputs.reserve(given.size());
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (is_array(given[i]) || as_number(given[i])) {
      inputs.push_back(to_operand(call, given[i], converted[i]));
    } else {
      converted[i] = to_array(call, given[i], {.device = call.device() ? *call.device() : cuda::current_device()});
      inputs.emplace_back(converted[i]);
    }
  }
  std::vector<Array> results = kernel(inputs, options);
  nb::list objects;
  for (std::size_t i = 0; i < results.size(); ++i) {
    objects.append(outputs.empty() ? computed(std::move(results[i])).object : nb::borrow(outputs[i]));
  }
  return objects;
}

cuda::KernelArgument to_kernel_argument(const Call& call, handle object) {
  if (is_array(object)) return unbox(object);
  if (const auto number = as_number(object)) return *number;
  if (object.is_none()) return cuda::KernelArgument::by_value<const void*>(nullptr);
  // NumPy's structured scalars, its arrays of one element and ctypes' structures are C structs.
  const bool is_many = is_ndarray(object) && nb::cast<std::int64_t>(object.attr("size")) != 1;
  if (is_many || PyObject_CheckBuffer(object.ptr()) == 0) {
    reject(call.name, "a Strida array, a number, or the bytes of a struct", object);
  }
  const nb::object bytes = owned(PyBytes_FromObject(object.ptr()));
  return cuda::KernelArgument::from_bytes(
      std::as_bytes(std::span(PyBytes_AS_STRING(bytes.ptr()), static_cast<std::size_t>(Py_SIZE(bytes.ptr())))));
}

void launch(const cuda::RawKernel& kernel, handle grid, handle block, handle arguments, handle shared_mem) {
  const Call call{kernel.name().c_str()};
  if (!PyList_Check(arguments.ptr()) && !PyTuple_Check(arguments.ptr())) {
    reject(call.name, "a tuple of arguments", arguments);
  }
  std::vector<cuda::KernelArgument> converted;
  converted.reserve(nb::len(arguments));
  for (const handle argument : nb::tuple(arguments)) converted.push_back(to_kernel_argument(call, argument));
  kernel(to_dims(call, grid), to_dims(call, block), converted, {.shared_mem = to_integer(call, shared_mem)});
}

nb::dict attributes_of(const cuda::RawKernel& kernel) {
  const cuda::KernelAttributes found = kernel.attributes();
  nb::dict values;
  values["max_threads_per_block"] = found.max_threads_per_block;
  values["shared_size_bytes"] = found.shared_size_bytes;
  values["const_size_bytes"] = found.const_size_bytes;
  values["local_size_bytes"] = found.local_size_bytes;
  values["num_regs"] = found.num_regs;
  values["ptx_version"] = found.ptx_version;
  values["binary_version"] = found.binary_version;
  values["cache_mode_ca"] = found.cache_mode_ca;
  values["max_dynamic_shared_size_bytes"] = found.max_dynamic_shared_size_bytes;
  values["preferred_shared_memory_carveout"] = found.preferred_shared_memory_carveout;
  return values;
}

void bind_generated(nb::module_& module) {
  nb::class_<cuda::ElementwiseKernel>(module, "ElementwiseKernel")
      .def(nb::new_([](const nb::args& a) {
        const Call call{"ElementwiseKernel"};
        const auto text = [&](std::size_t i) { return to_text(call, a[i]); };
        return cuda::ElementwiseKernel(
            text(0), text(1), text(2),
            {text(3), to_truth(call, a[4]), text(5), text(6), text(7), to_texts(call, a[8])});
      }))
      .def_prop_ro("nin", &cuda::ElementwiseKernel::nin)
      .def_prop_ro("nout", &cuda::ElementwiseKernel::nout)
      .def(
          "run",
          [](const cuda::ElementwiseKernel& kernel, const nb::tuple& arguments, handle size, handle block_size) {
            const Call call{kernel.name().c_str()};
            return call_generated(kernel, arguments,
                                  cuda::ElementwiseCallOptions{.size = if_given<std::int64_t>(call, size),
                                                               .block_size = if_given<std::int64_t>(call, block_size)});
          },
          "arguments"_a, "size"_a.none(), "block_size"_a.none());

  nb::class_<cuda::ReductionKernel>(module, "ReductionKernel")
      .def(nb::new_([](const nb::args& a) {
        const Call call{"ReductionKernel"};
        const auto text = [&](std::size_t i) { return to_text(call, a[i]); };
        return cuda::ReductionKernel(text(0), text(1), text(2), text(3), text(4), text(5),
                                     {text(6), text(7), text(8), to_texts(call, a[9])});
      }))
      .def_prop_ro("nin", &cuda::ReductionKernel::nin)
      .def_prop_ro("nout", &cuda::ReductionKernel::nout)
      .def(
          "run",
          [](const cuda::ReductionKernel& kernel, const nb::tuple& arguments, handle axis, handle keepdims) {
            const Call call{kernel.name().c_str()};
            return call_generated(
                kernel, arguments,
                cuda::ReductionCallOptions{.axis = if_given<Dims>(call, axis), .keepdims = to_truth(call, keepdims)});
          },
          "arguments"_a, "axis"_a.none(), "keepdims"_a.none());
}

void bind_raw(nb::module_& module) {
  nb::class_<cuda::RawKernel>(module, "RawKernel")
      .def(nb::new_([](const nb::args& a) {
        const Call call{"RawKernel"};
        return cuda::RawKernel(to_text(call, a[0]), to_text(call, a[1]),
                               to_raw_options(call, a[2], a[3], a[4], a[5], a[6]));
      }))
      .def("launch", launch, "grid"_a.none(), "block"_a.none(), "arguments"_a.none(), "shared_mem"_a.none())
      .def("compile", [](const cuda::RawKernel& kernel) { return to_bytes(kernel.compile()); })
      .def("attributes", attributes_of)
      .def("set_shared_bytes",
           [](const cuda::RawKernel& kernel, handle bytes) {
             kernel.set_max_dynamic_shared_size_bytes(to_integer({kernel.name().c_str()}, bytes));
           })
      .def("set_carveout", [](const cuda::RawKernel& kernel, handle percent) {
        kernel.set_preferred_shared_memory_carveout(to_integer({kernel.name().c_str()}, percent));
      });

  nb::class_<cuda::RawModule>(module, "RawModule")
      .def(nb::new_([](const nb::args& a) {
        const Call call{"RawModule"};
        cuda::RawOptions options = to_raw_options(call, a[1], a[2], a[3], a[4], a[5]);
        return handle(a[0]).is_none() ? cuda::RawModule::from_inputs({}, std::move(options))
                                      : cuda::RawModule(to_text(call, a[0]), std::move(options));
      }))
      .def("compile", [](const cuda::RawModule& self) { return to_bytes(self.compile()); })
      .def("get_function",
           [](const cuda::RawModule& self, handle name) { return self.get_function(to_text({"get_function"}, name)); })
      .def("get_global",
           [](const cuda::RawModule& self, handle name, handle dtype) {
             return self.get_global(to_text({"get_global"}, name), to_dtype("get_global", dtype));
           })
      .def("unload", &cuda::RawModule::unload);
}

}  // namespace

void bind_cuda_kernels(nb::module_& module) {
  nb::module_ part = module.def_submodule("_cuda_kernels");
  bind_generated(part);
  bind_raw(part);
  part.def("compile", [](bool to_ptx, const nb::args& a) {
    const Call call{to_ptx ? "compile_ptx" : "compile_cubin"};
    const cuda::CompileOptions options{to_texts(call, a[1]), to_text(call, a[2]), to_text(call, a[3]),
                                       to_headers(call, a[4])};
    const cuda::Compilation built = (to_ptx ? cuda::compile_ptx : cuda::compile_cubin)(to_text(call, a[0]), options);
    return nb::make_tuple(to_bytes(built.code), to_bytes(built.log));
  });
  define(
      part, "link", "",
      [](handle inputs, const std::optional<Device>& device) {
        return to_bytes(cuda::link(to_link_inputs({"link"}, inputs), device));
      },
      "inputs"_a.none(), "device"_a.none());
}

}  // namespace strida::python
