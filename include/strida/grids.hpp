// Coordinates of the points of a grid, and points on a logarithmic scale.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <vector>

#include "strida/api.hpp"
#include "strida/array.hpp"

namespace strida {

enum class GridIndexing : std::uint8_t {
  /// NumPy's "xy": the first coordinate varies along the second axis, and the second along the first.
  Cartesian,
  /// NumPy's "ij": each coordinate varies along the axis of its own position.
  Matrix,
};

struct MeshgridOptions {
  /// If false, the results are views, and read-only where they repeat elements.
  bool copy = true;
  /// Whether each result has length one along the axes over which it does not vary.
  bool sparse = false;
  GridIndexing indexing = GridIndexing::Cartesian;
};

/// Each coordinate at every point of the grid that the flattened `coordinates` span.
STRIDA_API std::vector<Array> meshgrid(std::span<const Array> coordinates, const MeshgridOptions& options = {});
inline std::vector<Array> meshgrid(std::initializer_list<Array> coordinates, const MeshgridOptions& options = {}) {
  return meshgrid(std::span<const Array>(coordinates), options);
}

struct IndicesOptions {
  /// int64 if absent.
  std::optional<DType> dtype = std::nullopt;
  std::optional<Device> device = std::nullopt;
};

/// An array whose subarray `i`, of `shape`, holds each element's position along axis `i`.
STRIDA_API Array indices(const Shape& shape, const IndicesOptions& options = {});
/// The positions along each axis of `shape`, as arrays that have length one along the other axes.
STRIDA_API std::vector<Array> sparse_indices(const Shape& shape, const IndicesOptions& options = {});

struct LogspaceOptions {
  std::optional<DType> dtype = std::nullopt;
  std::optional<Device> device = std::nullopt;
  /// Whether the last exponent is `stop`.
  bool endpoint = true;
  Scalar base = 10.0;
  /// The position of the new axis, if `start` or `stop` is an array.
  std::int64_t axis = 0;
};

/// The base raised to `count` evenly spaced exponents from `start` to `stop`.
STRIDA_API Array logspace(Operand start, Operand stop, std::int64_t count, const LogspaceOptions& options = {});

struct SpacingOptions {
  std::optional<DType> dtype = std::nullopt;
  std::optional<Device> device = std::nullopt;
  /// Whether `stop` is the last value.
  bool endpoint = true;
  /// The position of the new axis, if `start` or `stop` is an array.
  std::int64_t axis = 0;
};

/// `count` values from `start` to `stop`, each a constant multiple of the one before. It waits for the device if a
/// bound is an array, since a bound of zero is a ValueError.
STRIDA_API Array geomspace(Operand start, Operand stop, std::int64_t count, const SpacingOptions& options = {});

struct SpacedValues {
  Array values;
  /// NaN if there is no interval.
  Array step;
};

/// `linspace` along any axis, and the distance between its values.
STRIDA_API SpacedValues linspace_with_step(Operand start, Operand stop, std::int64_t count,
                                           const SpacingOptions& options = {});

}  // namespace strida
