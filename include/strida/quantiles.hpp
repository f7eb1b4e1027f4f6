// Medians, quantiles and percentiles over some axes, or over all of them if `axis` is not given.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "strida/api.hpp"
#include "strida/array.hpp"
#include "strida/options.hpp"
#include "strida/reductions.hpp"

namespace strida {

/// The middle element or the mean of the middle two, or NaN if there is one.
STRIDA_API Array median(const Array& x, const ReduceOptions& options = {});
/// The median of the elements that are not NaN.
STRIDA_API Array nanmedian(const Array& x, const ReduceOptions& options = {});

/// How a quantile that falls between two elements is estimated. The first nine are Hyndman and Fan's, in their order.
enum class QuantileMethod : std::uint8_t {
  InvertedCdf,
  AveragedInvertedCdf,
  ClosestObservation,
  InterpolatedInvertedCdf,
  Hazen,
  Weibull,
  Linear,
  MedianUnbiased,
  NormalUnbiased,
  Lower,
  Higher,
  Midpoint,
  Nearest,
};

/// The method that NumPy calls `name`, such as "median_unbiased", if there is one.
STRIDA_API std::optional<QuantileMethod> parse_quantile_method(std::string_view name) noexcept;

struct QuantileOptions {
  Axes axis = std::nullopt;
  QuantileMethod method = QuantileMethod::Linear;
  bool keepdims = false;
  /// For `InvertedCdf` alone. Of the array's shape, or with just the lengths of `axis`. Checking them waits for the
  /// device.
  std::optional<Array> weights = std::nullopt;
};

/// The quantiles `q`, from 0 to 1, whose axes come first in the result; checking an array `q` waits for the device.
STRIDA_API Array quantile(const Array& x, Operand q, const QuantileOptions& options = {});
/// `quantile` with `q` from 0 to 100.
STRIDA_API Array percentile(const Array& x, Operand q, const QuantileOptions& options = {});
/// The quantiles of the elements that are not NaN.
STRIDA_API Array nanquantile(const Array& x, Operand q, const QuantileOptions& options = {});
/// The percentiles of the elements that are not NaN.
STRIDA_API Array nanpercentile(const Array& x, Operand q, const QuantileOptions& options = {});

}  // namespace strida
