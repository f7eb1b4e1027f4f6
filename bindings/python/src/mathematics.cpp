// The elementwise functions that take options, and the functions that can write two results.
#include "mathematics.hpp"

#include <array>

#include "define.hpp"
#include "keywords.hpp"
#include "sequences.hpp"
#include "strida/mathematics.hpp"
#include "strida/summaries.hpp"

namespace strida::python {
namespace {

using std::optional;
using ArrayPair = nb::typed<nb::tuple, Array, Array>;

/// Two results, each written to its output if it has one. Those come by position, or as the tuple `out`.
ArrayPair deliver(const char* name, std::array<Array, 2> results, std::array<optional<Held>, 2> outputs,
                  nb::handle out) {
  if (!out.is_none()) {
    if (outputs[0] || outputs[1]) fail<TypeError>(name, "outputs were given both by position and as out");
    if (!PyTuple_Check(out.ptr()) || nb::len(out) != 2) reject(name, "a tuple of two outputs", out);
    for (std::size_t i = 0; i < 2; ++i) outputs[i] = Parameter<optional<Held>>::convert({name}, out[i]);
  }
  // Both are checked before either is written.
  for (std::size_t i = 0; i < 2; ++i) {
    if (!outputs[i]) continue;
    const Array& output = outputs[i]->array();
    if (!output.is_writable()) fail<ValueError>(name, "an output is read-only");
    if (!can_cast(results[i].dtype(), output.dtype(), Casting::SameKind)) {
      fail<TypeError>(name, "cannot cast " + std::string(to_string(results[i].dtype())) + " to " +
                                std::string(to_string(output.dtype())));
    }
    if (output.shape() != results[i].shape()) {
      fail<ValueError>(name, "an output has shape " + to_string(output.shape()) + ", but the result has shape " +
                                 to_string(results[i].shape()));
    }
  }
  const nb::object first = computed(std::move(results[0]), outputs[0], Casting::SameKind).object;
  const nb::object second = computed(std::move(results[1]), outputs[1], Casting::SameKind).object;
  return nb::steal<ArrayPair>(nb::make_tuple(first, second).release());
}

ArrayPair extremes(const Array& x, const optional<Dims>& axis, nb::handle out, bool keepdims, nb::handle initial,
                   const Where& where) {
  constexpr const char* name = "minmax";
  const bool is_pair = PyTuple_Check(initial.ptr());
  if (is_pair && nb::len(initial) != 2) reject(name, "one initial value or a tuple of two", initial);
  const auto terms = [&](int i) {
    const nb::object value = is_pair ? nb::object(initial[i]) : nb::borrow(initial);
    return Terms{where.mask, Parameter<optional<Scalar>>::convert({name}, value)};
  };
  auto [lowest, highest] = minmax(x, {axis, keepdims}, terms(0), terms(1));
  return deliver(name, {std::move(lowest), std::move(highest)}, {}, out);
}

void define_pairs(nb::module_& module) {
  using Output = const optional<Held>&;
  const auto define_pair = [&](const char* name, const char* doc, auto function, auto... operands) {
    define(module, name, doc, function, operands..., "out1"_a = nb::none(), "out2"_a = nb::none(), nb::kw_only(),
           "out"_a = nb::none());
  };
  define_pair(
      "divmod", "`floor_divide` and `remainder` together.",
      [](Operand x1, Operand x2, Output out1, Output out2, nb::handle out) {
        auto [quotient, rest] = divmod(x1, x2);
        return deliver("divmod", {std::move(quotient), std::move(rest)}, {out1, out2}, out);
      },
      "x1"_a, "x2"_a);
  define_pair(
      "modf", "The fractional and the whole part, each with the sign of `x`.",
      [](const Array& x, Output out1, Output out2, nb::handle out) {
        auto [fraction, whole_part] = modf(x);
        return deliver("modf", {std::move(fraction), std::move(whole_part)}, {out1, out2}, out);
      },
      "x"_a);
  define_pair(
      "frexp", "The mantissa and the power of two that `ldexp` would make `x` from.",
      [](const Array& x, Output out1, Output out2, nb::handle out) {
        auto [mantissa, exponent] = frexp(x);
        return deliver("frexp", {std::move(mantissa), std::move(exponent)}, {out1, out2}, out);
      },
      "x"_a);
  define(module, "minmax", "The smallest and the largest element; `out` and `initial` may have an entry for each.",
         extremes, "a"_a, "axis"_a = nb::none(), "out"_a = nb::none(), "keepdims"_a = false, "initial"_a = nb::none(),
         "where"_a = true);
}

}  // namespace

void bind_mathematics(nb::module_& module) {
  define_pairs(module);
  define_with_method(
      module, "round", "The nearest number with so many decimal places, with ties going to the even one.",
      [](const Array& x, std::int64_t decimals, const optional<Held>& out) {
        return computed(round(x, {decimals}), out, Casting::SameKind);
      },
      "decimals"_a = 0, "out"_a = nb::none());
  define(
      module, "angle", "The angle of a complex number from the positive real axis, in degrees if `deg`.",
      [](const Array& z, bool deg) { return computed(angle(z, {deg})); }, "z"_a, "deg"_a = false);
  define(
      module, "isreal", "Whether the imaginary part of each element is zero.",
      [](const Array& x) { return computed(isreal(x)); }, "x"_a);
  define(
      module, "iscomplex", "Whether the imaginary part of each element is not zero.",
      [](const Array& x) { return computed(iscomplex(x)); }, "x"_a);
  define(
      module, "polyval", "The polynomial at `x` whose coefficients, highest degree first, are along axis 0 of `p`.",
      [](const Array& p, const Array& x) { return computed(polyval(p, x)); }, "p"_a, "x"_a);
}

}  // namespace strida::python
