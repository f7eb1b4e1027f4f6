// Index arrays made by a rule, and conversions between flat positions and coordinates.
#include "strida/positions.hpp"

#include <algorithm>

#include "engine/engine.hpp"
#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/gathering.hpp"
#include "ops/taking.hpp"
#include "ops/views.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"
#include "strida/print.hpp"
#include "strida/reductions.hpp"
#include "strida/selection.hpp"

namespace strida {

using namespace ops;

namespace {

enum class Triangle : bool { Lower, Upper };

std::vector<Array> triangle_indices(std::string_view name, Triangle which, std::int64_t rows,
                                    const TriangleIndicesOptions& options) {
  const Shape shape = {std::max<std::int64_t>(rows, 0), std::max<std::int64_t>(options.columns.value_or(rows), 0)};
  check_shape(name, shape, int64);
  const Device device = device_or_default(options.device);
  const Array diagonals = engine::iota(shape[1], device) - engine::iota(shape[0], device)(whole, newaxis);
  return nonzero(which == Triangle::Lower ? diagonals <= options.k : diagonals >= options.k);
}

std::vector<Array> triangle_indices_from(std::string_view name, Triangle which, const Array& x, std::int64_t k) {
  if (x.ndim() != 2) fail<ValueError>("{}: needs a matrix, but got shape {}", name, x.shape());
  return triangle_indices(name, which, x.shape()[0], {k, x.shape()[1], x.device()});
}

void check_grid(std::string_view name, const Shape& shape, Order order) {
  check_shape(name, shape, bool_);
  if (order != Order::C && order != Order::F) fail<ValueError>("{}: the order must be C or F", name);
}

/// Waits once for all the axes whose mode is Raise.
void check_coordinates(std::span<const Array> coordinates, const Shape& shape, std::span<const IndexMode> modes) {
  std::optional<Array> has_stray;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (modes[axis] != IndexMode::Raise) continue;
    const Array found = any((coordinates[axis] < 0) | (coordinates[axis] >= shape[axis]));
    has_stray = has_stray ? *has_stray | found : found;
  }
  if (!has_stray || !*has_stray) return;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (modes[axis] != IndexMode::Raise) continue;
    if (const auto stray = first_outside(coordinates[axis], 0, shape[axis] - 1)) {
      fail<ValueError>("ravel_multi_index: coordinate {} is out of bounds for axis {} of shape {}", to_string(*stray),
                       axis, shape);
    }
  }
}

}  // namespace

std::vector<Array> ix_(std::span<const Array> vectors) {
  check_rank("ix_", vectors.size());
  std::vector<Array> grid;
  grid.reserve(vectors.size());
  for (const Array& vector : vectors) {
    if (vector.ndim() != 1) fail<ValueError>("ix_: needs vectors, but got shape {}", vector.shape());
    const AxisMask others = (axis_bit(vectors.size()) - 1) & ~axis_bit(grid.size());
    grid.push_back(with_axes(vector.dtype() == bool_ ? flatnonzero(vector) : vector, others));
  }
  return grid;
}

std::vector<Array> tril_indices(std::int64_t rows, const TriangleIndicesOptions& options) {
  return triangle_indices("tril_indices", Triangle::Lower, rows, options);
}

std::vector<Array> triu_indices(std::int64_t rows, const TriangleIndicesOptions& options) {
  return triangle_indices("triu_indices", Triangle::Upper, rows, options);
}

std::vector<Array> tril_indices_from(const Array& x, const DiagOptions& options) {
  return triangle_indices_from("tril_indices_from", Triangle::Lower, x, options.k);
}

std::vector<Array> triu_indices_from(const Array& x, const DiagOptions& options) {
  return triangle_indices_from("triu_indices_from", Triangle::Upper, x, options.k);
}

std::vector<Array> diag_indices(std::int64_t size, const DiagIndicesOptions& options) {
  const auto rank = static_cast<std::size_t>(std::max<std::int64_t>(options.ndim, 0));
  check_rank("diag_indices", rank);
  size = std::max<std::int64_t>(size, 0);
  check_shape("diag_indices", size, int64);
  std::vector<Array> coordinates(rank, engine::iota(size, device_or_default(options.device)));
  return coordinates;
}

std::vector<Array> diag_indices_from(const Array& x) {
  if (x.ndim() < 2 || x.shape() != Shape::filled(x.shape().size(), x.shape()[0])) {
    fail<ValueError>("diag_indices_from: needs two or more axes of one length, but got shape {}", x.shape());
  }
  return diag_indices(x.shape()[0], {x.ndim(), x.device()});
}

Array ravel_multi_index(std::span<const Array> coordinates, const Shape& shape, const RavelIndexOptions& options) try {
  constexpr std::string_view name = "ravel_multi_index";
  check_grid(name, shape, options.order);
  if (coordinates.size() != shape.size() || shape.empty()) {
    fail<ValueError>("{}: got {} arrays of coordinates for shape {}", name, coordinates.size(), shape);
  }
  std::vector<IndexMode> modes = options.mode;
  if (modes.size() <= 1) modes.assign(shape.size(), modes.empty() ? IndexMode::Raise : options.mode[0]);
  if (modes.size() != shape.size()) fail<ValueError>("{}: got {} modes for shape {}", name, modes.size(), shape);

  Shape common;
  std::vector<Array> integers;
  for (const Array& coordinate : coordinates) {
    check_same_device(name, coordinates[0].device(), coordinate.device());
    common = broadcast_shapes(common, coordinate.shape());
    integers.push_back(integer_indices(name, coordinate));
  }
  Array positions = zeros(common, {int64, coordinates[0].device()});
  if (positions.size() == 0) return positions;
  if (element_count(shape) == 0) fail<ValueError>("{}: shape {} has no elements", name, shape);
  check_coordinates(integers, shape, modes);
  const Strides strides = options.order == Order::C ? c_strides(shape) : f_strides(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Array coordinate = modes[axis] == IndexMode::Raise
                                 ? convert(name, integers[axis], int64)
                                 : forced_into_range(integers[axis], shape[axis], modes[axis]);
    positions = positions + coordinate * strides[axis];
  }
  return positions;
} catch (...) {
  rethrow_as("ravel_multi_index");
}

std::vector<Array> unravel_index(const Array& positions, const Shape& shape, const UnravelIndexOptions& options) {
  constexpr std::string_view name = "unravel_index";
  check_grid(name, shape, options.order);
  const Array integers = integer_indices(name, positions);
  if (const auto stray = first_outside(integers, 0, element_count(shape) - 1)) {
    fail<ValueError>("{}: position {} is out of bounds for shape {}", name, to_string(*stray), shape);
  }
  if (shape.empty()) {
    if (positions.ndim() == 0) return {};
    fail<ValueError>("{}: shape () takes one position, but got shape {}", name, positions.shape());
  }
  Shape slowest_first = shape;
  if (options.order == Order::F) std::ranges::reverse(slowest_first);
  std::vector<Array> coordinates = coordinates_of(convert(name, integers, int64), slowest_first);
  if (options.order == Order::F) std::ranges::reverse(coordinates);
  return coordinates;
}

}  // namespace strida
