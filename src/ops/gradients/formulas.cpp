// Where `where` picks between two formulas, each gets an argument at which it is finite: the gradient of the one that
// is not picked is zero times its slope.
#include "ops/gradients/formulas.hpp"

#include <limits>
#include <numbers>
#include <vector>

#include "ops/gradients/recording.hpp"
#include "strida/creation.hpp"
#include "strida/nn.hpp"
#include "strida/operators.hpp"
#include "strida/reductions.hpp"
#include "strida/special.hpp"

namespace strida::ops::gradients {
namespace {

using std::numbers::sqrt2;
using tracing::Backward;

constexpr double infinity = std::numeric_limits<double>::infinity();

}  // namespace

Array root(const Array& squares) {
  tracing::Step step("sqrt", {squares});
  return step.record_saving_result(sqrt(squares), {}, [](Backward& pass) {
    const Array y = pass.saved(0);
    pass.give(0, where(y == 0, 0, pass.gradient() / (2 * where(y == 0, 1, y))));
  });
}

Array power_of_size(const Array& size, double power) {
  return with_slope(
      "pow", size, [&](const Array& x) { return pow(x, power); },
      [power](const Array& x) { return where(x == 0, 0, power * pow(where(x == 0, 1, x), power - 1)); });
}

Array record_clip(tracing::Step& step, const Array& y, std::span<const Operand> operands, bool has_min) {
  if (!step) return y;
  std::vector<Array> saved;
  for (const Operand& operand : operands) {
    saved.push_back(operand.is_array() ? operand.array()
                                       : engine::fill({}, {}, operand.scalar().astype(y.dtype()), y.device()));
  }
  Array result = y;
  step.finish({&result, 1}, saved, false, [has_min, count = operands.size()](Backward& pass) {
    // Each bound in turn, the upper one last, takes the place of a value that is beyond it.
    const auto replaces = [&](std::size_t bound, const Array& value) {
      const Array limit = pass.saved(bound);
      return (bound == 1 && has_min ? value < limit : value > limit) | isnan(limit);
    };
    Array rest = pass.gradient();
    for (std::size_t bound = count - 1; bound > 0; --bound) {
      const Array taken = replaces(bound, bound == 2 ? maximum(pass.saved(0), pass.saved(1)) : pass.saved(0));
      if (pass.needs(bound)) pass.give(bound, where(taken, rest, 0));
      rest = where(taken, 0, rest);
    }
    pass.give(0, rest);
  });
  return result;
}

Array normal_density(const Array& x) { return (std::numbers::inv_sqrtpi / sqrt2) * exp(square(x) / -2); }

Array sinc_slope(const Array& angle) {
  // The closed form cancels near zero, where seven terms of the series are exact to rounding.
  const Array is_small = abs(angle) < 0.5;
  const Array small = where(is_small, angle, 0);
  const Array large = where(is_small, 1, angle);
  Array series = ones_like(angle);
  for (int n = 6; n > 0; --n) series = 1 - series * square(small) / (2 * n * (2 * n + 3));
  return where(is_small, series * small / -3, (cos(large) - sin(large) / large) / large);
}

Array logit_slope(const Array& x) { return 1 / (x * (1 - x)); }

Array log_ndtr_slope(const Array& x) {
  const Array below = where(x < 0, x, 0);
  const Array above = where(x < 0, 0, x);
  return where(x < 0, (sqrt2 * std::numbers::inv_sqrtpi) / special::erfcx(below / -sqrt2),
               normal_density(above) / special::ndtr(above));
}

Array entr_slope(const Array& x) { return where(x <= 0, 0, -1 - log(where(x <= 0, 1, x))); }

Array logaddexp_model(const Array& x, const Array& y, double scale) {
  // Written from the larger operand, so that the other's small share is not a difference. Equal infinities share.
  const Array larger = where(x < y, y, x);
  const Array smaller = where(x < y, x, y);
  const Array is_shared = isinf(x) & (x == y);
  return where(is_shared, (x + y) / 2, larger - nn::logsigmoid(scale * where(is_shared, 0, larger - smaller)) / scale);
}

Array logsumexp_model(const Array& x, const std::optional<Array>& factors, const Array& peak, const Axes& axes) {
  const Array is_empty = peak == -infinity;
  const Array shifted = where(isinf(x) & (x == peak), 0, x - constant(peak));
  // Only a term with no factor can be above the peak.
  const Array terms = factors ? *factors * exp(clip(shifted, {.max = x.dtype() == float32 ? 80 : 700})) : exp(shifted);
  const Array total = sum(where(is_empty, 0, terms), {.axis = axes, .keepdims = true});
  // Infinite terms share the gradient, which the shift of zero has hidden from them.
  const Array unbounded = max(where(isinf(x) & (x == peak), x, 0), {axes, true});
  return where(peak == infinity, unbounded, log(abs(where(is_empty, 1, total))));
}

Array times_logarithm_model(const Array& x, const Array& y, Array (*logarithm)(Operand)) {
  const Array is_constant = (x == 0) & !isfinite(logarithm(y));
  return where(is_constant, 0, x * logarithm(where(is_constant, 1, y)));
}

}  // namespace strida::ops::gradients
