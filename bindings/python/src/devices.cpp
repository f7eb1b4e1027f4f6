// The type `strida.Device`.
#include <nanobind/stl/string.h>

#include "define.hpp"
#include "parts.hpp"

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
}

}  // namespace strida::python
