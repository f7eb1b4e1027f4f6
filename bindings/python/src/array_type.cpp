// The type `strida.Array`: its life cycle, properties, printing, and conversion to Python values.
#include <nanobind/nanobind.h>
#include <structmember.h>

#include <array>
#include <cmath>
#include <complex>
#include <cstddef>
#include <optional>
#include <unordered_map>

#include "define.hpp"
#include "parts.hpp"
#include "strida/autodiff.hpp"
#include "strida/creation.hpp"
#include "strida/cuda.hpp"
#include "strida/elementwise.hpp"
#include "strida/indexing.hpp"
#include "strida/manipulation.hpp"
#include "strida/print.hpp"
#include "strida/settings.hpp"
#include "strida/striding.hpp"

namespace strida::python {
namespace {

constexpr const char* array_doc =
    "An N-dimensional array on one device.\n\n"
    "It means what a NumPy array means. Its operations are deferred and fused into a few kernels, which changes how "
    "fast results come and not what they are. Make one with `asarray`, `zeros` and their kin.";

// The writable view behind each array that `setflags` made read-only. It is never destroyed, since the library may be
// gone by then.
auto& writable_views = *new std::unordered_map<PyObject*, Array>;

// What prints arrays while the options are more than the library's printer has. It is null otherwise.
PyObject* other_printer = nullptr;

PyObject* create(PyTypeObject* /*type*/, PyObject* arguments, PyObject* keywords) {
  return guarded([&] {
    return PyObject_Call(nb::module_::import_("strida._construction").attr("ndarray").ptr(), arguments, keywords);
  });
}

void destroy(PyObject* self) {
  auto* object = reinterpret_cast<ArrayObject*>(self);
  if (object->weak_references != nullptr) PyObject_ClearWeakRefs(self);
  if (!writable_views.empty()) writable_views.extract(self);
  object->array.~Array();
  PyObject_Free(self);
  Py_DECREF(array_type);
}

// A slot or a property, from a function of the array that returns anything nanobind can convert.
template <auto function, class... Unused>
PyObject* from_array(PyObject* self, Unused... /*closure*/) {
  return guarded([&] { return nb::cast(function(unbox(self))).release().ptr(); });
}

template <auto function>
constexpr PyGetSetDef property(const char* name, const char* doc, setter set = nullptr) {
  return {name, from_array<function, void*>, set, doc, nullptr};
}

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

// A property whose value is an instance of the Python class that `closure` names.
PyObject* get_helper(PyObject* self, void* closure) {
  return guarded([&] {
    const auto helper = nb::module_::import_("strida._attributes").attr(static_cast<const char*>(closure));
    return helper(nb::handle(self)).release().ptr();
  });
}

int set_flat(PyObject* self, PyObject* value, void* closure) {
  return guarded([&] {
    if (value == nullptr) fail<TypeError>("flat", "the elements of an array cannot be deleted");
    return PyObject_SetItem(owned(get_helper(self, closure)).ptr(), Py_Ellipsis, value);
  });
}

PyObject* get_memory(PyObject* self, void* /*closure*/) { return PyMemoryView_FromObject(self); }

PyObject* get_base(PyObject* self, void* /*closure*/) {
  return guarded([&] {
    std::optional<Array> whole = base(unbox(self));
    return whole ? box(*std::move(whole)) : Py_NewRef(Py_None);
  });
}

// Makes the object stand for another array. The old one goes last, since dropping it may run any code.
void rebind(nb::handle self, Array array) { std::swap(unbox(self), array); }

int set_shape(PyObject* self, PyObject* value, void* /*closure*/) {
  return guarded([&] {
    if (value == nullptr) fail<TypeError>("shape", "an array always has a shape");
    const Shape shape = to_dims({"shape"}, value);
    Array reshaped = reshape(unbox(self), shape);
    if (reshaped.size() > 0 && !may_share_memory(reshaped, unbox(self))) {
      PyErr_Format(PyExc_AttributeError, "shape: strides %s cannot have shape %s without a copy; use reshape",
                   to_string(byte_strides(unbox(self))).c_str(), to_string(shape).c_str());
      return -1;
    }
    rebind(self, std::move(reshaped));
    return 0;
  });
}

void set_flags(Held self, std::optional<bool> write) {
  if (!write || *write == self.array().is_writable()) return;
  if (!*write) {
    Array frozen = read_only(self.array());
    writable_views.emplace(self.object.ptr(), self.array());
    return rebind(self.object, std::move(frozen));
  }
  const auto entry = writable_views.extract(self.object.ptr());
  if (!entry) fail<ValueError>("setflags", "the array was read-only from the start, so it cannot be made writable");
  rebind(self.object, reshape(entry.mapped(), self.array().shape()));
}

void resize_in_place(nb::handle self, const nb::args& lengths, nb::handle /*refcheck*/) {
  const Call call{"resize"};
  if (lengths.empty()) return;
  const Shape shape = to_dims(call, lengths.size() == 1 ? lengths[0] : nb::handle(lengths));
  const Array x = to_held(call, self).array();
  if (!x.is_writable() || (!x.is_c_contiguous() && !x.is_f_contiguous())) {
    fail<ValueError>(call.name, "only a contiguous array that may be written changes size in place");
  }
  const Order order = x.is_c_contiguous() ? Order::C : Order::F;
  const Array result = zeros(shape, {x.dtype(), x.device(), order});
  if (result.size() == x.size()) return rebind(self, reshape(x, shape, {order}));
  const Slice kept = {0, std::min(x.size(), result.size())};
  ravel(result, {order})[kept] = ravel(x, {order})[kept];
  rebind(self, result);
}

template <Array (*part)(Operand)>
PyObject* get_part(PyObject* self, void* /*closure*/) {
  return guarded([&] { return box(part(unbox(self)), role_of(self)); });
}

template <Array (*part)(Operand)>
int set_part(PyObject* self, PyObject* value, void* /*closure*/) {
  const nb::object view = nb::steal(get_part<part>(self, nullptr));
  if (!view.is_valid()) return -1;
  return value == nullptr ? PyObject_DelItem(view.ptr(), Py_Ellipsis)
                          : PyObject_SetItem(view.ptr(), Py_Ellipsis, value);
}

std::array properties = {
    property<[](const Array& x) { return x.shape(); }>(
        "shape", "The length of each axis. Assigning to it reshapes in place.", set_shape),
    property<[](const Array& x) { return x.dtype(); }>("dtype", "The type of the elements, as a `numpy.dtype`."),
    property<[](const Array& x) { return x.device(); }>("device", "Where the elements are."),
    property<[](const Array& x) { return x.ndim(); }>("ndim", "The number of axes."),
    property<[](const Array& x) { return x.size(); }>("size", "The number of elements."),
    property<[](const Array& x) { return itemsize(x.dtype()); }>("itemsize", "The bytes in one element."),
    property<[](const Array& x) { return x.nbytes(); }>("nbytes", "The bytes in all the elements."),
    property<byte_strides>("strides", "The bytes between neighbours along each axis."),
    PyGetSetDef{"flags", get_helper, nullptr, "Whether the array is contiguous, and whether it may be written.",
                const_cast<char*>("Flags")},
    PyGetSetDef{"flat", get_helper, set_flat, "The elements in C order, to iterate over, read and write.",
                const_cast<char*>("flatiter")},
    PyGetSetDef{"base", get_base, nullptr,
                "None if the array is as large as the memory behind it, and otherwise all that memory as a vector.",
                nullptr},
    PyGetSetDef{"data", get_memory, nullptr, "A `memoryview` of an array on the CPU.", nullptr},
    property<[](const Array& x) { return x.T(); }>("T", "A view with the axes reversed."),
    property<[](const Array& x) { return matrix_transpose(x); }>("mT", "A view with the last two axes exchanged."),
    PyGetSetDef{"real", get_part<real>, set_part<real>, "The real part, as a view.", nullptr},
    PyGetSetDef{"imag", get_part<imag>, set_part<imag>, "The imaginary part, as a view.", nullptr},
    PyGetSetDef{},
};

std::array members = {
    PyMemberDef{"__weaklistoffset__", T_PYSSIZET, offsetof(ArrayObject, weak_references), READONLY, nullptr},
    PyMemberDef{},
};

std::array methods = {
    PyMethodDef{"__class_getitem__", Py_GenericAlias, METH_O | METH_CLASS, "The type with arguments, for annotations."},
    PyMethodDef{},
};

void create_type() {
  Slots slots = {
      slot(Py_tp_doc, const_cast<char*>(array_doc)),
      slot(Py_tp_new, create),
      slot(Py_tp_methods, methods.data()),
      slot(Py_tp_dealloc, destroy),
      slot(Py_tp_getset, properties.data()),
      slot(Py_tp_members, members.data()),
      slot(Py_tp_repr, as_text<true>),
      slot(Py_tp_str, as_text<false>),
      slot(Py_tp_hash, hash),
      slot(Py_nb_bool, as_bool),
      slot(Py_nb_int, from_array<as_int>),
      slot(Py_nb_float, from_array<as_float>),
      slot(Py_nb_index, from_array<as_index>),
  };
  add_operator_slots(slots);
  add_subscript_slots(slots);
  add_buffer_slots(slots);
  slots.push_back({});
  PyType_Spec spec{"strida.Array", sizeof(ArrayObject), 0, Py_TPFLAGS_DEFAULT, slots.data()};
  array_type = reinterpret_cast<PyTypeObject*>(owned(PyType_FromSpec(&spec)).release().ptr());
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

Boxed copy_of(Held self) { return {owned(box(copy(self.array()), role_of(self.object)))}; }

// Calls `function` with the device of `place`, an array or a device, as this thread's default.
nb::object call_on(nb::handle place, nb::handle function, const nb::tuple& arguments, const nb::dict& keywords) {
  const Device device = is_array(place) ? unbox(place).device() : to_device({"_call_on"}, place);
  std::optional<cuda::DeviceScope> scope;
  if (device != default_device()) scope.emplace(device);
  return owned(PyObject_Call(function.ptr(), arguments.ptr(), keywords.ptr()));
}

void define_value_methods() {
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
  define_method("__copy__", "A new array with the same elements.", copy_of);
  define_method(
      "__deepcopy__", "A new array with the same elements.",
      [](Held self, nb::handle /*memo*/) { return copy_of(self); }, "memo"_a.none());
}

}  // namespace

void bind_array(nb::module_& module) {
  create_type();
  module.attr("Array") = nb::handle(reinterpret_cast<PyObject*>(array_type));
  define_value_methods();
  define_method("setflags", "Forbids writes through this array, or allows them again.", set_flags,
                "write"_a = nb::none());
  nb::cpp_function_def(resize_in_place, nb::scope(reinterpret_cast<PyObject*>(array_type)), nb::name("resize"),
                       nb::is_method(), "new_shape"_a, "refcheck"_a = true,
                       nb::sig("def resize(self, *new_shape: ShapeLike, refcheck: bool = True) -> None"),
                       "Gives this array another shape, with zeros for new elements; its views keep the old memory.");
  define(
      module, "_set_printer", "",
      [](nb::handle printer) { Py_XSETREF(other_printer, printer.is_none() ? nullptr : Py_NewRef(printer.ptr())); },
      "printer"_a.none());
  module.def("_call_on", call_on,
             nb::sig("def _call_on(place: Array | Device, function: Any, args: Any, kwargs: Any, /) -> Any"));
}

}  // namespace strida::python
