// Counting values in bins. Finding the range of the values, or checking edges that are given, waits for the device.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "strida/api.hpp"
#include "strida/array.hpp"

namespace strida {

struct BincountOptions {
  /// One real number for each value, to add in place of one. The result is then float64.
  std::optional<Array> weights = std::nullopt;
  /// The least length of the result.
  std::int64_t minlength = 0;
};

/// How often each of 0, 1, 2 ... occurs in a vector of integers that are not negative.
STRIDA_API Array bincount(const Array& x, const BincountOptions& options = {});

/// NumPy's rules for choosing the width of equal bins from the values.
enum class BinEstimator : std::uint8_t { Auto, Doane, FreedmanDiaconis, Rice, Scott, Sqrt, Stone, Sturges };

/// A number of equal bins, a vector of edges that never fall, or a rule.
using Bins = std::variant<std::int64_t, Array, BinEstimator>;
/// The first and the last edge of equal bins.
using BinRange = std::pair<Scalar, Scalar>;

struct HistogramOptions {
  Bins bins = 10;
  /// If absent, from the smallest value to the largest. Values outside it are left out.
  std::optional<BinRange> range = std::nullopt;
  /// Whether the counts are scaled so that their integral over the bins is one.
  bool density = false;
  /// Of the values' shape, to add in place of ones. The counts then have their dtype.
  std::optional<Array> weights = std::nullopt;
};

struct Histogram {
  Array counts;
  /// One more than there are bins. A bin includes its lower edge, and the last one its upper edge too.
  Array edges;
};

/// How many of the real values in `x` fall in each bin.
STRIDA_API Histogram histogram(const Array& x, const HistogramOptions& options = {});
/// The edges that `histogram` would use.
STRIDA_API Array histogram_bin_edges(const Array& x, const HistogramOptions& options = {});

struct JointHistogramOptions {
  /// One entry for all the dimensions, or one for each. No entry is a rule.
  std::vector<Bins> bins = {10};
  /// Empty, or one entry for each dimension.
  std::vector<std::optional<BinRange>> range = {};
  bool density = false;
  /// One real number for each point.
  std::optional<Array> weights = std::nullopt;
};

struct JointHistogram {
  /// float64, with an axis for each dimension.
  Array counts;
  std::vector<Array> edges;
};

/// How many points, which are the rows of `sample`, fall in each cell of a grid.
STRIDA_API JointHistogram histogramdd(const Array& sample, const JointHistogramOptions& options = {});
/// `histogramdd` of the points with the coordinates `x` and `y`.
STRIDA_API JointHistogram histogram2d(const Array& x, const Array& y, const JointHistogramOptions& options = {});

}  // namespace strida
