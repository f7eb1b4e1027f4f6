// Extending an array beyond its edges.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "strida/api.hpp"
#include "strida/array.hpp"

namespace strida {

/// What goes beyond an edge. The examples put two elements before 1 2 4.
enum class PadMode : std::uint8_t {
  /// 0 0 | 1 2 4
  Constant,
  /// 1 1 | 1 2 4
  Edge,
  /// 4 2 | 1 2 4
  Reflect,
  /// 2 1 | 1 2 4
  Symmetric,
  /// 2 4 | 1 2 4
  Wrap,
  /// 0 0.5 | 1 2 4
  LinearRamp,
  /// 4 4 | 1 2 4
  Maximum,
  /// 1 1 | 1 2 4
  Minimum,
  /// 2.33 2.33 | 1 2 4, rounded if the elements are integers
  Mean,
  /// 2 2 | 1 2 4
  Median,
  /// No particular values.
  Empty,
};

/// Values for before and after: one pair for all axes, `{{1, 2}}`, or one for each, `{{1, 2}, {0, 3}}`.
template <class Value>
using AxisEnds = std::vector<std::pair<Value, Value>>;

struct PadOptions {
  PadMode mode = PadMode::Constant;
  /// For `Constant`, where none means zeros. In a corner the later axis wins.
  AxisEnds<Scalar> constant_values = {};
  /// For `Reflect` and `Symmetric`: whether the mirror image is subtracted from twice the edge.
  bool odd = false;
  /// For `LinearRamp`, where none means zeros: the outermost values.
  AxisEnds<Scalar> end_values = {};
  /// For `Maximum`, `Minimum`, `Mean` and `Median`, where none means all: how many elements at each end they take.
  AxisEnds<std::int64_t> stat_length = {};
};

/// A new array with `widths` more elements before and after those of `x` along each axis.
STRIDA_API Array pad(const Array& x, const AxisEnds<std::int64_t>& widths, const PadOptions& options = {});
/// A new array with `width` more elements at both ends of every axis.
inline Array pad(const Array& x, std::int64_t width, const PadOptions& options = {}) {
  return pad(x, AxisEnds<std::int64_t>(1, {width, width}), options);
}

}  // namespace strida
