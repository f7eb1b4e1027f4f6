// Ways to give a composition a better derivative than its parts would. The files beside this one hold the rules.
#pragma once

#include <string_view>
#include <utility>

#include "engine/engine.hpp"
#include "engine/tracing.hpp"
#include "strida/array.hpp"
#include "strida/operators.hpp"

namespace strida::ops::gradients {

/// Whether any of the arrays depends on what is being differentiated.
template <class... Arrays>
bool is_traced(const Arrays&... arrays) {
  return tracing::tracer() != nullptr && static_cast<bool>(tracing::Step("", {Operand(arrays)...}));
}

/// `stop_gradient`, for the layer below it.
inline Array constant(const Array& x) {
  if (!is_traced(x)) return x;
  const tracing::Pause pause;
  return engine::copy_like(x);
}

/// The elementwise `formula(x)`, whose derivative is `slope(x)`.
template <class Formula, class Slope>
Array with_slope(std::string_view name, const Array& x, const Formula& formula, const Slope& slope) {
  if (!is_traced(x)) return formula(x);
  tracing::Step step(name, {x});
  return step.record(formula(x), {x},
                     [slope](tracing::Backward& pass) { pass.give(0, pass.gradient() * slope(pass.saved(0))); });
}

/// `value`, with all the derivatives of `model()`: the same function, but written without the branches that keep the
/// value exact and that would make a gradient NaN. It is called only if `value` is being differentiated.
template <class Model>
Array differentiated_as(std::string_view name, Array value, const Model& model) {
  if (!is_traced(value)) return value;
  const Array stand_in = model();
  tracing::Step step(name, {stand_in});
  return step.record(engine::copy_like(value), {}, [](tracing::Backward& pass) { pass.give(0, pass.gradient()); });
}

/// Limits what only rounding can have carried beyond the bounds, and so leaves its derivatives as they were.
inline Array clip_rounding(const Array& x, int lowest, int highest) {
  return differentiated_as("clip", clip(x, lowest, highest), [&] { return x; });
}

}  // namespace strida::ops::gradients
