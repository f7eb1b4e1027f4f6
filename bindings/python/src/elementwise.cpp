// The type `strida.ufunc`, with one instance for each row of the library's table, and the rules of promotion.
#include <nanobind/nanobind.h>
#include <structmember.h>

#include <array>
#include <cstddef>
#include <span>
#include <string>

#include "define.hpp"
#include "keywords.hpp"
#include "mathematics.hpp"
#include "parts.hpp"
#include "strida/elementwise.hpp"
#include "strida/ufunc.hpp"

namespace strida::python {
namespace {

constexpr std::size_t max_arity = 3;

struct UfuncObject {
  PyObject header;
  vectorcallfunc call;
  const Ufunc* function;
  // Kept here to spare each call two calls into the library.
  const char* name;
  std::size_t arity;
};

// Set once, and never released.
nb::handle type_of_ufuncs;

const UfuncObject& as_ufunc(PyObject* self) { return *reinterpret_cast<UfuncObject*>(self); }

// A call with `out` or other keywords.
PyObject* call_with_extras(const UfuncObject& ufunc, const Call& call, std::span<const Operand> operands,
                           PyObject* keywords) {
  const std::size_t named = keywords == nullptr ? 0 : static_cast<std::size_t>(PyTuple_GET_SIZE(keywords));
  const std::size_t count = call.arguments.size() - named;
  nb::handle given_out = count > ufunc.arity ? call.arguments[ufunc.arity] : nullptr;
  std::optional<CallOptions> options;
  for (std::size_t i = 0; i < named; ++i) {
    PyObject* keyword = PyTuple_GET_ITEM(keywords, static_cast<Py_ssize_t>(i));
    if (PyUnicode_CompareWithASCIIString(keyword, "out") == 0 && !given_out) {
      given_out = call.arguments[count + i];
    } else {
      set_call_option(call, options ? *options : options.emplace(), keyword, call.arguments[count + i]);
    }
  }
  const nb::handle out = given_out ? to_output(call, given_out) : nb::handle();
  if (!out) {
    const Role role = given_out.is(Py_Ellipsis) ? Role::Array : Role::Scalar;
    return box(call_with(*ufunc.function, operands, options.value_or(CallOptions())), role);
  }
  if (options) {
    options->out = unbox(out);
    call_with(*ufunc.function, operands, *options);
  } else {
    ufunc.function->call_into(unbox(out), operands);
  }
  return Py_NewRef(out.ptr());
}

template <std::size_t... positions>
PyObject* call_ufunc(PyObject* self, PyObject* const* arguments, std::size_t count_and_flag, PyObject* keywords) {
  return guarded([&] {
    constexpr std::size_t arity = sizeof...(positions);
    const UfuncObject& ufunc = as_ufunc(self);
    const auto count = static_cast<std::size_t>(PyVectorcall_NARGS(count_and_flag));
    if (count != arity && count != arity + 1) {
      fail<TypeError>(ufunc.name, "takes " + std::to_string(arity) + " operands and then perhaps out, but got " +
                                      std::to_string(count) + " positional arguments");
    }
    const std::size_t named = keywords == nullptr ? 0 : static_cast<std::size_t>(PyTuple_GET_SIZE(keywords));
    const Call call{ufunc.name, {arguments, count + named}};
    std::array<Array, arity> converted;
    const std::array operands = {to_operand(call, arguments[positions], converted[positions])...};
    if (count + named == arity) return box(ufunc.function->call(operands), Role::Scalar);
    return call_with_extras(ufunc, call, operands, keywords);
  });
}

PyObject* get_name(PyObject* self, void* /*closure*/) { return PyUnicode_FromString(as_ufunc(self).name); }
PyObject* get_arity(PyObject* self, void* /*closure*/) { return PyLong_FromSize_t(as_ufunc(self).arity); }
PyObject* get_result_count(PyObject* /*self*/, void* /*closure*/) { return PyLong_FromLong(1); }

PyObject* get_argument_count(PyObject* self, void* /*closure*/) { return PyLong_FromSize_t(as_ufunc(self).arity + 1); }

PyObject* get_identity(PyObject* self, void* /*closure*/) {
  return guarded([&] {
    const auto identity = identity_of(*as_ufunc(self).function);
    return identity ? to_python_number(*identity).release().ptr() : Py_NewRef(Py_None);
  });
}

PyObject* get_doc(PyObject* self, void* /*closure*/) {
  constexpr std::array<const char*, max_arity> operands = {"x", "x1, x2", "x1, x2, x3"};
  const UfuncObject& ufunc = as_ufunc(self);
  const bool is_where = std::string_view(ufunc.name) == "where";
  const std::string doc(ufunc.function->doc());
  return PyUnicode_FromFormat("%s(%s, /, out=None, *, where=True, casting='same_kind', order='K', dtype=None)\n\n%s",
                              ufunc.name, is_where ? "condition, x1, x2" : operands[ufunc.arity - 1], doc.c_str());
}

PyObject* as_repr(PyObject* self) { return PyUnicode_FromFormat("<strida.ufunc '%s'>", as_ufunc(self).name); }

PyObject* reduce_for_pickle(PyObject* self, PyObject* /*unused*/) {
  const UfuncObject& ufunc = as_ufunc(self);
  // A string tells pickle to look the object up by name in its type's module.
  if (find_ufunc(ufunc.name) == ufunc.function) return get_name(self, nullptr);
  return guarded([&] {
    const nb::object resolve = nb::module_::import_("pkgutil").attr("resolve_name");
    return nb::make_tuple(resolve, nb::make_tuple(nb::str("strida.special:{}").format(ufunc.name))).release().ptr();
  });
}

std::array properties = {
    PyGetSetDef{"__name__", get_name, nullptr, nullptr, nullptr},
    PyGetSetDef{"__doc__", get_doc, nullptr, nullptr, nullptr},
    PyGetSetDef{"nin", get_arity, nullptr, "The number of operands.", nullptr},
    PyGetSetDef{"nout", get_result_count, nullptr, "The number of results.", nullptr},
    PyGetSetDef{"nargs", get_argument_count, nullptr, "The number of operands and results.", nullptr},
    PyGetSetDef{"identity", get_identity, nullptr, "The result of reducing no elements, or None.", nullptr},
    PyGetSetDef{},
};

std::array members = {
    PyMemberDef{"__vectorcalloffset__", T_PYSSIZET, offsetof(UfuncObject, call), READONLY, nullptr},
    PyMemberDef{},
};

std::array methods = {PyMethodDef{"__reduce__", reduce_for_pickle, METH_NOARGS, nullptr}, PyMethodDef{}};

nb::object create_type() {
  Slots slots = {slot(Py_tp_call, PyVectorcall_Call),   slot(Py_tp_repr, as_repr),
                 slot(Py_tp_getset, properties.data()), slot(Py_tp_members, members.data()),
                 slot(Py_tp_methods, methods.data()),   {}};
  PyType_Spec spec{"strida.ufunc", sizeof(UfuncObject), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_HAVE_VECTORCALL, slots.data()};
  return owned(PyType_FromSpec(&spec));
}

Boxed clip_between(nb::handle x, nb::handle min, nb::handle max, const std::optional<Held>& out) {
  const std::array objects = {x.ptr(), min.ptr(), max.ptr()};
  const Call call{"clip", objects};
  std::array<Array, 3> converted;
  ClipOptions limits;
  if (!min.is_none()) limits.min = to_operand(call, min, converted[1]);
  if (!max.is_none()) limits.max = to_operand(call, max, converted[2]);
  return computed(clip(to_operand(call, x, converted[0]), limits), out, Casting::SameKind);
}

// Those whose Python signature is not a ufunc's.
void define_irregular_functions(nb::module_& module) {
  define_with_method(module, "clip", "The elements limited to the interval from `min` to `max`; None is no limit.",
                     clip_between, "min"_a = nb::none(), "max"_a = nb::none(), "out"_a = nb::none());
  define(module, "real", "The real part, as a view.", real, "val"_a);
  define(module, "imag", "The imaginary part, as a view; read-only zeros if `val` is not complex.", imag, "val"_a);
  for (const char* name : {"conj", "conjugate"}) {
    define_method(name, "The complex conjugate; this array itself if it is not complex.", [](Held x) {
      return is_complex(x.array().dtype()) ? computed(conj(x.array())) : Boxed{nb::borrow(x.object)};
    });
  }
}

DTypeLike to_dtype_like(const char* operation, nb::handle object) {
  if (is_array(object)) return unbox(object);
  if (const auto number = as_number(object)) return *number;
  return to_dtype(operation, is_ndarray(object) ? nb::object(object.attr("dtype")) : nb::borrow(object));
}

void define_promotion(nb::module_& module) {
  module.def(
      "result_type",
      [](const nb::args& objects) {
        std::vector<DTypeLike> arguments;
        for (const nb::handle object : objects) arguments.push_back(to_dtype_like("result_type", object));
        return result_type(std::span<const DTypeLike>(arguments));
      },
      "The dtype that these dtypes, arrays and numbers promote to.",
      nb::sig("def result_type(*arrays_and_dtypes: ArrayLike | DTypeLike) -> numpy.dtype[Any]"));
  define(
      module, "promote_types", "The smallest dtype that both can be cast to safely.",
      [](DType type1, DType type2) { return promote_types(type1, type2); }, "type1"_a, "type2"_a);
  define(
      module, "can_cast", "Whether a dtype, or that of an array, casts to another under the rule `casting`.",
      [](nb::handle from, DType to, Casting casting) {
        const Scalar sample = to_dtype_like("can_cast", from).sample();
        if (sample.is_weak()) reject("can_cast", "a dtype or an array", from);
        return can_cast(sample.dtype(), to, casting);
      },
      "from_"_a, "to"_a, "casting"_a = "safe");
}

}  // namespace

nb::object create_ufunc(nb::handle type, const Ufunc& function) {
  constexpr std::array<vectorcallfunc, max_arity> by_arity = {call_ufunc<0>, call_ufunc<0, 1>, call_ufunc<0, 1, 2>};
  nb::object object = owned(PyType_GenericAlloc(reinterpret_cast<PyTypeObject*>(type.ptr()), 0));
  auto* ufunc = reinterpret_cast<UfuncObject*>(object.ptr());
  ufunc->function = &function;
  ufunc->name = function.name().data();
  ufunc->arity = static_cast<std::size_t>(function.arity());
  ufunc->call = by_arity.at(ufunc->arity - 1);
  return object;
}

nb::handle ufunc_type() { return type_of_ufuncs; }

const Ufunc& to_ufunc(const Call& call, nb::handle object) {
  if (!object.type().is(type_of_ufuncs)) reject(call.name, "a Strida ufunc", object);
  return *as_ufunc(object.ptr()).function;
}

void bind_elementwise(nb::module_& module) {
  define_irregular_functions(module);
  define_promotion(module);
  const nb::object type = create_type();
  module.attr("ufunc") = type;
  type_of_ufuncs = type.inc_ref();
  for (const Ufunc& function : ufuncs()) {
    const char* name = function.name().data();
    if (!nb::hasattr(module, name)) module.attr(name) = create_ufunc(type, function);
  }
}

}  // namespace strida::python
