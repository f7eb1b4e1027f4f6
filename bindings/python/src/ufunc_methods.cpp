// The keywords and the methods of `strida.ufunc`.
#include "strida/ufunc_methods.hpp"

#include <array>

#include "keywords.hpp"
#include "parts.hpp"
#include "strida/scans.hpp"
#include "subscripts.hpp"

namespace strida::python {

template <>
struct Parameter<Ufunc> {
  static constexpr auto name = const_name("ufunc");
  static const Ufunc& convert(const Call& call, nb::handle object) { return to_ufunc(call, object); }
};

namespace {

using std::optional;

Boxed delivered(const char* name, Array result, nb::handle out) {
  const nb::handle output = to_output({name}, out);
  return computed(std::move(result), output ? optional(Held{output, name}) : std::nullopt, Casting::Unsafe);
}

Boxed reduce_into(const Ufunc& function, const Array& x, const optional<Dims>& axis, optional<DType> dtype,
                  nb::handle out, bool keepdims, const optional<Scalar>& initial, const Where& where) {
  return delivered("reduce", reduce(function, x, {axis, dtype, keepdims, initial, where.mask}), out);
}

Boxed accumulate_into(const Ufunc& function, const Array& x, std::int64_t axis, optional<DType> dtype, nb::handle out) {
  return delivered("accumulate", accumulate(function, x, {axis, dtype}), out);
}

Boxed reduceat_into(const Ufunc& function, const Array& x, const Array& indices, std::int64_t axis,
                    optional<DType> dtype, nb::handle out) {
  return delivered("reduceat", reduceat(function, x, indices, {axis, dtype}), out);
}

Boxed apply_to_pairs(nb::handle self, nb::handle a, nb::handle b, const nb::kwargs& keywords) {
  const std::array objects = {a.ptr(), b.ptr()};
  const Call call{"outer", objects};
  CallOptions options;
  nb::handle out;
  for (const auto [keyword, value] : keywords) {
    if (PyUnicode_CompareWithASCIIString(keyword.ptr(), "out") == 0) {
      out = to_output(call, value);
    } else {
      set_call_option(call, options, keyword, value);
    }
  }
  if (out) options.out = unbox(out);
  Array result = outer(to_ufunc(call, self), ArrayArgument(call, a), ArrayArgument(call, b), options);
  return out ? Boxed{nb::borrow(out)} : computed(std::move(result));
}

void update_at(const Ufunc& function, Held x, nb::handle subscript, nb::handle value) {
  const Key key(subscript.ptr());
  if (value.is_none()) return function.at(x.array(), key.indices());
  const std::array objects = {x.object.ptr()};
  function.at(x.array(), key.indices(), OperandArgument({"at", objects}, value));
}

template <class Function, class... Names>
void define_ufunc_method(const char* name, const char* doc, Function function, const Names&... names) {
  binding::define(ufunc_type(), name, function, nb::is_method(), doc, names...);
}

}  // namespace

Where to_where(const Call& call, nb::handle object) {
  // As in NumPy, an array must be bool already, and anything else is converted.
  if (is_array(object)) return {unbox(object)};
  return {to_array(call, object, {is_ndarray(object) ? std::nullopt : optional(bool_), call.device()})};
}

nb::handle to_output(const Call& call, nb::handle object) {
  if (PyTuple_Check(object.ptr()) && PyTuple_GET_SIZE(object.ptr()) == 1) object = PyTuple_GET_ITEM(object.ptr(), 0);
  return object.is_none() || object.is(Py_Ellipsis) ? nb::handle() : to_held(call, object).object;
}

void set_call_option(const Call& call, CallOptions& options, nb::handle keyword, nb::handle value) {
  const auto is = [&](const char* name) { return PyUnicode_CompareWithASCIIString(keyword.ptr(), name) == 0; };
  if (is("where")) {
    options.where = Parameter<Where>::convert(call, value).mask;
  } else if (is("dtype")) {
    options.dtype = Parameter<optional<DType>>::convert(call, value);
  } else if (is("casting")) {
    options.casting = to_casting(call, value);
  } else if (is("order")) {
    options.order = value.is_none() ? Order::K : to_order(call, value);
  } else if (!is("subok")) {
    fail<TypeError>(call.name, "unexpected or repeated keyword argument " + describe(keyword));
  }
}

void bind_ufunc_methods(nb::module_& /*module*/) {
  define_ufunc_method("reduce", "The elements along the given axes, combined from first to last by this function.",
                      reduce_into, "array"_a, "axis"_a.none() = 0, "dtype"_a = nb::none(), "out"_a = nb::none(),
                      "keepdims"_a = false, "initial"_a = nb::none(), "where"_a = true);
  define_ufunc_method("accumulate", "The result of `reduce` up to each element along an axis.", accumulate_into,
                      "array"_a, "axis"_a = 0, "dtype"_a = nb::none(), "out"_a = nb::none());
  define_ufunc_method("reduceat", "`reduce` from each of `indices` up to the next, or to the end of the axis.",
                      reduceat_into, "array"_a, "indices"_a, "axis"_a = 0, "dtype"_a = nb::none(),
                      "out"_a = nb::none());
  define_ufunc_method("at", "Applies this function to `a[indices]` in place, once for each time an index occurs.",
                      update_at, "a"_a, "indices"_a.none(), "b"_a = nb::none());
  nb::cpp_function_def(apply_to_pairs, nb::scope(ufunc_type()), nb::name("outer"), nb::is_method(),
                       nb::sig("def outer(self, A: ArrayLike, B: ArrayLike, /, **kwargs: Any) -> Array"),
                       "This function of each element of `A` with each of `B`.");
}

}  // namespace strida::python
