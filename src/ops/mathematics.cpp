// Decimal rounding, the parts of numbers and polynomials, as elementwise expressions.
#include "strida/mathematics.hpp"

#include <cmath>
#include <numbers>

#include "ops/bodies.hpp"
#include "ops/checks.hpp"
#include "strida/conversion.hpp"
#include "strida/creation.hpp"
#include "strida/indexing.hpp"
#include "strida/operators.hpp"

namespace strida {

using namespace ops;

namespace {

/// Scales, rounds and scales back as NumPy does, so that the two agree to the last bit.
Array round_real(const Array& x, std::int64_t decimals) {
  double factor = 1;
  for (std::int64_t rest = decimals; rest != 0 && std::isfinite(factor); rest += rest < 0 ? 1 : -1) factor *= 10;
  return decimals < 0 ? rint(x / factor) * factor : rint(x * factor) / factor;
}

/// `x` in the dtype that a real function such as `exp` would compute it in.
Array as_floating(std::string_view name, const Array& x) {
  check_kind(name, x.dtype(), ~dtype_kinds::C);
  return is_exact(x.dtype()) ? convert(name, x, promote_types(x.dtype(), float16)) : x;
}

}  // namespace

Array round(const Array& x, const RoundOptions& options) try {
  const std::int64_t decimals = options.decimals;
  if (decimals == 0 || (decimals > 0 && is_integer(x.dtype()))) return round(x);
  check_kind("round", x.dtype(), ~dtype_kinds::B);
  if (!is_complex(x.dtype())) return convert("round", round_real(x, decimals), x.dtype());
  return applied(Primitive::MakeComplex, round_real(deferred_component(Primitive::Real, x), decimals),
                 round_real(deferred_component(Primitive::Imag, x), decimals));
} catch (...) {
  rethrow_as("round");
}

DivmodResult divmod(Operand x1, Operand x2) try { return {floor_divide(x1, x2), remainder(x1, x2)}; } catch (...) {
  rethrow_as("divmod");
}

ModfResult modf(const Array& x) {
  const Array value = as_floating("modf", x);
  const Array integral = trunc(value);
  return {copysign(where(isinf(value), 0, value - integral), value), integral};
}

FrexpResult frexp(const Array& x) {
  const Array value = as_floating("frexp", x);
  const Array exponent = applied(Primitive::Exponent, value);
  return {applied(Primitive::Ldexp, value, -exponent), convert("frexp", exponent, int32)};
}

Array angle(const Array& z, const AngleOptions& options) {
  const Array radians = is_complex(z.dtype())
                            ? atan2(deferred_component(Primitive::Imag, z), deferred_component(Primitive::Real, z))
                            : atan2(0, z);
  return options.deg ? radians * (180 / std::numbers::pi) : radians;
}

Array isreal(const Array& x) { return !iscomplex(x); }

Array iscomplex(const Array& x) {
  return is_complex(x.dtype()) ? deferred_component(Primitive::Imag, x) != 0 : zeros_like(x, {.dtype = bool_});
}

Array polyval(const Array& coefficients, const Array& x) try {
  if (coefficients.ndim() == 0) fail<TypeError>("polyval: needs a sequence of coefficients, but got a 0-d array");
  check_same_device("polyval", coefficients.device(), x.device());
  Array value = zeros_like(x);
  for (std::int64_t i = 0; i < coefficients.shape(0); ++i)
    value = value * x + index(coefficients, std::array<Index, 1>{i});
  return value;
} catch (...) {
  rethrow_as("polyval");
}

}  // namespace strida
