// Convolution, as fused sums of products over views or, for long filters, as matrix products; windows; unwrapping.
#include "strida/signals.hpp"

#include <algorithm>
#include <utility>

#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/gradients/products.hpp"
#include "strida/arranging.hpp"
#include "strida/control.hpp"
#include "strida/conversion.hpp"
#include "strida/creation.hpp"
#include "strida/differences.hpp"
#include "strida/indexing.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"
#include "strida/padding.hpp"
#include "strida/products.hpp"
#include "strida/reductions.hpp"
#include "strida/scans.hpp"
#include "strida/striding.hpp"

namespace strida {

using namespace ops;

namespace {

/// Below this many elements, padding the whole signal costs less than treating its ends apart.
constexpr std::int64_t long_signal = std::int64_t{1} << 15;
/// Where matrix products begin to pay: the length of the filter, and the number of multiplications.
constexpr std::int64_t fewest_matrix_taps = 96;
constexpr std::int64_t least_matrix_work = std::int64_t{1} << 25;
/// How many elements the products of one step may hold, unless the result itself has more.
constexpr std::int64_t most_partial_sums = std::int64_t{1} << 22;

/// The sum of the products of `taps` with each stretch of `signal` that is as long, after padding it with `before` and
/// `after` elements that take no part.
Array slide(const Array& signal, const Array& taps, std::int64_t before, std::int64_t after) {
  const std::int64_t width = taps.size();
  if (before == 0 && after == 0) return sum_of_products(sliding_window_view(signal, width), taps, -1);
  const auto padded_windows = [&](const Array& x) {
    const CreateOptions alike = {x.dtype(), x.device()};
    return sliding_window_view(concat({zeros(before, alike), x, zeros(after, alike)}), width);
  };
  // Zero times a tap that is not finite is NaN. A GPU masks the taps always, rather than be waited for.
  const bool zeros_suffice = is_exact(taps.dtype()) || (taps.device().is_cpu() && all(isfinite(taps)).item<bool>());
  const Array weights = zeros_suffice ? taps : where(padded_windows(ones_like(signal, {.dtype = bool_})), taps, 0);
  return sum_of_products(padded_windows(signal), weights, -1);
}

/// Whether matrix products would be faster and give the same. Their bands of zeros would spread what is not finite.
bool suits_matrices(const Array& signal, const Array& taps, std::int64_t count) {
  if (is_exact(taps.dtype()) || is_half(taps.dtype()) || taps.size() < fewest_matrix_taps) return false;
  return count >= least_matrix_work / taps.size() && (all(isfinite(signal)) & all(isfinite(taps))).item<bool>();
}

/// The first `count` sums of `slide`. With the signal and the result cut into rows, a row of the result is the sum of
/// the next few rows of the signal, each times a square piece of the banded matrix of shifted taps.
Array slide_by_matrices(const Array& signal, const Array& taps, std::int64_t before, std::int64_t count) {
  const std::int64_t width = taps.size() < 512 ? 64 : 256;
  const std::int64_t rows = ceil_div(count, width);
  const std::int64_t pieces = ceil_div(taps.size() - 1, width) + 1;
  const auto padded = [](const Array& x, std::int64_t start, std::int64_t length) {
    return pad(x, AxisEnds<std::int64_t>(1, {start, length - start - x.size()}));
  };
  const Array lines =
      as_strided(padded(signal, before, (rows + pieces) * width), {pieces, rows, width}, {width, width, 1});
  const Array band = padded(taps, width, (pieces + 1) * width);
  const Array squares = as_strided(band[Slice{width}], {pieces, width, width}, {width, 1, -1});

  const std::int64_t group = std::max<std::int64_t>(most_partial_sums / (std::max(rows, width) * width), 1);
  Array result = zeros({rows, width}, {signal.dtype(), signal.device()});
  for (std::int64_t first = 0; first < pieces; first += group) {
    const Slice part = {first, first + group};
    result += sum(matmul(lines[part], squares[part].copy()), {.axis = 0});
  }
  return sliced(reshape(result, result.size()), 0, 0, count);
}

/// `taps` is no longer than `signal`. If `same` has two middles, `leans_right` picks the later.
Array slide(const Array& signal, const Array& given_taps, ConvolveMode mode, bool leans_right) {
  tracing::Step step("convolve", {signal, given_taps});
  const Array taps = ascontiguousarray(given_taps);
  eval(taps);
  const std::int64_t length = signal.size();
  const std::int64_t overhang = taps.size() - 1;
  std::int64_t before = mode == ConvolveMode::Valid ? 0 : overhang;
  std::int64_t after = before;
  if (mode == ConvolveMode::Same) {
    before = (overhang + (leans_right ? 0 : 1)) / 2;
    after = overhang - before;
  }
  const std::int64_t count = length - overhang + before + after;
  const auto finish = [&](const Array& sums) {
    return gradients::record_correlation(step, sums, signal, given_taps, before);
  };
  if (suits_matrices(signal, taps, count)) return finish(slide_by_matrices(signal, taps, before, count));
  if (before + after == 0 || length < long_signal) return finish(slide(signal, taps, before, after));

  const Array result = empty(count, {signal.dtype(), signal.device()});
  const std::int64_t end = result.size() - after;
  copyto(sliced(result, 0, before, end), slide(signal, taps, 0, 0));
  if (before > 0) copyto(sliced(result, 0, 0, before), slide(sliced(signal, 0, 0, overhang), taps, before, 0));
  if (after > 0) {
    copyto(sliced(result, 0, end, end + after), slide(sliced(signal, 0, -overhang, length), taps, 0, after));
  }
  return finish(result);
}

std::pair<Array, Array> checked_vectors(std::string_view name, const Array& a, const Array& v) {
  check_same_device(name, a.device(), v.device());
  if (a.ndim() != 1 || v.ndim() != 1 || a.size() == 0 || v.size() == 0) {
    fail<ValueError>("{}: needs two vectors that are not empty, but got shapes {} and {}", name, a.shape(), v.shape());
  }
  const DType dtype = promote_types(a.dtype(), v.dtype());
  return {convert(name, a, dtype), convert(name, v, dtype)};
}

/// `shape` of `length` points that are evenly spread from -1 to 1.
Array window(std::string_view name, std::int64_t length, const WindowOptions& options,
             Array (*shape)(const Array&)) try {
  if (length <= 1) return ones(std::max<std::int64_t>(length, 0), {.device = options.device});
  return shape(arange(1 - length, length, 2, {float64, options.device}) / (length - 1));
} catch (...) {
  rethrow_as(name);
}

Array cos_of_half_turns(const Array& x) { return cos(std::numbers::pi * x); }

}  // namespace

Array convolve(const Array& a, const Array& v, const ConvolveOptions& options) try {
  auto [signal, taps] = checked_vectors("convolve", atleast_1d(a), atleast_1d(v));
  if (taps.size() > signal.size()) std::swap(signal, taps);
  return slide(signal, flip(taps), options.mode, /*leans_right=*/false);
} catch (...) {
  rethrow_as("convolve");
}

Array correlate(const Array& a, const Array& v, const CorrelateOptions& options) try {
  auto [first, second] = checked_vectors("correlate", a, v);
  if (is_complex(second.dtype())) second = conj(second);
  if (second.size() <= first.size()) return slide(first, second, options.mode, /*leans_right=*/false);
  return slide(flip(second).copy(), flip(first), options.mode, /*leans_right=*/true);
} catch (...) {
  rethrow_as("correlate");
}

Array bartlett(std::int64_t length, const WindowOptions& options) {
  return window("bartlett", length, options, [](const Array& x) { return 1 - abs(x); });
}

Array blackman(std::int64_t length, const WindowOptions& options) {
  return window("blackman", length, options,
                [](const Array& x) { return 0.42 + 0.5 * cos_of_half_turns(x) + 0.08 * cos_of_half_turns(2 * x); });
}

Array hamming(std::int64_t length, const WindowOptions& options) {
  return window("hamming", length, options, [](const Array& x) { return 0.54 + 0.46 * cos_of_half_turns(x); });
}

Array hanning(std::int64_t length, const WindowOptions& options) {
  return window("hanning", length, options, [](const Array& x) { return 0.5 + 0.5 * cos_of_half_turns(x); });
}

Array kaiser(std::int64_t length, double beta, const WindowOptions& options) {
  const Array height = window("kaiser", length, options, [](const Array& x) { return sqrt(1 - square(x)); });
  return i0(beta * height) / i0(asarray(beta, {.device = height.device()}));
}

Array unwrap(const Array& phase, const UnwrapOptions& options) try {
  check_real("unwrap", phase.dtype());
  check_real("unwrap", options.period.dtype());
  const Array steps = diff(phase, {.axis = options.axis});
  const std::size_t axis = checked_axis("unwrap", options.axis, phase.shape().size());
  const DType dtype = result_type(steps, options.period);
  const Array period = asarray(options.period, {.dtype = dtype, .device = phase.device()});
  const Array half = is_exact(dtype) ? floor_divide(period, 2) : period / 2;
  Array wrapped = (steps + half) % period - half;
  // A step of just half a period keeps its direction.
  if (!is_exact(dtype) || options.period.to<std::int64_t>() % 2 == 0) {
    wrapped = where((wrapped == -half) & (steps > 0), half, wrapped);
  }
  const double smallest_jump = options.discont.value_or(options.period.to<double>() / 2);
  const Array corrections = cumsum(where(abs(steps) < smallest_jump, 0, wrapped - steps), {.axis = options.axis});
  const Array rest = sliced(phase, axis, 1, phase.shape()[axis]) + corrections;
  return concat({sliced(phase, axis, 0, 1), rest}, {options.axis, dtype, Casting::Unsafe});
} catch (...) {
  rethrow_as("unwrap");
}

}  // namespace strida
