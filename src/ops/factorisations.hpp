// The factorisations that all of strida::linalg is composed from, and the checks that its functions share.
//
// Each takes matrices of any layout that have a `solver_dtype`, and leaves them alone. Batches may be empty.
// Errors start with "linalg", which the public functions replace through `rethrow_as`.
#pragma once

#include <string_view>

#include "strida/array.hpp"
#include "strida/linalg.hpp"

namespace strida::ops {

/// The dtype in which matrices of `dtype` are factorised. Throws TypeError for the half types.
DType solver_dtype(DType dtype);
/// The machine epsilon of the `solver_dtype`.
double epsilon_of(DType dtype);
/// `a` in its `solver_dtype`, after checking that it has at least two axes.
Array as_matrices(const Array& a);
/// The same, for square matrices.
Array as_square_matrices(const Array& a);
/// `as_matrices` in double precision, which NumPy's thresholds for a negligible singular value assume.
Array as_wide_matrices(const Array& a);
void check_matrices(const Array& a);
void check_square(const Array& a);

/// `shape` without its last two axes, followed by `tail`.
Shape with_core(Shape shape, const Shape& tail = {});
/// The Hermitian matrices that have the lower triangle of `a`.
Array mirrored(const Array& a);
/// Identity matrices with this shape, as a broadcast view.
Array identities(const Shape& shape, DType dtype, Device device);

/// Throws LinAlgError if `failed`, which has the batch's shape, is anywhere non-zero. Waits for the device.
void refuse_where(const Array& failed, std::string_view problem);

struct LuFactors {
  /// L below the diagonal, and U on and above it.
  Array packed;
  /// For each row in turn, the row that it was exchanged with, counting from one.
  Array pivots;
  /// Non-zero for a matrix that has a zero pivot.
  Array singular;
};

LuFactors factor_lu(const Array& a);
/// `b` has the batch of `factors`, or any batch if those are of one matrix.
Array solve_lu(const LuFactors& factors, const Array& b);

/// The lower factor, from the lower triangle. Throws if there is none.
Array factor_cholesky(const Array& a);

struct QrFactors {
  /// The reflectors below the diagonal, and R on and above it.
  Array packed;
  Array factors;
};

QrFactors factor_qr(const Array& a);
/// The first `columns` of Q, which are no fewer than the factors.
Array form_q(const QrFactors& factors, std::int64_t columns);
/// The first `rows` of R.
Array form_r(const QrFactors& factors, std::int64_t rows);

// These throw if an element that they read is not finite. Without `with_vectors` they fill in only the values.

/// Reads the lower triangle.
linalg::EigResult decompose_hermitian(const Array& a, bool with_vectors);
linalg::EigResult decompose_general(const Array& a, bool with_vectors);
linalg::SvdResult decompose_singular(const Array& a, bool with_vectors, const linalg::SvdOptions& options);

}  // namespace strida::ops
