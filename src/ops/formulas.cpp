// The bodies of the elementwise functions that are short expressions of others.
#include <array>
#include <limits>
#include <numbers>

#include "ops/bodies.hpp"
#include "ops/gradients/formulas.hpp"
#include "ops/gradients/recording.hpp"
#include "strida/operators.hpp"

namespace strida::ops {

using namespace dtype_kinds;

namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

constexpr DType unsigned_dtype(DType dtype) {
  const std::size_t size = itemsize(dtype);
  return size == 1 ? uint8 : size == 2 ? uint16 : size == 4 ? uint32 : uint64;
}

/// `abs(x - y)`, but zero between equal infinities.
Array distance(const Array& x, const Array& y) { return where(x == y, 0, abs(x - y)); }

Array sine_over_angle(const Array& angle) {
  return gradients::with_slope(
      "sinc", angle, [](const Array& x) { return where(x == 0, 1, sin(x) / x); }, gradients::sinc_slope);
}

/// The neighbour of `x` in the half type `dtype`, on the side of `nudged`, which is its neighbour in float32.
Array next_half(const Array& x, const Array& nudged, DType dtype) {
  const int digits = dtype == float16 ? 11 : 8;
  const double smallest_normal = dtype == float16 ? 0x1p-14 : 0x1p-126;
  const double overflow = dtype == float16 ? 0x1p16 : infinity;
  // Counted in steps of the half type, `nudged` is just off a whole number, and rounds on to the next.
  const Array size = minimum(abs(nudged), dtype == float16 ? overflow - 1 : overflow);
  const Array shift = digits - applied(Primitive::Exponent, maximum(size, smallest_normal));
  const Array steps = applied(Primitive::Ldexp, size, shift);
  const Array whole = where(abs(nudged) > abs(x), ceil(steps), floor(steps));
  return where(isinf(nudged), nudged, copysign(applied(Primitive::Ldexp, whole, -shift), nudged));
}

/// The width is that of the first operand, whatever the dtype of the count.
Array rotated(const Call& call, bool leftwards) {
  for (const Operand& operand : call.given) check_kind(call.name, own_dtype(operand), I);
  const DType dtype = is_weak(call.given[0]) ? call.dtype : own_dtype(call.given[0]);
  const DType working = unsigned_dtype(dtype);
  const auto width = static_cast<int>(8 * itemsize(dtype));
  const Array bits = convert(call.name, operand_array(call, 0, dtype), working);
  const Array count = convert(call.name, operand_array(call, 1, own_dtype(call.given[1])), working);
  const Array places = (leftwards ? count : -count) & (width - 1);
  return convert(call.name, (bits << places) | (bits >> (width - places)), dtype);
}

}  // namespace

Array applied(Primitive primitive, const Array& x) {
  return engine::apply(primitive, std::array<Operand, 1>{x}, x.shape(), x.device());
}

Array applied(Primitive primitive, const Array& x, const Array& y) {
  return engine::apply(primitive, std::array<Operand, 2>{x, y}, x.shape(), x.device());
}

Array operand_array(const Call& call, std::size_t position, DType dtype) {
  const Operand& operand = call.operands[position];
  if (operand.is_array()) return convert(call.name, operand.array(), dtype);
  return engine::fill({}, {}, convert(call.name, operand.scalar(), dtype), call.device);
}

Array magnitude(const Array& x) {
  return is_signed_integer(x.dtype()) ? abs(x).astype(unsigned_dtype(x.dtype())) : abs(x);
}

Array formulas::bitwise_count(const Call& call) {
  check_kind(call.name, call.dtype, I);
  return convert(call.name, call.apply(Primitive::BitCount, {primitive<Primitive::Abs>(call)}), uint8);
}

Array formulas::cbrt(const Call& call) {
  if (!is_complex(call.dtype)) return primitive<Primitive::Cbrt>(call);
  const Array length = strida::cbrt(primitive<Primitive::Abs>(call));
  const Array angle = atan2(primitive<Primitive::Imag>(call), primitive<Primitive::Real>(call)) / 3;
  return call.apply(Primitive::MakeComplex, {length * cos(angle), where(angle == 0, angle, length * sin(angle))});
}

Array formulas::deg2rad(const Call& call) {
  return by_formula(call, [](const Array& x) { return x * (std::numbers::pi / 180); });
}

Array formulas::rad2deg(const Call& call) {
  return by_formula(call, [](const Array& x) { return x * (180 / std::numbers::pi); });
}

Array formulas::divide_no_nan(const Call& call) {
  // Dividing by zero, even unseen, would make the gradient NaN.
  return by_formula<(F | C)>(call,
                             [](const Array& x, const Array& y) { return where(y == 0, 0, x / where(y == 0, 1, y)); });
}

Array formulas::fabs(const Call& call) {
  check_kind(call.name, call.dtype, F);
  return primitive<Primitive::Abs>(call);
}

Array formulas::float_power(const Call& call) {
  const DType dtype = is_complex(call.dtype) ? complex128 : float64;
  Array holder;
  const Array base = operand_array(call, 0, dtype);
  const Operand exponent = convert(call.name, call.given[1], dtype, holder);
  // `pow` takes the number 0.5 as a square root, which differs at -0 and -inf. NumPy's `float_power` does not.
  if (!exponent.is_array() && exponent.scalar().to<std::complex<double>>() == 0.5) {
    return pow(base, engine::fill({}, {}, exponent.scalar(), call.device));
  }
  return pow(base, exponent);
}

Array formulas::fmax(const Call& call) {
  return by_formula < B | I | F | C > (call, [](const Array& x, const Array& y) {
                                    return is_exact(x.dtype()) ? maximum(x, y) : where((x >= y) | isnan(y), x, y);
                                  });
}

Array formulas::fmin(const Call& call) {
  return by_formula < B | I | F | C > (call, [](const Array& x, const Array& y) {
                                    return is_exact(x.dtype()) ? minimum(x, y) : where((x <= y) | isnan(y), x, y);
                                  });
}

Array formulas::heaviside(const Call& call) {
  return by_formula(call, [](const Array& x, const Array& y) { return where(x == 0, y, maximum(sign(x), 0)); });
}

Array formulas::lcm(const Call& call) {
  return by_formula<I>(call, [](const Array& x, const Array& y) {
    return floor_divide(magnitude(x), magnitude(gcd(x, y))) * magnitude(y);
  });
}

Array formulas::ldexp(const Call& call) {
  const DType exponent = own_dtype(call.given[1]);
  if (!is_exact(exponent) || (exponent == uint64 && !is_weak(call.given[1]))) {
    fail<TypeError>("{}: the exponent must be an integer that int64 holds, but has dtype {}", call.name, exponent);
  }
  // As in NumPy, a weak integer beside an integer array takes the narrowest floating-point dtype.
  const bool adapts =
      is_weak(call.given[0]) && is_exact(own_dtype(call.given[0])) && !is_weak(call.given[1]) && is_integer(exponent);
  const DType given = adapts ? float16 : own_dtype(call.given[0]);
  check_kind(call.name, given, B | I | F);
  const DType dtype = is_exact(given) ? promote_types(given, float16) : given;
  const Array x = convert(call.name, operand_array(call, 0, dtype), accumulator(dtype));
  return convert(call.name, call.apply(Primitive::Ldexp, {x, operand_array(call, 1, x.dtype())}), dtype);
}

Array formulas::logaddexp(const Call& call) {
  return by_formula(call, [](const Array& x, const Array& y) {
    return gradients::differentiated_as("logaddexp", maximum(x, y) + log1p(exp(-distance(x, y))),
                                        [&] { return gradients::logaddexp_model(x, y, 1); });
  });
}

Array formulas::logaddexp2(const Call& call) {
  return by_formula(call, [](const Array& x, const Array& y) {
    const Array value = maximum(x, y) + where(x == y, 1, std::numbers::log2e * log1p(exp2(-abs(x - y))));
    return gradients::differentiated_as("logaddexp2", value,
                                        [&] { return gradients::logaddexp_model(x, y, std::numbers::ln2); });
  });
}

Array formulas::maxmag(const Call& call) {
  return by_formula < B | I | F | C > (call, [](const Array& x, const Array& y) {
                                    return where((magnitude(x) > magnitude(y)) | isnan(x), x, y);
                                  });
}

Array formulas::minmag(const Call& call) {
  return by_formula < B | I | F | C > (call, [](const Array& x, const Array& y) {
                                    return where((magnitude(x) < magnitude(y)) | isnan(x), x, y);
                                  });
}

Array formulas::nextafter(const Call& call) {
  return by_formula(call, [&](const Array& x, const Array& y) {
    const Array next = call.apply(Primitive::NextAfter, {x, y});
    return is_half(call.dtype) ? where(x == y, y, next_half(x, next, call.dtype)) : next;
  });
}

Array formulas::relative_error(const Call& call) {
  return by_formula(call, [](const Array& x, const Array& y) {
    // Halving is exact for numbers so large that their sum overflows.
    const Array overflows = isinf(abs(x) + abs(y));
    const Array a = where(overflows, x * 0.5, x);
    const Array b = where(overflows, y * 0.5, y);
    return where(a == b, 0, abs(a - b) / where(a == b, 1, abs(a) + abs(b)));
  });
}

Array formulas::rotl(const Call& call) { return rotated(call, true); }
Array formulas::rotr(const Call& call) { return rotated(call, false); }

Array formulas::round_half_away(const Call& call) {
  return by_formula < B | I | F > (call, [](const Array& x) {
                                // Adding a half first would round the number just below a half up.
                                const Array whole = trunc(x);
                                return is_exact(x.dtype()) ? whole
                                                           : where(abs(x - whole) >= 0.5, whole + sign(x), whole);
                              });
}

Array formulas::rsqrt(const Call& call) {
  return by_formula < F | C > (call, [](const Array& x) { return 1 / sqrt(x); });
}

Array formulas::sinc(const Call& call) {
  return by_formula < F | C > (call, [](const Array& x) { return sine_over_angle(std::numbers::pi * x); });
}

Array formulas::sinc_unnormalized(const Call& call) { return by_formula < F | C > (call, sine_over_angle); }

Array formulas::spacing(const Call& call) {
  check_kind(call.name, call.dtype, F);
  const Array x = operand_array(call, 0, call.dtype);
  // NumPy steps away from zero, except in float16, where it steps upwards.
  if (call.dtype == float16)
    return where(isinf(x), std::numeric_limits<double>::quiet_NaN(), strida::nextafter(x, infinity) - x);
  const Array step = strida::nextafter(abs(x), infinity) - abs(x);
  return where(x < 0, -step, step);
}

Array formulas::trunc_divide(const Call& call) {
  return by_formula < I | F > (call, [](const Array& x, const Array& y) {
                            return is_exact(x.dtype()) ? floor_divide(x - fmod(x, y), y)
                                                       : copysign(floor_divide(abs(x), abs(y)), x / y);
                          });
}

}  // namespace strida::ops
