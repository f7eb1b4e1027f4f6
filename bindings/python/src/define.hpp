// Binds a function written with the library's own types:
//
//   define(module, "flip", "Docs.", [](const Array& x, const std::optional<Dims>& axis) { ... }, "x"_a, "axis"_a =
//   none);
//
// nanobind matches the arguments to the names. Converting them is left to `Parameter`, because a nanobind caster can
// only decline, and an error should say which operation got which value.
#pragma once

#include <nanobind/nanobind.h>

#include <array>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "arguments.hpp"
#include "numpy_bridge.hpp"
#include "strida/error.hpp"

namespace strida::python {

using nb::literals::operator""_a;
using nb::detail::const_name;

/// A parameter that must be a Strida array: `self`, or an array to write to.
struct Held {
  nb::handle object;
  const char* operation;

  const Array& array() const noexcept { return unbox(object); }
};

/// A file name, encoded for the operating system.
struct Path {
  std::string bytes;
};

/// An integer for which the nearest one of 64 bits does as well.
struct Clamped {
  std::int64_t value;
};

/// A result that is a `strida.Array` already.
struct Boxed {
  nb::object object;
};

/// A new array that NumPy would return as a scalar if it is 0-d.
Boxed computed(Array result);
/// The same, or if there is an `out`, that array after `result` is written to it.
Boxed computed(Array result, const std::optional<Held>& out, Casting casting);

Held to_held(const Call& call, nb::handle object);
Path to_path(const Call& call, nb::handle object);
bool to_truth(const Call& call, nb::handle object);
/// The same, but None is an error.
bool to_flag(const Call& call, nb::handle object);
double to_real(const Call& call, nb::handle object);

/// How a parameter of type `T` is annotated in signatures, and made from a Python object.
template <class T>
struct Parameter;

#define STRIDA_PARAMETER(Type, annotation, conversion)                                               \
  template <>                                                                                        \
  struct Parameter<Type> {                                                                           \
    static constexpr auto name = const_name(annotation);                                             \
    static auto convert([[maybe_unused]] const Call& call, nb::handle object) { return conversion; } \
  };

STRIDA_PARAMETER(Array, "ArrayLike", ArrayArgument(call, object))
STRIDA_PARAMETER(Operand, "ArrayLike", OperandArgument(call, object))
STRIDA_PARAMETER(Held, "Array", to_held(call, object))
STRIDA_PARAMETER(std::vector<Array>, "Sequence[ArrayLike] | Array", to_arrays(call, object))
STRIDA_PARAMETER(Scalar, "Number | Array", to_scalar(call, object))
STRIDA_PARAMETER(Dims, "ShapeLike", to_dims(call, object))
STRIDA_PARAMETER(DType, "DTypeLike", to_dtype(call.name, object))
STRIDA_PARAMETER(Device, "Device | str", to_device(call, object))
STRIDA_PARAMETER(Order, "Order", to_order(call, object))
STRIDA_PARAMETER(Casting, "Casting", to_casting(call, object))
STRIDA_PARAMETER(Path, "PathLike", to_path(call, object))
STRIDA_PARAMETER(std::string, "str", to_text(call, object))
STRIDA_PARAMETER(std::int64_t, "SupportsIndex", to_integer(call, object))
STRIDA_PARAMETER(Clamped, "SupportsIndex", Clamped{to_clamped_integer(call, object)})
STRIDA_PARAMETER(double, "float", to_real(call, object))
STRIDA_PARAMETER(bool, "bool", to_flag(call, object))
STRIDA_PARAMETER(nb::handle, "object", object)

#undef STRIDA_PARAMETER

template <class T>
struct Parameter<std::optional<T>> {
  static constexpr auto name = Parameter<T>::name;  // nanobind adds "| None".
  static std::optional<T> convert(const Call& call, nb::handle object) {
    static_assert(!std::is_same_v<T, Operand>, "an Operand would outlive its array");
    if (object.is_none()) return std::nullopt;
    return Parameter<T>::convert(call, object);
  }
};

/// An argument that nanobind passes on untouched.
template <class T>
struct Passed {
  PyObject* object;
};

/// The name that a function is bound under, and the one that its errors give.
struct Name {
  /// `_load` is private, and its errors name the `load` that wraps it.
  Name(const char* name) : bound(name), shown(name[0] == '_' && name[1] != '_' ? name + 1 : name) {}
  Name(const char* name, const char* wrapper) : bound(name), shown(wrapper) {}

  const char* bound;
  const char* shown;
};

namespace binding {

template <class Result, class... Parameters, class... Extra>
void define(nb::handle scope, Name name, Result (*function)(Parameters...), const Extra&... extra) {
  nb::cpp_function_def(
      [shown = name.shown, function](Passed<std::remove_cvref_t<Parameters>>... passed) {
        const std::array<PyObject*, sizeof...(Parameters)> objects = {passed.object...};
        [[maybe_unused]] const Call call{shown, objects};
        return function(Parameter<std::remove_cvref_t<Parameters>>::convert(call, passed.object)...);
      },
      nb::scope(scope), nb::name(name.bound), extra...);
}

}  // namespace binding

/// `function` is a plain function or a lambda with no captures. `names` has one entry for each parameter.
template <class Function, class... Names>
void define(nb::handle module, Name name, const char* doc, Function function, const Names&... names) {
  binding::define(module, name, +function, doc, names...);
}

/// A method of `strida.Array`. `names` leaves out the first parameter.
template <class Function, class... Names>
void define_method(const char* name, const char* doc, Function function, const Names&... names) {
  binding::define(reinterpret_cast<PyObject*>(array_type), name, +function, nb::is_method(), doc, names...);
}

/// Both `strida.name(a, ...)` and `a.name(...)`. `names` leaves out the first parameter.
template <class Function, class... Names>
void define_with_method(nb::handle module, const char* name, const char* doc, Function function,
                        const Names&... names) {
  define(module, name, doc, function, "a"_a, names...);
  define_method(name, doc, function, names...);
}

}  // namespace strida::python

namespace nanobind::detail {

template <class T>
struct type_caster<strida::python::Passed<T>> {
  NB_TYPE_CASTER(strida::python::Passed<T>, strida::python::Parameter<T>::name)

  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    value.object = source.ptr();
    return true;
  }
};

#define STRIDA_RESULT(Type, annotation, conversion)                                                 \
  template <>                                                                                       \
  struct type_caster<Type> {                                                                        \
    static constexpr auto Name = const_name(annotation);                                            \
    static handle from_cpp(Type result, rv_policy /*policy*/, cleanup_list* /*cleanup*/) noexcept { \
      return strida::python::guarded([&]() -> PyObject* { return conversion; });                    \
    }                                                                                               \
  };

STRIDA_RESULT(strida::Array, "Array", strida::python::box(std::move(result)))
STRIDA_RESULT(strida::python::Boxed, "Array", result.object.release().ptr())
STRIDA_RESULT(strida::DType, "numpy.dtype[Any]", strida::python::numpy_dtype(result).release().ptr())
STRIDA_RESULT(strida::Dims, "tuple[int, ...]", strida::python::to_tuple(result).release().ptr())

#undef STRIDA_RESULT

}  // namespace nanobind::detail
