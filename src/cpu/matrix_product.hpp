// Matrix products through OpenBLAS.
#pragma once

#include "program/backend.hpp"

namespace strida::cpu {

/// For float32, float64, complex64 and complex128. Throws ValueError if a size is beyond BLAS's integers.
void multiply_matrices(const MatrixProduct& product);

/// One real product with no batch, for a task of the pool. Its sizes are within BLAS's integers, and BLAS has been set
/// to one thread.
void multiply_in_task(const MatrixProduct& product) noexcept;

/// How many threads of its own OpenBLAS may use for one call. Every caller of OpenBLAS sets this first.
void use_blas_threads(int threads);

}  // namespace strida::cpu
