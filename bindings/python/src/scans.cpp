// Running totals, and selection by a condition.
#include "strida/scans.hpp"

#include <algorithm>
#include <cctype>

#include "define.hpp"
#include "parts.hpp"
#include "sequences.hpp"
#include "strida/elementwise.hpp"
#include "strida/selection.hpp"
#include "strida/ufunc.hpp"

namespace strida::python {
namespace {

using std::optional;

/// With no dtype given, NumPy accumulates in one that holds both the elements and `out`.
optional<DType> dtype_for(const Array& x, optional<DType> dtype, const optional<Held>& out) {
  return dtype || !out ? dtype : promote_types(x.dtype(), out->array().dtype());
}

template <Array (*scan)(const Array&, const ScanOptions&)>
void define_scan(nb::module_& module, const char* name, const char* doc, bool is_method) {
  const auto function = [](const Array& x, optional<std::int64_t> axis, optional<DType> dtype,
                           const optional<Held>& out) {
    return computed(scan(x, {axis, dtype_for(x, dtype, out)}), out, Casting::Unsafe);
  };
  define(module, name, doc, function, "a"_a, "axis"_a = nb::none(), "dtype"_a = nb::none(), "out"_a = nb::none());
  if (is_method)
    define_method(name, doc, function, "axis"_a = nb::none(), "dtype"_a = nb::none(), "out"_a = nb::none());
}

template <Array (*scan)(const Array&, const CumulativeOptions&)>
void define_cumulative(nb::module_& module, const char* name, const char* doc) {
  define(
      module, name, doc,
      [](const Array& x, optional<std::int64_t> axis, optional<DType> dtype, const optional<Held>& out,
         bool include_initial) {
        return computed(scan(x, {axis, dtype_for(x, dtype, out), include_initial}), out, Casting::Unsafe);
      },
      "x"_a, nb::kw_only(), "axis"_a = nb::none(), "dtype"_a = nb::none(), "out"_a = nb::none(),
      "include_initial"_a = false);
}

ArrayTuple positions(const Array& x) { return to_tuple(nonzero(x)); }

Boxed compressed(const Array& condition, const Array& x, optional<std::int64_t> axis, const optional<Held>& out) {
  return computed(compress(condition, x, {axis}), out, Casting::Unsafe);
}

Array trimmed(const Array& x, const std::string& given, const optional<Dims>& axis) {
  std::string ends = given;
  std::ranges::transform(ends, ends.begin(), [](unsigned char letter) { return std::tolower(letter); });
  if (ends != "f" && ends != "b" && ends != "fb" && ends != "bf") {
    fail<ValueError>("trim_zeros", "trim must be 'f', 'b' or 'fb', but got '" + given + "'");
  }
  return trim_zeros(x, {.front = ends != "b", .back = ends != "f", .axis = axis});
}

void define_selection(nb::module_& module) {
  constexpr const char* positions_doc = "The positions of the non-zero elements, as one array for each axis.";
  define(module, "nonzero", positions_doc, positions, "a"_a);
  define_method("nonzero", positions_doc, positions);
  define(
      module, "where", "`x1` where `condition` is true, and `x2` elsewhere.",
      [](Operand condition, Operand x1, Operand x2) { return where(condition, x1, x2); }, "condition"_a, "x1"_a,
      "x2"_a);
  define(module, "where", "The same as `nonzero(condition)`.", positions, "condition"_a);
  define(module, "flatnonzero", "The positions of the non-zero elements in the flattened array.", flatnonzero, "a"_a);
  define(module, "argwhere", "The positions of the non-zero elements, with one row for each.", argwhere, "a"_a);

  constexpr const char* compress_doc = "The slices along an axis for which the vector `condition` is true.";
  define(module, "compress", compress_doc, compressed, "condition"_a, "a"_a, "axis"_a = nb::none(),
         "out"_a = nb::none());
  define_method(
      "compress", compress_doc,
      [](const Array& x, const Array& condition, optional<std::int64_t> axis, const optional<Held>& out) {
        return compressed(condition, x, axis, out);
      },
      "condition"_a, "axis"_a = nb::none(), "out"_a = nb::none());
  define(module, "extract", "The elements of the flattened `arr` for which the flattened `condition` is true.", extract,
         "condition"_a, "arr"_a);
  define(module, "trim_zeros",
         "A view without the zeros at the front ('f') and back ('b') of the given axes, or of all.", trimmed, "filt"_a,
         "trim"_a = "fb", "axis"_a = nb::none());
}

}  // namespace

void bind_scans(nb::module_& module) {
  define_cumulative<cumulative_sum>(module, "cumulative_sum", "The running sum, after a zero if `include_initial`.");
  define_cumulative<cumulative_prod>(module, "cumulative_prod",
                                     "The running product, after a one if `include_initial`.");
  define_scan<cumsum>(module, "cumsum", "The running sum along an axis, or through all the elements.", true);
  define_scan<cumprod>(module, "cumprod", "The running product along an axis, or through all the elements.", true);
  define_scan<nancumsum>(module, "nancumsum", "The running sum, with NaN counted as zero.", false);
  define_scan<nancumprod>(module, "nancumprod", "The running product, with NaN counted as one.", false);
  define_selection(module);
}

}  // namespace strida::python
