// Medians, quantiles and percentiles. `overwrite_input` is a permission, which is never used.
#include "strida/quantiles.hpp"

#include "define.hpp"
#include "parts.hpp"

namespace strida::python {

template <>
struct Parameter<QuantileMethod> {
  static constexpr auto name = const_name("str");
  static QuantileMethod convert(const Call& call, nb::handle object) {
    const std::string text = to_text(call, object);
    if (const auto method = parse_quantile_method(text)) return *method;
    fail<ValueError>(call.name, "there is no method '" + text + "'");
  }
};

namespace {

using std::optional;

template <Array (*function)(const Array&, const ReduceOptions&)>
void define_median(nb::module_& module, const char* name, const char* doc) {
  define(
      module, name, doc,
      [](const Array& x, const optional<Dims>& axis, const optional<Held>& out, bool /*overwrite_input*/,
         bool keepdims) { return computed(function(x, {axis, keepdims}), out, Casting::Unsafe); },
      "a"_a, "axis"_a = nb::none(), "out"_a = nb::none(), "overwrite_input"_a = false, "keepdims"_a = false);
}

template <Array (*function)(const Array&, Operand, const QuantileOptions&)>
void define_quantile(nb::module_& module, const char* name, const char* doc) {
  define(
      module, name, doc,
      [](const Array& x, Operand q, const optional<Dims>& axis, const optional<Held>& out, bool /*overwrite_input*/,
         QuantileMethod method, bool keepdims, const optional<Array>& weights) {
        return computed(function(x, q, {axis, method, keepdims, weights}), out, Casting::SameKind);
      },
      "a"_a, "q"_a, "axis"_a = nb::none(), "out"_a = nb::none(), "overwrite_input"_a = false, "method"_a = "linear",
      "keepdims"_a = false, nb::kw_only(), "weights"_a = nb::none());
}

}  // namespace

void bind_quantiles(nb::module_& module) {
  define_median<median>(module, "median", "The middle element or the mean of the middle two, or NaN if there is one.");
  define_median<nanmedian>(module, "nanmedian", "The median of the elements that are not NaN.");
  define_quantile<quantile>(module, "quantile", "The quantiles `q`, from 0 to 1, whose axes come first in the result.");
  define_quantile<percentile>(module, "percentile",
                              "The percentiles `q`, from 0 to 100, whose axes come first in the result.");
  define_quantile<nanquantile>(module, "nanquantile", "The quantiles of the elements that are not NaN.");
  define_quantile<nanpercentile>(module, "nanpercentile", "The percentiles of the elements that are not NaN.");
}

}  // namespace strida::python
