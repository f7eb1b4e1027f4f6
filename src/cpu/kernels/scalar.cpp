// The primitives that work one element at a time: integer powers, steps and exponents, and most complex ones.
#include "cpu/kernels/scalar.hpp"

#include <complex>
#include <numbers>

namespace strida::cpu {
namespace {

using scalar::define;

constexpr int function_cost = 128;

// Calls a function of std::complex. Single precision works in double, which keeps its error to the last rounding.
template <class Body>
struct InDouble {
  template <class T, class... More>
  Complex<T> operator()(Complex<T> z, More... more) const {
    const std::complex<double> result =
        Body{}(std::complex<double>(z.re, z.im), std::complex<double>(more.re, more.im)...);
    return {static_cast<T>(result.real()), static_cast<T>(result.imag())};
  }
};

template <Primitive primitive, class Body>
void define_complex_function(KernelTable& table, Body /*body*/) {
  define<primitive, dtype_kinds::C>(table, InDouble<Body>(), function_cost);
}

std::complex<double> complex_expm1(std::complex<double> z) {
  if (z == 0.0) return {0, z.imag()};
  if (!(std::abs(z.real()) < 1)) return std::exp(z) - 1.0;
  // cos(y) - 1 is -2 sin(y / 2)^2, which does not cancel.
  const double half_sine = std::sin(z.imag() / 2);
  return {std::expm1(z.real()) * std::cos(z.imag()) - 2 * half_sine * half_sine,
          std::exp(z.real()) * std::sin(z.imag())};
}

// At an infinite real part, the Array API standard gives the zero the sign of the imaginary part, and C that of its
// sine.
std::complex<double> complex_tanh(std::complex<double> z) {
  return std::isinf(z.real()) ? std::complex(std::copysign(1.0, z.real()), std::copysign(0.0, z.imag())) : std::tanh(z);
}

std::complex<double> complex_log1p(std::complex<double> z) {
  const double x = z.real();
  const double y = z.imag();
  if (!(std::abs(x) < 0.5 && std::abs(y) < 0.5)) return std::log(z + 1.0);
  if (y == 0) return {std::log1p(x), y};
  // |1 + z|^2 - 1, whose terms may cancel.
  const auto excess = static_cast<double>(x * (2.0L + x) + static_cast<long double>(y) * y);
  return {std::log1p(excess) / 2, std::atan2(y, 1 + x)};
}

// hypot is slow, and needed only where a square could overflow or underflow.
template <class T>
T magnitude(Complex<T> z) {
  const double square = static_cast<double>(z.re) * z.re + static_cast<double>(z.im) * z.im;
  return square > 1e-290 && square < 1e290 ? static_cast<T>(std::sqrt(square)) : rules::abs(z);
}

void define_complex_functions(KernelTable& table) {
  using P = Primitive;
  using std::numbers::ln2;
  define_complex_function<P::Sqrt>(table, [](auto z) { return std::sqrt(z); });
  define_complex_function<P::Exp>(table, [](auto z) { return std::exp(z); });
  define_complex_function<P::Exp2>(table, [](auto z) {
    // The whole part of the exponent is applied exactly.
    const double whole = std::abs(z.real()) < 1000 ? std::nearbyint(z.real()) : 0;
    return std::exp((z - whole) * ln2) * std::exp2(whole);
  });
  define_complex_function<P::Expm1>(table, [](auto z) { return complex_expm1(z); });
  define_complex_function<P::Log>(table, [](auto z) { return std::log(z); });
  define_complex_function<P::Log2>(table, [](auto z) { return std::log(z) * std::numbers::log2e; });
  define_complex_function<P::Log10>(table, [](auto z) { return std::log(z) * std::numbers::log10e; });
  define_complex_function<P::Log1p>(table, [](auto z) { return complex_log1p(z); });
  define_complex_function<P::Sin>(table, [](auto z) { return std::sin(z); });
  define_complex_function<P::Cos>(table, [](auto z) { return std::cos(z); });
  define_complex_function<P::Tan>(table, [](auto z) { return std::tan(z); });
  define_complex_function<P::Asin>(table, [](auto z) { return std::asin(z); });
  define_complex_function<P::Acos>(table, [](auto z) { return std::acos(z); });
  define_complex_function<P::Atan>(table, [](auto z) { return std::atan(z); });
  define_complex_function<P::Sinh>(table, [](auto z) { return std::sinh(z); });
  define_complex_function<P::Cosh>(table, [](auto z) { return std::cosh(z); });
  define_complex_function<P::Tanh>(table, [](auto z) { return complex_tanh(z); });
  define_complex_function<P::Asinh>(table, [](auto z) { return std::asinh(z); });
  define_complex_function<P::Acosh>(table, [](auto z) { return std::acosh(z); });
  define_complex_function<P::Atanh>(table, [](auto z) { return std::atanh(z); });

  const auto general = [](auto base, auto exponent) { return std::pow(base, exponent); };
  using General = InDouble<decltype(general)>;
  define<P::Pow, dtype_kinds::C>(
      table, [](auto base, auto exponent) { return rules::complex_pow(base, exponent, General()); }, function_cost);
}

}  // namespace

void add_scalar(KernelTable& table) {
  using namespace dtype_kinds;
  using P = Primitive;
  define<P::Pow, I>(table, [](auto base, auto exponent) { return rules::integer_pow(base, exponent); });
  define<P::Gcd>(table, [](auto a, auto b) { return rules::gcd(a, b); }, function_cost);
  define<P::Exponent>(table, [](auto x) { return rules::binary_exponent(x); });
  define<P::Ldexp>(table, [](auto x, auto power) { return rules::times_power_of_two(x, power); });
  define<P::NextAfter>(table, [](auto a, auto b) { return std::nextafter(a, b); });
  define<P::IeeeRemainder>(table, [](auto a, auto b) { return std::remainder(a, b); }, function_cost);

  define<P::Abs, C>(table, [](auto z) { return magnitude(z); });
  define<P::Sign, C>(table, [](auto z) { return rules::sign(z); });
  define<P::Divide, C>(table, [](auto a, auto b) { return rules::divide(a, b); });
  define<P::Maximum, C>(table, [](auto a, auto b) { return rules::maximum(a, b); });
  define<P::Minimum, C>(table, [](auto a, auto b) { return rules::minimum(a, b); });
  define<P::Equal, C>(table, [](auto a, auto b) { return rules::equal(a, b); });
  define<P::NotEqual, C>(table, [](auto a, auto b) { return !rules::equal(a, b); });
  define<P::Less, C>(table, [](auto a, auto b) { return rules::less(a, b); });
  define<P::LessEqual, C>(table, [](auto a, auto b) { return rules::less_equal(a, b); });
  define_complex_functions(table);
}

}  // namespace strida::cpu
