// Running totals along an axis. Half types accumulate in float32, and each result is rounded once.
#pragma once

#include <cstdint>
#include <optional>

#include "strida/api.hpp"
#include "strida/array.hpp"
#include "strida/ufunc.hpp"

namespace strida {

struct CumulativeOptions {
  /// Needed if the array has more than one.
  std::optional<std::int64_t> axis = std::nullopt;
  /// The dtype of the result, to which the elements are converted first.
  std::optional<DType> dtype = std::nullopt;
  /// Whether the result starts with the total of no elements, and so is one longer.
  bool include_initial = false;
};

/// The running sum; bool and integers widen to 64 bits.
STRIDA_API Array cumulative_sum(const Array& x, const CumulativeOptions& options = {});
/// The running product; bool and integers widen to 64 bits.
STRIDA_API Array cumulative_prod(const Array& x, const CumulativeOptions& options = {});

struct ScanOptions {
  /// If absent, the array is flattened first.
  std::optional<std::int64_t> axis = std::nullopt;
  std::optional<DType> dtype = std::nullopt;
};

/// The running sum along an axis, or through all the elements in C order.
STRIDA_API Array cumsum(const Array& x, const ScanOptions& options = {});
/// The running product along an axis, or through all the elements in C order.
STRIDA_API Array cumprod(const Array& x, const ScanOptions& options = {});
/// `cumsum`, with NaN counted as zero.
STRIDA_API Array nancumsum(const Array& x, const ScanOptions& options = {});
/// `cumprod`, with NaN counted as one.
STRIDA_API Array nancumprod(const Array& x, const ScanOptions& options = {});

struct AccumulateOptions {
  std::int64_t axis = 0;
  std::optional<DType> dtype = std::nullopt;
};

/// NumPy's `ufunc.accumulate`: each result is `function` of the result before it and the next element.
STRIDA_API Array accumulate(const Ufunc& function, const Array& x, const AccumulateOptions& options = {});

}  // namespace strida
