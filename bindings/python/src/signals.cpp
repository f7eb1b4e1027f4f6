// Convolution, windows, differences and integrals of samples, and polynomials.
#include "strida/signals.hpp"

#include "define.hpp"
#include "parts.hpp"
#include "sequences.hpp"
#include "strida/differences.hpp"
#include "strida/polynomials.hpp"

namespace strida::python {

template <>
struct Parameter<ConvolveMode> {
  static constexpr auto name = const_name("str");
  static ConvolveMode convert(const Call& call, nb::handle object) {
    const std::string mode = to_text(call, object);
    if (mode == "full") return ConvolveMode::Full;
    if (mode == "same") return ConvolveMode::Same;
    if (mode == "valid") return ConvolveMode::Valid;
    fail<ValueError>(call.name, "mode must be 'full', 'same' or 'valid', but got " + describe(object));
  }
};

namespace {

using std::optional;

template <Array (*make)(std::int64_t, const WindowOptions&)>
void define_window(nb::module_& module, const char* name, const char* doc) {
  define(
      module, name, doc, [](std::int64_t length, optional<Device> device) { return make(length, {device}); }, "M"_a,
      nb::kw_only(), "device"_a = nb::none());
}

void define_filters(nb::module_& module) {
  define(
      module, "convolve", "The discrete convolution of two vectors, where `mode` is 'full', 'same' or 'valid'.",
      [](const Array& a, const Array& v, ConvolveMode mode) { return convolve(a, v, {mode}); }, "a"_a, "v"_a,
      "mode"_a = "full");
  define(
      module, "correlate", "The sum over `j` of `a[i + j] * conj(v[j])`, for each shift `i` that `mode` includes.",
      [](const Array& a, const Array& v, ConvolveMode mode) { return correlate(a, v, {mode}); }, "a"_a, "v"_a,
      "mode"_a = "valid");
  define_window<bartlett>(module, "bartlett", "A triangular window of `M` points.");
  define_window<blackman>(module, "blackman", "Blackman's window of `M` points.");
  define_window<hamming>(module, "hamming", "Hamming's window of `M` points.");
  define_window<hanning>(module, "hanning", "Hann's window of `M` points.");
  define(
      module, "kaiser", "Kaiser's window of `M` points, which a larger `beta` makes narrower.",
      [](std::int64_t length, double beta, optional<Device> device) { return kaiser(length, beta, {device}); }, "M"_a,
      "beta"_a, nb::kw_only(), "device"_a = nb::none());
  define(
      module, "unwrap", "The phases with whole periods added, so that no step along `axis` is over half a period.",
      [](const Array& phase, optional<double> discont, std::int64_t axis, const Scalar& period) {
        return unwrap(phase, {discont, axis, period});
      },
      "p"_a, "discont"_a = nb::none(), "axis"_a = -1, nb::kw_only(), "period"_a = 2 * std::numbers::pi);
  define(
      module, "ediff1d", "Each element less the one before it in C order, between `to_begin` and `to_end`.",
      [](const Array& x, const optional<Array>& to_end, const optional<Array>& to_begin) {
        return ediff1d(x, {to_end, to_begin});
      },
      "ary"_a, "to_end"_a = nb::none(), "to_begin"_a = nb::none());
  define(
      module, "trapezoid", "The integral along `axis` of samples that were taken at `x`, or `dx` apart.",
      [](const Array& y, const optional<Array>& x, Operand dx, std::int64_t axis) {
        return computed(trapezoid(y, {x, dx, axis}));
      },
      "y"_a, "x"_a = nb::none(), "dx"_a = 1.0, "axis"_a = -1);
}

Either take_gradient(nb::handle values, const nb::args& steps, nb::handle axis, nb::handle edge_order) {
  std::vector<PyObject*> objects = {values.ptr()};
  for (const nb::handle step : steps) objects.push_back(step.ptr());
  const Call call{"gradient", objects};
  std::vector<Array> converted(steps.size());
  std::vector<Operand> spacings;
  spacings.reserve(steps.size());
  for (std::size_t i = 0; i < steps.size(); ++i) spacings.push_back(to_operand(call, steps[i], converted[i]));
  return one_or_tuple(gradient(ArrayArgument(call, values), spacings,
                               {Parameter<optional<Dims>>::convert(call, axis), to_integer(call, edge_order)}));
}

void define_differences(nb::module_& module) {
  define(
      module, "diff", "Each element less the one before it along `axis`, taken `n` times over.",
      [](const Array& x, std::int64_t n, std::int64_t axis, const optional<Array>& prepend,
         const optional<Array>& append) { return diff(x, {n, axis, prepend, append}); },
      "a"_a, "n"_a = 1, "axis"_a = -1, "prepend"_a = nb::none(), "append"_a = nb::none());
  module.def("gradient", take_gradient, "f"_a, "varargs"_a, "axis"_a = nb::none(), "edge_order"_a = 1,
             "The derivative along each axis by central differences, given steps or coordinates.",
             nb::sig("def gradient(f: ArrayLike, *varargs: ArrayLike, axis: ShapeLike | None = None,"
                     " edge_order: int = 1) -> Any"));
}

Either fit(const Array& x, const Array& y, std::int64_t degree, optional<double> rcond, bool full,
           const optional<Array>& weights, nb::handle covariance) {
  const bool is_unscaled = PyUnicode_Check(covariance.ptr()) && covariance.equal(nb::str("unscaled"));
  const bool wants_covariance = !full && (is_unscaled || to_truth({"polyfit"}, covariance));
  PolyfitResult result = polyfit(x, y, degree, {rcond, weights, wants_covariance, !is_unscaled});
  if (wants_covariance) return {to_tuple({result.coefficients, result.covariance})};
  if (!full) return {owned(box(std::move(result.coefficients)))};
  return {nb::make_tuple(result.coefficients, result.residuals, computed(result.rank), result.singular_values,
                         result.rcond)};
}

void define_polynomials(nb::module_& module) {
  define(
      module, "vander", "The matrix whose `N` columns are the powers of the vector `x`, down to the zeroth.",
      [](const Array& x, optional<std::int64_t> columns, bool increasing) { return vander(x, {columns, increasing}); },
      "x"_a, "N"_a = nb::none(), "increasing"_a = false);
  define(module, "polyadd", "The sum of two polynomials.", polyadd, "a1"_a, "a2"_a);
  define(module, "polysub", "The difference of two polynomials.", polysub, "a1"_a, "a2"_a);
  define(module, "polymul", "The product of two polynomials.", polymul, "a1"_a, "a2"_a);
  define(
      module, "polyder", "The derivative of a polynomial, taken `m` times.",
      [](const Array& p, std::int64_t m) { return polyder(p, {m}); }, "p"_a, "m"_a = 1);
  define(
      module, "polyint", "The antiderivative of a polynomial, taken `m` times with the constants `k`.",
      [](const Array& p, std::int64_t m, const optional<Array>& k) { return polyint(p, {m, k}); }, "p"_a, "m"_a = 1,
      "k"_a = nb::none());
  define(
      module, "polydiv", "The quotient and the remainder of two polynomials.",
      [](const Array& u, const Array& v) {
        const auto [quotient, rest] = polydiv(u, v);
        return to_tuple({quotient, rest});
      },
      "u"_a, "v"_a);
  define(module, "poly", "The polynomial with these zeros, or the characteristic one of a square matrix.", poly,
         "seq_of_zeros"_a);
  define(module, "roots", "The zeros of a polynomial, whose coefficients start at the highest degree.", roots, "p"_a);
  define(module, "polyfit", "The polynomial of degree `deg` that fits the points best by least squares.", fit, "x"_a,
         "y"_a, "deg"_a, "rcond"_a = nb::none(), "full"_a = false, "w"_a = nb::none(), "cov"_a = false);
}

}  // namespace

void bind_signals(nb::module_& module) {
  define_filters(module);
  define_differences(module);
  define_polynomials(module);
}

}  // namespace strida::python
