// The matrix product: by the back end's BLAS for floating point, and otherwise as a fused sum of products.
#include "strida/products.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "engine/engine.hpp"
#include "ops/checks.hpp"
#include "ops/gradients/products.hpp"
#include "ops/products.hpp"
#include "ops/promotion.hpp"
#include "ops/views.hpp"
#include "strida/conversion.hpp"
#include "strida/indexing.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"
#include "strida/reductions.hpp"

namespace strida {

using namespace ops;

namespace {

constexpr std::string_view operation = "matmul";

/// `dims` without its last two entries.
Dims batch_part(Dims dims) {
  dims.resize(dims.size() - 2);
  return dims;
}

/// Shortens the batch axes along which `matrices` only repeats itself, so that a cast or copy does not repeat it.
Array without_repeats(const Array& matrices) {
  Layout layout = engine::layout(matrices);
  for (std::size_t axis = 0; axis + 2 < layout.shape.size(); ++axis) {
    if (layout.strides[axis] == 0) layout.shape[axis] = 1;
  }
  return layout.shape == matrices.shape() ? matrices : engine::view(matrices, layout);
}

/// How BLAS can read the last two axes of `layout`, if it can.
std::optional<MatrixOperand> describe(const Layout& layout, const Shape& batch) {
  const std::size_t last = layout.shape.size() - 1;
  for (const bool transposed : {false, true}) {
    const std::size_t fast = transposed ? last - 1 : last;
    const std::size_t slow = transposed ? last : last - 1;
    const std::int64_t leading = layout.shape[slow] == 1 ? layout.shape[fast] : layout.strides[slow];
    if ((layout.shape[fast] == 1 || layout.strides[fast] == 1) && leading >= layout.shape[fast]) {
      return MatrixOperand{nullptr, transposed, leading,
                           broadcast_strides({batch_part(layout.shape), batch_part(layout.strides)}, batch)};
    }
  }
  return std::nullopt;
}

/// `matrices` as `dtype` in a layout that BLAS can read, which `operand` is set to describe.
Array prepare(const Array& matrices, DType dtype, const Shape& batch, MatrixOperand& operand) {
  Array prepared = convert(operation, without_repeats(matrices), dtype);
  auto described = describe(engine::layout(prepared), batch);
  if (!described) {
    prepared = prepared.copy();
    described = describe(engine::layout(prepared), batch);
  }
  operand = described.value();
  return prepared;
}

/// Makes one tall product of a batch that shares its right matrix, if all the left rows are evenly spaced.
void fold_batch(MatrixProduct& product, const Layout& left) {
  const auto is_zero = [](std::int64_t stride) { return stride == 0; };
  if (product.batch.empty() || !std::ranges::all_of(product.right.batch_strides, is_zero)) return;
  const Shape tall = {element_count(product.batch) * product.rows, product.inner};
  if (element_count(left.shape) / product.inner != tall[0]) return;
  const auto strides = reshaped_strides(left, tall);
  if (const auto folded = strides ? describe({tall, *strides}, {}) : std::nullopt) {
    product.rows = tall[0];
    product.left = *folded;
    product.batch.clear();
    product.right.batch_strides.clear();
  }
}

/// The gap after each row, if BLAS can write `layout` as it writes C order.
std::optional<std::int64_t> row_padding(const Layout& layout) {
  const std::int64_t columns = layout.shape.back();
  const Shape tall = {element_count(layout.shape) / columns, columns};
  const auto strides = reshaped_strides(layout, tall);
  const auto described = strides ? describe({tall, *strides}, {}) : std::nullopt;
  if (!described || described->transposed) return std::nullopt;
  return described->leading - columns;
}

/// Updates `result`, which has a `row_padding`. One that `is_new` comes straight from `allocate`.
void run_product(const Array& left, const Array& right, const Scaling& scaling, const Array& result, bool is_new) {
  MatrixProduct product;
  product.dtype = result.dtype();
  product.batch = batch_part(result.shape());
  product.rows = left.shape(-2);
  product.inner = left.shape(-1);
  product.columns = right.shape(-1);
  product.result_padding = is_new ? 0 : row_padding(engine::layout(result)).value_or(0);
  product.alpha = scaling.alpha;
  product.beta = scaling.beta;
  const auto apart = [&](const Array& x) {
    const bool overlaps = !is_new && (engine::same_storage(x, result) || may_share_memory(x, result));
    return overlaps ? copy(without_repeats(x)) : x;
  };
  const std::array inputs = {prepare(apart(left), product.dtype, product.batch, product.left),
                             prepare(apart(right), product.dtype, product.batch, product.right)};
  fold_batch(product, engine::layout(inputs[0]));

  std::int64_t cost = 0;
  if (__builtin_mul_overflow(result.size(), product.inner, &cost)) cost = std::numeric_limits<std::int64_t>::max();
  const auto body = [&](Backend& backend, std::span<const void* const> data, void* out) {
    product.left.data = data[0];
    product.right.data = data[1];
    product.result = out;
    backend.multiply(product);
  };
  if (is_new) return engine::run_kernel(operation, inputs, result, cost, body);
  engine::run_kernel_in_place(operation, inputs, result, cost, body);
}

/// Sums `left[..., :, :, None] * right[..., None, :, :]` over the inner axis, in one kernel with no temporary.
Array multiply_fused(const Array& left, const Array& right, const Shape& shape, DType dtype) {
  // Axes of length one are dropped after they are aligned, which keeps the extra axis within the rank limit.
  const std::size_t rank = std::max(left.shape().size(), right.shape().size()) + 1;
  const auto aligned = [&](const Array& matrices, std::size_t new_axis) {
    Layout layout = engine::layout(matrices);
    layout.shape.insert(layout.shape.end() - new_axis, 1);
    layout.strides.insert(layout.strides.end() - new_axis, 0);
    while (layout.shape.size() < rank) {
      layout.shape.insert(layout.shape.begin(), 1);
      layout.strides.insert(layout.strides.begin(), 0);
    }
    return layout;
  };
  std::array layouts = {aligned(left, 0), aligned(right, 2)};
  for (std::size_t axis = rank - 3; axis-- > 0;) {
    if (layouts[0].shape[axis] != 1 || layouts[1].shape[axis] != 1) continue;
    for (Layout& layout : layouts) {
      layout.shape.erase(layout.shape.begin() + axis);
      layout.strides.erase(layout.strides.begin() + axis);
    }
  }
  const DType working = is_half(dtype) ? float32 : dtype;
  const Array products = convert(operation, engine::view(left, layouts[0]), working) *
                         convert(operation, engine::view(right, layouts[1]), working);
  const Array sums = sum(products, {.axis = -2, .dtype = working});
  return reshape(asarray(sums, {.dtype = dtype, .order = Order::C}), shape);
}

}  // namespace

Shape ops::product_shape(const Array& x1, const Array& x2) {
  const auto refuse = [&](std::string_view reason) {
    fail<ValueError>("matmul: cannot multiply shapes {} and {}: {}", x1.shape(), x2.shape(), reason);
  };
  if (x1.ndim() == 0 || x2.ndim() == 0) refuse("each needs at least one axis");
  check_same_device(operation, x1.device(), x2.device());
  if (x1.shape(-1) != x2.shape(x2.ndim() == 1 ? -1 : -2)) refuse("the inner lengths differ");
  Shape shape = x1.ndim() > 1 ? batch_part(x1.shape()) : Shape();
  if (x2.ndim() > 2 && !broadcast_with(shape, batch_part(x2.shape()))) refuse("the batch axes do not broadcast");
  if (x1.ndim() > 1) shape.push_back(x1.shape(-2));
  if (x2.ndim() > 1) shape.push_back(x2.shape(-1));
  check_shape(operation, shape, promote_types(x1.dtype(), x2.dtype()));
  return shape;
}

bool ops::suits_blas(const Array& left, const Array& right) {
  if (left.size() == 0 || right.size() == 0 || is_exact(promote_types(left.dtype(), right.dtype()))) return false;
  // Dot products are bound by memory, so those large enough to be deferred gain more from fusing than from BLAS.
  return left.shape(-2) > 1 || right.shape(-1) > 1 ||
         std::max(left.size(), right.size()) <= engine::backend_for(left.device()).immediate_limit();
}

Array ops::multiply_by_blas(const Array& left, const Array& right, DType dtype, const Scaling& scaling,
                            const std::optional<Array>& out) {
  const DType working = is_half(dtype) && !engine::backend_for(left.device()).multiplies(dtype) ? float32 : dtype;
  if (out && out->dtype() == working) {
    if (row_padding(engine::layout(*out))) {
      run_product(left, right, scaling, *out, /*is_new=*/false);
      return *out;
    }
    if (const Array transposed = matrix_transpose(*out); row_padding(engine::layout(transposed))) {
      run_product(matrix_transpose(right), matrix_transpose(left), scaling, transposed, /*is_new=*/false);
      return *out;
    }
  }
  const Shape shape = product_shape(left, right);
  check_shape(operation, shape, working);
  const bool is_new = !out || scaling.beta == 0.0;
  Array result = is_new ? engine::allocate(shape, c_strides(shape), working, left.device())
                        : engine::cast(*out, working, c_strides(shape));
  run_product(left, right, scaling, result, is_new);
  if (!out) return convert(operation, std::move(result), dtype);
  copyto(*out, result);
  return *out;
}

Array matmul(const Array& x1, const Array& x2) {
  const Shape shape = product_shape(x1, x2);
  const DType dtype = promote_types(x1.dtype(), x2.dtype());
  if (x1.size() == 0 || x2.size() == 0) {
    return engine::fill(shape, c_strides(shape), Scalar(0).astype(dtype), x1.device());
  }
  const Array left = x1.ndim() == 1 ? with_axes(x1, axis_bit(0)) : x1;
  const Array right = x2.ndim() == 1 ? with_axes(x2, axis_bit(1)) : x2;
  // A count of matches may be rounded, but never to zero. Long sides repay the conversions.
  if (dtype == bool_ && std::min({left.shape(-2), left.shape(-1), right.shape(-1)}) >= 64) {
    return multiply_by_blas(left, right, float32) != 0;
  }
  if (!suits_blas(left, right)) return multiply_fused(left, right, shape, dtype);
  tracing::Step step(operation, {left, right});
  const Array product = gradients::record_product(step, left, right, multiply_by_blas(left, right, dtype));
  return product.shape() == shape ? product : reshape(product, shape);
}

}  // namespace strida
