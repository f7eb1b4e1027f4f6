// Elementwise rows that are not in a table: short expressions, which need a name only where there are no operators,
// and functions with options or two results.
#include "executor/call.hpp"
#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "strida/closeness.hpp"
#include "strida/conversion.hpp"
#include "strida/mathematics.hpp"
#include "strida/nn.hpp"
#include "strida/operators.hpp"

namespace strida::executor {
namespace {

using forms::elementwise;

template <Array (*function)(Operand, Operand)>
Array reversed(const Call& call) {
  return function(call.operand(1), call.operand(0));
}

template <Array (*function)(const Array&)>
Array of_array(const Call& call) {
  return function(call.array(0));
}

Array convert_elements(const Call& call) {
  if (!call.dtype() && call.output() == nullptr) fail<TypeError>("astype: needs a dtype or an output");
  return astype(call.array(0), call.dtype() ? *call.dtype() : call.output()->dtype());
}

Array logarithm_to_base(const Call& call) {
  const DType dtype = ops::inexact(result_type(call.operand(0), call.operand(1)));
  const DType working = ops::accumulator(dtype);
  return ops::convert(call.name(), log(call.converted(0, working)) / log(call.converted(1, working)), dtype);
}

void add_unary(Table& table) {
  const Parameter x = required("x");
  table.add(elementwise, "copy", "A new array with the same elements.", {x}, {},
            [](const Call& call) { return copy(call.array(0)); });
  table.add(elementwise, "astype", "The elements converted to `dtype`, or else to the output's, whatever its kind.",
            {x}, {dtype_parameter()}, convert_elements);
  table.add(elementwise, "cube", "`x * x * x`.", {x}, {},
            [](const Call& call) { return square(call.array(0)) * call.array(0); });
  table.add(elementwise, "one_minus", "`1 - x`.", {x}, {}, [](const Call& call) { return 1 - call.array(0); });
  table.add(elementwise, "times_one_minus", "`x * (1 - x)`.", {x}, {},
            [](const Call& call) { return call.array(0) * (1 - call.array(0)); });
  table.add(elementwise, "affine", "`a * x + b`.", {x, operand("a"), operand("b")}, {},
            [](const Call& call) { return call.operand(1) * call.array(0) + call.operand(2); });
  table.add(elementwise, "nn.step", "1 where `input` is above `cutoff`, and 0 elsewhere, in the dtype of `input`.",
            {required("input")}, {optional("cutoff", Accepts::Real, 0)},
            [](const Call& call) { return astype(call.array(0) > call.number("cutoff"), call.array(0).dtype()); });
  table.add(forms::along_axes, "nn.softmax_derivative",
            "`s * (1 - s)` for `s = softmax(input)`: the diagonal of its Jacobian. The default is the last axis.",
            {required("input")}, {}, [](const Call& call) {
              const Array shares = nn::softmax(call.array(0), {call.axes_or(-1)});
              return shares * (1 - shares);
            });
  table.add(elementwise, "angle", "The angle of a complex number from the positive real axis.", {x}, {flag("deg")},
            [](const Call& call) { return angle(call.array(0), {call.flag("deg")}); });
  table.add(elementwise, "isposinf", "Whether `x` is positive infinity.", {x}, {}, of_array<isposinf>);
  table.add(elementwise, "isneginf", "Whether `x` is negative infinity.", {x}, {}, of_array<isneginf>);
  table.add(elementwise, "modf", "The fractional and the whole part, each with the sign of `x`.", {x}, {}, 2,
            [](const Call& call) {
              const ModfResult parts = modf(call.array(0));
              return std::vector{parts.fraction, parts.whole};
            });
  table.add(elementwise, "frexp", "The mantissa and the power of two that `ldexp` would make `x` from.", {x}, {}, 2,
            [](const Call& call) {
              const FrexpResult parts = frexp(call.array(0));
              return std::vector{parts.mantissa, parts.exponent};
            });
}

void add_binary(Table& table) {
  const Parameters pair = {operand("x1"), operand("x2")};
  table.add(elementwise, "reverse_subtract", "`x2 - x1`.", pair, {}, reversed<subtract>);
  table.add(elementwise, "reverse_divide", "`x2 / x1`.", pair, {}, reversed<divide>);
  table.add(elementwise, "reverse_fmod", "`fmod(x2, x1)`.", pair, {}, reversed<fmod>);
  table.add(elementwise, "reverse_remainder", "`remainder(x2, x1)`.", pair, {}, reversed<remainder>);
  table.add(elementwise, "reverse_pow", "`pow(x2, x1)`.", pair, {}, reversed<pow>);
  table.add(elementwise, "squared_difference", "`square(x1 - x2)`.", pair, {},
            [](const Call& call) { return square(subtract(call.operand(0), call.operand(1))); });
  table.add(elementwise, "log_base", "`log(x1) / log(x2)`.", pair, {}, logarithm_to_base);
  table.add(elementwise, "axpy", "`alpha * x + y`; with `y` as the output, it is BLAS's update.",
            {required("x"), operand("y")}, {optional("alpha", Accepts::Number, 1)}, [](const Call& call) {
              // Scaled in the dtype of the sum, as the library's `axpy` does.
              const Array x = call.converted(0, result_type(call.operand(0), call.operand(1)));
              return x * call.number("alpha") + call.operand(1);
            });
  table.add(elementwise, "replace_nan", "`replacement` where `x` is NaN, and `x` elsewhere.",
            {required("x"), operand("replacement")}, {},
            [](const Call& call) { return where(isnan(call.array(0)), call.operand(1), call.array(0)); });
  table.add(elementwise, "divmod", "`floor_divide` and `remainder` together.", pair, {}, 2, [](const Call& call) {
    const DivmodResult parts = divmod(call.operand(0), call.operand(1));
    return std::vector{parts.quotient, parts.remainder};
  });
  const nn::PoissonLossOptions loss;
  table.add(elementwise, "nn.poisson_nll_loss",
            "The negative log-likelihood of each Poisson count, `rate - target * log(rate)`, with no reduction.",
            {required("input"), required("target")},
            {flag("log_input", loss.log_input), flag("full", loss.full), real_number("eps", loss.eps)},
            [](const Call& call) {
              return nn::poisson_nll_loss(
                  call.array(0), call.array(1),
                  {call.flag("log_input"), call.flag("full"), call.real("eps"), nn::LossReduction::None});
            });
}

}  // namespace

void add_compositions(Table& table) {
  add_unary(table);
  add_binary(table);
}

}  // namespace strida::executor
