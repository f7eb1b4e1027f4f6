// Functions that change shapes, reorder axes, join arrays and write whole arrays.
#include "strida/manipulation.hpp"

#include "define.hpp"
#include "keywords.hpp"
#include "parts.hpp"
#include "strida/functional.hpp"
#include "strida/indexing.hpp"
#include "strida/masked.hpp"

namespace strida::python {
namespace {

using std::optional;

// The integers of a method that takes them either one by one or as one sequence.
Dims spread_dims(const Call& call, const nb::args& values) {
  return to_dims(call, values.size() == 1 ? values[0] : nb::handle(values));
}

Array reshape_method(nb::handle self, const nb::args& shape, nb::handle order, nb::handle copy) {
  const Call call{"reshape"};
  if (shape.empty()) fail<TypeError>(call.name, "a shape is needed");
  return reshape(to_held(call, self).array(), spread_dims(call, shape),
                 {order.is_none() ? Order::C : to_order(call, order), Parameter<optional<bool>>::convert(call, copy)});
}

Array transpose_method(nb::handle self, const nb::args& axes) {
  const Call call{"transpose"};
  const Array x = to_held(call, self).array();
  if (axes.empty() || (axes.size() == 1 && axes[0].is_none())) return transpose(x);
  return transpose(x, spread_dims(call, axes));
}

void define_reshaping(nb::module_& module) {
  const nb::scope array_scope(reinterpret_cast<PyObject*>(array_type));
  constexpr const char* reshape_doc =
      "The same elements in another shape, as a view where possible; one length may be -1, to be inferred.";
  define(
      module, "reshape", reshape_doc,
      [](const Array& x, const Shape& shape, optional<Order> order, optional<bool> copy) {
        return reshape(x, shape, {order.value_or(Order::C), copy});
      },
      "a"_a, "shape"_a, "order"_a.none() = "C", nb::kw_only(), "copy"_a = nb::none());
  nb::cpp_function_def(
      reshape_method, array_scope, nb::name("reshape"), nb::is_method(), "shape"_a, "order"_a.none() = "C",
      "copy"_a = nb::none(), reshape_doc,
      nb::sig("def reshape(self, *shape: ShapeLike, order: Order | None = 'C', copy: bool | None = None) -> Array"));
  define_with_method(
      module, "ravel", "The elements as a contiguous 1-d array, which is a view where possible.",
      [](const Array& x, optional<Order> order) { return ravel(x, {order.value_or(Order::C)}); },
      "order"_a.none() = "C");
  define_method(
      "flatten", "A 1-d copy of the elements.",
      [](const Array& x, optional<Order> order) { return ravel(x, {order.value_or(Order::C)}).copy(); },
      "order"_a.none() = "C");
  define(module, "expand_dims", "A view with new axes of length one, at these positions of the result.", expand_dims,
         "a"_a, "axis"_a = 0);
  define_with_method(
      module, "squeeze", "A view without the given axes, which must have length one, or without any of length one.",
      [](const Array& x, const optional<Dims>& axis) { return squeeze(x, {axis}); }, "axis"_a = nb::none());
  define(
      module, "broadcast_to", "A read-only view of the array repeated to fill `shape`.",
      [](const Array& x, const Shape& shape, bool /*subok*/) { return broadcast_to(x, shape); }, "array"_a, "shape"_a,
      "subok"_a = false);
  module.def(
      "broadcast_shapes",
      [](const nb::args& objects) {
        std::vector<Shape> shapes;
        for (const nb::handle object : objects) shapes.push_back(to_dims({"broadcast_shapes"}, object));
        return broadcast_shapes(shapes);
      },
      "The shape that all of these broadcast to.",
      nb::sig("def broadcast_shapes(*shapes: ShapeLike) -> tuple[int, ...]"));
  define_method(
      "view", "A view of the same bytes, as `dtype` if given; if the item size differs, the last axis changes length.",
      [](const Array& x, optional<DType> dtype) { return view(x, dtype.value_or(x.dtype())); }, "dtype"_a = nb::none());

  constexpr const char* transpose_doc = "A view with the axes reversed, or permuted if `axes` is given.";
  define(
      module, "transpose", transpose_doc, [](const Array& x, const optional<Dims>& axes) { return transpose(x, axes); },
      "a"_a, "axes"_a = nb::none());
  nb::cpp_function_def(transpose_method, array_scope, nb::name("transpose"), nb::is_method(), transpose_doc,
                       nb::sig("def transpose(self, *axes: ShapeLike | None) -> Array"));
}

void define_reordering(nb::module_& module) {
  define(
      module, "permute_dims", "A view whose axis `i` is axis `axes[i]` of `a`, or with the axes reversed.",
      [](const Array& x, const optional<Dims>& axes) { return axes ? permute_dims(x, *axes) : transpose(x); }, "a"_a,
      "axes"_a = nb::none());
  define(module, "matrix_transpose", "A view with the last two axes exchanged.", matrix_transpose, "x"_a);
  define_with_method(module, "swapaxes", "A view with two axes exchanged.", swapaxes, "axis1"_a, "axis2"_a);
  define(module, "moveaxis", "A view with the `source` axes moved to `destination`, and the others left in order.",
         moveaxis, "a"_a, "source"_a, "destination"_a);
  define(
      module, "flip", "A view with the elements reversed along the given axes, or along all.",
      [](const Array& x, const optional<Dims>& axis) { return computed(flip(x, {axis})); }, "m"_a,
      "axis"_a = nb::none());
  define(
      module, "roll", "The elements shifted along the given axes, or in C order; those that fall off come round again.",
      [](const Array& x, const Dims& shift, const optional<Dims>& axis) { return roll(x, shift, {axis}); }, "a"_a,
      "shift"_a, "axis"_a = nb::none());
}

void define_joining(nb::module_& module) {
  define(
      module, "concat", "The arrays joined along an existing axis, or flattened and joined if `axis` is None.",
      [](const std::vector<Array>& arrays, optional<std::int64_t> axis, const optional<Held>& out,
         optional<DType> dtype,
         Casting casting) { return computed(concat(arrays, {axis, dtype, casting}), out, casting); },
      "arrays"_a, "axis"_a.none() = 0, "out"_a = nb::none(), nb::kw_only(), "dtype"_a = nb::none(),
      "casting"_a = "same_kind");
  define(
      module, "stack", "Arrays of one shape joined along a new axis.",
      [](const std::vector<Array>& arrays, std::int64_t axis, const optional<Held>& out, optional<DType> dtype,
         Casting casting) { return computed(stack(arrays, {axis, dtype, casting}), out, casting); },
      "arrays"_a, "axis"_a = 0, "out"_a = nb::none(), nb::kw_only(), "dtype"_a = nb::none(), "casting"_a = "same_kind");
}

void define_writing(nb::module_& module) {
  define(
      module, "copyto", "Writes `src`, broadcast and cast, to the elements of `dst`. The two may overlap in any way.",
      [](Held destination, Operand source, Casting casting, const Where& where) {
        if (where.mask) return copyto_where(destination.array(), source, *where.mask, {casting});
        copyto(destination.array(), source, {casting});
      },
      "dst"_a, "src"_a, "casting"_a = "same_kind", "where"_a = true);
  define_method(
      "fill", "Sets every element to `value`.",
      [](const Array& x, Operand value) {
        const Index everything = ellipsis;
        assign(x, {&everything, 1}, value);
      },
      "value"_a);
}

}  // namespace

void bind_manipulation(nb::module_& module) {
  define(
      module, "_apply_along_axis", "",
      [](nb::handle function, std::int64_t axis, const Array& x) {
        const auto call = [&](const Array& line) {
          return to_array({"apply_along_axis"}, nb::borrow<nb::callable>(function)(line), {});
        };
        return apply_along_axis(call, axis, x);
      },
      "function"_a.none(), "axis"_a.none(), "x"_a);
  define_reshaping(module);
  define_reordering(module);
  define_joining(module);
  define_writing(module);
}

}  // namespace strida::python
