// Chooses between BLAS's matrix and vector routines, and walks the batch.
#include "cpu/matrix_product.hpp"

#include <cblas.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <complex>
#include <cstring>
#include <limits>
#include <vector>

#include "core/fail.hpp"
#include "core/thread_pool.hpp"
#include "cpu/allocator.hpp"
#include "strida/settings.hpp"

// OpenBLAS's table of buffers, which never shrinks. Its header leaves these out, and a build may hide them.
extern "C" [[gnu::weak]] void* blas_memory_alloc(int position);
extern "C" [[gnu::weak]] void blas_memory_free(void* buffer);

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
  const int threads = num_threads();
  if (count == 1 || work > small_product) {
    prepare_blas(threads, 1);
    return multiply_range<Blas>(product, 0, count);
  }
  const auto per_task = static_cast<std::int64_t>(work_per_task / (work + call_overhead));
  const std::int64_t tasks = ceil_div(count, per_task);
  prepare_blas(threads, static_cast<int>(std::min<std::int64_t>(threads, tasks)));
  parallel_for(tasks, threads, [&](std::int64_t task, int /*thread*/) {
    multiply_range<Blas>(product, task * per_task, std::min(count, (task + 1) * per_task));
  });
}

bool is_address_space_limited() {
  return std::ranges::any_of(std::array{RLIMIT_AS, RLIMIT_DATA}, [](auto resource) {
    rlimit limit{};
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
  });
}

bool can_map(std::size_t bytes) {
  void* mapped = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return mapped != MAP_FAILED && munmap(mapped, bytes) == 0;
}

// When OpenBLAS cannot map a buffer it retries for ever, or ends the process. So it is made to take them here, each
// just after a check for room. They cost only address space until they are used.
void reserve_buffers(int callers, int new_threads) {
  constexpr std::size_t buffer_bytes = std::size_t{129} << 20U;
  constexpr std::size_t stack_bytes = std::size_t{9} << 20U;
  const std::size_t bytes = buffer_bytes + (static_cast<std::size_t>(new_threads) * stack_bytes);
  std::vector<void*> buffers;
  buffers.reserve(callers + new_threads);
  bool has_room = true;
  for (int i = 0; i < callers + new_threads && has_room; ++i) {
    if (!can_map(bytes)) allocator().give_back();
    has_room = can_map(bytes);
    if (has_room && blas_memory_alloc != nullptr) buffers.push_back(blas_memory_alloc(0));
  }
  for (void* buffer : buffers) blas_memory_free(buffer);
  if (has_room) return;
  fail<OutOfMemoryError>("allocate: out of memory on cpu: OpenBLAS needs {} bytes of address space for each thread",
                         buffer_bytes);
}

}  // namespace

void prepare_blas(int own_threads, int callers) {
  static std::atomic<int> started_threads = openblas_get_num_threads();
  static std::atomic<int> most_callers = 0;
  const int new_threads = std::max(own_threads - started_threads, 0);
  if (new_threads > 0 || callers > most_callers) {
    // The first buffer is taken even with no limit, so that a single product need never ask the system again.
    const bool is_limited = is_address_space_limited();
    const int reserved = std::max(is_limited ? callers : 1, most_callers.load());
    if (is_limited || most_callers == 0) reserve_buffers(reserved, is_limited ? new_threads : 0);
    most_callers = reserved;
    started_threads = std::max(own_threads, started_threads.load());
  }
  if (openblas_get_num_threads() != own_threads) openblas_set_num_threads(own_threads);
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
