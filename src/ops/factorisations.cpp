// Gives the devices private, column-major copies of matrices to overwrite, and turns what they leave into arrays.
#include "ops/factorisations.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "engine/engine.hpp"
#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/gathering.hpp"
#include "ops/gradients/matrices.hpp"
#include "program/linear_algebra.hpp"
#include "program/routines.hpp"
#include "strida/conversion.hpp"
#include "strida/creation.hpp"
#include "strida/diagonals.hpp"
#include "strida/operators.hpp"
#include "strida/reductions.hpp"
#include "strida/sorting.hpp"

namespace strida::ops {
namespace {

constexpr std::string_view operation = "linalg";
constexpr std::int64_t longest_side = std::numeric_limits<std::int32_t>::max();

Strides column_major_strides(const Shape& shape) {
  const std::size_t last = shape.size() - 1;
  Strides strides = c_strides(with_core(shape, {shape[last], shape[last - 1]}));
  std::swap(strides[last], strides[last - 1]);
  return strides;
}

void check_size(const Shape& shape, DType dtype) {
  check_shape(operation, shape, dtype);
  if (element_count(shape) > 0 && std::max(shape.back(), shape[shape.size() - 2]) > longest_side) {
    fail<ValueError>("linalg: the matrices of shape {} have a side longer than {}", shape, longest_side);
  }
}

/// Nothing else can see this copy, so a kernel may take it both as an input and as a result.
Array working_copy(const Array& a) {
  check_size(a.shape(), a.dtype());
  return engine::cast(a, a.dtype(), column_major_strides(a.shape()));
}

Array new_matrices(const Array& a, std::int64_t columns) {
  const Shape shape = with_core(a.shape(), {a.shape(-2), columns});
  check_size(shape, a.dtype());
  return engine::allocate(shape, column_major_strides(shape), a.dtype(), a.device());
}

/// Room for an array of shape `core` for each matrix of `a`.
Array new_per_matrix(const Array& a, const Shape& core, DType dtype) {
  const Shape shape = with_core(a.shape(), core);
  check_shape(operation, shape, dtype);
  if (a.size() == 0) return zeros(shape, {dtype, a.device()});
  return engine::allocate(shape, c_strides(shape), dtype, a.device());
}

Matrices describe(const Array& a, const void* data) {
  return {a.dtype(), a.size() / (a.shape(-2) * a.shape(-1)), a.shape(-2), a.shape(-1), const_cast<void*>(data)};
}

/// Saturates far above any threshold.
std::int64_t cost_of(const Array& a) {
  constexpr std::int64_t limit = std::int64_t{1} << 24;
  return std::min(a.size(), limit) * std::min(a.shape(-2), limit) * 8;
}

/// Runs `body` on `work`, which it overwrites, and on the first elements of `results`.
void overwrite(std::string_view name, const Array& work, std::vector<Array> results,
               FunctionRef<void(LinearAlgebra&, const Matrices&, std::span<void* const>)> body) {
  if (work.size() == 0) return;
  results.insert(results.begin(), work);
  engine::run_kernel(name, {&work, 1}, results, cost_of(work),
                     [&](Backend& backend, std::span<const void* const> /*inputs*/, std::span<void* const> data) {
                       body(backend.routines().linear_algebra, describe(work, data[0]), data.subspan(1));
                     });
}

std::int32_t* integers(void* data) { return static_cast<std::int32_t*>(data); }

/// Matrices made safe for an iteration, which could run for ever on a NaN and might square its elements.
class Scaled {
 public:
  explicit Scaled(const Array& a) : matrices_(a) {
    if (a.size() == 0) return;
    const auto part = [&](Primitive which) { return abs(deferred_component(which, a)); };
    const Array sizes = is_complex(a.dtype()) ? maximum(part(Primitive::Real), part(Primitive::Imag)) : abs(a);
    const Array largest = max(sizes, {.axis = {-2, -1}, .keepdims = true});
    const int limit = largest.dtype() == float32 ? 120 : 1000;
    // A power of two rounds nothing. It is NaN for a matrix that is not finite.
    const Array factor = exp2(-clip(floor(log2(largest)), -limit, limit)) + largest * 0;
    matrices_ = where(isnan(factor), 0, a * factor);
    factor_ = factor(ellipsis, 0);
  }

  const Array& matrices() const { return matrices_; }

  /// The eigenvalues or singular values of the original matrices. Throws if any failed.
  Array unscale(const Array& values, const Array& status) const {
    if (matrices_.size() == 0) return values;
    const Array not_finite = reshape(isnan(factor_), status.shape());
    if (any(logical_or(not_finite, status))) {
      refuse_where(not_finite, "Array must not contain infs or NaNs");
      refuse_where(status, "The iteration did not converge");
    }
    return values * reciprocal(factor_);
  }

 private:
  Array matrices_;
  Array factor_;
};

/// Columns that should be orthonormal, repaired if a GPU left them otherwise.
///
/// As cuSOLVER reduces a matrix such as all ones, what remains shrinks at each step until its squares underflow. The
/// reflectors made from it are not unitary. They span only the null space, of which any orthonormal basis will do.
Array orthonormal(const Array& q) {
  if (q.device().is_cpu() || q.size() == 0) return q;
  const double tolerance = 8 * std::sqrt(static_cast<double>(q.shape(-2))) * epsilon_of(q.dtype());
  if (!any(abs(linalg::vector_norm(q, {.axis = -2}) - 1) > tolerance)) return q;
  const QrFactors qr = factor_qr(q);
  return form_q(qr, q.shape(-1)) * sign(linalg::diagonal(qr.packed))(ellipsis, newaxis, whole);
}

/// Complex eigenvectors from LAPACK's real form of them.
Array unpack_pairs(const Array& values, const Array& packed) {
  const Array side = imag(values)(ellipsis, newaxis, whole);
  const Array real_parts = where(side < 0, roll(packed, 1, {.axis = -1}), packed);
  const Array imaginary_parts = where(side < 0, -packed, where(side > 0, roll(packed, -1, {.axis = -1}), 0));
  return real_parts + imaginary_parts * Scalar(std::complex<double>(0, 1));
}

linalg::SvdResult singular_from_hermitian(const Array& a, bool with_vectors) {
  const auto [values, vectors] = decompose_hermitian(a, with_vectors);
  if (!with_vectors) return {{}, sort(abs(values), {.descending = true}), {}};
  const Array order = argsort(abs(values), {.descending = true});
  const Array ordered = take_along_axis_unchecked(values, order, order.shape().size() - 1);
  const Array u = take_along_axis_unchecked(vectors, order(ellipsis, newaxis, whole), order.shape().size());
  return {u, abs(ordered), adjoint(where(ordered(ellipsis, newaxis, whole) < 0, -u, u))};
}

}  // namespace

DType solver_dtype(DType dtype) {
  if (is_half(dtype)) fail<TypeError>("linalg: {} is not supported; convert to float32", dtype);
  return inexact(dtype);
}

double epsilon_of(DType dtype) {
  return real_dtype(dtype) == float32 ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
}

void check_matrices(const Array& a) {
  if (a.ndim() < 2) fail<LinAlgError>("linalg: needs at least two axes, but got shape {}", a.shape());
}

void check_square(const Array& a) {
  check_matrices(a);
  if (a.shape(-2) != a.shape(-1)) fail<LinAlgError>("linalg: needs square matrices, but got shape {}", a.shape());
}

Array as_matrices(const Array& a) {
  check_matrices(a);
  return convert(operation, a, solver_dtype(a.dtype()));
}

Array as_square_matrices(const Array& a) {
  check_square(a);
  return as_matrices(a);
}

Array as_wide_matrices(const Array& a) {
  check_matrices(a);
  return convert(operation, a, promote_types(solver_dtype(a.dtype()), float64));
}

Shape with_core(Shape shape, const Shape& tail) {
  shape.resize(shape.size() - 2);
  for (const std::int64_t length : tail) shape.push_back(length);
  return shape;
}

Array mirrored(const Array& a) {
  if (a.size() == 0) return a;
  const Array column = arange(a.shape(-1), {.device = a.device()});
  const Array row = column(whole, newaxis);
  const Array full = where(row >= column, a, adjoint(a));
  return is_complex(a.dtype()) ? where(row == column, deferred_component(Primitive::Real, a), full) : full;
}

Array identities(const Shape& shape, DType dtype, Device device) {
  return broadcast_to(eye(shape[shape.size() - 2], {.columns = shape.back(), .dtype = dtype, .device = device}), shape);
}

void refuse_where(const Array& failed, std::string_view problem) {
  if (!(failed.size() == 1 ? failed : any(failed))) return;
  if (failed.ndim() == 0) fail<LinAlgError>("linalg: {}", problem);
  auto position = argmax(failed != 0).item<std::int64_t>();
  Dims place = failed.shape();
  for (std::size_t axis = place.size(); axis-- > 0; position /= failed.shape()[axis]) {
    place[axis] = position % failed.shape()[axis];
  }
  fail<LinAlgError>("linalg: {}, at {} in the batch", problem, place);
}

LuFactors factor_lu(const Array& a) {
  LuFactors lu = {working_copy(a), new_per_matrix(a, a.shape(-1), int32), new_per_matrix(a, {}, int32)};
  overwrite("lu", lu.packed, {lu.pivots, lu.singular},
            [](LinearAlgebra& device, const Matrices& work, std::span<void* const> results) {
              device.factor_lu(work, integers(results[0]), integers(results[1]));
            });
  return lu;
}

Array solve_lu(const LuFactors& factors, const Array& b) {
  Array x = working_copy(b);
  if (x.size() == 0) return x;
  const std::array inputs = {factors.packed, factors.pivots, x};
  engine::run_kernel(
      "solve", inputs, x, cost_of(x), [&](Backend& backend, std::span<const void* const> data, void* out) {
        const Matrices lu = describe(factors.packed, data[0]);
        const auto* pivots = static_cast<const std::int32_t*>(data[1]);
        const Matrices all = describe(x, out);
        if (lu.count > 1) return backend.routines().linear_algebra.solve_lu(lu, pivots, all);
        // Side by side in memory, the right-hand sides of one matrix are one wide matrix.
        const std::int64_t together = longest_side / all.columns;
        for (std::int64_t first = 0; first < all.count; first += together) {
          const std::int64_t columns = std::min(together, all.count - first) * all.columns;
          backend.routines().linear_algebra.solve_lu(lu, pivots, {all.dtype, 1, all.rows, columns, all.at(first)});
        }
      });
  return x;
}

Array factor_cholesky(const Array& a) {
  tracing::Step step("cholesky", {a});
  const Array packed = working_copy(a);
  const Array status = new_per_matrix(a, {}, int32);
  overwrite("cholesky", packed, {status},
            [](LinearAlgebra& device, const Matrices& work, std::span<void* const> results) {
              device.factor_cholesky(work, integers(results[0]));
            });
  if (a.size() > 0) refuse_where(status, "Matrix is not positive definite");
  return gradients::record_cholesky(step, tril(packed));
}

QrFactors factor_qr(const Array& a) {
  QrFactors qr = {working_copy(a), new_per_matrix(a, std::min(a.shape(-2), a.shape(-1)), a.dtype())};
  overwrite("qr", qr.packed, {qr.factors},
            [](LinearAlgebra& device, const Matrices& work, std::span<void* const> results) {
              device.factor_qr(work, results[0]);
            });
  return qr;
}

Array form_q(const QrFactors& factors, std::int64_t columns) {
  const Array& packed = factors.packed;
  if (packed.size() == 0) {
    return identities(with_core(packed.shape(), {packed.shape(-2), columns}), packed.dtype(), packed.device()).copy();
  }
  Array q = new_matrices(packed, columns);
  const std::array inputs = {packed, factors.factors};
  engine::run_kernel("form_q", inputs, q, cost_of(q),
                     [&](Backend& backend, std::span<const void* const> data, void* out) {
                       backend.routines().linear_algebra.form_q(describe(packed, data[0]), data[1], describe(q, out));
                     });
  return q;
}

Array form_r(const QrFactors& factors, std::int64_t rows) {
  return triu(factors.packed(ellipsis, Slice{.stop = rows}, whole));
}

linalg::EigResult decompose_hermitian(const Array& a, bool with_vectors) {
  const Array full = mirrored(a);
  tracing::Step step("eigh", {full});
  if (step) return gradients::record_eigh(step, decompose_hermitian(a, /*with_vectors=*/true));
  const Scaled scaled(full);
  const Array vectors = working_copy(scaled.matrices());
  const Array values = new_per_matrix(a, a.shape(-1), real_dtype(a.dtype()));
  const Array status = new_per_matrix(a, {}, int32);
  overwrite("eigh", vectors, {values, status},
            [&](LinearAlgebra& device, const Matrices& work, std::span<void* const> results) {
              device.decompose_hermitian(work, results[0], with_vectors, integers(results[1]));
            });
  return {scaled.unscale(values, status), with_vectors ? orthonormal(vectors) : Array()};
}

linalg::EigResult decompose_general(const Array& a, bool with_vectors) {
  const Scaled scaled(a);
  const Array values = new_per_matrix(a, a.shape(-1), promote_types(a.dtype(), complex64));
  const Array status = new_per_matrix(a, {}, int32);
  const Array vectors = with_vectors ? new_matrices(a, a.shape(-1)) : Array();
  overwrite("eig", working_copy(scaled.matrices()),
            with_vectors ? std::vector{values, status, vectors} : std::vector{values, status},
            [&](LinearAlgebra& device, const Matrices& work, std::span<void* const> results) {
              device.decompose_general(work, results[0], with_vectors ? results[2] : nullptr, integers(results[1]));
            });
  const bool is_packed = with_vectors && !is_complex(a.dtype());
  return {scaled.unscale(values, status), is_packed ? unpack_pairs(values, vectors) : vectors};
}

// The devices decompose only square matrices. A tall one is first cut down to its R, as LAPACK would do itself.
linalg::SvdResult decompose_singular(const Array& a, bool with_vectors, const linalg::SvdOptions& options) {
  if (options.hermitian) {
    check_square(a);
    return singular_from_hermitian(a, with_vectors);
  }
  const std::int64_t rows = a.shape(-2);
  const std::int64_t columns = a.shape(-1);
  if (rows < columns) {
    const linalg::SvdResult other = decompose_singular(matrix_transpose(a), with_vectors, options);
    return with_vectors ? linalg::SvdResult{matrix_transpose(other.Vh), other.S, matrix_transpose(other.U)} : other;
  }
  tracing::Step step("svd", {a});
  if (step) {
    const linalg::SvdOptions extent = {.full_matrices = with_vectors && options.full_matrices};
    return gradients::record_svd(step, decompose_singular(a, /*with_vectors=*/true, extent));
  }
  const Scaled scaled(a);
  const QrFactors qr = rows > columns ? factor_qr(scaled.matrices()) : QrFactors();
  const Array square = working_copy(rows > columns ? form_r(qr, columns) : scaled.matrices());
  const Array values = new_per_matrix(a, columns, real_dtype(a.dtype()));
  const Array status = new_per_matrix(a, {}, int32);
  Array u = with_vectors ? new_matrices(square, columns) : Array();
  const Array vh = with_vectors ? new_matrices(square, columns) : Array();
  overwrite("svd", square, with_vectors ? std::vector{values, status, u, vh} : std::vector{values, status},
            [&](LinearAlgebra& device, const Matrices& work, std::span<void* const> results) {
              device.decompose_singular(work, results[0], with_vectors ? results[2] : nullptr,
                                        with_vectors ? results[3] : nullptr, integers(results[1]));
            });
  if (with_vectors && rows > columns) {
    const Array q = form_q(qr, options.full_matrices ? rows : columns);
    u = matmul(q(ellipsis, Slice{.stop = columns}), u);
    if (options.full_matrices) u = concat({u, q(ellipsis, Slice{.start = columns})}, {.axis = -1});
  }
  return {u, scaled.unscale(values, status), vh};
}

}  // namespace strida::ops
