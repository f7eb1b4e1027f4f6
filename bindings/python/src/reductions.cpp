// Reductions and products. A reduction is a method too where it is one in NumPy, and has NumPy's order of arguments.
#include "strida/reductions.hpp"

#include "define.hpp"
#include "keywords.hpp"
#include "parts.hpp"
#include "strida/masked.hpp"
#include "strida/nan_reductions.hpp"
#include "strida/products.hpp"
#include "strida/statistics.hpp"

namespace strida::python {
namespace {

using std::optional;

enum class Form : bool { Function, FunctionAndMethod };

template <Form form, class Function, class... Names>
void define_reduction(nb::module_& module, const char* name, const char* doc, Function function,
                      const Names&... names) {
  if constexpr (form == Form::Function) {
    define(module, name, doc, function, "a"_a, names...);
  } else {
    define_with_method(module, name, doc, function, names...);
  }
}

template <Array (*reduce)(const Array&, const SumOptions&, const Terms&), Form form = Form::FunctionAndMethod>
void define_sum(nb::module_& module, const char* name, const char* doc) {
  define_reduction<form>(
      module, name, doc,
      [](const Array& x, const optional<Dims>& axis, optional<DType> dtype, const optional<Held>& out, bool keepdims,
         const optional<Scalar>& initial, const Where& where) {
        return computed(reduce(x, {axis, dtype, keepdims}, {where.mask, initial}), out, Casting::Unsafe);
      },
      "axis"_a = nb::none(), "dtype"_a = nb::none(), "out"_a = nb::none(), "keepdims"_a = false,
      "initial"_a = nb::none(), "where"_a = true);
}

template <Array (*reduce)(const Array&, const SumOptions&, const Sample&), Form form = Form::FunctionAndMethod>
void define_mean(nb::module_& module, const char* name, const char* doc) {
  define_reduction<form>(
      module, name, doc,
      [](const Array& x, const optional<Dims>& axis, optional<DType> dtype, const optional<Held>& out, bool keepdims,
         const Where& where) {
        return computed(reduce(x, {axis, dtype, keepdims}, {where.mask}), out, Casting::Unsafe);
      },
      "axis"_a = nb::none(), "dtype"_a = nb::none(), "out"_a = nb::none(), "keepdims"_a = false, nb::kw_only(),
      "where"_a = true);
}

using Spread = Array (*)(const Array&, const VarianceOptions&, const CenteredSample&);

template <Spread reduce, Form form = Form::FunctionAndMethod>
void define_spread(nb::module_& module, const char* name, const char* doc) {
  static const char* const operation = name;
  define_reduction<form>(
      module, name, doc,
      [](const Array& x, const optional<Dims>& axis, optional<DType> dtype, const optional<Held>& out, double ddof,
         bool keepdims, const Where& where, const optional<Array>& mean, optional<double> correction) {
        if (correction && ddof != 0) {
          fail<ValueError>(operation, "ddof and correction are one argument, so give only one");
        }
        return computed(reduce(x, {axis, dtype, correction.value_or(ddof), keepdims}, {where.mask, mean}), out,
                        Casting::Unsafe);
      },
      "axis"_a = nb::none(), "dtype"_a = nb::none(), "out"_a = nb::none(), "ddof"_a = 0, "keepdims"_a = false,
      nb::kw_only(), "where"_a = true, "mean"_a = nb::none(), "correction"_a = nb::none());
}

using Selector = Array (*)(const Array&, const ReduceOptions&, const Terms&);

template <Selector reduce, Form form = Form::FunctionAndMethod>
void define_selection(nb::module_& module, const char* name, const char* doc) {
  define_reduction<form>(
      module, name, doc,
      [](const Array& x, const optional<Dims>& axis, const optional<Held>& out, bool keepdims,
         const optional<Scalar>& initial, const Where& where) {
        return computed(reduce(x, {axis, keepdims}, {where.mask, initial}), out, Casting::Unsafe);
      },
      "axis"_a = nb::none(), "out"_a = nb::none(), "keepdims"_a = false, "initial"_a = nb::none(), "where"_a = true);
}

template <Selector reduce>
void define_test(nb::module_& module, const char* name, const char* doc) {
  define_with_method(
      module, name, doc,
      [](const Array& x, const optional<Dims>& axis, const optional<Held>& out, bool keepdims, const Where& where) {
        return computed(reduce(x, {axis, keepdims}, {where.mask}), out, Casting::Unsafe);
      },
      "axis"_a = nb::none(), "out"_a = nb::none(), "keepdims"_a = false, nb::kw_only(), "where"_a = true);
}

template <Array (*reduce)(const Array&, const ArgReduceOptions&), Form form = Form::FunctionAndMethod>
void define_position(nb::module_& module, const char* name, const char* doc) {
  define_reduction<form>(
      module, name, doc,
      [](const Array& x, optional<std::int64_t> axis, const optional<Held>& out, bool keepdims) {
        return computed(reduce(x, {axis, keepdims}), out, Casting::SameKind);
      },
      "axis"_a = nb::none(), "out"_a = nb::none(), nb::kw_only(), "keepdims"_a = false);
}

void define_skipping_nan(nb::module_& module) {
  constexpr Form form = Form::Function;
  define_sum<nansum, form>(module, "nansum", "The sum, with NaN counted as zero.");
  define_sum<nanprod, form>(module, "nanprod", "The product, with NaN counted as one.");
  define_mean<nanmean, form>(module, "nanmean", "The mean of the elements that are not NaN.");
  define_spread<nanvar, form>(module, "nanvar", "The variance of the elements that are not NaN.");
  define_spread<nanstd, form>(module, "nanstd", "The standard deviation of the elements that are not NaN.");
  define_selection<nanmin, form>(module, "nanmin", "The smallest element that is not NaN, or NaN if there is none.");
  define_selection<nanmax, form>(module, "nanmax", "The largest element that is not NaN, or NaN if there is none.");
  define_position<nanargmin, form>(module, "nanargmin", "The first position of the smallest element that is not NaN.");
  define_position<nanargmax, form>(module, "nanargmax", "The first position of the largest element that is not NaN.");
}

}  // namespace

void bind_reductions(nb::module_& module) {
  define_sum<sum>(module, "sum", "The sum over the given axes, or over all; bool and integers widen to 64 bits.");
  define_sum<prod>(module, "prod", "The product over the given axes, or over all; bool and integers widen to 64 bits.");
  define_mean<mean>(module, "mean", "The arithmetic mean over the given axes, or over all.");
  define_spread<var>(module, "var",
                     "The variance, whose divisor is the number of elements less `ddof` or `correction`.");
  define_spread<stddev>(module, "std", "The standard deviation: the square root of `var`.");
  define_selection<min>(module, "min", "The smallest element, or NaN if there is one.");
  define_selection<max>(module, "max", "The largest element, or NaN if there is one.");
  define_test<any>(module, "any", "Whether any element is non-zero.");
  define_test<all>(module, "all", "Whether every element is non-zero.");
  define(
      module, "ptp", "The largest element less the smallest.",
      [](const Array& x, const optional<Dims>& axis, const optional<Held>& out, bool keepdims) {
        return computed(ptp(x, {axis, keepdims}), out, Casting::Unsafe);
      },
      "a"_a, "axis"_a = nb::none(), "out"_a = nb::none(), "keepdims"_a = false);
  define_skipping_nan(module);
  define_position<argmin>(module, "argmin", "The first position of the smallest element, or of the first NaN.");
  define_position<argmax>(module, "argmax", "The first position of the largest element, or of the first NaN.");
  define(
      module, "matmul", "The matrix product `x1 @ x2` over the last two axes, with the other axes broadcast.",
      [](const Array& x1, const Array& x2, const optional<Held>& out) {
        return computed(matmul(x1, x2), out, Casting::SameKind);
      },
      "x1"_a, "x2"_a, "out"_a = nb::none());
}

}  // namespace strida::python
