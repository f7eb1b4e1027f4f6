// The small steps that cuBLAS and cuSOLVER leave to their caller, and the QR of a batch of small matrices.
#pragma once

#include "cuda/kernels/matrices.hpp"
#include "cuda/prelude/types.cuh"

namespace matrices {

inline i64 thread_number() { return static_cast<i64>(blockIdx.x) * blockDim.x + threadIdx.x; }

template <class T>
T conjugate(T x) {
  if constexpr (conversion::complex<T>) x.im = -x.im;
  return x;
}

/// `sum + a * b`.
template <class T>
T add_product(T sum, T a, T b) {
  if constexpr (conversion::complex<T>) {
    return {fma(a.re, b.re, fma(-a.im, b.im, sum.re)), fma(a.re, b.im, fma(a.im, b.re, sum.im))};
  } else {
    return fma(a, b, sum);
  }
}

template <class T>
auto real_part(T x) {
  if constexpr (conversion::complex<T>) {
    return x.re;
  } else {
    return x;
  }
}

template <class T>
auto imaginary_part(T x) {
  if constexpr (conversion::complex<T>) {
    return x.im;
  } else {
    return T(0);
  }
}

template <class T, class Real>
T from_parts(Real real, Real imaginary) {
  if constexpr (conversion::complex<T>) {
    return {real, imaginary};
  } else {
    return real;
  }
}

/// Neighbouring threads of a warp that share out the rows of a matrix. A thread touches only its own rows, so they
/// pass values by shuffles alone, and need no barrier.
struct Team {
  int lanes;
  int lane;
  u32 mask;

  explicit Team(int count)
      : lanes(count),
        lane(threadIdx.x & (count - 1)),
        mask((0xffffffffU >> (32 - count)) << (threadIdx.x % 32 - lane)) {}

  int first_from(int row) const { return row + ((lane - row) & (lanes - 1)); }
  bool owns(int row) const { return first_from(row) == row; }

  template <class T>
  T sum(T x) const {
    if constexpr (conversion::complex<T>) {
      return {sum(x.re), sum(x.im)};
    } else {
      for (int distance = lanes / 2; distance > 0; distance /= 2) x += __shfl_xor_sync(mask, x, distance);
      return x;
    }
  }

  template <class Real>
  Real largest(Real x) const {
    for (int distance = lanes / 2; distance > 0; distance /= 2)
      x = rules::maximum(x, __shfl_xor_sync(mask, x, distance));
    return x;
  }
};

/// Turns `column`, from row `step` on, into an element of R and a reflector whose leading one is not stored. Returns
/// the reflector's factor.
template <class T>
T make_reflector(const Team& team, T* column, int step, int rows) {
  using Real = decltype(real_part(T{}));
  const auto size = [](T x) { return rules::maximum<Real>(fabs(real_part(x)), fabs(imaginary_part(x))); };
  const T head = team.sum(team.owns(step) ? column[step] : T{});
  const int first = team.first_from(step + 1);
  Real unit = 0;
  for (int row = first; row < rows; row += team.lanes) unit = rules::maximum(unit, size(column[row]));
  unit = team.largest(unit);
  if (unit == 0 && imaginary_part(head) == 0) return T{};

  // In units of the largest part, no square that matters leaves the range.
  unit = rules::maximum(unit, size(head));
  const auto in_units = [&](T x) { return from_parts<T>(real_part(x) / unit, imaginary_part(x) / unit); };
  const auto squared = [](T x) { return real_part(add_product(T{}, conjugate(x), x)); };
  Real squares = 0;
  for (int row = first; row < rows; row += team.lanes) squares += squared(in_units(column[row]));
  const T top = in_units(head);
  const Real diagonal = -copysign(sqrt(team.sum(squares) + squared(top)), real_part(top));
  const T lead = from_parts<T>(real_part(top) - diagonal, imaginary_part(top));
  const T inverse = from_parts<T>(real_part(lead) / squared(lead), -imaginary_part(lead) / squared(lead));
  for (int row = first; row < rows; row += team.lanes) column[row] = add_product(T{}, in_units(column[row]), inverse);
  if (team.owns(step)) column[step] = convert<T>(diagonal * unit);
  return from_parts<T>(-real_part(lead) / diagonal, -imaginary_part(lead) / diagonal);
}

/// `x -= factor * v * (conj(v) . x)`, where `v` is the reflector that starts at row `step`.
template <class T>
void reflect(const Team& team, const T* reflector, T factor, T* x, int step, int rows) {
  const auto v = [&](int row) { return row == step ? convert<T>(1) : reflector[row]; };
  const int first = team.first_from(step);
  T projection{};
  for (int row = first; row < rows; row += team.lanes) projection = add_product(projection, conjugate(v(row)), x[row]);
  const T change = add_product(T{}, from_parts<T>(-real_part(factor), -imaginary_part(factor)), team.sum(projection));
  for (int row = first; row < rows; row += team.lanes) x[row] = add_product(x[row], change, v(row));
}

}  // namespace matrices

/// The address of each matrix, which is how the batched routines take a batch.
struct Addresses {
  using Parameters = strida::cuda::AddressesParameters;
  static void run(const Parameters& p) {
    const i64 i = matrices::thread_number();
    if (i < p.count) p.addresses[i] = p.first + i * p.bytes_each;
  }
};

template <class To, class From>
struct ConvertPivots {
  using Parameters = strida::cuda::ConvertPivotsParameters;
  static void run(const Parameters& p) {
    const i64 i = matrices::thread_number();
    if (i < p.count) static_cast<To*>(p.converted)[i] = static_cast<To>(static_cast<const From*>(p.pivots)[i]);
  }
};

/// A thread for each element of small square matrices.
template <class T>
struct Adjoint {
  using Parameters = strida::cuda::AdjointParameters;
  static void run(const Parameters& p) {
    const i64 i = matrices::thread_number();
    if (i >= p.count) return;
    const i64 place = i % (p.side * p.side);
    const i64 mirror = i - place + place % p.side * p.side + place / p.side;
    static_cast<T*>(p.adjoints)[i] = matrices::conjugate(static_cast<const T*>(p.matrices)[mirror]);
  }
};

/// Sets the flag of each matrix that is not finite. The flags start as zeros.
template <class T>
struct FlagNotFinite {
  using Parameters = strida::cuda::NotFiniteParameters;
  static void run(const Parameters& p) {
    const i64 i = matrices::thread_number();
    if (i >= p.count) return;
    const T x = static_cast<const T*>(p.matrices)[i];
    if (!rules::is_finite(matrices::real_part(x)) || !rules::is_finite(matrices::imaginary_part(x))) {
      p.flags[i / p.elements_each] = 1;
    }
  }
};

/// Fills each flagged matrix with NaN, and clears its status.
template <class T>
struct FillFlagged {
  using Parameters = strida::cuda::NotFiniteParameters;
  static void run(const Parameters& p) {
    const i64 i = matrices::thread_number();
    if (i >= p.count || p.flags[i / p.elements_each] == 0) return;
    static_cast<T*>(p.matrices)[i] = convert<T>(__uint_as_float(0x7fc00000));
    p.status[i / p.elements_each] = 0;
  }
};

/// Householder's QR with LAPACK's conventions, by a team for each matrix.
template <class T>
struct FactorQr {
  using Parameters = strida::cuda::QrParameters;
  static void run(const Parameters& p) {
    using namespace matrices;
    if (thread_number() >= p.count) return;
    const Team team(p.lanes);
    const i64 matrix = thread_number() / p.lanes;
    const int steps = p.rows < p.columns ? p.rows : p.columns;
    T* column = static_cast<T*>(p.reflectors) + matrix * p.rows * p.columns;
    for (int step = 0; step < steps; ++step, column += p.rows) {
      const T factor = make_reflector(team, column, step, p.rows);
      if (team.owns(step)) static_cast<T*>(p.factors)[matrix * steps + step] = factor;
      for (int later = 1; step + later < p.columns; ++later) {
        reflect(team, column, conjugate(factor), column + later * p.rows, step, p.rows);
      }
    }
  }
};

/// A team for each column of Q applies the reflectors, last first, to a column of the identity.
template <class T>
struct FormQ {
  using Parameters = strida::cuda::QrParameters;
  static void run(const Parameters& p) {
    using namespace matrices;
    if (thread_number() >= p.count) return;
    const Team team(p.lanes);
    const i64 position = thread_number() / p.lanes;
    const i64 matrix = position / p.q_columns;
    const int column = static_cast<int>(position % p.q_columns);
    const int steps = p.rows < p.columns ? p.rows : p.columns;
    T* const q = static_cast<T*>(p.q) + position * p.rows;
    for (int row = team.first_from(0); row < p.rows; row += p.lanes) q[row] = convert<T>(row == column ? 1 : 0);
    // Reflectors after the column's own leave it alone.
    for (int step = column < steps ? column : steps - 1; step >= 0; --step) {
      const T* const reflector = static_cast<const T*>(p.reflectors) + (matrix * p.columns + step) * p.rows;
      reflect(team, reflector, static_cast<const T*>(p.factors)[matrix * steps + step], q, step, p.rows);
    }
  }
};
