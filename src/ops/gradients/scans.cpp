#include "ops/gradients/scans.hpp"

#include <limits>

#include "engine/engine.hpp"
#include "ops/composing.hpp"
#include "ops/gathering.hpp"
#include "ops/views.hpp"
#include "strida/control.hpp"
#include "strida/conversion.hpp"
#include "strida/creation.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"
#include "strida/scans.hpp"
#include "strida/ufunc.hpp"

namespace strida::ops::gradients {
namespace {

using tracing::Backward;

Array widened(const Array& x, DType dtype) { return asarray(x, {.dtype = accumulator(dtype)}); }

Array part(const Array& x, std::size_t axis, std::int64_t start, std::int64_t length) {
  return sliced(x, axis, start, start + length);
}

/// Solves `s[i] = terms[i] + links[i] * s[i + 1]`, where `links` is shorter by one. Each round doubles the stretch
/// that is summed. Nothing is divided, so zeros are no special case.
Array carried_back(Array terms, Array links, std::size_t axis) {
  const std::int64_t length = terms.shape()[axis];
  for (std::int64_t reach = 1; reach < length; reach *= 2) {
    const std::int64_t linked = length - reach;
    const Array head = part(terms, axis, 0, linked) + links * part(terms, axis, reach, linked);
    terms = concat({head, part(terms, axis, linked, reach)}, {.axis = axis});
    if (linked > reach) links = part(links, axis, 0, linked - reach) * part(links, axis, reach, linked - reach);
    eval(terms, links);
  }
  return terms;
}

Array product_gradient(const Array& x, const Array& y, const Array& g, std::size_t axis) {
  const std::int64_t rest = x.shape()[axis] - 1;
  const Array before = concat({ones_like(part(y, axis, 0, 1)), part(y, axis, 0, rest)}, {.axis = axis});
  return before * carried_back(g, part(x, axis, 1, rest), axis);
}

Array logarithm_gradient(const Array& x, const Array& y, const Array& g, std::size_t axis) {
  const auto share = [](const Array& term, const Array& total) {
    constexpr double nothing = -std::numeric_limits<double>::infinity();
    return exp(where(isinf(term) & (term == total), nothing, term - total));
  };
  const std::int64_t rest = x.shape()[axis] - 1;
  return share(x, y) * carried_back(g, share(part(y, axis, 0, rest), part(y, axis, 1, rest)), axis);
}

/// Each total's gradient goes to the latest element that equals it.
Array extreme_gradient(const Array& x, const Array& y, const Array& g, std::size_t axis) {
  const AxisMask others = (axis_bit(x.shape().size()) - 1) ^ axis_bit(axis);
  const Array positions = with_axes(engine::iota(x.shape()[axis], x.device()), others);
  const Array leads = (x == y) | (isnan(x) & isnan(y));
  const Array winners =
      accumulate(*find_ufunc("maximum"), where(leads, positions, 0), {.axis = static_cast<std::int64_t>(axis)});
  Array totals = zeros(x.shape(), {g.dtype(), g.device()});
  Picks picks = pick_along_axis(totals, winners, axis);
  picks.lookups[0].trusted = true;
  scatter("grad", std::move(picks), g, rules::Combine::Add);
  return totals;
}

}  // namespace

Array record_scan(tracing::Step& step, const Array& totals, const Array& x, Running operation, std::size_t axis) {
  if (!step || is_exact(totals.dtype())) return totals;
  if (operation == Running::Add) {
    return step.record(totals, {}, [along = static_cast<std::int64_t>(axis)](Backward& pass) {
      pass.give(0, flip(cumsum(flip(pass.gradient(), {.axis = along}), {.axis = along}), {.axis = along}));
    });
  }
  const auto formula = operation == Running::Multiply    ? product_gradient
                       : operation == Running::LogAddExp ? logarithm_gradient
                                                         : extreme_gradient;
  return step.record_saving_result(totals, {x}, [formula, axis](Backward& pass) {
    const DType dtype = pass.gradient().dtype();
    const Array read = asarray(pass.saved(0), {.dtype = dtype});
    pass.give(0, formula(widened(read, dtype), widened(pass.saved(1), dtype), widened(pass.gradient(), dtype), axis));
  });
}

}  // namespace strida::ops::gradients
