// The small steps that cuBLAS and cuSOLVER leave to their caller.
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

/// A thread for each column of Q, which applies the reflectors, last first, to a column of the identity.
template <class T>
struct FormQ {
  using Parameters = strida::cuda::FormQParameters;
  static void run(const Parameters& p) {
    using namespace matrices;
    const i64 i = thread_number();
    if (i >= p.count) return;
    const i64 matrix = i / p.q_columns;
    const int column = static_cast<int>(i % p.q_columns);
    const int steps = p.rows < p.reflector_columns ? p.rows : p.reflector_columns;
    T* const q = static_cast<T*>(p.q) + i * p.rows;
    const T zero = convert<T>(0);
    const T one = convert<T>(1);
    for (int row = 0; row < p.rows; ++row) q[row] = row == column ? one : zero;
    // Reflectors after the column's own leave it alone.
    for (int step = column < steps ? column : steps - 1; step >= 0; --step) {
      // Element `step` of the reflector is one, and is not stored.
      const T* const v = static_cast<const T*>(p.reflectors) + (matrix * p.reflector_columns + step) * p.rows;
      T projection = q[step];
      for (int row = step + 1; row < p.rows; ++row) projection = add_product(projection, conjugate(v[row]), q[row]);
      const T scaled = add_product(zero, static_cast<const T*>(p.factors)[matrix * steps + step], projection);
      const T change = add_product(zero, scaled, convert<T>(-1));
      q[step] = add_product(q[step], change, one);
      for (int row = step + 1; row < p.rows; ++row) q[row] = add_product(q[row], change, v[row]);
    }
  }
};
