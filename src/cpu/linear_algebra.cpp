// Factorisations of matrices on the CPU, by LAPACK.
#include "program/linear_algebra.hpp"

#include <complex>
#define lapack_complex_float std::complex<float>    // NOLINT(readability-identifier-naming): LAPACKE's name
#define lapack_complex_double std::complex<double>  // NOLINT(readability-identifier-naming)
#include <lapacke.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

#include "core/fail.hpp"
#include "core/thread_pool.hpp"
#include "cpu/backend.hpp"
#include "cpu/matrix_product.hpp"
#include "cpu/routines.hpp"
#include "cpu/small_factorisations.hpp"
#include "strida/settings.hpp"

namespace strida::cpu {
namespace {

static_assert(std::is_same_v<lapack_int, std::int32_t>, "pivots are 32-bit");

constexpr int column_major = LAPACK_COL_MAJOR;

template <class T>
using RealOf = decltype(std::real(T{}));
template <class T>
constexpr bool is_real = std::is_floating_point_v<T>;

/// The one of LAPACK's four routines that is for `T`.
template <class T, class... Functions>
constexpr auto pick(Functions*... functions) {
  return std::get<(is_real<T> ? 0 : 2) + (sizeof(RealOf<T>) == sizeof(float) ? 0 : 1)>(std::tuple(functions...));
}

// The `_work` forms neither allocate nor scan for NaN.
#define STRIDA_LAPACK(real_name, complex_name)                                                      \
  pick<T>(LAPACKE_s##real_name##_work, LAPACKE_d##real_name##_work, LAPACKE_c##complex_name##_work, \
          LAPACKE_z##complex_name##_work)

template <class Body>
void with_element_type(DType dtype, const Body& body) {
  switch (dtype) {
    case float32:
      return body(float{});
    case float64:
      return body(double{});
    case complex64:
      return body(std::complex<float>{});
    default:
      return body(std::complex<double>{});
  }
}

int narrow(std::int64_t size) { return static_cast<int>(size); }

/// LAPACK counts its workspace in 32 bits, and does not notice when that overflows.
void check_workspace(const Matrices& a, double squares) {
  const auto side = static_cast<double>(a.rows);
  if (squares * side * side + 256 * side > std::numeric_limits<int>::max()) {
    fail<ValueError>("linalg: a matrix of {} rows is beyond LAPACK's 32-bit workspace", a.rows);
  }
}

/// The answer to a workspace query, which may have been rounded down to fit a float.
template <class T>
int queried(T size) {
  const double rounded_up = std::ceil(std::real(size) * (1.0 + std::numeric_limits<float>::epsilon()));
  return static_cast<int>(std::min<double>(rounded_up, std::numeric_limits<int>::max()));
}

/// One thread's workspace, or how long each of its parts must be.
struct Lengths {
  std::int64_t elements = 0;
  std::int64_t reals = 0;
  std::int64_t integers = 0;
};

struct Workspace {
  void* elements;
  void* reals;
  int* integers;
};

/// Calls `work` with the number of each matrix. A large matrix gets OpenBLAS's threads, and small ones share ours.
void for_each_matrix(const Matrices& a, const Lengths& lengths,
                     FunctionRef<void(std::int64_t, const Workspace&)> work) {
  constexpr std::int64_t small_elements = std::int64_t{96} * 96;
  constexpr std::int64_t elements_per_task = 2048;
  constexpr std::int64_t cache_line = 64;
  const std::int64_t elements = a.rows * a.columns;
  const bool shares_batch = elements <= small_elements || a.count >= std::int64_t{4} * num_threads();
  const std::int64_t per_task = ceil_div(elements_per_task, elements);
  const std::int64_t tasks = ceil_div(a.count, per_task);
  const int threads = shares_batch ? narrow(std::min<std::int64_t>(num_threads(), tasks)) : 1;
  prepare_blas(shares_batch ? 1 : num_threads(), threads);

  const auto padded = [](std::int64_t length, DType dtype) {
    return ceil_div(length * static_cast<std::int64_t>(itemsize(dtype)), cache_line) * cache_line;
  };
  const std::int64_t reals_at = padded(lengths.elements, a.dtype);
  const std::int64_t integers_at = reals_at + padded(lengths.reals, real_dtype(a.dtype));
  const std::int64_t bytes_each = integers_at + padded(lengths.integers, int32);
  const auto bytes = static_cast<std::size_t>(bytes_each * threads);
  auto* const memory = static_cast<std::byte*>(bytes > 0 ? backend().allocate(bytes) : nullptr);
  parallel_for(tasks, threads, [&](std::int64_t task, int thread) {
    std::byte* const own = memory + thread * bytes_each;
    const Workspace workspace = {own, own + reals_at, reinterpret_cast<int*>(own + integers_at)};
    for (std::int64_t i = task * per_task; i < std::min(a.count, (task + 1) * per_task); ++i) work(i, workspace);
  });
  if (bytes > 0) backend().release(memory, bytes);
}

/// Item `index` of items that are each `length` elements long, or null if there are none.
template <class T>
T* item(const void* items, std::int64_t index, std::int64_t length) {
  return items == nullptr ? nullptr : static_cast<T*>(const_cast<void*>(items)) + index * length;
}

template <class T>
T* matrix(const Matrices& matrices, std::int64_t index) {
  return static_cast<T*>(matrices.at(index));
}

class Lapack final : public LinearAlgebra {
 public:
  void factor_lu(const Matrices& a, std::int32_t* pivots, std::int32_t* status) override {
    with_element_type(a.dtype, [&]<class T>(T) {
      const int n = narrow(a.rows);
      for_each_matrix(a, {}, [&](std::int64_t i, const Workspace&) {
        status[i] = n <= small::longest_side
                        ? small::factor_lu(matrix<T>(a, i), n, pivots + i * n)
                        : STRIDA_LAPACK(getrf, getrf)(column_major, n, n, matrix<T>(a, i), n, pivots + i * n);
      });
    });
  }

  void solve_lu(const Matrices& lu, const std::int32_t* pivots, const Matrices& b) override {
    with_element_type(b.dtype, [&]<class T>(T) {
      const int n = narrow(b.rows);
      for_each_matrix(b.columns > n ? b : lu, {}, [&](std::int64_t i, const Workspace&) {
        if (std::max(b.rows, b.columns) <= small::longest_side) {
          return small::solve_lu(matrix<T>(lu, i), n, pivots + i * n, matrix<T>(b, i), narrow(b.columns));
        }
        STRIDA_LAPACK(getrs, getrs)
        (column_major, 'N', n, narrow(b.columns), matrix<T>(lu, i), n, pivots + i * n, matrix<T>(b, i), n);
      });
    });
  }

  void factor_cholesky(const Matrices& a, std::int32_t* status) override {
    with_element_type(a.dtype, [&]<class T>(T) {
      const int n = narrow(a.rows);
      for_each_matrix(a, {}, [&](std::int64_t i, const Workspace&) {
        status[i] = n <= small::longest_side ? small::factor_cholesky(matrix<T>(a, i), n)
                                             : STRIDA_LAPACK(potrf, potrf)(column_major, 'L', n, matrix<T>(a, i), n);
      });
    });
  }

  void factor_qr(const Matrices& a, void* factors) override {
    with_element_type(a.dtype, [&]<class T>(T) {
      const int m = narrow(a.rows);
      const int n = narrow(a.columns);
      const auto call = [&](std::int64_t i, T* work, int length) {
        STRIDA_LAPACK(geqrf, geqrf)
        (column_major, m, n, matrix<T>(a, i), m, item<T>(factors, i, std::min(m, n)), work, length);
      };
      T size{};
      call(0, &size, -1);
      const int length = std::max(queried(size), n);
      for_each_matrix(a, {length}, [&](std::int64_t i, const Workspace& space) {
        call(i, static_cast<T*>(space.elements), length);
      });
    });
  }

  void form_q(const Matrices& reflectors, const void* factors, const Matrices& q) override {
    with_element_type(q.dtype, [&]<class T>(T) {
      const int m = narrow(q.rows);
      const int k = narrow(std::min(reflectors.rows, reflectors.columns));
      const auto call = [&](std::int64_t i, T* work, int length) {
        STRIDA_LAPACK(orgqr, ungqr)
        (column_major, m, narrow(q.columns), k, matrix<T>(q, i), m, item<T>(factors, i, k), work, length);
      };
      T size{};
      call(0, &size, -1);
      const int length = queried(size);
      for_each_matrix(q, {length}, [&](std::int64_t i, const Workspace& space) {
        std::copy_n(matrix<T>(reflectors, i), q.rows * k, matrix<T>(q, i));
        call(i, static_cast<T*>(space.elements), length);
      });
    });
  }

  void decompose_hermitian(const Matrices& a, void* values, bool with_vectors, std::int32_t* status) override {
    check_workspace(a, with_vectors ? 2 : 0);
    with_element_type(a.dtype, [&]<class T>(T) {
      using Real = RealOf<T>;
      const int n = narrow(a.rows);
      const auto call = [&](std::int64_t i, const Workspace& space, const Lengths& lengths) {
        const auto heevd = [&](auto... reals) {
          return STRIDA_LAPACK(syevd, heevd)(column_major, with_vectors ? 'V' : 'N', 'L', n, matrix<T>(a, i), n,
                                             item<Real>(values, i, n), static_cast<T*>(space.elements),
                                             narrow(lengths.elements), reals..., space.integers,
                                             narrow(lengths.integers));
        };
        if constexpr (is_real<T>) {
          return heevd();
        } else {
          return heevd(static_cast<Real*>(space.reals), narrow(lengths.reals));
        }
      };
      T elements{};
      Real reals{};
      int integers = 0;
      call(0, {&elements, &reals, &integers}, {-1, -1, -1});
      const Lengths lengths = {queried(elements), queried(reals), integers};
      for_each_matrix(a, lengths, [&](std::int64_t i, const Workspace& space) { status[i] = call(i, space, lengths); });
    });
  }

  void decompose_singular(const Matrices& a, void* values, void* u, void* vh, std::int32_t* status) override {
    check_workspace(a, u != nullptr ? 5 : 0);
    with_element_type(a.dtype, [&]<class T>(T) {
      using Real = RealOf<T>;
      const int n = narrow(a.rows);
      const std::int64_t square = a.rows * a.rows;
      const auto call = [&](std::int64_t i, const Workspace& space, int length) {
        const auto gesdd = [&](auto... reals) {
          return STRIDA_LAPACK(gesdd, gesdd)(column_major, u != nullptr ? 'S' : 'N', n, n, matrix<T>(a, i), n,
                                             item<Real>(values, i, n), item<T>(u, i, square), n, item<T>(vh, i, square),
                                             n, static_cast<T*>(space.elements), length, reals..., space.integers);
        };
        if constexpr (is_real<T>) {
          return gesdd();
        } else {
          return gesdd(static_cast<Real*>(space.reals));
        }
      };
      T size{};
      call(0, {&size, nullptr, nullptr}, -1);
      const int length = queried(size);
      const std::int64_t reals = is_real<T> ? 0 : 7 * a.rows + (u != nullptr ? 5 * square : 0);
      for_each_matrix(a, {length, reals, 8 * a.rows},
                      [&](std::int64_t i, const Workspace& space) { status[i] = call(i, space, length); });
    });
  }

  void decompose_general(const Matrices& a, void* values, void* vectors, std::int32_t* status) override {
    with_element_type(a.dtype, [&]<class T>(T) {
      using Real = RealOf<T>;
      const int n = narrow(a.rows);
      const char job = vectors != nullptr ? 'V' : 'N';
      const auto call = [&](std::int64_t i, const Workspace& space, int length) {
        auto* const result = item<std::complex<Real>>(values, i, n);
        auto* const work = static_cast<T*>(space.elements);
        auto* const reals = static_cast<Real*>(space.reals);
        T* const right = item<T>(vectors, i, a.rows * a.rows);
        const auto geev = STRIDA_LAPACK(geev, geev);
        if constexpr (is_real<T>) {
          const int info = geev(column_major, 'N', job, n, matrix<T>(a, i), n, reals, length < 0 ? reals : reals + n,
                                nullptr, 1, right, n, work, length);
          for (int j = 0; j < n && length > 0; ++j) result[j] = {reals[j], reals[n + j]};
          return info;
        } else {
          return geev(column_major, 'N', job, n, matrix<T>(a, i), n, result, nullptr, 1, right, n, work, length, reals);
        }
      };
      T size{};
      Real unused{};
      call(0, {&size, &unused, nullptr}, -1);
      const int length = queried(size);
      for_each_matrix(a, {length, 2 * a.rows},
                      [&](std::int64_t i, const Workspace& space) { status[i] = call(i, space, length); });
    });
  }
};

}  // namespace

LinearAlgebra& make_linear_algebra() { return *new Lapack; }

}  // namespace strida::cpu
