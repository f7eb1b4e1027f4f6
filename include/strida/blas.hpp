// Scaled products and updates in place, with BLAS's names.
//
// For a transposed operand pass a transposed view, which is not copied. An output may overlap the operands. Its dtype
// must take the result within its kind.
#pragma once

#include <optional>

#include "strida/api.hpp"
#include "strida/array.hpp"

namespace strida {

struct GemmOptions {
  /// The array to update, which has the product's shape. If absent, a new array is made and `beta` must be zero.
  std::optional<Array> out = std::nullopt;
  Scalar alpha = 1;
  /// If zero, the elements of `out` are not read, so a NaN there does no harm.
  Scalar beta = 0;
};

/// `out = alpha * a @ b + beta * out`, for matrices whose other axes broadcast.
STRIDA_API Array gemm(const Array& a, const Array& b, const GemmOptions& options = {});
/// `out = alpha * matvec(a, x) + beta * out`.
STRIDA_API Array gemv(const Array& a, const Array& x, const GemmOptions& options = {});
/// `y += alpha * x`, in one pass.
STRIDA_API void axpy(const Scalar& alpha, const Array& x, const Array& y);
/// `x *= alpha`.
STRIDA_API void scal(const Scalar& alpha, const Array& x);

}  // namespace strida
