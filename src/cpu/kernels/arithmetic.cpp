// The arithmetic and bitwise primitives that the compiler vectorises.
#include "cpu/kernels/elements.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/arithmetic.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace strida::cpu::HWY_NAMESPACE {
namespace {

void define_arithmetic(KernelTable& table) {
  using namespace dtype_kinds;
  using P = Primitive;
  define<P::Negative, I | F | C, Sign::Ignored>(table, [](auto x) { return rules::negative(x); });
  define<P::Abs, I | F>(table, [](auto x) { return rules::abs(x); });
  define<P::Sign, I | F>(table, [](auto x) { return rules::sign(x); });
  define<P::Invert, B>(table, [](auto x) { return x ^ 1U; });
  define<P::Invert, I, Sign::Ignored>(table, [](auto x) { return ~x; });
  define<P::BitCount, I, Sign::Ignored>(table, [](auto x) { return std::popcount(x); }, 4);
  define<P::Floor>(table, [](auto x) { return std::floor(x); });
  define<P::Ceil>(table, [](auto x) { return std::ceil(x); });
  define<P::Trunc>(table, [](auto x) { return std::trunc(x); });
  define<P::Rint>(table, [](auto x) { return std::nearbyint(x); });
  define<P::Sqrt, F>(table, [](auto x) { return std::sqrt(x); }, 4);
  define<P::Real>(table, [](auto z) { return z.re; });
  define<P::Imag>(table, [](auto z) { return z.im; });
  define<P::Conj>(table, [](auto z) { return decltype(z){z.re, -z.im}; });

  define<P::Add, I | F | C, Sign::Ignored>(table, [](auto a, auto b) { return rules::add(a, b); });
  define<P::Subtract, I | F | C, Sign::Ignored>(table, [](auto a, auto b) { return rules::subtract(a, b); });
  define<P::Multiply, I | F, Sign::Ignored>(table, [](auto a, auto b) { return rules::multiply(a, b); });
  define<P::Multiply, C>(table, [](auto a, auto b) { return unfused_multiply(a, b); }, 2);
  define<P::Divide, F>(table, [](auto a, auto b) { return a / b; }, 3);
  define<P::Maximum, I | F>(table, [](auto a, auto b) { return rules::maximum(a, b); });
  define<P::Minimum, I | F>(table, [](auto a, auto b) { return rules::minimum(a, b); });
  define<P::CopySign>(table, [](auto a, auto b) { return std::copysign(a, b); });
  define<P::MakeComplex>(table, [](auto re, auto im) { return Complex<decltype(re)>{re, im}; });
  define<P::BitwiseAnd, B | I, Sign::Ignored>(table, [](auto a, auto b) { return a & b; });
  define<P::BitwiseOr, B | I, Sign::Ignored>(table, [](auto a, auto b) { return a | b; });
  define<P::BitwiseXor, B | I, Sign::Ignored>(table, [](auto a, auto b) { return a ^ b; });
  define<P::LeftShift, I, Sign::Ignored>(table, [](auto x, auto count) { return rules::left_shift(x, count); });
  define<P::RightShift>(table, [](auto x, auto count) { return rules::right_shift(x, count); });
}

}  // namespace
}  // namespace strida::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace strida::cpu {

HWY_EXPORT(define_arithmetic);
void add_arithmetic(KernelTable& table) { HWY_DYNAMIC_DISPATCH(define_arithmetic)(table); }

}  // namespace strida::cpu
#endif
