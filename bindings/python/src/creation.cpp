// Functions that make arrays: from other objects, or from a shape and a rule.
#include "strida/creation.hpp"

#include "define.hpp"
#include "parts.hpp"
#include "sequences.hpp"
#include "strida/grids.hpp"
#include "strida/manipulation.hpp"
#include "strida/striding.hpp"

namespace strida::python {
namespace {

using std::optional;

bool satisfies(const Array& x, Order order) {
  return order == Order::C ? x.is_c_contiguous() : order != Order::F || x.is_f_contiguous();
}

Boxed convert(const char* name, nb::handle object, AsarrayOptions options) {
  if (is_array(object)) {
    const Array& x = unbox(object);
    if (acts_as_scalar(object)) {
      // NumPy makes a new 0-d array from its scalar.
      options.copy = options.copy.value_or(true);
    } else if (options.copy != true && satisfies(x, options.order) && options.dtype.value_or(x.dtype()) == x.dtype() &&
               options.device.value_or(x.device()) == x.device()) {
      return {nb::borrow(object)};
    }
  }
  return {owned(box(to_array({name}, object, options)))};
}

// `result` in the role of the array it was made from, or that very object if `is_same`.
Boxed in_place_of(Held source, Array result, bool is_same) {
  return {is_same ? nb::borrow(source.object) : owned(box(std::move(result), role_of(source.object)))};
}

Boxed as_type(Held x, DType dtype, const AstypeOptions& options) {
  Array result = astype(x.array(), dtype, options);
  const bool is_same = !options.copy && dtype == x.array().dtype() && result.device() == x.array().device() &&
                       result.strides() == x.array().strides();
  return in_place_of(x, std::move(result), is_same);
}

void define_conversions(nb::module_& module) {
  define(
      module, "asarray",
      "An array from an array of any library, a number, a buffer or nested sequences.\n\n"
      "A Strida array is returned as it is unless something must change. Anything else is copied, so that later "
      "changes to it cannot reach deferred work; `copy=False` shares its memory instead. Host data goes to the default "
      "device, and data on a GPU stays there.",
      [](nb::handle obj, optional<DType> dtype, optional<Order> order, optional<Device> device, optional<bool> copy) {
        return convert("asarray", obj, {dtype, device, order.value_or(Order::K), copy});
      },
      "a"_a.none(), "dtype"_a = nb::none(), "order"_a = nb::none(), nb::kw_only(), "device"_a = nb::none(),
      "copy"_a = nb::none());
  define(
      module, "array", "The same as `asarray`, except that by default it copies a Strida array too.",
      [](nb::handle obj, optional<DType> dtype, optional<bool> copy, optional<Order> order, bool /*subok*/,
         std::int64_t ndmin, optional<Device> device) {
        Boxed result = convert("array", obj, {dtype, device, order.value_or(Order::K), copy});
        const Array& x = unbox(result.object);
        if (ndmin <= x.ndim()) return result;
        if (ndmin > max_ndim) fail<ValueError>("array", "ndmin must be at most " + std::to_string(max_ndim));
        Shape shape = x.shape();
        while (std::ssize(shape) < ndmin) shape.insert(shape.begin(), 1);
        return Boxed{owned(box(reshape(x, shape)))};
      },
      "object"_a.none(), "dtype"_a = nb::none(), nb::kw_only(), "copy"_a.none() = true, "order"_a.none() = "K",
      "subok"_a = false, "ndmin"_a = 0, "device"_a = nb::none());
  define(
      module, "asfortranarray", "The array if it is contiguous in F order, and otherwise a copy that is.",
      [](const Array& x, optional<DType> dtype) {
        return asfortranarray(asarray(x, {.dtype = dtype, .order = Order::F}));
      },
      "a"_a, "dtype"_a = nb::none());
  define(
      module, "ascontiguousarray", "The array if it is contiguous in C order, and otherwise a copy that is.",
      [](nb::handle a, optional<DType> dtype) {
        Boxed result = convert("ascontiguousarray", a, {.dtype = dtype, .order = Order::C});
        const Array& x = unbox(result.object);
        return x.ndim() > 0 ? result : Boxed{owned(box(ascontiguousarray(x)))};
      },
      "a"_a, "dtype"_a = nb::none());
  define(
      module, "astype", "The elements converted to `dtype`; with `copy=False`, `x` itself if nothing would change.",
      [](Held x, DType dtype, bool copy, optional<Device> device) {
        return as_type(x, dtype, {.device = device, .copy = copy});
      },
      "x"_a, "dtype"_a, nb::kw_only(), "copy"_a = true, "device"_a = nb::none());
  define_method(
      "astype", "The elements converted to `dtype`; with `copy=False`, this array if nothing would change.",
      [](Held x, DType dtype, optional<Order> order, Casting casting, bool /*subok*/, bool copy,
         optional<Device> device) { return as_type(x, dtype, {device, order.value_or(Order::K), casting, copy}); },
      "dtype"_a, "order"_a.none() = "K", "casting"_a = "unsafe", "subok"_a = true, "copy"_a = true, nb::kw_only(),
      "device"_a = nb::none());
  define(
      module, "copy", "A new array with the same elements.",
      [](const Array& x, optional<Order> order, bool /*subok*/) { return copy(x, {order.value_or(Order::K)}); }, "a"_a,
      "order"_a.none() = "K", "subok"_a = false);
  define_method(
      "copy", "A new array with the same elements.",
      [](Held x, optional<Order> order) { return in_place_of(x, copy(x.array(), {order.value_or(Order::C)}), false); },
      "order"_a.none() = "C");
  define_method(
      "to_device", "This array if it is on `device` already, and otherwise a copy there.",
      [](Held x, Device device, nb::handle stream) {
        if (!stream.is_none()) fail<ValueError>("to_device", "stream must be None, but got " + describe(stream));
        return in_place_of(x, x.array().to_device(device), device == x.array().device());
      },
      "device"_a, nb::kw_only(), "stream"_a = nb::none());
}

template <Array (*make)(const Shape&, const CreateOptions&)>
void define_maker(nb::module_& module, const char* name, const char* doc) {
  define(
      module, name, doc,
      [](const Shape& shape, optional<DType> dtype, optional<Order> order, optional<Device> device) {
        return make(shape, {dtype, device, order.value_or(Order::C)});
      },
      "shape"_a, "dtype"_a = nb::none(), "order"_a.none() = "C", nb::kw_only(), "device"_a = nb::none());
}

template <Array (*make)(const Array&, const LikeOptions&)>
void define_like(nb::module_& module, const char* name, const char* doc) {
  define(
      module, name, doc,
      [](const Array& x, optional<DType> dtype, optional<Order> order, bool /*subok*/, const optional<Shape>& shape,
         optional<Device> device) { return make(x, {dtype, device, order.value_or(Order::K), shape}); },
      "a"_a, "dtype"_a = nb::none(), "order"_a.none() = "K", "subok"_a = true, "shape"_a = nb::none(), nb::kw_only(),
      "device"_a = nb::none());
}

// A number as it is, and a list or foreign array on `device`.
Operand operand_on(const char* name, nb::handle object, optional<Device> device, Array& converted) {
  if (is_array(object) || as_number(object)) return to_operand({name}, object, converted);
  converted = to_array({name}, object, {.device = device});
  return converted;
}

void define_fills(nb::module_& module) {
  define_maker<empty>(module, "empty", "An array whose elements have no particular value.");
  define_maker<zeros>(module, "zeros", "An array of zeros.");
  define_maker<ones>(module, "ones", "An array of ones.");
  define(
      module, "full", "An array filled with a number, or with an array that broadcasts to `shape`.",
      [](const Shape& shape, nb::handle value, optional<DType> dtype, optional<Order> order, optional<Device> device) {
        Array converted;
        return full(shape, operand_on("full", value, device, converted), {dtype, device, order.value_or(Order::C)});
      },
      "shape"_a, "fill_value"_a, "dtype"_a = nb::none(), "order"_a.none() = "C", nb::kw_only(),
      "device"_a = nb::none());
  define_like<empty_like>(module, "empty_like", "An array like `a` whose elements have no particular value.");
  define_like<zeros_like>(module, "zeros_like", "Zeros with the shape, dtype, device and order of `a`.");
  define_like<ones_like>(module, "ones_like", "Ones with the shape, dtype, device and order of `a`.");
  define(
      module, "full_like", "An array filled with `fill_value`, with the shape, dtype, device and order of `a`.",
      [](const Array& x, Operand value, optional<DType> dtype, optional<Order> order, bool /*subok*/,
         const optional<Shape>& shape,
         optional<Device> device) { return full_like(x, value, {dtype, device, order.value_or(Order::K), shape}); },
      "a"_a, "fill_value"_a, "dtype"_a = nb::none(), "order"_a.none() = "K", "subok"_a = true, "shape"_a = nb::none(),
      nb::kw_only(), "device"_a = nb::none());
}

void define_ranges(nb::module_& module) {
  define(
      module, "arange",
      "The values from `start` up to but not including `stop`, `step` apart. With no `stop`, from 0 up to `start`.",
      [](const optional<Scalar>& start, const optional<Scalar>& stop, const optional<Scalar>& step,
         optional<DType> dtype, optional<Device> device) {
        if (!start && !stop) fail<TypeError>("arange", "a stop is needed");
        return arange(start && stop ? *start : Scalar(0), stop ? *stop : *start, step.value_or(Scalar(1)),
                      {dtype, device});
      },
      "start"_a = nb::none(), "stop"_a = nb::none(), "step"_a.none() = 1, "dtype"_a = nb::none(), nb::kw_only(),
      "device"_a = nb::none());
  define(
      module, "linspace", "`num` evenly spaced values from `start` to `stop`; if `retstep`, with their spacing too.",
      [](Operand start, Operand stop, std::int64_t count, bool endpoint, bool retstep, optional<DType> dtype,
         std::int64_t axis, optional<Device> device) {
        const auto [values, step] = linspace_with_step(start, stop, count, {dtype, device, endpoint, axis});
        return retstep ? Either{to_tuple({values, step}, Role::Scalar)} : Either{nb::cast(values)};
      },
      "start"_a, "stop"_a, "num"_a = 50, "endpoint"_a = true, "retstep"_a = false, "dtype"_a = nb::none(), "axis"_a = 0,
      nb::kw_only(), "device"_a = nb::none());
  define(
      module, "geomspace", "`num` values from `start` to `stop`, each a constant multiple of the one before.",
      [](Operand start, Operand stop, std::int64_t count, bool endpoint, optional<DType> dtype, std::int64_t axis,
         optional<Device> device) { return geomspace(start, stop, count, {dtype, device, endpoint, axis}); },
      "start"_a, "stop"_a, "num"_a = 50, "endpoint"_a = true, "dtype"_a = nb::none(), "axis"_a = 0, nb::kw_only(),
      "device"_a = nb::none());
  define(
      module, "eye", "A matrix with ones on diagonal `k` and zeros elsewhere.",
      [](std::int64_t rows, optional<std::int64_t> columns, Clamped k, optional<DType> dtype, optional<Order> order,
         optional<Device> device) {
        return asarray(eye(rows, {columns, k.value, dtype, device}), {.order = order.value_or(Order::C)});
      },
      "N"_a, "M"_a = nb::none(), "k"_a = 0, "dtype"_a = nb::none(), "order"_a.none() = "C", nb::kw_only(),
      "device"_a = nb::none());
}

}  // namespace

void bind_creation(nb::module_& module) {
  define_conversions(module);
  define_fills(module);
  define_ranges(module);
}

}  // namespace strida::python
