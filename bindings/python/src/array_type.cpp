// The type `strida.Array`: its life cycle and its properties.
#include <nanobind/nanobind.h>
#include <structmember.h>

#include <array>
#include <cstddef>
#include <optional>
#include <unordered_map>

#include "define.hpp"
#include "parts.hpp"
#include "strida/creation.hpp"
#include "strida/elementwise.hpp"
#include "strida/indexing.hpp"
#include "strida/manipulation.hpp"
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

template <auto function>
PyObject* get_property(PyObject* self, void* /*closure*/) {
  return guarded([&] { return nb::cast(function(unbox(self))).release().ptr(); });
}

template <auto function>
constexpr PyGetSetDef property(const char* name, const char* doc, setter set = nullptr) {
  return {name, get_property<function>, set, doc, nullptr};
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
      slot(Py_tp_doc, const_cast<char*>(array_doc)), slot(Py_tp_new, create),
      slot(Py_tp_methods, methods.data()),           slot(Py_tp_dealloc, destroy),
      slot(Py_tp_getset, properties.data()),         slot(Py_tp_members, members.data()),
  };
  add_value_slots(slots);
  add_operator_slots(slots);
  add_subscript_slots(slots);
  add_buffer_slots(slots);
  slots.push_back({});
  PyType_Spec spec{"strida.Array", sizeof(ArrayObject), 0, Py_TPFLAGS_DEFAULT, slots.data()};
  array_type = reinterpret_cast<PyTypeObject*>(owned(PyType_FromSpec(&spec)).release().ptr());
}

Boxed copy_of(Held self) { return {owned(box(copy(self.array()), role_of(self.object)))}; }

}  // namespace

void bind_array(nb::module_& module) {
  create_type();
  module.attr("Array") = nb::handle(reinterpret_cast<PyObject*>(array_type));
  define_method("__copy__", "A new array with the same elements.", copy_of);
  define_method(
      "__deepcopy__", "A new array with the same elements.",
      [](Held self, nb::handle /*memo*/) { return copy_of(self); }, "memo"_a.none());
  define_method("setflags", "Forbids writes through this array, or allows them again.", set_flags,
                "write"_a = nb::none());
  nb::cpp_function_def(resize_in_place, nb::scope(reinterpret_cast<PyObject*>(array_type)), nb::name("resize"),
                       nb::is_method(), "new_shape"_a, "refcheck"_a = true,
                       nb::sig("def resize(self, *new_shape: ShapeLike, refcheck: bool = True) -> None"),
                       "Gives this array another shape, with zeros for new elements; its views keep the old memory.");
}

}  // namespace strida::python
