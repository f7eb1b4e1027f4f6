// Linear algebra. Matrices lie in the last two axes, and any axes before those are a batch.
//
// Bool and integers are computed in float64. Half types are a TypeError, except in norms that need no factorisation.
// A matrix of the wrong shape, or one for which the result does not exist, is a LinAlgError.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <type_traits>
#include <variant>

#include "strida/api.hpp"
#include "strida/array.hpp"
#include "strida/contractions.hpp"
#include "strida/manipulation.hpp"
#include "strida/options.hpp"
#include "strida/products.hpp"

namespace strida::linalg {

using strida::cross;
using strida::matmul;
using strida::matrix_transpose;
using strida::tensordot;
using strida::vecdot;

/// The `x` for which `a @ x` is `b`, which is one vector if it has one axis, and otherwise matrices.
STRIDA_API Array solve(const Array& a, const Array& b);
/// The inverse of each matrix.
STRIDA_API Array inv(const Array& a);
/// The determinant of each matrix.
STRIDA_API Array det(const Array& a);

struct SlogdetResult {
  /// Of length one, or zero for a singular matrix.
  Array sign;
  Array logabsdet;
};

/// The sign of each determinant and the logarithm of its size, which do not overflow.
STRIDA_API SlogdetResult slogdet(const Array& a);

struct TensorsolveOptions {
  /// Axes of `a` to move to its end first.
  Dims axes = {};
};

/// The `x` for which `tensordot(a, x, x.ndim())` is `b`.
STRIDA_API Array tensorsolve(const Array& a, const Array& b, const TensorsolveOptions& options = {});

struct TensorinvOptions {
  /// How many leading axes of `a` the product sums over.
  std::int64_t ind = 2;
};

/// The array whose `tensordot` with `a` is the identity.
STRIDA_API Array tensorinv(const Array& a, const TensorinvOptions& options = {});

struct TriangleOptions {
  /// Whether the upper triangle is read instead of the lower. The other one may hold anything.
  bool upper = false;
};

/// The lower triangular `L` for which `L @ conj(L).T` is the positive definite `a`, or if `upper`, `conj(L).T`.
STRIDA_API Array cholesky(const Array& a, const TriangleOptions& options = {});

enum class QrMode : std::uint8_t {
  /// `Q` is (M, K) and `R` is (K, N), where K is the smaller of M and N.
  Reduced,
  /// `Q` is (M, M) and `R` is (M, N).
  Complete,
  /// As Reduced, but `Q` is not computed and is left empty.
  R,
  /// LAPACK's form, as NumPy gives it: `Q` is the transpose of the packed reflectors, and `R` has their factors.
  Raw,
};

struct QrOptions {
  QrMode mode = QrMode::Reduced;
};

struct QrResult {
  Array Q;
  Array R;
};

/// `a` as `Q @ R`, where `Q` has orthonormal columns and `R` is upper triangular.
STRIDA_API QrResult qr(const Array& a, const QrOptions& options = {});

struct EigResult {
  Array eigenvalues;
  /// Column `i` has length one, and goes with eigenvalue `i`.
  Array eigenvectors;
};

/// The eigenvalues, in ascending order, and the eigenvectors of Hermitian or real symmetric matrices.
STRIDA_API EigResult eigh(const Array& a, const TriangleOptions& options = {});
/// The eigenvalues of Hermitian or real symmetric matrices, in ascending order.
STRIDA_API Array eigvalsh(const Array& a, const TriangleOptions& options = {});
/// The eigenvalues, in no particular order, and the right eigenvectors of square matrices, always as complex numbers.
STRIDA_API EigResult eig(const Array& a);
/// The eigenvalues of square matrices, in no particular order and always as complex numbers.
STRIDA_API Array eigvals(const Array& a);

struct SvdOptions {
  /// Whether `U` and `Vh` are square. Otherwise they have one vector for each singular value.
  bool full_matrices = true;
  /// Whether `a` is Hermitian, which is faster. Only its lower triangle is then read.
  bool hermitian = false;
};

struct SvdResult {
  Array U;
  /// In descending order.
  Array S;
  Array Vh;
};

/// `a` as `U @ diag(S) @ Vh`, where the columns of `U` and the rows of `Vh` are orthonormal.
STRIDA_API SvdResult svd(const Array& a, const SvdOptions& options = {});

struct SvdvalsOptions {
  bool hermitian = false;
};

/// The singular values, in descending order.
STRIDA_API Array svdvals(const Array& a, const SvdvalsOptions& options = {});

struct PinvOptions {
  /// Singular values up to this times the largest count as zero. It broadcasts to the batch. If absent, the dtype's
  /// epsilon times the longer side.
  std::optional<Operand> rtol = std::nullopt;
  bool hermitian = false;
};

/// The Moore-Penrose pseudo-inverse of each matrix.
STRIDA_API Array pinv(const Array& a, const PinvOptions& options = {});

struct MatrixRankOptions {
  /// Singular values up to this count as zero. At most one of `tol` and `rtol` is given.
  std::optional<Operand> tol = std::nullopt;
  bool hermitian = false;
  /// As for `pinv`.
  std::optional<Operand> rtol = std::nullopt;
};

/// The number of singular values of each matrix that are not negligible.
STRIDA_API Array matrix_rank(const Array& a, const MatrixRankOptions& options = {});

struct LstsqOptions {
  /// Singular values up to this times the largest count as zero. If absent, float64's epsilon times the longer side.
  std::optional<double> rcond = std::nullopt;
};

struct LstsqResult {
  Array x;
  /// The squared length of each column of `b - a @ x`. Empty unless `a` has more rows than columns, and full rank.
  Array residuals;
  Array rank;
  Array singular_values;
};

/// The shortest `x` that minimises the length of `b - a @ x`, for one matrix `a` and a vector or matrix `b`.
STRIDA_API LstsqResult lstsq(const Array& a, const Array& b, const LstsqOptions& options = {});

enum class MatrixNorm : std::uint8_t { Frobenius, Nuclear };

/// NumPy's `ord`: a number, which may be infinite, or a MatrixNorm.
struct NormOrder {
  template <class Number>
    requires std::is_arithmetic_v<Number>
  NormOrder(Number power) noexcept : value(static_cast<double>(power)) {}
  NormOrder(MatrixNorm norm) noexcept : value(norm) {}

  std::variant<double, MatrixNorm> value;
};

struct VectorNormOptions {
  Axes axis = std::nullopt;
  bool keepdims = false;
  double ord = 2;
};

/// `sum(abs(x) ** ord) ** (1 / ord)` over some axes; `ord` 0 counts non-zeros, and an infinite one takes an extreme.
STRIDA_API Array vector_norm(const Array& x, const VectorNormOptions& options = {});

struct MatrixNormOptions {
  bool keepdims = false;
  /// A MatrixNorm, or of either sign 1 (column sums), 2 (singular values) or infinity (row sums).
  NormOrder ord = MatrixNorm::Frobenius;
};

/// The norm of each matrix.
STRIDA_API Array matrix_norm(const Array& x, const MatrixNormOptions& options = {});

struct NormOptions {
  /// If absent, the root of the sum of squares.
  std::optional<NormOrder> ord = std::nullopt;
  Axes axis = std::nullopt;
  bool keepdims = false;
};

/// `vector_norm` over one axis, or `matrix_norm` over two.
STRIDA_API Array norm(const Array& x, const NormOptions& options = {});

struct CondOptions {
  NormOrder p = 2;
};

/// The norm of each matrix times that of its inverse, which is infinite for a singular matrix.
STRIDA_API Array cond(const Array& x, const CondOptions& options = {});

/// The product of `n` copies of each square matrix, or for a negative `n`, of its inverse.
STRIDA_API Array matrix_power(const Array& a, std::int64_t n);

/// The product of matrices, of which the first and last may be vectors, in the order that takes least work.
STRIDA_API Array multi_dot(std::span<const Array> arrays);
inline Array multi_dot(std::initializer_list<Array> arrays) { return multi_dot(std::span<const Array>(arrays)); }

/// The matrix of each element of the vector `x1` times each of the vector `x2`.
STRIDA_API Array outer(const Array& x1, const Array& x2);

struct DiagonalOptions {
  /// 0 is the main diagonal, and those above it are positive.
  std::int64_t offset = 0;
};

/// A read-only view of one diagonal of each matrix.
STRIDA_API Array diagonal(const Array& x, const DiagonalOptions& options = {});

struct TraceOptions {
  std::int64_t offset = 0;
  /// As for `sum`.
  std::optional<DType> dtype = std::nullopt;
};

/// The sum along one diagonal of each matrix.
STRIDA_API Array trace(const Array& x, const TraceOptions& options = {});

}  // namespace strida::linalg
