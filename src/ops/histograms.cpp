// Histograms. All come down to `tallied`. Equal bins are found in its kernel, and others by a search before it.
#include "strida/histograms.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "engine/engine.hpp"
#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/gradients/picking.hpp"
#include "ops/gradients/recording.hpp"
#include "ops/selecting.hpp"
#include "ops/views.hpp"
#include "program/routines.hpp"
#include "program/scanning.hpp"
#include "strida/control.hpp"
#include "strida/conversion.hpp"
#include "strida/creation.hpp"
#include "strida/differences.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"
#include "strida/print.hpp"
#include "strida/quantiles.hpp"
#include "strida/reductions.hpp"
#include "strida/sorting.hpp"
#include "strida/ufunc.hpp"

namespace strida {

using namespace ops;

namespace {

Array as(const Array& x, DType dtype) { return asarray(x, {.dtype = dtype}); }

/// `Tally`, for vectors on one device.
Array tallied(std::string_view name, const Array& values, std::int64_t bins, const std::optional<Array>& weights,
              const std::optional<Array>& even_edges = std::nullopt) {
  const DType dtype = weights ? float64 : int64;
  check_shape(name, bins, dtype);
  if (values.size() == 0 || bins == 0) return zeros(bins, {.dtype = dtype, .device = values.device()});
  tracing::Step step(name, {weights ? Operand(*weights) : Operand(0)});
  const Array flat = ravel(values);
  const DType compared_as = accumulator(inexact(promote_types(flat.dtype(), even_edges.value_or(flat).dtype())));
  const std::array operands = {flat, weights ? ravel(*weights) : flat,
                               even_edges ? ravel(as(*even_edges, compared_as)) : flat};
  const Array result = engine::allocate(bins, 1, dtype, values.device());
  Tally tally = {.dtype = flat.dtype(), .size = flat.size(), .bins = bins};
  if (weights) tally.weight_dtype = operands[1].dtype();
  if (even_edges) tally.edge_dtype = operands[2].dtype();
  engine::run_kernel(name, operands, result, flat.size() + bins, [&](Backend& backend, auto inputs, void* output) {
    tally.values = inputs[0];
    tally.weights = weights ? inputs[1] : nullptr;
    tally.edges = even_edges ? inputs[2] : nullptr;
    tally.result = output;
    backend.routines().scanning.tally(tally);
  });
  return gradients::record_tally(step, result, flat);
}

void check_weights(std::string_view name, const std::optional<Array>& weights, const Array& values) {
  if (!weights) return;
  check_same_device(name, values.device(), weights->device());
  if (weights->shape() != values.shape()) {
    fail<ValueError>("{}: weights of shape {} do not match shape {}", name, weights->shape(), values.shape());
  }
}

/// The smallest and largest of some values, by one pass and one wait.
BinRange extremes(const Array& x) {
  const Array lowest = min(x);
  const Array highest = max(x);
  eval(lowest, highest);
  if (x.device().is_cpu()) return {lowest.item(), highest.item()};
  const Array both = stack({lowest, highest}).to_device(Device::cpu());
  return {both[0].item(), both[1].item()};
}

/// The real values of `x`, as a vector.
Array real_values(const Array& x) {
  check_real("histogram", x.dtype());
  return reshape(x.dtype() == bool_ ? as(x, uint8) : x, x.size());
}

BinRange outer_edges(const Array& values, const std::optional<BinRange>& given) {
  const BinRange range = given ? *given : values.size() == 0 ? BinRange(0, 1) : extremes(values);
  for (const Scalar& edge : {range.first, range.second}) check_real("histogram", edge.dtype());
  const auto first = range.first.to<double>();
  const auto last = range.second.to<double>();
  if (first > last || !std::isfinite(first) || !std::isfinite(last)) {
    fail<ValueError>("histogram: the range from {} to {} {}", to_string(range.first), to_string(range.second),
                     first > last ? "falls" : "is not finite");
  }
  if (first < last) return range;
  const auto like = [](const Scalar& model, const Scalar& value) {
    return model.is_weak() ? value : value.astype(inexact(model.dtype()));
  };
  return {like(range.first, first - 0.5), like(range.second, last + 0.5)};
}

/// They are made on the CPU, so that they are the same for every device and can be checked without waiting.
Array even_edges(const BinRange& range, std::int64_t bins, std::optional<DType> dtype) {
  if (bins < 1) fail<ValueError>("histogram: needs at least one bin, got {}", bins);
  return linspace(range.first, range.second, add_lengths("histogram", bins, 1), {dtype, Device::cpu()});
}

Array checked_edges(const Array& edges, Device device) {
  check_same_device("histogram", device, edges.device());
  check_real("histogram", edges.dtype());
  if (edges.ndim() != 1) fail<ValueError>("histogram: the edges must be 1-d, got shape {}", edges.shape());
  if (any(sliced(edges, 0, 0, -1) > sliced(edges, 0, 1, edges.size())).item<bool>()) {
    fail<ValueError>("histogram: the {} edges must not fall", edges.size());
  }
  return edges;
}

std::int64_t bin_count(const Array& edges) { return std::max<std::int64_t>(edges.size() - 1, 0); }

/// Whether edges that were given, as by `linspace`, are worth and fit for `rules::EvenBins`.
bool are_about_even(const Array& edges, const Array& values) {
  constexpr std::int64_t enough_values = 1 << 16;
  if (edges.size() < 2 || values.size() < enough_values) return false;
  const Array wide = as(edges, float64);
  const Array step = (wide[-1] - wide[0]) / bin_count(edges);
  // Larger integers would round in float64.
  return all((abs(wide - linspace(wide[0], wide[-1], edges.size())) < step) & (abs(wide) < 0x1p53)).item<bool>();
}

/// The bin of each value: -1 below the edges, and their number of bins above them or for NaN.
Array searched_bins(const Array& values, const Array& edges) {
  if (edges.size() == 0) return full_like(values, -1, {.dtype = int64});
  return where(values == edges[-1], edges.size() - 1, searchsorted(edges, values, {.side = Side::Right})) - 1;
}

/// The number of equal bins with the least cross-validated estimate of the integrated squared error.
double stone_bins(const Array& values, const BinRange& range) {
  const auto count = static_cast<double>(values.size());
  const std::int64_t most = std::max<std::int64_t>(100, static_cast<std::int64_t>(std::sqrt(count)));
  std::vector<Array> risks;
  for (std::int64_t bins = 1; bins <= most; ++bins) {
    const Array shares = histogram(values, {.bins = bins, .range = range}).counts / count;
    risks.push_back((2 - (count + 1) * sum(square(shares))) * bins);
    eval(risks.back());
  }
  return argmin(stack(risks)).item<double>() + 1;
}

/// Zero if the values, of which there are some, give no width.
double estimated_width(BinEstimator estimator, const Array& values, const BinRange& range) {
  const auto count = static_cast<double>(values.size());
  const auto spread = [&] {
    const auto [lowest, highest] = extremes(values);
    return highest.to<double>() - lowest.to<double>();
  };
  const auto width_by = [&](BinEstimator other) { return estimated_width(other, values, range); };
  switch (estimator) {
    case BinEstimator::Sqrt:
      return spread() / std::sqrt(count);
    case BinEstimator::Sturges:
      return spread() / (std::log2(count) + 1);
    case BinEstimator::Rice:
      return spread() / (2 * std::pow(count, 1.0 / 3));
    case BinEstimator::Scott:
      return std::pow(24 * std::sqrt(std::numbers::pi) / count, 1.0 / 3) * stddev(as(values, float64)).item<double>();
    case BinEstimator::FreedmanDiaconis: {
      const auto quartiles = percentile(values, asarray({25, 75}, {.device = values.device()})).to_vector<double>();
      return 2 * (quartiles[1] - quartiles[0]) * std::pow(count, -1.0 / 3);
    }
    case BinEstimator::Stone: {
      const double whole_width = spread();
      return whole_width > 0 ? whole_width / stone_bins(values, range) : 0;
    }
    case BinEstimator::Doane: {
      const Array wide = as(values, float64);
      const auto skewness = mean(pow((wide - mean(wide)) / stddev(wide), 3)).item<double>();
      if (count <= 2 || std::isnan(skewness)) return 0;
      const double its_error = std::sqrt(6 * (count - 2) / ((count + 1) * (count + 3)));
      return spread() / (1 + std::log2(count) + std::log2(1 + std::abs(skewness) / its_error));
    }
    case BinEstimator::Auto:
      break;
  }
  return std::min(std::max(width_by(BinEstimator::FreedmanDiaconis), width_by(BinEstimator::Sqrt) / 2),
                  width_by(BinEstimator::Sturges));
}

std::int64_t estimated_bins(const Array& values, const HistogramOptions& options, const BinRange& range) {
  if (options.weights) fail<TypeError>("histogram: the number of bins cannot be estimated for weighted values");
  const Array kept =
      options.range ? CountedMask((values >= range.first) & (values <= range.second)).of(values) : values;
  const double width = kept.size() == 0 ? 0 : estimated_width(std::get<BinEstimator>(options.bins), kept, range);
  if (width == 0) return 1;
  const double distance = range.second.to<double>() - range.first.to<double>();
  const double bins = std::ceil(distance / (is_integer(values.dtype()) ? std::max(width, 1.0) : width));
  if (bins < 0x1p62) return static_cast<std::int64_t>(bins);
  fail<ValueError>("histogram: a width of {} makes too many bins", width);
}

Array edges_for(const Array& values, const HistogramOptions& options) {
  if (const auto* given = std::get_if<Array>(&options.bins)) return checked_edges(*given, values.device());
  const BinRange range = outer_edges(values, options.range);
  const auto* count = std::get_if<std::int64_t>(&options.bins);
  const std::int64_t bins = count != nullptr ? *count : estimated_bins(values, options, range);
  const Array edges = even_edges(range, bins, inexact(result_type(range.first, range.second, values)));
  eval(edges);
  if (!all(sliced(edges, 0, 0, bins) < sliced(edges, 0, 1, bins + 1)).item<bool>()) {
    fail<ValueError>("histogram: too many bins: {} cannot tell {} apart between {} and {}", edges.dtype(), bins,
                     to_string(range.first), to_string(range.second));
  }
  return edges.to_device(values.device());
}

}  // namespace

Array bincount(const Array& x, const BincountOptions& options) {
  if (x.ndim() != 1) fail<ValueError>("bincount: needs a 1-d array, got shape {}", x.shape());
  if (!is_exact(x.dtype()) && x.size() > 0) fail<TypeError>("bincount: needs integers, but got {}", x.dtype());
  if (options.minlength < 0) fail<ValueError>("bincount: minlength must not be negative, got {}", options.minlength);
  check_weights("bincount", options.weights, x);
  if (options.weights) check_real("bincount", options.weights->dtype());
  if (x.size() == 0) return tallied("bincount", x, options.minlength, std::nullopt);
  // A pending array is computed once, for both passes.
  const Array values = ravel(x);
  eval(values);
  const auto [lowest, highest] = extremes(values);
  if (lowest.to<double>() < 0) fail<ValueError>("bincount: the values must not be negative, got {}", to_string(lowest));
  if (highest.to<double>() >= 0x1p62) fail<ValueError>("bincount: the value {} is too big", to_string(highest));
  return tallied("bincount", values, std::max(highest.to<std::int64_t>() + 1, options.minlength), options.weights);
}

Array histogram_bin_edges(const Array& x, const HistogramOptions& options) try {
  check_weights("histogram_bin_edges", options.weights, x);
  return edges_for(real_values(x), options);
} catch (...) {
  rethrow_as("histogram_bin_edges");
}

Histogram histogram(const Array& x, const HistogramOptions& options) try {
  check_weights("histogram", options.weights, x);
  const Array values = real_values(x);
  const Array edges = edges_for(values, options);
  // The gradient of the weights needs the bin of each.
  const bool needs_keys = options.weights && gradients::is_traced(*options.weights);
  const bool is_even = !needs_keys && (!std::holds_alternative<Array>(options.bins) || are_about_even(edges, values));
  const Array keys = is_even ? values : searched_bins(values, edges);
  const auto totals = [&](const std::optional<Array>& weights) {
    return tallied("histogram", keys, bin_count(edges), weights, is_even ? std::optional(edges) : std::nullopt);
  };
  Array counts;
  if (!options.weights) {
    counts = totals(std::nullopt);
  } else if (const Array& weights = *options.weights; is_complex(weights.dtype())) {
    const std::array parts = {totals(real(weights)), totals(imag(weights))};
    counts = as(reshape(view(stack(parts, {.axis = 1}), complex128), bin_count(edges)), weights.dtype());
  } else {
    counts = as(totals(weights), weights.dtype());
  }
  if (options.density) counts = counts / as(diff(edges), float64) / sum(counts);
  return {counts, edges};
} catch (...) {
  rethrow_as("histogram");
}

JointHistogram histogramdd(const Array& sample, const JointHistogramOptions& options) try {
  constexpr std::string_view name = "histogramdd";
  check_real(name, sample.dtype());
  const Array points = sample.ndim() < 2 ? reshape(sample, {sample.size(), 1}) : sample;
  if (points.ndim() > 2 || points.shape(1) == 0) {
    fail<ValueError>("{}: needs a row of coordinates for each point, got shape {}", name, sample.shape());
  }
  const auto rank = static_cast<std::size_t>(points.shape(1));
  check_rank(name, rank);
  if ((options.bins.size() != 1 && options.bins.size() != rank) ||
      (!options.range.empty() && options.range.size() != rank)) {
    fail<ValueError>("{}: {} entries of bins and {} of range do not suit {} dimensions", name, options.bins.size(),
                     options.range.size(), rank);
  }
  check_weights(name, options.weights, points(whole, 0));
  if (options.weights) check_real(name, options.weights->dtype());

  JointHistogram result;
  Shape shape;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const Bins& bins = options.bins[options.bins.size() == 1 ? 0 : axis];
    if (std::holds_alternative<BinEstimator>(bins)) fail<TypeError>("{}: bins must be numbers or edges", name);
    if (const auto* given = std::get_if<Array>(&bins)) {
      result.edges.push_back(checked_edges(*given, points.device()));
    } else {
      const BinRange range =
          outer_edges(points(whole, axis), options.range.empty() ? std::nullopt : options.range[axis]);
      result.edges.push_back(even_edges(range, std::get<std::int64_t>(bins), std::nullopt).to_device(points.device()));
    }
    shape.push_back(bin_count(result.edges.back()));
  }
  check_shape(name, shape, float64);
  // A cell stays negative once any coordinate has no bin.
  Array cells = zeros(points.shape(0), {.dtype = int64, .device = points.device()});
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const Array bins = searched_bins(points(whole, axis), result.edges[axis]);
    cells = where((bins >= 0) & (bins < shape[axis]), cells * shape[axis] + bins, -1);
  }
  result.counts = reshape(as(tallied(name, cells, element_count(shape), options.weights), float64), shape);
  if (!options.density) return result;
  const Array total = sum(result.counts);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    result.counts = result.counts / with_axes(diff(result.edges[axis]), (axis_bit(rank) - 1) ^ axis_bit(axis));
  }
  result.counts = result.counts / total;
  return result;
} catch (...) {
  rethrow_as("histogramdd");
}

JointHistogram histogram2d(const Array& x, const Array& y, const JointHistogramOptions& options) try {
  if (x.ndim() != 1 || x.shape() != y.shape()) {
    fail<ValueError>("histogram2d: needs two vectors of one length, got shapes {} and {}", x.shape(), y.shape());
  }
  return histogramdd(stack({x, y}).T(), options);
} catch (...) {
  rethrow_as("histogram2d");
}

}  // namespace strida
