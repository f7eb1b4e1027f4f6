// The type `strida.Device`, and calls that take one as their default.
#include <nanobind/stl/string.h>

#include "define.hpp"
#include "parts.hpp"
#include "strida/cuda.hpp"
#include "strida/settings.hpp"

namespace strida::python {
namespace {

nb::object equals(Device self, nb::handle other) {
  if (!nb::isinstance<Device>(other) && !nb::isinstance<nb::str>(other)) return nb::not_implemented();
  try {
    return nb::bool_(self == to_device({"Device"}, other));
  } catch (const Error&) {
    return nb::bool_(false);
  }
}

// Calls `function` with the device of `place`, an array or a device, as this thread's default.
nb::object call_on(nb::handle place, nb::handle function, const nb::tuple& arguments, const nb::dict& keywords) {
  const Device device = is_array(place) ? unbox(place).device() : to_device({"_call_on"}, place);
  std::optional<cuda::DeviceScope> scope;
  if (device != default_device()) scope.emplace(device);
  return owned(PyObject_Call(function.ptr(), arguments.ptr(), keywords.ptr()));
}

}  // namespace

void bind_devices(nb::module_& module) {
  nb::class_<Device>(module, "Device", "The CPU or one GPU. It equals its names: 'cpu', 'cuda' or 'cuda:1'.")
      .def(
          "__init__", [](Device* self, Passed<Device> name) { new (self) Device(to_device({"Device"}, name.object)); },
          "name"_a)
      .def_prop_ro(
          "kind", [](Device self) { return self.is_cpu() ? "cpu" : "cuda"; }, "'cpu' or 'cuda'.")
      .def_prop_ro("index", &Device::index, "Which GPU; 0 for the CPU.")
      .def("__eq__", equals, "other"_a.none(), nb::sig("def __eq__(self, other: object, /) -> bool"))
      .def("__hash__", [](Device self) { return nb::hash(nb::cast(to_string(self))); })
      .def("__str__", [](Device self) { return to_string(self); })
      .def("__repr__", [](Device self) { return "Device('" + to_string(self) + "')"; })
      .def(
          "__reduce__", [](Device self) { return nb::make_tuple(nb::type<Device>(), nb::make_tuple(to_string(self))); },
          nb::sig("def __reduce__(self) -> tuple[Any, ...]"));
  module.def("_call_on", call_on,
             nb::sig("def _call_on(place: Array | Device, function: Any, args: Any, kwargs: Any, /) -> Any"));
}

}  // namespace strida::python
