// Differences between neighbouring elements.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <vector>

#include "strida/api.hpp"
#include "strida/array.hpp"
#include "strida/options.hpp"

namespace strida {

struct DiffOptions {
  /// How many times differences are taken.
  std::int64_t n = 1;
  std::int64_t axis = -1;
  /// These are joined to the array first. A 0-d one fills one position of the axis.
  std::optional<Array> prepend = std::nullopt;
  std::optional<Array> append = std::nullopt;
};

/// Each element less the one before it along an axis; for bool, whether they differ.
STRIDA_API Array diff(const Array& x, const DiffOptions& options = {});

struct GradientOptions {
  Axes axis = std::nullopt;
  /// The order of accuracy, 1 or 2, of the one-sided differences at the ends.
  std::int64_t edge_order = 1;
};

/// The derivative along each axis by central differences, where `spacings` is one step for all the axes, or has for
/// each either a step or a vector of coordinates. None means steps of one.
STRIDA_API std::vector<Array> gradient(const Array& x, std::span<const Operand> spacings,
                                       const GradientOptions& options = {});
inline std::vector<Array> gradient(const Array& x, std::initializer_list<Operand> spacings = {},
                                   const GradientOptions& options = {}) {
  return gradient(x, std::span<const Operand>(spacings), options);
}

struct Ediff1dOptions {
  /// These are flattened, and go after and before the differences.
  std::optional<Array> to_end = std::nullopt;
  std::optional<Array> to_begin = std::nullopt;
};

/// Each element less the one before it, in C order.
STRIDA_API Array ediff1d(const Array& x, const Ediff1dOptions& options = {});

struct TrapezoidOptions {
  /// Where the values were sampled: a vector, or an array that broadcasts with them.
  std::optional<Array> x = std::nullopt;
  /// The distance between samples, if there is no `x`.
  Operand dx = 1.0;
  std::int64_t axis = -1;
};

/// The integral of the samples `y` along an axis, by the trapezoidal rule.
STRIDA_API Array trapezoid(const Array& y, const TrapezoidOptions& options = {});

}  // namespace strida
