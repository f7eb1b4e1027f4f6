// Matrix products through OpenBLAS.
#pragma once

#include "program/backend.hpp"

namespace strida::cpu {

/// For float32, float64, complex64 and complex128. Throws ValueError if a size is beyond BLAS's integers.
void multiply_matrices(const MatrixProduct& product);

/// One real product with no batch, for a task of the pool. Its sizes are within BLAS's integers, and BLAS has been set
/// to one thread.
void multiply_in_task(const MatrixProduct& product) noexcept;

/// Every caller of OpenBLAS says first how many threads of its own it may use for one call, and how many of ours will
/// call it at once. Throws OutOfMemoryError if there is no room for their buffers.
void prepare_blas(int own_threads, int callers);

}  // namespace strida::cpu
