// Diagonals as views, and triangles as selections by a mask that is computed from positions and never stored.
#include "strida/diagonals.hpp"

#include <algorithm>
#include <cstdlib>

#include "engine/engine.hpp"
#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "strida/conversion.hpp"
#include "strida/indexing.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"
#include "strida/reductions.hpp"

namespace strida {

using namespace ops;

namespace {

enum class Side : bool { Lower, Upper };

/// Whether each place of a matrix is on diagonal `k` or to one side of it.
Array triangle_mask(std::int64_t rows, std::int64_t columns, std::int64_t k, Side side, Device device) {
  check_shape("tri", {rows, columns}, bool_);
  if (rows == 0 || columns == 0) return empty({rows, columns}, {bool_, device});
  const Array boundary = (arange(rows, {.device = device}) + std::clamp(k, -rows, columns))(whole, newaxis);
  const Array column = arange(columns, {.device = device});
  return side == Side::Lower ? column <= boundary : column >= boundary;
}

Array triangle(std::string_view name, const Array& x, std::int64_t k, Side side) try {
  if (x.ndim() == 0) fail<TypeError>("{}: a 0-d array has no triangle", name);
  const Array mask = triangle_mask(x.shape(x.ndim() == 1 ? -1 : -2), x.shape(-1), k, side, x.device());
  return where(mask, x, Scalar(0).astype(x.dtype()));
} catch (...) {
  rethrow_as(name);
}

/// Has matrices for the last axis of `values`. Writing a diagonal into zeros is faster than selecting by a mask.
Array on_diagonal(std::string_view name, const Array& values, std::int64_t k) try {
  const std::int64_t margin = multiply_lengths(name, k, k < 0 ? -1 : 1);
  Shape shape = values.shape();
  shape.back() = add_lengths(name, shape.back(), margin);
  shape.push_back(shape.back());
  Array result = zeros(shape, {values.dtype(), values.device()});
  const Array line = diagonal(result, {k, -2, -1});
  copyto(engine::view(result, engine::layout(line)), values);
  return result;
} catch (...) {
  rethrow_as(name);
}

}  // namespace

Array diagonal(const Array& x, const DiagonalOptions& options) {
  if (x.ndim() < 2) fail<ValueError>("diagonal: needs at least two axes, got shape {}", x.shape());
  const Dims plane = checked_axes("diagonal", {options.axis1, options.axis2}, x.shape().size());
  Layout layout = engine::layout(moveaxis(x, plane, {-2, -1}));
  const std::size_t row = layout.shape.size() - 2;
  const std::int64_t offset = std::clamp(options.offset, -layout.shape[row], layout.shape[row + 1]);
  const std::size_t shifted = offset < 0 ? row : row + 1;
  layout.shape[shifted] -= std::abs(offset);
  layout.shape[row] = std::min(layout.shape[row], layout.shape[row + 1]);
  layout.shape.pop_back();
  if (element_count(layout.shape) > 0) layout.offset += std::abs(offset) * layout.strides[shifted];
  if (layout.shape[row] > 1) layout.strides[row] += layout.strides[row + 1];
  layout.strides.pop_back();
  return engine::view(x, layout, /*writable=*/false);
}

Array trace(const Array& x, const TraceOptions& options) try {
  return sum(diagonal(x, {options.offset, options.axis1, options.axis2}), {.axis = -1, .dtype = options.dtype});
} catch (...) {
  rethrow_as("trace");
}

Array diag(const Array& x, const DiagOptions& options) {
  if (x.ndim() == 2) return diagonal(x, {.offset = options.k});
  if (x.ndim() != 1) fail<ValueError>("diag: needs a vector or a matrix, got shape {}", x.shape());
  return on_diagonal("diag", x, options.k);
}

Array diagflat(const Array& x, const DiagOptions& options) {
  return on_diagonal("diagflat", reshape(x, x.size()), options.k);
}

Array diag_embed(const Array& x, const DiagEmbedOptions& options) {
  if (x.ndim() == 0) fail<ValueError>("diag_embed: a 0-d array has no vector");
  const Dims plane = checked_axes("diag_embed", {options.axis1, options.axis2}, x.shape().size() + 1);
  return moveaxis(on_diagonal("diag_embed", x, options.offset), {-2, -1}, plane);
}

Array tril(const Array& x, const DiagOptions& options) { return triangle("tril", x, options.k, Side::Lower); }
Array triu(const Array& x, const DiagOptions& options) { return triangle("triu", x, options.k, Side::Upper); }

Array tri(std::int64_t rows, const EyeOptions& options) try {
  // As in NumPy, a negative length counts as none.
  const Array mask =
      triangle_mask(std::max<std::int64_t>(rows, 0), std::max<std::int64_t>(options.columns.value_or(rows), 0),
                    options.k, Side::Lower, device_or_default(options.device));
  return asarray(mask, {.dtype = options.dtype.value_or(float64)});
} catch (...) {
  rethrow_as("tri");
}

Array identity(std::int64_t size, const CreateOptions& options) try {
  const Array matrix = eye(size, {.dtype = options.dtype, .device = options.device});
  return options.order == Order::F ? matrix.T() : matrix;
} catch (...) {
  rethrow_as("identity");
}

}  // namespace strida
