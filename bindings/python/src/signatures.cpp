#include "signatures.hpp"

#include "array_object.hpp"

namespace strida::python {

void add_signatures(nb::module_& module) {
  const nb::object getter = nb::cpp_function(
      [](nb::handle function) { return nb::module_::import_("strida._signatures").attr("signature_of")(function); });
  const nb::object property = nb::handle(reinterpret_cast<PyObject*>(&PyProperty_Type))(getter);
  const nb::object method = nb::handle(reinterpret_cast<PyObject*>(array_type)).attr("sum");
  // Python refuses to change these types. No other extension has them, since ours has a nanobind domain of its own.
  for (const nb::object& sample :
       {getter, method, nb::object(method.attr("__get__")(module)), nb::object(module.attr("add"))}) {
    PyTypeObject* const type = Py_TYPE(sample.ptr());
    if (PyDict_SetItemString(type->tp_dict, "__signature__", property.ptr()) < 0) throw nb::python_error();
    PyType_Modified(type);
  }
}

}  // namespace strida::python
