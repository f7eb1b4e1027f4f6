// Medians and quantiles: a partition of each row, a gather of the elements around each quantile, and a blend of those.
#include "strida/quantiles.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <vector>

#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/gathering.hpp"
#include "ops/gradients/recording.hpp"
#include "ops/ordering.hpp"
#include "ops/views.hpp"
#include "ops/weights.hpp"
#include "strida/conversion.hpp"
#include "strida/creation.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"
#include "strida/scans.hpp"

namespace strida {

using namespace ops;

namespace {

using Method = QuantileMethod;

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

enum class Nans : std::uint8_t { Propagate, Skip };

/// Lays arrays of one shape out as matrices with a row for each result, and the results back again.
class Grouping {
 public:
  Grouping(std::string_view name, const Shape& shape, const Axes& axes, bool keepdims) {
    const AxisMask mask = axis_mask(name, axes, shape.size());
    Dims reduced;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const bool reduces = has_axis(mask, axis);
      (reduces ? reduced : order_).push_back(static_cast<std::int64_t>(axis));
      matrix_[reduces ? 1 : 0] *= shape[axis];
      if (!reduces || keepdims) result_.push_back(reduces ? 1 : shape[axis]);
    }
    for (const std::int64_t axis : reduced) order_.push_back(axis);
  }

  Array rows_of(const Array& x) const { return reshape(permuted(x, order_), matrix_); }

  Shape result_shape(Shape leading) const {
    for (const std::int64_t length : result_) leading.push_back(length);
    return leading;
  }

 private:
  Dims order_;
  Shape matrix_ = {1, 1};
  Shape result_;
};

/// The rows to take quantiles of, none of them empty. Positions in them are matrices with one row or with as many.
class Samples {
 public:
  Samples(const Array& rows, Nans nans) : rows_(rows), propagates_(nans == Nans::Propagate && !is_exact(rows.dtype())) {
    count_ = nans == Nans::Skip && !is_exact(rows.dtype())
                 ? maximum(sum(logical_not(isnan(rows)), {.axis = 1, .keepdims = true}), 1)
                 : full({1, 1}, rows.shape(1), {.device = Device()});
  }

  /// How many elements of each row count: a row that is all NaN has one. On the CPU if that needs no wait.
  const Array& count() const { return count_; }

  /// Orders the rows, at least at these positions.
  void order_at(const Array& low, const Array& high) {
    std::vector<std::int64_t> ranks;
    if (rows_.device().is_cpu() && count_.size() == 1) {
      ranks = concat({low, high}, {.axis = std::nullopt}).to_vector<std::int64_t>();
      if (propagates_) ranks.push_back(rows_.shape(1) - 1);
      std::ranges::sort(ranks);
    }
    rows_ = sort_rows(rows_, {.ranks = ranks});
  }

  /// Sorts the rows, and gives the positions that did it.
  Array sort_with_positions() {
    Array positions = sort_rows(rows_, {.positions = true});
    rows_ = at(positions);
    return positions;
  }

  Array at(const Array& positions) const {
    return take_along_axis_unchecked(rows_, positions.to_device(rows_.device()), 1);
  }

  /// `results`, but NaN for the rows where one must show. It is last in those.
  Array with_nans(const Array& results) const {
    if (!propagates_) return results;
    const Array last = sliced(rows_, 1, -1, rows_.shape(1));
    return where(isnan(last), last, results);
  }

 private:
  Array rows_;
  bool propagates_;
  Array count_;
};

Array middle(std::string_view name, const Array& x, const ReduceOptions& options, Nans nans) try {
  const Grouping grouping(name, x.shape(), options.axis, options.keepdims);
  const DType dtype = inexact(x.dtype());
  if (x.size() == 0) return full(grouping.result_shape({}), not_a_number, {dtype, x.device()});
  Samples samples(grouping.rows_of(x), nans);
  const Array low = (samples.count() - 1) >> 1;
  const Array high = samples.count() >> 1;
  samples.order_at(low, high);
  const Array a = samples.at(low).astype(accumulator(dtype));
  const Array b = samples.at(high).astype(accumulator(dtype));
  const Array mean = where((low == high).to_device(x.device()), a, (a + b) / 2);
  return reshape(samples.with_nans(mean.astype(dtype)), grouping.result_shape({}));
} catch (...) {
  rethrow_as(name);
}

/// Where each quantile falls among `count` sorted elements, counted from 0. As in NumPy, it has the precision of `q`.
Array fractional_position(Method method, const Array& count, const Array& q) {
  Array steps = (count - 1).astype(q.dtype()) * q;
  const Array share = count.astype(q.dtype()) * q;
  const auto plotted = [&](double alpha, double beta) { return share + (alpha + q * (1 - alpha - beta)) - 1; };
  switch (method) {
    case Method::InvertedCdf:
      return ceil(share - 1);
    case Method::AveragedInvertedCdf:
      return share - 1;
    case Method::ClosestObservation: {
      // A tie goes to the observation with an even number, counting from 1.
      const Array position = share - 1 - 0.5;
      return where(remainder(position, 2) == 1, position, floor(position) + 1);
    }
    case Method::InterpolatedInvertedCdf:
      return plotted(0, 1);
    case Method::Hazen:
      return plotted(0.5, 0.5);
    case Method::Weibull:
      return plotted(0, 0);
    case Method::Linear:
      return steps;
    case Method::MedianUnbiased:
      return plotted(1.0 / 3, 1.0 / 3);
    case Method::NormalUnbiased:
      return plotted(0.375, 0.375);
    case Method::Lower:
      return floor(steps);
    case Method::Higher:
      return ceil(steps);
    case Method::Midpoint:
      return 0.5 * (floor(steps) + ceil(steps));
    case Method::Nearest:
      return rint(steps);
  }
  fail<ValueError>("quantile: there is no method number {}", static_cast<int>(method));
}

bool picks_one_element(Method method, DType q) {
  return method == Method::InvertedCdf || method == Method::ClosestObservation || method == Method::Lower ||
         method == Method::Higher || method == Method::Nearest || (method == Method::Linear && is_exact(q));
}

/// A blend of two elements has this dtype. A weak `q` does not widen it.
DType blended_dtype(DType x, DType q, bool weak) { return weak ? inexact(x) : promote_types(x, inexact(q)); }

/// `q` is a row.
Array estimate(Samples& samples, const Array& q, Method method, bool blends, DType dtype) {
  const Array& count = samples.count();
  const Array shares = q.astype(accumulator(inexact(q.dtype()))).to_device(count.device());
  const Array position = fractional_position(method, count, shares);
  const Array whole_part = floor(position);
  const Array below = whole_part.astype(int64);
  const Array low = clip(below, 0, count - 1);
  const Array high = blends ? clip(below + 1, 0, count - 1) : low;
  samples.order_at(low, high);
  if (!blends) return samples.at(low);

  Array fraction = position - whole_part;
  if (method == Method::AveragedInvertedCdf) fraction = where(fraction == 0, 0.5, ones_like(fraction));
  Array a = samples.at(low);
  Array b = samples.at(high);
  if (is_exact(a.dtype())) {
    a = a.astype(dtype);
    b = b.astype(dtype);
  }
  // Starting from the nearer element makes the result exact at both ends.
  const Array nearer_high = fraction >= 0.5;
  const Array step = where(nearer_high, fraction - 1, fraction).astype(dtype).to_device(a.device());
  return where(nearer_high.to_device(a.device()), b, a) + (b - a) * step;
}

/// The first element of each row at which the share of the weight so far reaches each of `q`.
Array estimate_with_weights(Samples& samples, const Array& q, const Array& weights, const Array& ignored) {
  const Array order = samples.sort_with_positions();
  const Array running = cumsum(take_along_axis_unchecked(where(ignored, 0, weights), order, 1), {1, float64});
  const Array total = sliced(running, 1, -1, running.shape(1));
  const Array usable = (isfinite(total) & (total > 0)) | all(ignored, {.axis = 1, .keepdims = true});
  if (!(all(weights >= 0) & all(usable)).item<bool>()) {
    fail<ValueError>("quantile: weights must be finite and not negative, and not all zero");
  }
  const DType dtype = inexact(q.dtype());
  const Array wanted = q.to_device(weights.device()).astype(dtype);
  const Array exact_shares = (running / total).astype(dtype);
  const Array shares = where(exact_shares == 0, -1, exact_shares);  // No weight, so not even the quantile 0.
  const Array passed = shares.shape(0) == 1 ? search_sorted(shares(0, whole), wanted, Side::Left)
                                            : sum(shares(whole, newaxis) < wanted(ellipsis, newaxis), {.axis = 2});
  return samples.at(minimum(passed, samples.count().to_device(weights.device()) - 1));
}

/// `given` runs from 0 to `scale`.
Array quantiles(std::string_view name, const Array& x, const Operand& given, int scale, const QuantileOptions& options,
                Nans nans) try {
  check_real(name, x.dtype());
  check_real(name, own_dtype(given));
  if (given.is_array()) check_same_device(name, x.device(), given.array().device());
  const Array on_host = as_strong_array(given, Device()).to_device(Device());
  for (const double value : gradients::constant(on_host).to_vector<double>()) {
    if (!(value >= 0 && value <= scale)) fail<ValueError>("{}: q must be from 0 to {}, but has {}", name, scale, value);
  }
  const Array q = reshape(scale == 1 ? on_host : on_host / scale, {1, on_host.size()});
  const Grouping grouping(name, x.shape(), options.axis, options.keepdims);
  const Shape shape = grouping.result_shape(on_host.shape());
  const bool blends = !picks_one_element(options.method, q.dtype());
  if (blends && x.dtype() == bool_) fail<TypeError>("{}: cannot interpolate between bool elements", name);
  const DType dtype = blends ? blended_dtype(x.dtype(), q.dtype(), is_weak(given)) : x.dtype();
  check_shape(name, shape, promote_types(dtype, int64));

  Array weights;
  if (options.weights) {
    if (options.method != Method::InvertedCdf) fail<ValueError>("{}: only the method inverted_cdf takes weights", name);
    check_same_device(name, x.device(), options.weights->device());
    check_real(name, options.weights->dtype());
    weights = grouping.rows_of(broadcast_to(aligned_weights(name, x, *options.weights, options.axis), x.shape()));
  }
  if (element_count(shape) == 0) return empty(shape, {dtype, x.device()});
  if (x.size() == 0) {
    if (nans == Nans::Propagate) fail<IndexError>("{}: an array of shape {} has no elements to pick", name, x.shape());
    return full(shape, not_a_number, {inexact(dtype), x.device()});
  }
  const Array rows = grouping.rows_of(x);
  Samples samples(rows, nans);
  const Array results = options.weights ? estimate_with_weights(samples, q, weights, isnan(rows) & (nans == Nans::Skip))
                                        : estimate(samples, q, options.method, blends, dtype);
  return reshape(asarray(samples.with_nans(results).T(), {.order = Order::C}), shape);
} catch (...) {
  rethrow_as(name);
}

}  // namespace

std::optional<QuantileMethod> parse_quantile_method(std::string_view name) noexcept {
  constexpr std::array<std::string_view, static_cast<std::size_t>(Method::Nearest) + 1> names = {
      "inverted_cdf",
      "averaged_inverted_cdf",
      "closest_observation",
      "interpolated_inverted_cdf",
      "hazen",
      "weibull",
      "linear",
      "median_unbiased",
      "normal_unbiased",
      "lower",
      "higher",
      "midpoint",
      "nearest"};
  const auto number = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
  return number < names.size() ? std::optional(static_cast<Method>(number)) : std::nullopt;
}

Array median(const Array& x, const ReduceOptions& options) { return middle("median", x, options, Nans::Propagate); }

Array nanmedian(const Array& x, const ReduceOptions& options) { return middle("nanmedian", x, options, Nans::Skip); }

Array quantile(const Array& x, Operand q, const QuantileOptions& options) {
  return quantiles("quantile", x, q, 1, options, Nans::Propagate);
}

Array percentile(const Array& x, Operand q, const QuantileOptions& options) {
  return quantiles("percentile", x, q, 100, options, Nans::Propagate);
}

Array nanquantile(const Array& x, Operand q, const QuantileOptions& options) {
  return quantiles("nanquantile", x, q, 1, options, Nans::Skip);
}

Array nanpercentile(const Array& x, Operand q, const QuantileOptions& options) {
  return quantiles("nanpercentile", x, q, 100, options, Nans::Skip);
}

}  // namespace strida
