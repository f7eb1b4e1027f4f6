// Grids as deferred copies of broadcasts, which take no memory when they only feed an expression.
#include "strida/grids.hpp"

#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/views.hpp"
#include "strida/arranging.hpp"
#include "strida/conversion.hpp"
#include "strida/creation.hpp"
#include "strida/elementwise.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"
#include "strida/reductions.hpp"
#include "strida/ufunc.hpp"

namespace strida {

using namespace ops;

std::vector<Array> meshgrid(std::span<const Array> coordinates, const MeshgridOptions& options) try {
  const std::size_t rank = coordinates.size();
  check_rank("meshgrid", rank);
  const bool swaps = options.indexing == GridIndexing::Cartesian && rank > 1;
  std::vector<Array> grids;
  grids.reserve(rank);
  for (std::size_t i = 0; i < rank; ++i) {
    const AxisMask others = (axis_bit(rank) - 1) & ~axis_bit(swaps && i < 2 ? 1 - i : i);
    grids.push_back(with_axes(reshape(coordinates[i], coordinates[i].size()), others));
  }
  if (!options.sparse) grids = broadcast_arrays(grids);
  if (options.copy) {
    for (Array& grid : grids) grid = grid.copy();
  }
  return grids;
} catch (...) {
  rethrow_as("meshgrid");
}

std::vector<Array> sparse_indices(const Shape& shape, const IndicesOptions& options) try {
  std::vector<Array> positions;
  for (const std::int64_t length : shape) {
    positions.push_back(arange(length, {options.dtype.value_or(int64), options.device}));
  }
  return meshgrid(positions, {.copy = false, .sparse = true, .indexing = GridIndexing::Matrix});
} catch (...) {
  rethrow_as("indices");
}

Array indices(const Shape& shape, const IndicesOptions& options) try {
  const DType dtype = options.dtype.value_or(int64);
  check_shape("indices", shape, dtype);
  if (shape.empty()) return empty(0, {dtype, options.device});
  return asarray(stack(broadcast_arrays(sparse_indices(shape, options))), {.order = Order::C});
} catch (...) {
  rethrow_as("indices");
}

Array logspace(Operand start, Operand stop, std::int64_t count, const LogspaceOptions& options) try {
  const Array exponents = linspace(start, stop, count, {.device = options.device, .endpoint = options.endpoint});
  return asarray(pow(options.base, moveaxis(exponents, 0, options.axis)), {.dtype = options.dtype});
} catch (...) {
  rethrow_as("logspace");
}

Array geomspace(Operand start, Operand stop, std::int64_t count, const SpacingOptions& options) try {
  for (const Operand& bound : {start, stop}) {
    if (!(bound.is_array() ? all(bound.array()).item<bool>() : bound.scalar().to<bool>())) {
      fail<ValueError>("geomspace: a geometric sequence cannot include zero");
    }
  }
  const Operand& model = start.is_array() ? start : stop;
  const Device device =
      !options.device && model.is_array() ? model.array().device() : device_or_default(options.device);
  const DType dtype = promote_types(promote_types(own_dtype(start), own_dtype(stop)), options.dtype.value_or(float64));
  const AsarrayOptions working = {inexact(dtype), device};
  const Array first = asarray(start, working);
  const Array last = asarray(stop, working);

  // Turning the start onto the positive axis gives it a real logarithm.
  const Array direction = sign(first);
  Array values = logspace(log10(first / direction), log10(last / direction), count, {.endpoint = options.endpoint});
  values = values * direction;
  if (count > 0) values[0] = first;
  if (count > 1 && options.endpoint) values[-1] = last;
  return asarray(moveaxis(values, 0, options.axis), {.dtype = options.dtype});
} catch (...) {
  rethrow_as("geomspace");
}

}  // namespace strida
