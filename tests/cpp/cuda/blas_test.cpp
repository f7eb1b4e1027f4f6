// The calls made to cuBLAS, checked against a plain column-major BLAS that stands in for it.
#include "cuda/blas.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <vector>

namespace strida::cuda {
namespace {

using Size = std::int64_t;

int calls = 0;

/// Element (i, j) of `op(matrix)`.
double at(const void* matrix, int operation, Size leading, Size i, Size j) {
  return static_cast<const double*>(matrix)[operation == constants::blas_as_is ? i + (j * leading) : j + (i * leading)];
}

Status gemm_batched(Handle /*handle*/, int a_form, int b_form, Size m, Size n, Size k, const void* alpha, const void* a,
                    int /*a_type*/, Size lda, Size a_step, const void* b, int /*b_type*/, Size ldb, Size b_step,
                    const void* beta, void* c, int /*c_type*/, Size ldc, Size c_step, Size count, int /*compute*/,
                    int /*algorithm*/) {
  ++calls;
  EXPECT_GE(lda, a_form == constants::blas_as_is ? m : k);
  EXPECT_GE(ldb, b_form == constants::blas_as_is ? k : n);
  EXPECT_GE(ldc, m);
  EXPECT_TRUE(a_step >= 0 && b_step >= 0);
  for (Size index = 0; index < count * m * n; ++index) {
    const Size batch = index / (m * n);
    const Size i = index / n % m;
    const Size j = index % n;
    double sum = 0;
    for (Size p = 0; p < k; ++p) {
      sum += at(static_cast<const double*>(a) + (batch * a_step), a_form, lda, i, p) *
             at(static_cast<const double*>(b) + (batch * b_step), b_form, ldb, p, j);
    }
    double& out = static_cast<double*>(c)[(batch * c_step) + i + (j * ldc)];
    out = (*static_cast<const double*>(alpha) * sum) + (*static_cast<const double*>(beta) * out);
  }
  return 0;
}

CublasApi plain_blas() {
  CublasApi api;
  api.create = [](Handle* handle) {
    *handle = &calls;
    return 0;
  };
  api.set_math_mode = [](Handle, int) { return 0; };
  api.gemm_batched = gemm_batched;
  api.gemm = [](Handle handle, int a_form, int b_form, Size m, Size n, Size k, const void* alpha, const void* a, int,
                Size lda, const void* b, int, Size ldb, const void* beta, void* c, int, Size ldc, int, int) {
    return gemm_batched(handle, a_form, b_form, m, n, k, alpha, a, 0, lda, 0, b, 0, ldb, 0, beta, c, 0, ldc, 0, 1, 0,
                        0);
  };
  api.gemv_float64 = [](Handle handle, int form, Size m, Size n, const void* alpha, const void* a, Size lda,
                        const void* x, Size x_step, const void* beta, void* y, Size y_step) {
    const bool transposed = form == constants::blas_transpose;
    if (transposed) std::swap(m, n);
    // As a row times a matrix, so that both steps are leading dimensions.
    return gemm_batched(handle, constants::blas_as_is, transposed ? constants::blas_as_is : constants::blas_transpose,
                        1, m, n, alpha, x, 0, x_step, 0, a, 0, lda, 0, beta, y, 0, y_step, 0, 1, 0, 0);
  };
  return api;
}

double element(const MatrixOperand& operand, const Shape& batch, Size position, Size i, Size j) {
  Size offset = operand.transposed ? (j * operand.leading) + i : (i * operand.leading) + j;
  for (std::size_t axis = batch.size(); axis-- > 0; position /= batch[axis]) {
    offset += position % batch[axis] * operand.batch_strides[axis];
  }
  return static_cast<const double*>(operand.data)[offset];
}

/// Checks the product's values, and returns how many calls it took.
int calls_to_multiply(MatrixProduct product) {
  std::vector<double> memory(4000);
  std::iota(memory.begin(), memory.end(), 1.0);
  const Size leading = product.columns + product.result_padding;
  std::vector<double> result(element_count(product.batch) * product.rows * leading, -1);
  std::vector<double> expected = result;
  product.dtype = float64;
  product.left.data = &memory[1000];
  product.right.data = &memory[2500];
  product.result = result.data();
  calls = 0;
  Blas().multiply(plain_blas(), product);

  for (Size index = 0; index < std::ssize(expected); ++index) {
    if (index % leading >= product.columns) continue;
    const Size position = index / (product.rows * leading);
    expected[index] *= product.beta.real();
    for (Size p = 0; p < product.inner; ++p) {
      expected[index] += product.alpha.real() *
                         element(product.left, product.batch, position, index / leading % product.rows, p) *
                         element(product.right, product.batch, position, p, index % leading);
    }
  }
  EXPECT_EQ(result, expected);
  return calls;
}

TEST(Blas, EveryShapeAndLayoutOfOneProduct) {
  for (unsigned choice = 0; choice < 64; ++choice) {
    SCOPED_TRACE(choice);
    const auto bit = [&](unsigned index) { return (choice >> index & 1U) != 0; };
    MatrixProduct product;
    product.rows = bit(0) ? 3 : 1;
    product.inner = bit(1) ? 4 : 1;
    product.columns = bit(2) ? 5 : 1;
    const Size padding = bit(3) ? 2 : 0;
    product.left = {nullptr, bit(4), (bit(4) ? product.rows : product.inner) + padding, {}};
    product.right = {nullptr, bit(5), (bit(5) ? product.inner : product.columns) + padding, {}};
    EXPECT_EQ(calls_to_multiply(product), 1);
    product.result_padding = padding;
    product.alpha = 2;
    product.beta = 3;
    EXPECT_EQ(calls_to_multiply(product), 1);
  }
}

int calls_for_batch(const Strides& left, const Strides& right, bool left_transposed = false) {
  return calls_to_multiply({.batch = {2, 1, 6},
                            .rows = 3,
                            .inner = 4,
                            .columns = 5,
                            .left = {nullptr, left_transposed, left_transposed ? 3 : 4, left},
                            .right = {nullptr, false, 5, right}});
}

TEST(Blas, BatchesTakeAsFewCallsAsTheirStridesAllow) {
  EXPECT_EQ(calls_for_batch({72, 7, 12}, {120, 9, 20}), 1);
  EXPECT_EQ(calls_for_batch({72, 0, 12}, {0, 0, 0}), 1);
  EXPECT_EQ(calls_for_batch({72, 0, 12}, {0, 0, 0}, true), 1);
  EXPECT_EQ(calls_for_batch({0, 0, 0}, {120, 0, 20}), 1);
  EXPECT_EQ(calls_for_batch({72, 0, 12}, {20, 0, 0}), 1);
  EXPECT_EQ(calls_for_batch({12, 0, 0}, {0, 0, 20}), 2);
  EXPECT_EQ(calls_for_batch({72, 0, -12}, {120, 0, 20}), 6);
  EXPECT_EQ(calls_for_batch({-72, 0, -12}, {120, 0, 20}), 12);
}

}  // namespace
}  // namespace strida::cuda
