// Gradients of functions of flat lists of arrays. strida/_autodiff.py takes Python's containers apart for them.
#include "strida/autodiff.hpp"

#include "define.hpp"
#include "parts.hpp"

namespace strida::python {
namespace {

flat::Arrays from_list(nb::handle list) {
  flat::Arrays arrays;
  for (const nb::handle entry : list) arrays.push_back(to_held({"grad"}, entry).array());
  return arrays;
}

nb::list to_list(std::span<const Array> arrays) {
  nb::list list;
  for (const Array& array : arrays) list.append(computed(array).object);
  return list;
}

flat::Function to_function(nb::handle callable) {
  return [callable](std::span<const Array> arrays) { return from_list(callable(to_list(arrays))); };
}

nb::tuple value_and_grad(nb::handle function, nb::handle arguments) {
  const auto [outputs, gradients] = flat::value_and_grad(to_function(function), from_list(arguments));
  return nb::make_tuple(to_list(outputs), to_list(gradients));
}

nb::object vjp(nb::handle function, nb::handle arguments) {
  return nb::cpp_function([pullback = flat::vjp(to_function(function), from_list(arguments)).pullback](
                              nb::handle cotangents) { return to_list(pullback(from_list(cotangents))); });
}

// `forward` gives the outputs, the residuals, and the function that takes those and the outputs' gradients.
nb::list custom_vjp(nb::handle forward, nb::handle arguments) {
  const auto run = [&](std::span<const Array> arrays) {
    const nb::object result = forward(to_list(arrays));
    // Another thread's backward pass may run or drop the rule, with or without the interpreter's lock.
    const std::shared_ptr<PyObject> backward(nb::object(result[2]).release().ptr(), [](PyObject* object) {
      const nb::gil_scoped_acquire lock;
      Py_DECREF(object);
    });
    return flat::CustomStep{from_list(result[0]), from_list(result[1]),
                            [backward](std::span<const Array> residuals, std::span<const Array> gradients) {
                              const nb::gil_scoped_acquire lock;
                              return from_list(nb::handle(backward.get())(to_list(residuals), to_list(gradients)));
                            }};
  };
  return to_list(flat::custom_vjp(run, from_list(arguments)));
}

}  // namespace

void bind_autodiff(nb::module_& module) {
  module.def(
      "_value_and_grad", value_and_grad,
      nb::sig("def _value_and_grad(function: Any, arguments: list[Array], /) -> tuple[list[Array], list[Array]]"));
  module.def("_vjp", vjp, nb::sig("def _vjp(function: Any, arguments: list[Array], /) -> Any"));
  module.def("_custom_vjp", custom_vjp,
             nb::sig("def _custom_vjp(forward: Any, arguments: list[Array], /) -> list[Array]"));
  define(module, "_stop_gradient", "", [](const Array& x) { return computed(stop_gradient(x)); }, "x"_a);
  define(module, "_is_differentiated", "", [](const Array& x) { return is_differentiated(x); }, "x"_a);
}

}  // namespace strida::python
