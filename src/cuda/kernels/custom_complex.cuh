// <strida/complex.cuh>: `complex<T>` for the caller's kernels, used like the standard library's. Its functions are
// those of Strida's own kernels.
#pragma once

#include "cuda/prelude/complex.cuh"

template <class T>
class alignas(2 * sizeof(T)) complex {
 public:
  using value_type = T;

  complex() = default;
  constexpr complex(T re, T im = 0) : parts_{re, im} {}
  // Only widening is implicit, so that arithmetic on both precisions has one meaning.
  template <class U, char (*)[sizeof(U) < sizeof(T)] = nullptr>
  constexpr complex(const complex<U>& other) : complex(other.real(), other.imag()) {}
  template <class U, int (*)[(sizeof(U) > sizeof(T))] = nullptr>
  explicit constexpr complex(const complex<U>& other) : complex(other.real(), other.imag()) {}
  constexpr complex(_strida::Complex<T> parts) : parts_(parts) {}

  template <class U>
  complex& operator=(const complex<U>& other) {
    return *this = complex(other);
  }

  constexpr T real() const { return parts_.re; }
  constexpr T imag() const { return parts_.im; }
  void real(T value) { parts_.re = value; }
  void imag(T value) { parts_.im = value; }
  constexpr _strida::Complex<T> _parts() const { return parts_; }

  friend complex operator+(complex z) { return z; }
  friend complex operator-(complex z) { return {-z.real(), -z.imag()}; }
  friend complex operator+(complex a, complex b) { return _strida::rules::add(a.parts_, b.parts_); }
  friend complex operator-(complex a, complex b) { return _strida::rules::subtract(a.parts_, b.parts_); }
  friend complex operator*(complex a, complex b) { return _strida::rules::multiply(a.parts_, b.parts_); }
  friend complex operator/(complex a, complex b) { return _strida::rules::divide(a.parts_, b.parts_); }
  friend complex operator+(complex a, T b) { return {a.real() + b, a.imag()}; }
  friend complex operator-(complex a, T b) { return {a.real() - b, a.imag()}; }
  friend complex operator*(complex a, T b) { return {a.real() * b, a.imag() * b}; }
  friend complex operator/(complex a, T b) { return {a.real() / b, a.imag() / b}; }
  friend complex operator+(T a, complex b) { return b + a; }
  friend complex operator-(T a, complex b) { return {a - b.real(), -b.imag()}; }
  friend complex operator*(T a, complex b) { return b * a; }
  friend complex operator/(T a, complex b) { return complex(a) / b; }
  friend bool operator==(complex a, complex b) { return a.real() == b.real() && a.imag() == b.imag(); }
  friend bool operator!=(complex a, complex b) { return !(a == b); }
  friend complex pow(complex a, complex b) { return _strida::op_pow(a.parts_, b.parts_); }

#define STRIDA_ASSIGNMENT(symbol)                \
  template <class U>                             \
  complex& operator symbol##=(const U & other) { \
    return *this = *this symbol other;           \
  }
  STRIDA_ASSIGNMENT(+)
  STRIDA_ASSIGNMENT(-)
  STRIDA_ASSIGNMENT(*)
  STRIDA_ASSIGNMENT(/)
#undef STRIDA_ASSIGNMENT

 private:
  _strida::Complex<T> parts_;
};

#define STRIDA_FUNCTION(Result, name, body) \
  template <class T>                        \
  Result name(complex<T> z) {               \
    return body;                            \
  }
#define STRIDA_ELEMENTARY(name) STRIDA_FUNCTION(complex<T>, name, _strida::op_##name(z._parts()))

STRIDA_FUNCTION(T, real, z.real())
STRIDA_FUNCTION(T, imag, z.imag())
STRIDA_FUNCTION(T, abs, _strida::op_abs(z._parts()))
STRIDA_FUNCTION(T, arg, atan2(z.imag(), z.real()))
STRIDA_FUNCTION(T, norm, z.real() * z.real() + z.imag() * z.imag())
STRIDA_FUNCTION(bool, isnan, _strida::rules::is_nan(z._parts()))
STRIDA_FUNCTION(bool, isinf, _strida::rules::is_inf(z._parts()))
STRIDA_FUNCTION(bool, isfinite, !isnan(z) && !isinf(z))
STRIDA_ELEMENTARY(conj)
STRIDA_ELEMENTARY(sqrt)
STRIDA_ELEMENTARY(exp)
STRIDA_ELEMENTARY(log)
STRIDA_ELEMENTARY(log10)
STRIDA_ELEMENTARY(sin)
STRIDA_ELEMENTARY(cos)
STRIDA_ELEMENTARY(tan)
STRIDA_ELEMENTARY(asin)
STRIDA_ELEMENTARY(acos)
STRIDA_ELEMENTARY(atan)
STRIDA_ELEMENTARY(sinh)
STRIDA_ELEMENTARY(cosh)
STRIDA_ELEMENTARY(tanh)
STRIDA_ELEMENTARY(asinh)
STRIDA_ELEMENTARY(acosh)
STRIDA_ELEMENTARY(atanh)

#undef STRIDA_ELEMENTARY
#undef STRIDA_FUNCTION

template <class T>
complex<T> polar(T length, T angle) {
  return {length * cos(angle), length * sin(angle)};
}
