// Strided views, shared memory and bytes, and what the package's Python modules need to know about arrays.
#include "define.hpp"
#include "parts.hpp"
#include "strida/indexing.hpp"
#include "strida/print.hpp"
#include "strida/striding.hpp"

namespace strida::python {
namespace {

using std::optional;

Array strided_view(const Array& x, const optional<Shape>& shape, const optional<Dims>& byte_steps, bool writeable) {
  Strides strides = byte_steps ? *byte_steps : byte_strides(x);
  const auto size = static_cast<std::int64_t>(itemsize(x.dtype()));
  for (std::int64_t& stride : strides) {
    if (stride % size != 0) {
      fail<ValueError>("as_strided", "strides " + to_string(*byte_steps) + " are not multiples of " +
                                         std::to_string(size) + " bytes");
    }
    stride /= size;
  }
  return as_strided(x, shape.value_or(x.shape()), strides, {writeable});
}

void define_memory(nb::module_& module) {
  define(module, "_as_strided", "", strided_view, "x"_a.none(), "shape"_a.none(), "strides"_a.none(),
         "writeable"_a.none());
  define(
      module, "_sliding_window_view", "",
      [](const Array& x, const Shape& window, const optional<Dims>& axis) {
        return sliding_window_view(x, window, {axis});
      },
      "x"_a.none(), "window_shape"_a.none(), "axis"_a.none());
  define(
      module, "may_share_memory", "Whether the spans of memory that two arrays cover overlap.",
      [](const Array& a, const Array& b, nb::handle /*max_work*/) { return may_share_memory(a, b); }, "a"_a, "b"_a,
      "max_work"_a = nb::none());
  define(
      module, "shares_memory", "Whether some byte belongs to an element of both arrays.",
      [](const Array& a, const Array& b, nb::handle /*max_work*/) { return shares_memory(a, b); }, "a"_a, "b"_a,
      "max_work"_a = nb::none());
  define_method(
      "byteswap", "The elements with their bytes reversed, in this array if `inplace`.",
      [](Held x, bool inplace) {
        if (inplace) return computed(byteswap(x.array()), x, Casting::No);
        return Boxed{owned(box(byteswap(x.array()), role_of(x.object)))};
      },
      "inplace"_a = false);
  define_method(
      "tobytes", "The bytes of the elements, in C order unless `order` says F.",
      [](const Array& x, optional<Order> order) {
        const bool is_fortran = order == Order::F || (order == Order::A && x.is_f_contiguous());
        return nb::bytes(to_numpy((is_fortran ? x.T() : x).to_device(Device::cpu()), false).attr("tobytes")());
      },
      "order"_a.none() = "C");
}

}  // namespace

void bind_inspection(nb::module_& module) {
  define_memory(module);
  define(
      module, "_acts_as_scalar", "", [](nb::handle object) { return is_array(object) && acts_as_scalar(object); },
      "object"_a.none());
  define(
      module, "_is_contiguous", "",
      [](Held x, Order order) { return order == Order::F ? x.array().is_f_contiguous() : x.array().is_c_contiguous(); },
      "x"_a, "order"_a);
  define(module, "_is_writable", "", [](Held x) { return x.array().is_writable(); }, "x"_a);
  module.def("_set_print_options",
             [](int precision, std::int64_t threshold, int edgeitems, int linewidth, bool suppress) {
               set_print_options({precision, threshold, edgeitems, linewidth, suppress});
             });
}

}  // namespace strida::python
