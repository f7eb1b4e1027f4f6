// Factorisations of matrices: what a device must do. Each is LAPACK's routine of the name given, over a batch.
//
// No array is empty, and no side is longer than 2^31 - 1. Each `status` gets one number for each matrix, which is zero
// on success. Nothing here waits for a device in order to look at it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "strida/dtype.hpp"

namespace strida {

/// Matrices of float32, float64, complex64 or complex128, in column-major order and with no gaps.
struct Matrices {
  DType dtype = float32;
  std::int64_t count = 0;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  void* data = nullptr;

  std::size_t bytes_each() const { return static_cast<std::size_t>(rows * columns) * itemsize(dtype); }
  void* at(std::int64_t index) const { return static_cast<std::byte*>(data) + index * bytes_each(); }
};

class LinearAlgebra {
 public:
  LinearAlgebra() = default;
  LinearAlgebra(const LinearAlgebra&) = delete;
  LinearAlgebra& operator=(const LinearAlgebra&) = delete;
  virtual ~LinearAlgebra() = default;

  // `a` is overwritten, and is square except in QR.

  /// getrf. Pivots count from one.
  virtual void factor_lu(const Matrices& a, std::int32_t* pivots, std::int32_t* status) = 0;
  /// getrs. It only reads `lu`, and replaces `b` with the solution.
  virtual void solve_lu(const Matrices& lu, const std::int32_t* pivots, const Matrices& b) = 0;
  /// potrf, in the lower triangle. The upper one is left with any values.
  virtual void factor_cholesky(const Matrices& a, std::int32_t* status) = 0;
  /// geqrf.
  virtual void factor_qr(const Matrices& a, void* factors) = 0;
  /// orgqr, which only reads what `factor_qr` gave. `q` has at least as many columns as there are factors.
  virtual void form_q(const Matrices& reflectors, const void* factors, const Matrices& q) = 0;

  // These iterate. Their matrices are finite, and scaled so that squares of the largest elements are in range.

  /// heevd. Both triangles are filled in, and the eigenvectors replace them.
  virtual void decompose_hermitian(const Matrices& a, void* values, bool with_vectors, std::int32_t* status) = 0;
  /// gesdd. Either both `u` and `vh` are null, or neither is.
  virtual void decompose_singular(const Matrices& a, void* values, void* u, void* vh, std::int32_t* status) = 0;
  /// geev. `values` are complex. `vectors` may be null, and has the dtype of `a`: if that is real, the two columns of
  /// a conjugate pair hold the real and imaginary parts of the first, whose eigenvalue has a positive imaginary part.
  virtual void decompose_general(const Matrices& a, void* values, void* vectors, std::int32_t* status) = 0;
};

}  // namespace strida
