// Reductions of elementwise expressions, which fuse into them.
#include "strida/summaries.hpp"

#include <cmath>

#include "ops/bodies.hpp"
#include "ops/checks.hpp"
#include "ops/gradients/formulas.hpp"
#include "ops/gradients/recording.hpp"
#include "ops/views.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"
#include "strida/special.hpp"
#include "strida/statistics.hpp"

namespace strida {

using namespace ops;

namespace {

/// Reduces the magnitudes of `x`. What comes of signed integers is signed again, if it is still an integer.
template <class Options>
Array of_magnitudes(std::string_view name, Array (*reduce)(const Array&, const Options&), const Array& x,
                    const Options& options) try {
  const Array result = reduce(magnitude(x), options);
  return is_signed_integer(x.dtype()) && is_integer(result.dtype()) ? convert(name, result, int64) : result;
} catch (...) {
  rethrow_as(name);
}

/// `x` in the dtype that a floating-point summary of `dtype` is computed in.
Array widened(const Array& x, DType dtype) { return convert("astype", x, accumulator(inexact(dtype))); }

Array true_position(std::string_view name, const Array& condition, const ArgReduceOptions& options, bool is_last) try {
  const Array truths = convert(name, condition, bool_);
  const Axes axes = options.axis ? Axes(*options.axis) : Axes(std::nullopt);
  if (truths.size() == 0) return count_nonzero(truths, {axes, options.keepdims}) - 1;
  const Array found = any(truths, {axes, options.keepdims});
  if (!is_last || truths.ndim() == 0) return where(found, argmax(truths, options), -1);
  // The largest true position, which unlike a search of the reversed array leaves a pending condition pending.
  const std::size_t rank = truths.shape().size();
  const Array positions = options.axis ? with_axes(engine::iota(truths.shape(*options.axis), truths.device()),
                                                   (axis_bit(rank) - 1) & ~axis_mask(name, axes, rank))
                                       : reshape(engine::iota(truths.size(), truths.device()), truths.shape());
  return max(where(truths, positions, -1), {axes, options.keepdims});
} catch (...) {
  rethrow_as(name);
}

}  // namespace

Extremes aminmax(const Array& x, const ReduceOptions& options) try { return minmax(x, options); } catch (...) {
  rethrow_as("aminmax");
}

Extremes minmax(const Array& x, const ReduceOptions& options, const Terms& of_min, const Terms& of_max) try {
  return {min(x, options, of_min), max(x, options, of_max)};
} catch (...) {
  rethrow_as("minmax");
}

Array abs_max(const Array& x, const ReduceOptions& options) { return of_magnitudes("abs_max", max, x, options); }
Array abs_min(const Array& x, const ReduceOptions& options) { return of_magnitudes("abs_min", min, x, options); }

Array abs_sum(const Array& x, const ReduceOptions& options) {
  return of_magnitudes("abs_sum", sum, x, SumOptions{.axis = options.axis, .keepdims = options.keepdims});
}

Array abs_mean(const Array& x, const ReduceOptions& options) {
  return of_magnitudes("abs_mean", mean, x, SumOptions{.axis = options.axis, .keepdims = options.keepdims});
}

Array abs_argmax(const Array& x, const ArgReduceOptions& options) {
  return of_magnitudes("abs_argmax", argmax, x, options);
}

Array abs_argmin(const Array& x, const ArgReduceOptions& options) {
  return of_magnitudes("abs_argmin", argmin, x, options);
}

Array rms(const Array& x, const ReduceOptions& options) try {
  const Array value = widened(x, x.dtype());
  const Array squares = is_complex(x.dtype()) ? square(deferred_component(Primitive::Real, value)) +
                                                    square(deferred_component(Primitive::Imag, value))
                                              : square(value);
  return convert("rms", gradients::root(mean(squares, {.axis = options.axis, .keepdims = options.keepdims})),
                 real_dtype(inexact(x.dtype())));
} catch (...) {
  rethrow_as("rms");
}

Array first_index(const Array& condition, const ArgReduceOptions& options) {
  return true_position("first_index", condition, options, false);
}

Array last_index(const Array& condition, const ArgReduceOptions& options) {
  return true_position("last_index", condition, options, true);
}

Array entropy(const Array& x, const EntropyOptions& options) try {
  if (options.base && !(*options.base > 0 && *options.base != 1)) {
    fail<ValueError>("entropy: the base must be positive and not 1, got {}", *options.base);
  }
  const Array nats = sum(special::entr(widened(x, x.dtype())), {.axis = options.axis, .keepdims = options.keepdims});
  return convert("entropy", options.base ? nats / std::log(*options.base) : nats, inexact(x.dtype()));
} catch (...) {
  rethrow_as("entropy");
}

Array cosine_similarity(const Array& u, const Array& v, const distance::PairedOptions& options) try {
  check_same_device("cosine_similarity", u.device(), v.device());
  const DType dtype = inexact(promote_types(u.dtype(), v.dtype()));
  check_real("cosine_similarity", dtype);
  const Shape shape = broadcast_shapes(u.shape(), v.shape());
  const std::size_t axis = checked_axis("cosine_similarity", options.axis, shape.size());
  const Array a = widened(stretched(u, shape, axis), dtype);
  const Array b = widened(stretched(v, shape, axis), dtype);
  const SumOptions along = {.axis = options.axis, .keepdims = options.keepdims};
  // The roots are taken apart because the product of the two sums leaves the dtype's range long before either does.
  const Array cosine = sum(a * b, along) / (sqrt(sum(square(a), along)) * sqrt(sum(square(b), along)));
  return convert("cosine_similarity", gradients::clip_rounding(cosine, -1, 1), dtype);
} catch (...) {
  rethrow_as("cosine_similarity");
}

Array count_not_close(const Array& a, const Array& b, const CountNotCloseOptions& options) try {
  if (!(options.eps >= 0)) fail<ValueError>("count_not_close: eps must not be negative, got {}", options.eps);
  const DType dtype = promote_types(a.dtype(), b.dtype());
  const Array x = widened(a, dtype);
  const Array y = widened(b, dtype);
  const Array size = maximum(maximum(abs(x), abs(y)), 1);
  // With no tolerance, two integers that round to one float64 still differ.
  const Array close = options.eps == 0 ? a == b : (a == b) | ((abs(x - y) <= options.eps * size) & isfinite(size));
  return count_nonzero(!close, {options.axis, options.keepdims});
} catch (...) {
  rethrow_as("count_not_close");
}

}  // namespace strida
