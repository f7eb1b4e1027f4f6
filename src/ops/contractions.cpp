// The products of two arrays, as `matmul` of their axes grouped into rows and columns, or as a broadcast product.
#include "strida/contractions.hpp"

#include <algorithm>

#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/views.hpp"
#include "strida/conversion.hpp"
#include "strida/creation.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"
#include "strida/products.hpp"

namespace strida {

using namespace ops;

namespace {

/// `x` as a matrix whose columns run over `summed`, and whose rows over the rest, whose lengths join `free_lengths`.
Array as_matrix(const Array& x, const Dims& summed, Shape& free_lengths) {
  Dims order;
  Shape matrix = {1, 1};
  for (int axis = 0; axis < x.ndim(); ++axis) {
    const bool is_free = std::ranges::find(summed, axis) == summed.end();
    matrix[is_free ? 0 : 1] *= x.shape(axis);
    if (!is_free) continue;
    order.push_back(axis);
    free_lengths.push_back(x.shape(axis));
  }
  for (const std::int64_t axis : summed) order.push_back(axis);
  return reshape(permuted(x, order), matrix);
}

Shape lengths_of(const Array& x, Dims axes) {
  for (std::int64_t& entry : axes) entry = x.shape()[static_cast<std::size_t>(entry)];
  return axes;
}

}  // namespace

Array tensordot(const Array& a, const Array& b, const Dims& a_axes, const Dims& b_axes) try {
  const Dims left_axes = checked_axes("tensordot", a_axes, a.shape().size());
  const Dims right_axes = checked_axes("tensordot", b_axes, b.shape().size());
  if (lengths_of(a, left_axes) != lengths_of(b, right_axes)) {
    fail<ValueError>("tensordot: axes {} of shape {} do not match axes {} of shape {}", left_axes, a.shape(),
                     right_axes, b.shape());
  }
  check_rank("tensordot", a.shape().size() + b.shape().size() - 2 * left_axes.size());
  Shape shape;
  const Array left = as_matrix(a, left_axes, shape);
  const Array right = as_matrix(b, right_axes, shape).T();
  return reshape(left.shape(1) == 1 ? left * right : matmul(left, right), shape);
} catch (...) {
  rethrow_as("tensordot");
}

Array tensordot(const Array& a, const Array& b, std::int64_t count) {
  if (count < 0) fail<ValueError>("tensordot: cannot sum over {} axes", count);
  if (count > std::min(a.ndim(), b.ndim())) {
    fail<AxisError>("tensordot: cannot sum over {} axes of shapes {} and {}", count, a.shape(), b.shape());
  }
  Dims a_axes;
  Dims b_axes;
  for (std::int64_t i = 0; i < count; ++i) {
    a_axes.push_back(i - count);
    b_axes.push_back(i);
  }
  return tensordot(a, b, a_axes, b_axes);
}

Array dot(const Array& a, const Array& b) try {
  if (a.ndim() == 0 || b.ndim() == 0) return a * b;
  return b.ndim() <= 2 ? matmul(a, b) : tensordot(a, b, -1, -2);
} catch (...) {
  rethrow_as("dot");
}

Array inner(const Array& a, const Array& b) try {
  return a.ndim() == 0 || b.ndim() == 0 ? a * b : tensordot(a, b, -1, -1);
} catch (...) {
  rethrow_as("inner");
}

Array vdot(const Array& a, const Array& b) try {
  if (a.size() != b.size()) fail<ValueError>("vdot: shapes {} and {} differ in size", a.shape(), b.shape());
  // Arrays of one shape pair up as they are, and need no flattening copy.
  if (a.shape() == b.shape()) return sum_of_products(conjugated(a), b, std::nullopt);
  return sum_of_products(conjugated(flattened(a)), flattened(b), std::nullopt);
} catch (...) {
  rethrow_as("vdot");
}

Array vecdot(const Array& x1, const Array& x2, const VecdotOptions& options) try {
  const Array left = moveaxis(x1, options.axis, -1);
  const Array right = moveaxis(x2, options.axis, -1);
  if (left.shape(-1) != right.shape(-1)) {
    fail<ValueError>("vecdot: shapes {} and {} differ along axis {}", x1.shape(), x2.shape(), options.axis);
  }
  return sum_of_products(conjugated(left), right, -1);
} catch (...) {
  rethrow_as("vecdot");
}

Array outer(const Array& a, const Array& b) try { return flattened(a)(whole, newaxis) * flattened(b); } catch (...) {
  rethrow_as("outer");
}

Array kron(const Array& a, const Array& b) try {
  check_same_device("kron", a.device(), b.device());
  const int rank = std::max(a.ndim(), b.ndim());
  // Each axis of the result is one of `a` and then one of `b`. Leaving out those of length one keeps the rank low.
  Shape shape;
  Shape left;
  Shape right;
  for (int axis = -rank; axis < 0; ++axis) {
    const std::int64_t blocks = axis < -a.ndim() ? 1 : a.shape(axis);
    const std::int64_t length = axis < -b.ndim() ? 1 : b.shape(axis);
    shape.push_back(multiply_lengths("kron", blocks, length));
    for (const auto& [in_a, in_b] : {std::pair(blocks, std::int64_t{1}), std::pair(std::int64_t{1}, length)}) {
      if (in_a == 1 && in_b == 1) continue;
      left.push_back(in_a);
      right.push_back(in_b);
    }
  }
  return reshape(reshape(a, left) * reshape(b, right), shape);
} catch (...) {
  rethrow_as("kron");
}

}  // namespace strida
