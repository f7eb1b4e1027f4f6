// What the bodies of elementwise functions share, and the bodies that formulas.cpp composes from other functions.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>

#include "core/fail.hpp"
#include "ops/composing.hpp"
#include "ops/ufunc.hpp"

namespace strida::ops {

/// Refuses a dtype that is not of these `dtype_kinds`.
inline void check_kind(std::string_view name, DType dtype, unsigned kinds) {
  if ((kind_bit(dtype) & kinds) == 0) fail<TypeError>("{}: not defined for {}", name, dtype);
}

template <Primitive P>
Array primitive(const Call& call) {
  check_kind(call.name, call.dtype, info(P).kinds);
  return engine::apply(P, call.operands, call.shape, call.device);
}

/// Applies a primitive to one array.
Array applied(Primitive primitive, const Array& x);
/// The same for two of one shape, dtype and device.
Array applied(Primitive primitive, const Array& x, const Array& y);

/// An operand as an array of `dtype`. A number becomes a 0-d one on the call's device.
Array operand_array(const Call& call, std::size_t position, DType dtype);

/// Applies `formula` to the one or two operands, which must be of `kinds`. Half types are computed in float32, and
/// rounded once.
template <unsigned kinds = dtype_kinds::F, class Formula>
Array by_formula(const Call& call, Formula formula) try {
  check_kind(call.name, call.dtype, kinds);
  const auto operand = [&](std::size_t position) { return operand_array(call, position, accumulator(call.dtype)); };
  if constexpr (std::invocable<Formula, Array>) {
    return convert(call.name, formula(operand(0)), call.dtype);
  } else {
    return convert(call.name, formula(operand(0), operand(1)), call.dtype);
  }
} catch (...) {
  rethrow_as(call.name);
}

/// `abs(x)`, which for signed integers is unsigned, so that the lowest value has one too.
Array magnitude(const Array& x);

namespace formulas {

Array bitwise_count(const Call& call);
Array cbrt(const Call& call);
Array deg2rad(const Call& call);
Array divide_no_nan(const Call& call);
Array fabs(const Call& call);
Array float_power(const Call& call);
Array fmax(const Call& call);
Array fmin(const Call& call);
Array heaviside(const Call& call);
Array lcm(const Call& call);
Array ldexp(const Call& call);
Array logaddexp(const Call& call);
Array logaddexp2(const Call& call);
Array maxmag(const Call& call);
Array minmag(const Call& call);
Array nextafter(const Call& call);
Array rad2deg(const Call& call);
Array relative_error(const Call& call);
Array rotl(const Call& call);
Array rotr(const Call& call);
Array round_half_away(const Call& call);
Array rsqrt(const Call& call);
Array sinc(const Call& call);
Array sinc_unnormalized(const Call& call);
Array spacing(const Call& call);
Array trunc_divide(const Call& call);

}  // namespace formulas

}  // namespace strida::ops

// These define the public function for a table's row, by its arity.
#define STRIDA_FUNCTION_1(function, row) \
  strida::Array function(Operand x) { return ops::evaluate(row, {&x, 1}); }
#define STRIDA_FUNCTION_2(function, row) \
  strida::Array function(Operand x1, Operand x2) { return ops::evaluate(row, std::array{x1, x2}); }
#define STRIDA_FUNCTION_3(function, row) \
  strida::Array function(Operand x1, Operand x2, Operand x3) { return ops::evaluate(row, std::array{x1, x2, x3}); }
