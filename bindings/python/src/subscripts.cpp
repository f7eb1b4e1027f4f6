// `x[key]`, `x[key] = value`, `len(x)`, iteration and `in`.
#include "subscripts.hpp"

#include <new>
#include <type_traits>

#include "numpy_bridge.hpp"
#include "parts.hpp"
#include "probing.hpp"
#include "strida/elementwise.hpp"
#include "strida/error.hpp"
#include "strida/indexing.hpp"
#include "strida/reductions.hpp"

namespace strida::python {
namespace {

// An integer too large for 64 bits is clamped, which leaves it out of range as an index and right as a bound.
std::optional<std::int64_t> as_position(PyObject* object) {
  if (PyIndex_Check(object) == 0) return std::nullopt;
  const Py_ssize_t position = PyNumber_AsSsize_t(object, nullptr);
  if (position != -1 || PyErr_Occurred() == nullptr) return position;
  if (PyErr_ExceptionMatches(PyExc_TypeError) == 0) throw nb::python_error();
  PyErr_Clear();
  return std::nullopt;
}

std::optional<std::int64_t> to_bound(PyObject* object) {
  if (object == Py_None) return std::nullopt;
  if (const auto position = as_position(object)) return position;
  reject("index", "an integer or None in a slice", object);
}

// Whether NumPy reads it as an array though it may convert to an integer: a bool is a mask, and a 0-d array makes a
// copy. A 0-d array that stands for a scalar is a plain integer.
bool counts_as_array(PyObject* entry) {
  if (is_array(entry)) return !acts_as_scalar(entry) || !is_integer(unbox(entry).dtype());
  return PyBool_Check(entry) || is_ndarray(entry);
}

// A sequence counts as what its first entry is, so that a list of arrays on a GPU is stacked there.
bool is_host_data(PyObject* object) {
  for (int depth = 0; depth < max_ndim && (PyList_Check(object) || PyTuple_Check(object)); ++depth) {
    if (Py_SIZE(object) == 0) return true;
    object = PySequence_Fast_ITEMS(object)[0];
  }
  return PyLong_Check(object) || is_from_numpy(object) || !has_attribute(nb::borrow(object), "__dlpack__");
}

PyObject* get_item(PyObject* self, PyObject* subscript) {
  return guarded([&] {
    const Key key(subscript);
    return box(index(unbox(self), key.indices()), key.has_ellipsis() ? Role::Array : Role::Scalar);
  });
}

int set_item(PyObject* self, PyObject* subscript, PyObject* value) {
  return guarded([&] {
    if (value == nullptr) fail<ValueError>("index", "the elements of an array cannot be deleted");
    const Array& array = unbox(self);
    const Key key(subscript);
    Array converted;
    assign(array, key.indices(), to_assigned({"assign"}, array, value, converted));
    return 0;
  });
}

std::int64_t first_length(const char* operation, PyObject* self) {
  const Shape& shape = unbox(self).shape();
  if (shape.empty()) fail<TypeError>(operation, "a 0-d array has no axis");
  return shape[0];
}

Py_ssize_t length(PyObject* self) {
  return guarded([&] { return first_length("len", self); });
}

PyObject* get_row(PyObject* self, Py_ssize_t position) {
  return guarded([&]() -> PyObject* {
    // Every loop over an array ends here, so this avoids the cost of a C++ exception.
    if (position < 0 || position >= first_length("index", self)) {
      return PyErr_Format(PyExc_IndexError, "index: %zd is out of range for axis 0", position);
    }
    const Index row = position;
    return box(index(unbox(self), {&row, 1}), Role::Scalar);
  });
}

PyObject* iterate(PyObject* self) {
  return guarded([&] {
    first_length("iter", self);
    return PySeqIter_New(self);
  });
}

int contains(PyObject* self, PyObject* value) {
  return guarded([&] {
    if (!is_operand(value)) return 0;
    return any(equal(unbox(self), OperandArgument({"in", {&self, 1}}, value))).item<bool>() ? 1 : 0;
  });
}

}  // namespace

Array to_index_array(const Call& call, nb::handle object) {
  if (is_array(object)) return unbox(object);
  const Array array =
      to_array(call, object, {.device = is_host_data(object.ptr()) ? std::optional(Device::cpu()) : std::nullopt});
  return array.size() == 0 && array.dtype() == float64 && !is_ndarray(object) ? array.astype(int64) : array;
}

Operand to_assigned(const Call& call, const Array& destination, nb::handle object, Array& converted) {
  if (is_array(object)) return unbox(object);
  if (PyFloat_CheckExact(object.ptr())) return PyFloat_AS_DOUBLE(object.ptr());
  if (const auto number = as_number(object)) return *number;
  AsarrayOptions options{.device = destination.device()};
  if (PyList_Check(object.ptr()) || PyTuple_Check(object.ptr())) options.dtype = destination.dtype();
  converted = to_array(call, object, options);
  return converted;
}

Key::Key(PyObject* key) {
  static_assert(std::is_trivially_destructible_v<Index>, "the entries are never destroyed");
  const auto entries = PyTuple_Check(key)
                           ? std::span(PySequence_Fast_ITEMS(key), static_cast<std::size_t>(PyTuple_GET_SIZE(key)))
                           : std::span(&key, 1);
  if (entries.size() > capacity) {
    fail<IndexError>("index", std::to_string(entries.size()) + " indices are too many for any array");
  }
  for (PyObject* entry : entries) {
    new (reinterpret_cast<Index*>(storage_.data()) + count_++) Index(to_index(entry));
    has_ellipsis_ = has_ellipsis_ || entry == Py_Ellipsis;
  }
}

Index Key::to_index(PyObject* entry) {
  if (PySlice_Check(entry)) {
    const auto* slice = reinterpret_cast<PySliceObject*>(entry);
    return Slice{to_bound(slice->start), to_bound(slice->stop), to_bound(slice->step).value_or(1)};
  }
  if (entry == Py_None) return newaxis;
  if (entry == Py_Ellipsis) return ellipsis;
  if (PyLong_CheckExact(entry) || !counts_as_array(entry)) {
    if (const auto position = as_position(entry)) return *position;
  }
  if (is_array(entry)) return unbox(entry);
  try {
    const Array& array = converted_.emplace_front(to_index_array({"index"}, entry));
    if (array.ndim() > 0 || array.dtype() == bool_ || is_integer(array.dtype())) return array;
  } catch (const TypeError&) {  // NOLINT(bugprone-empty-catch): it is no array of numbers, which is reported below
  }
  fail<IndexError>("index", "an index is an integer, a slice, `...`, None, or an array of integers or bools, but got " +
                                describe(entry));
}

void add_subscript_slots(Slots& slots) {
  slots.insert(slots.end(), {slot(Py_mp_subscript, get_item), slot(Py_mp_ass_subscript, set_item),
                             slot(Py_mp_length, length), slot(Py_sq_length, length), slot(Py_sq_item, get_row),
                             slot(Py_tp_iter, iterate), slot(Py_sq_contains, contains)});
}

}  // namespace strida::python
