// Questions about an object that may run its Python code, and so may meet a Ctrl-C.
#pragma once

#include <nanobind/nanobind.h>

namespace strida::python {

/// Forgets the current Python error, unless it is one that must end the program, such as KeyboardInterrupt.
inline void clear_ordinary_error() {
  if (PyErr_Occurred() != nullptr && PyErr_ExceptionMatches(PyExc_Exception) == 0) throw nanobind::python_error();
  PyErr_Clear();
}

/// Unlike `nb::hasattr`, it does not swallow a KeyboardInterrupt.
inline bool has_attribute(nanobind::handle object, const char* name) {
  if (nanobind::steal(PyObject_GetAttrString(object.ptr(), name)).is_valid()) return true;
  clear_ordinary_error();
  return false;
}

}  // namespace strida::python
