// The parameters and results that only bound functions have.
#include "define.hpp"

#include "strida/indexing.hpp"

namespace strida::python {

Boxed computed(Array result) { return {owned(box(std::move(result), Role::Scalar))}; }

Boxed computed(Array result, const std::optional<Held>& out, Casting casting) {
  if (!out) return computed(std::move(result));
  const Array& destination = out->array();
  if (destination.shape() != result.shape()) {
    fail<ValueError>(out->operation, "out has shape " + to_string(destination.shape()) + ", but the result has shape " +
                                         to_string(result.shape()));
  }
  copyto(destination, result, {.casting = casting});
  return {nb::borrow(out->object)};
}

Held to_held(const Call& call, nb::handle object) {
  if (!is_array(object)) reject(call.name, "a Strida array", object);
  return {object, call.name};
}

Path to_path(const Call& call, nb::handle object) {
  PyObject* encoded = nullptr;
  if (PyUnicode_FSConverter(object.ptr(), static_cast<void*>(&encoded)) == 0) {
    if (PyErr_ExceptionMatches(PyExc_TypeError) == 0) throw nb::python_error();
    PyErr_Clear();
    reject(call.name, "a path", object);
  }
  return {nb::steal<nb::bytes>(encoded).c_str()};
}

bool to_truth(const Call& call, nb::handle object) {
  // Any string is true, so one here is a mistake that would pass unseen.
  if (PyUnicode_Check(object.ptr())) reject(call.name, "True or False", object);
  const int truth = PyObject_IsTrue(object.ptr());
  if (truth < 0) throw nb::python_error();
  return truth != 0;
}

bool to_flag(const Call& call, nb::handle object) {
  if (object.is_none()) reject(call.name, "True or False", object);
  return to_truth(call, object);
}

double to_real(const Call& call, nb::handle object) {
  const Scalar number = to_scalar(call, object);
  if (is_complex(number.dtype())) reject(call.name, "a real number", object);
  return number.to<double>();
}

}  // namespace strida::python
