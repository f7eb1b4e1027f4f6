// LAPACK's getrf, getrs and potrf for tiny column-major matrices.
//
// OpenBLAS takes a buffer under a global lock in each of them. That costs more than the arithmetic here, and keeps
// threads from sharing a batch.
#pragma once

#include <cmath>
#include <complex>
#include <cstdint>
#include <utility>

namespace strida::cpu::small {

inline constexpr int longest_side = 12;

/// What LAPACK compares to choose a pivot.
template <class T>
auto pivot_size(T x) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::abs(x);
  } else {
    return std::abs(x.real()) + std::abs(x.imag());
  }
}

/// `y[i] -= x[i] * factor`, for `i` from `first` up to `end`.
template <class T>
void subtract_multiple(T* y, const T* x, T factor, int first, int end) {
  for (int i = first; i < end; ++i) y[i] -= x[i] * factor;
}

/// Returns the number of the first zero pivot, counting from one, or zero.
template <class T>
int factor_lu(T* a, int n, std::int32_t* pivots) {
  int status = 0;
  T* column = a;
  for (int k = 0; k < n; ++k, column += n) {
    int best = k;
    for (int i = k + 1; i < n; ++i) {
      if (pivot_size(column[i]) > pivot_size(column[best]) || std::isnan(pivot_size(column[i]))) best = i;
    }
    pivots[k] = best + 1;
    const T pivot = column[best];
    if (pivot == T{0}) {
      if (status == 0) status = k + 1;
      continue;
    }
    for (int j = 0; j < n; ++j) std::swap(a[j * n + k], a[j * n + best]);
    for (int i = k + 1; i < n; ++i) column[i] /= pivot;
    T* later = column + n;
    for (int j = k + 1; j < n; ++j, later += n) subtract_multiple(later, column, later[k], k + 1, n);
  }
  return status;
}

/// Each step is taken in all the columns before the next, since they do not wait for each other.
template <class T>
void solve_lu(const T* lu, int n, const std::int32_t* pivots, T* b, int columns) {
  T* const end = b + std::int64_t{n} * columns;
  for (int k = 0; k < n; ++k) {
    for (T* x = b; x != end; x += n) std::swap(x[k], x[pivots[k] - 1]);
  }
  const T* column = lu;
  for (int k = 0; k < n; ++k, column += n) {
    for (T* x = b; x != end; x += n) subtract_multiple(x, column, x[k], k + 1, n);
  }
  for (int k = n - 1; k >= 0; --k) {
    column -= n;
    for (T* x = b; x != end; x += n) subtract_multiple(x, column, x[k] /= column[k], 0, k);
  }
}

/// Returns the size of the first leading minor that is not positive, or zero.
template <class T>
int factor_cholesky(T* a, int n) {
  T* column = a;
  for (int k = 0; k < n; ++k, column += n) {
    if (std::real(column[k]) <= 0) return k + 1;
    const auto root = std::sqrt(std::real(column[k]));
    column[k] = root;
    for (int i = k + 1; i < n; ++i) column[i] /= root;
    T* later = column + n;
    for (int j = k + 1; j < n; ++j, later += n) {
      if constexpr (std::is_floating_point_v<T>) {
        subtract_multiple(later, column, column[j], j, n);
      } else {
        subtract_multiple(later, column, std::conj(column[j]), j, n);
      }
    }
  }
  return 0;
}

}  // namespace strida::cpu::small
