// Chooses between BLAS's matrix and vector routines, and walks the batch.
#include "cpu/matrix_product.hpp"

#include <cblas.h>

#include <algorithm>
#include <complex>
#include <cstring>
#include <limits>

#include "core/fail.hpp"
#include "cpu/thread_pool.hpp"
#include "strida/settings.hpp"

namespace strida::cpu {
namespace {

// BLAS's routines for one element type. The complex ones take their factors by address.
template <class T, auto general_product, auto vector_product, auto inner_product>
struct Routines {
  using Element = T;
  static constexpr auto gemm = general_product;
  static constexpr auto gemv = vector_product;

  static T element(std::complex<double> value) {
    if constexpr (std::is_floating_point_v<T>) {
      return static_cast<T>(value.real());
    } else {
      return T(value);
    }
  }

  static T dot(blasint count, const T* a, blasint a_step, const T* b, blasint b_step) {
    if constexpr (std::is_floating_point_v<T>) {
      return inner_product(count, a, a_step, b, b_step);
    } else {
      T result;
      inner_product(count, a, a_step, b, b_step, &result);
      return result;
    }
  }

  static auto factor(const T& value) {
    if constexpr (std::is_floating_point_v<T>) {
      return value;
    } else {
      return &value;
    }
  }
};

using Float32Routines = Routines<float, cblas_sgemm, cblas_sgemv, cblas_sdot>;
using Float64Routines = Routines<double, cblas_dgemm, cblas_dgemv, cblas_ddot>;

blasint narrow(std::int64_t size) { return static_cast<blasint>(size); }

template <class Blas, class T>
void multiply_one(const MatrixProduct& product, const T* left, const T* right, T* result) {
  const MatrixOperand& a = product.left;
  const MatrixOperand& b = product.right;
  const T alpha = Blas::element(product.alpha);
  const T beta = Blas::element(product.beta);
  const blasint inner = narrow(product.inner);
  const blasint left_step = narrow(a.transposed ? a.leading : 1);
  const blasint right_step = narrow(b.transposed ? 1 : b.leading);
  const std::int64_t result_leading = product.columns + product.result_padding;
  // The matrix is (length, inner), and `transposed` is as in MatrixOperand.
  const auto times_vector = [&](const T* matrix, bool transposed, std::int64_t leading, const T* vector, blasint step,
                                std::int64_t length, std::int64_t result_step) {
    // Some versions scale what is there by zero, which would keep a NaN.
    for (std::int64_t i = 0; i < length && beta == T{0}; ++i) result[i * result_step] = 0;
    const T kept = beta == T{0} ? T{1} : beta;
    Blas::gemv(transposed ? CblasColMajor : CblasRowMajor, CblasNoTrans, narrow(length), inner, Blas::factor(alpha),
               matrix, narrow(leading), vector, step, Blas::factor(kept), result, narrow(result_step));
  };
  if (product.rows == 1 && product.columns == 1 && alpha == T{1} && beta == T{0}) {
    *result = Blas::dot(inner, left, left_step, right, right_step);
  } else if (product.columns == 1) {
    times_vector(left, a.transposed, a.leading, right, right_step, product.rows, result_leading);
  } else if (product.rows == 1) {
    times_vector(right, !b.transposed, b.leading, left, left_step, product.columns, 1);
  } else {
    Blas::gemm(CblasRowMajor, a.transposed ? CblasTrans : CblasNoTrans, b.transposed ? CblasTrans : CblasNoTrans,
               narrow(product.rows), narrow(product.columns), inner, Blas::factor(alpha), left, narrow(a.leading),
               right, narrow(b.leading), Blas::factor(beta), result, narrow(result_leading));
  }
}

template <class Blas>
void multiply_range(const MatrixProduct& product, std::int64_t first, std::int64_t end) {
  using T = typename Blas::Element;
  const std::int64_t result_step = product.rows * (product.columns + product.result_padding);
  for (std::int64_t index = first; index < end; ++index) {
    const auto* left = static_cast<const T*>(product.left.data);
    const auto* right = static_cast<const T*>(product.right.data);
    std::int64_t rest = index;
    for (std::size_t axis = product.batch.size(); axis-- > 0; rest /= product.batch[axis]) {
      left += rest % product.batch[axis] * product.left.batch_strides[axis];
      right += rest % product.batch[axis] * product.right.batch_strides[axis];
    }
    multiply_one<Blas>(product, left, right, static_cast<T*>(product.result) + index * result_step);
  }
}

template <class Blas>
void multiply_batch(const MatrixProduct& product) {
  // OpenBLAS shares out a large product itself. It runs small ones on one thread, so a batch of those is shared here.
  constexpr double small_product = 1 << 18;
  constexpr double work_per_task = 1 << 20;
  constexpr double call_overhead = 2000;
  const std::int64_t count = element_count(product.batch);
  const double work = static_cast<double>(product.rows * product.columns) * static_cast<double>(product.inner);
  if (count == 1 || work > small_product) return multiply_range<Blas>(product, 0, count);
  const auto per_task = static_cast<std::int64_t>(work_per_task / (work + call_overhead));
  parallel_for(ceil_div(count, per_task), num_threads(), [&](std::int64_t task, int /*thread*/) {
    multiply_range<Blas>(product, task * per_task, std::min(count, (task + 1) * per_task));
  });
}

}  // namespace

void use_blas_threads(int threads) {
  if (openblas_get_num_threads() != threads) openblas_set_num_threads(threads);
}

void multiply_in_task(const MatrixProduct& product) noexcept {
  if (product.dtype == float32) return multiply_range<Float32Routines>(product, 0, 1);
  multiply_range<Float64Routines>(product, 0, 1);
}

void multiply_matrices(const MatrixProduct& product) {
  constexpr std::int64_t limit = std::numeric_limits<blasint>::max();
  if (std::max({product.rows, product.inner, product.columns, product.left.leading, product.right.leading,
                product.columns + product.result_padding}) > limit) {
    fail<ValueError>("matmul: ({}, {}) by ({}, {}) with strides {} and {} is beyond BLAS, whose limit for each is {}",
                     product.rows, product.inner, product.inner, product.columns, product.left.leading,
                     product.right.leading, limit);
  }
  use_blas_threads(num_threads());
  switch (product.dtype) {
    case float32:
      return multiply_batch<Float32Routines>(product);
    case float64:
      return multiply_batch<Float64Routines>(product);
    case complex64:
      return multiply_batch<Routines<std::complex<float>, cblas_cgemm, cblas_cgemv, cblas_cdotu_sub>>(product);
    default:
      return multiply_batch<Routines<std::complex<double>, cblas_zgemm, cblas_zgemv, cblas_zdotu_sub>>(product);
  }
}

}  // namespace strida::cpu
