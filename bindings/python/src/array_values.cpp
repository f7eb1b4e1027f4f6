// An array as a Python value: a number, a truth, a hash, a list or text.
#include <cmath>
#include <complex>

#include "define.hpp"
#include "parts.hpp"
#include "strida/autodiff.hpp"
#include "strida/indexing.hpp"
#include "strida/manipulation.hpp"
#include "strida/print.hpp"

namespace strida::python {
namespace {

// What prints arrays while the options are more than the library's printer has. It is null otherwise.
PyObject* other_printer = nullptr;

// Asking for the values by name, to show or to branch on, is allowed in a function that is being differentiated.
Array constant(const Array& x) { return is_differentiated(x) ? stop_gradient(x) : x; }

Scalar only_value(const char* operation, const Array& x) {
  if (x.ndim() != 0) {
    fail<TypeError>(operation, "only a 0-d array converts to a number, but this has shape " + to_string(x.shape()));
  }
  return constant(x).item();
}

nb::object real_value(const char* operation, const Array& x) {
  if (is_complex(x.dtype())) fail<TypeError>(operation, "a complex number does not convert to a real one");
  return to_python_number(only_value(operation, x));
}

nb::object as_int(const Array& x) {
  const nb::object value = real_value("int", x);
  return owned(PyNumber_Long(value.ptr()));
}

// Python converts to float and complex unasked, as in `math.exp(x)`.
void warn_if_differentiated(const char* operation, const Array& x) {
  constexpr const char* warning = "%s: no gradient flows through a Python number; if that is meant, use item()";
  if (is_differentiated(x) && PyErr_WarnFormat(PyExc_UserWarning, 1, warning, operation) < 0) throw nb::python_error();
}

nb::object as_float(const Array& x) {
  warn_if_differentiated("float", x);
  return owned(PyNumber_Float(real_value("float", x).ptr()));
}

nb::object as_complex(const Array& x) {
  warn_if_differentiated("complex", x);
  return to_python_number(only_value("complex", x).astype(complex128));
}

nb::object as_index(const Array& x) {
  if (!is_integer(x.dtype())) {
    fail<TypeError>("index", "only an integer converts to an index, but this is " + std::string(to_string(x.dtype())));
  }
  return to_python_number(only_value("index", x));
}

template <nb::object (*convert)(const Array&)>
PyObject* number_slot(PyObject* self) {
  return guarded([&] { return convert(unbox(self)).release().ptr(); });
}

int as_bool(PyObject* self) {
  return guarded([&] { return static_cast<bool>(unbox(self)) ? 1 : 0; });
}

Py_hash_t hash(PyObject* self) {
  return guarded([&]() -> Py_hash_t {
    if (unbox(self).ndim() != 0) fail<TypeError>("hash", "unhashable type: 'strida.Array'");
    const Scalar value = constant(unbox(self)).item();
    // Python hashes a NaN by its address, which would differ from call to call.
    const auto parts = value.to<std::complex<double>>();
    if (std::isnan(parts.real()) || std::isnan(parts.imag())) return 0;
    return PyObject_Hash(to_python_number(value).ptr());
  });
}

template <bool is_repr>
PyObject* as_text(PyObject* self) {
  return guarded([&] {
    if (other_printer != nullptr) return nb::borrow(other_printer)(nb::handle(self), is_repr).release().ptr();
    return PyUnicode_FromString((is_repr ? repr(unbox(self)) : to_string(unbox(self))).c_str());
  });
}

nb::object item(nb::handle self, const nb::args& position) {
  const Array x = constant(to_held({"item"}, self).array());
  if (position.empty()) return to_python_number(x.item());
  const bool is_flat = position.size() == 1 && !PyTuple_Check(position[0].ptr());
  std::vector<Index> indices;
  for (const std::int64_t entry : to_dims({"item"}, position.size() == 1 ? position[0] : nb::handle(position))) {
    indices.emplace_back(entry);
  }
  return to_python_number(index(is_flat ? reshape(x, -1) : x, indices).item());
}

// A NumPy array with the same values, to read from.
nb::object on_host(const Array& x) { return to_numpy(x.to_device(Device::cpu()), false); }

nb::object format(Held self, const std::string& specification) {
  if (specification.empty()) return nb::str(self.object);
  const nb::str text(specification.data(), specification.size());
  return owned(PyObject_Format(to_python_number(only_value("format", self.array())).ptr(), text.ptr()));
}

nb::object round_scalar(Held self, nb::handle digits) {
  const nb::object value = real_value("round", self.array());
  if (digits.is_none()) return value.attr("__round__")();
  // NumPy's scalars have their own way to round, and keep their dtype.
  const Array& x = self.array();
  const nb::object rounded = nb::module_::import_("numpy").attr("round")(to_numpy_scalar(x.item()), digits);
  return computed(to_array({"round"}, rounded, {.dtype = x.dtype(), .device = x.device()})).object;
}

}  // namespace

void add_value_slots(Slots& slots) {
  slots.push_back(slot(Py_tp_repr, as_text<true>));
  slots.push_back(slot(Py_tp_str, as_text<false>));
  slots.push_back(slot(Py_tp_hash, hash));
  slots.push_back(slot(Py_nb_bool, as_bool));
  slots.push_back(slot(Py_nb_int, number_slot<as_int>));
  slots.push_back(slot(Py_nb_float, number_slot<as_float>));
  slots.push_back(slot(Py_nb_index, number_slot<as_index>));
}

void bind_array_values(nb::module_& module) {
  nb::cpp_function_def(item, nb::scope(reinterpret_cast<PyObject*>(array_type)), nb::name("item"), nb::is_method(),
                       nb::sig("def item(self, *position: ShapeLike) -> Any"),
                       "The only element, or the one at `position`, as a Python number.");
  define_method(
      "tolist", "The elements as nested lists of Python numbers.",
      [](const Array& x) -> nb::object {
        return on_host(constant(x.dtype() == bfloat16 ? x.astype(float32) : x)).attr("tolist")();
      },
      nb::sig("def tolist(self) -> Any"));
  // Matplotlib looks for this name. Without it, `boxplot` takes the rows of a matrix where it should take the columns.
  define_method(
      "to_numpy", "The same as `numpy.asarray(x)`: a NumPy array that shares the memory of an array on the CPU.",
      [](Held x) -> nb::object { return x.object.attr("__array__")(); },
      nb::sig("def to_numpy(self) -> numpy.ndarray[Any, Any]"));
  define_method("__complex__", "The value of a 0-d array.", as_complex, nb::sig("def __complex__(self) -> complex"));
  define_method("__format__", "Formats a 0-d array as a number.", format,
                nb::sig("def __format__(self, specification: str, /) -> str"));
  define_method("__round__", "Rounds a 0-d array as `round` does a NumPy scalar.", round_scalar,
                "ndigits"_a = nb::none(), nb::sig("def __round__(self, ndigits: SupportsIndex | None = None) -> Any"));
  define_method("__trunc__", "The whole part of a 0-d array.", [](const Array& x) { return nb::int_(as_int(x)); });
  define_method("is_integer", "Whether a 0-d array holds a whole number.", [](const Array& x) {
    return nb::cast<bool>(owned(PyNumber_Float(real_value("is_integer", x).ptr())).attr("is_integer")());
  });
  define(
      module, "_set_printer", "",
      [](nb::handle printer) { Py_XSETREF(other_printer, printer.is_none() ? nullptr : Py_NewRef(printer.ptr())); },
      "printer"_a.none());
}

}  // namespace strida::python
