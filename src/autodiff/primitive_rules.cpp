#include "autodiff/primitive_rules.hpp"

#include <array>
#include <numbers>
#include <optional>
#include <vector>

#include "autodiff/special_derivatives.hpp"
#include "engine/engine.hpp"
#include "strida/operators.hpp"
#include "strida/special.hpp"

namespace strida::autodiff {
namespace {

// The operands, and then the result.
constexpr std::size_t result_slot = max_arity;
constexpr std::size_t slot_count = max_arity + 1;

// Bits for the slots that a derivative reads. Only those are saved.
enum Reads : std::uint8_t { Nothing = 0, A = 1, B = 2, C = 4, Y = 8 };

// What a step keeps of one slot.
struct Slot {
  std::optional<std::size_t> saved;
  Scalar constant;
};

// A primitive's operands `a`, `b` and `c`, its result `y`, and the result's gradient `g`.
class Terms {
 public:
  Terms(const tracing::Backward& pass, const std::array<Slot, slot_count>& slots)
      : g(pass.gradient()), pass_(pass), slots_(slots) {}

  Array a() const { return at(0); }
  Array b() const { return at(1); }
  Array c() const { return at(2); }
  Array y() const { return at(result_slot); }
  /// An operand's value if it is a plain number, which is cheaper to compute with than the 0-d array above.
  const Scalar* number(std::size_t slot) const { return slots_[slot].saved ? nullptr : &slots_[slot].constant; }
  Array times(std::size_t slot) const { return number(slot) != nullptr ? g * *number(slot) : g * at(slot); }

  const Array g;

 private:
  Array at(std::size_t slot) const {
    const auto& [saved, constant] = slots_[slot];
    return saved ? pass_.saved(*saved) : engine::fill({}, {}, constant, g.device());
  }

  const tracing::Backward& pass_;
  const std::array<Slot, slot_count>& slots_;
};

/// The gradient of one operand. With no formula there is no rule.
struct Derivative {
  unsigned reads = Nothing;
  Array (*formula)(const Terms&) = nullptr;
  bool is_zero = false;
};
using Derivatives = std::array<Derivative, max_arity>;
constexpr Derivative zero = {.is_zero = true};
constexpr Derivative none = {};

constexpr double ln2 = std::numbers::ln2;
constexpr double ln10 = std::numbers::ln10;
constexpr double two_over_root_pi = 2 * std::numbers::inv_sqrtpi;

Array divided(const Terms& t) { return t.number(1) != nullptr ? t.g / *t.number(1) : t.g / t.b(); }

// A tie is shared equally, and a NaN takes it all.
Array if_chosen(const Terms& t, const Array& own, const Array& other, const Array& wins) {
  return where(wins | isnan(own), t.g, where(own == other, t.g / 2, 0));
}

Array power_by_base(const Terms& t) {
  const Scalar* const exponent = t.number(1);
  if (exponent == nullptr) return t.g * t.b() * pow(t.a(), where((t.b() == 0) & isinf(1 / t.a()), 1, t.b() - 1));
  const auto value = exponent->to<double>();
  return value == 0 ? t.g * 0 : t.g * value * pow(t.a(), value - 1);
}

// The whole number of times that the divisor was taken away.
Array by_divisor(const Terms& t) { return -t.g * round((t.a() - t.y()) / t.b()); }

// Dividing twice stays in range where the squared length would not.
Array over_squared_length(const Terms& t, const Array& side) {
  const Array size = hypot(t.a(), t.b());
  const Array length = where(size == 0, 1, size);
  return t.g * (side / length / length);
}

Array along_side(const Terms& t, const Array& side) { return t.g * (side / where(t.y() == 0, 1, t.y())); }

Array times_standard_draw(const Terms& t, Primitive sampler) {
  const Array counters = t.a();
  const Array key = t.b();
  const Operand held_key = t.number(1) != nullptr ? Operand(*t.number(1)) : Operand(key);
  const std::array<Operand, 3> operands = {counters, held_key, Scalar(1).astype(t.g.dtype())};
  return t.g * engine::apply(sampler, operands, t.g.shape(), t.g.device());
}

#define D(reads, expression)                                  \
  Derivative {                                                \
    reads, [](const Terms& t) -> Array { return expression; } \
  }

// There is no default case, so the compiler asks for the rule of each new primitive.
Derivatives derivatives_of(Primitive primitive) {
  using enum Primitive;
  switch (primitive) {
    case Negative:
      return {D(Nothing, -t.g)};
    case Abs:
      return {D(A, t.g * sign(t.a()))};
    case Sqrt:
      return {D(Y, t.g / (2 * t.y()))};
    case Cbrt:
      return {D(Y, t.g / (3 * square(t.y())))};
    case Exp:
      return {D(Y, t.g * t.y())};
    case Exp2:
      return {D(Y, t.g * t.y() * ln2)};
    case Exp10:
      return {D(Y, t.g * t.y() * ln10)};
    case Expm1:
      return {D(A, t.g * exp(t.a()))};
    case Log:
      return {D(A, t.g / t.a())};
    case Log2:
      return {D(A, t.g / (t.a() * ln2))};
    case Log10:
      return {D(A, t.g / (t.a() * ln10))};
    case Log1p:
      return {D(A, t.g / (1 + t.a()))};
    case Sin:
      return {D(A, t.g * cos(t.a()))};
    case Cos:
      return {D(A, -t.g * sin(t.a()))};
    case Tan:
      return {D(Y, t.g * (1 + square(t.y())))};
    case Asin:
      return {D(A, t.g / sqrt((1 - t.a()) * (1 + t.a())))};
    case Acos:
      return {D(A, -t.g / sqrt((1 - t.a()) * (1 + t.a())))};
    case Atan:
      return {D(A, t.g / (1 + square(t.a())))};
    case Sinh:
      return {D(A, t.g * cosh(t.a()))};
    case Cosh:
      return {D(A, t.g * sinh(t.a()))};
    case Tanh:
      return {D(Y, t.g * ((1 - t.y()) * (1 + t.y())))};
    case Asinh:
      return {D(A, t.g / hypot(t.a(), 1))};
    case Acosh:
      return {D(A, t.g / (sqrt(t.a() - 1) * sqrt(t.a() + 1)))};
    case Atanh:
      return {D(A, t.g / ((1 - t.a()) * (1 + t.a())))};

    case Add:
      return {D(Nothing, t.g), D(Nothing, t.g)};
    case Subtract:
      return {D(Nothing, t.g), D(Nothing, -t.g)};
    case Multiply:
      return {D(B, t.times(1)), D(A, t.times(0))};
    case Divide:
      return {D(B, divided(t)), D(B | Y, -divided(t) * t.y())};
    case Remainder:
    case Fmod:
    case IeeeRemainder:
      return {D(Nothing, t.g), D(A | B | Y, by_divisor(t))};
    case Pow:
      return {D(A | B, power_by_base(t)), D(A | Y, t.g * t.y() * log(where(t.a() == 0, 1, t.a())))};
    case Maximum:
      return {D(A | B, if_chosen(t, t.a(), t.b(), t.a() > t.b())), D(A | B, if_chosen(t, t.b(), t.a(), t.b() > t.a()))};
    case Minimum:
      return {D(A | B, if_chosen(t, t.a(), t.b(), t.a() < t.b())), D(A | B, if_chosen(t, t.b(), t.a(), t.b() < t.a()))};
    case Atan2:
      return {D(A | B, over_squared_length(t, t.b())), D(A | B, over_squared_length(t, -t.a()))};
    case Hypot:
      return {D(A | Y, along_side(t, t.a())), D(B | Y, along_side(t, t.b()))};
    case CopySign:
      return {D(A | B, where(signbit(t.a()) == signbit(t.b()), t.g, -t.g)), zero};
    case Ldexp:
      return {D(B, ldexp(t.g, t.b().astype(int64))), zero};
    case NextAfter:
      return {D(Nothing, t.g), zero};
    case Where:
      return {none, D(A, where(t.a(), t.g, 0)), D(A, where(t.a(), 0, t.g))};

    case Erf:
      return {D(A, t.g * two_over_root_pi * exp(-square(t.a())))};
    case Erfc:
      return {D(A, t.g * -two_over_root_pi * exp(-square(t.a())))};
    case Erfcx:
      return {D(A | Y, t.g * erfcx_slope(t.a(), t.y()))};
    case ErfInv:
      return {D(Y, t.g / two_over_root_pi * exp(square(t.y())))};
    case ErfcInv:
      return {D(Y, t.g / -two_over_root_pi * exp(square(t.y())))};
    case Ndtr:
      return {D(A, t.g * (std::numbers::inv_sqrtpi / std::numbers::sqrt2) * exp(square(t.a()) / -2))};
    case Gamma:
      return {D(A | Y, t.g * t.y() * special::digamma(t.a()))};
    case LogGamma:
      return {D(A, t.g * special::digamma(t.a()))};
    case Digamma:
      return {D(A, t.g * trigamma(t.a()))};
    case BesselI0:
      return {D(A, t.g * bessel_i1(t.a()))};
    case BetaLn:
      return {D(A | B, t.g * (special::digamma(t.a()) - special::digamma(t.a() + t.b()))),
              D(A | B, t.g * (special::digamma(t.b()) - special::digamma(t.a() + t.b())))};
    // By their shape parameters, these three have no closed form.
    case GammaInc:
      return {none, D(A | B, t.g * gamma_density(t.a(), t.b()))};
    case GammaIncC:
      return {none, D(A | B, -t.g * gamma_density(t.a(), t.b()))};
    case BetaInc:
      return {none, none, D(A | B | C, t.g * beta_density(t.a(), t.b(), t.c()))};

    // The third operand scales a standard draw.
    case RandomUniform:
      return {none, none, D(A | B, times_standard_draw(t, RandomUniform))};
    case RandomNormal:
      return {none, none, D(A | B, times_standard_draw(t, RandomNormal))};
    case RandomExponential:
      return {none, none, D(A | B, times_standard_draw(t, RandomExponential))};

    // Constant between their jumps.
    case Sign:
    case Floor:
    case Ceil:
    case Trunc:
    case Rint:
    case FloorDivide:
    case Exponent:
      return {zero, zero};

    // These give or take integers, bools or complex numbers, or are drawn by rejection.
    case Invert:
    case IsNan:
    case IsInf:
    case IsFinite:
    case SignBit:
    case Equal:
    case NotEqual:
    case Less:
    case LessEqual:
    case BitwiseAnd:
    case BitwiseOr:
    case BitwiseXor:
    case LeftShift:
    case RightShift:
    case Gcd:
    case BitCount:
    case Real:
    case Imag:
    case Conj:
    case MakeComplex:
    case RandomInteger:
    case RandomGamma:
    case RandomPoisson:
    case RandomZipf:
    case RandomVonMises:
    case RandomBinomial:
    case RandomHypergeometric:
      break;
  }
  return {};
}

#undef D

}  // namespace

Array record_primitive(tracing::Step& step, Primitive primitive, std::span<const Operand> operands, Array result) {
  const Derivatives derivatives = derivatives_of(primitive);
  unsigned reads = Nothing;
  bool is_constant = true;
  for (std::size_t input = 0; input < operands.size(); ++input) {
    if (!step.traces(input) || derivatives[input].is_zero) continue;
    reads |= derivatives[input].reads;
    is_constant = false;
  }
  if (is_constant) return result;

  std::array<Slot, slot_count> slots;
  std::vector<Array> saved;
  for (std::size_t slot = 0; slot < operands.size(); ++slot) {
    if ((reads >> slot & 1U) == 0) continue;
    if (operands[slot].is_array()) {
      slots[slot].saved = saved.size();
      saved.push_back(operands[slot].array());
    } else {
      slots[slot].constant = operands[slot].scalar();
    }
  }
  slots[result_slot].saved = saved.size();
  step.finish({&result, 1}, saved, (reads & Y) != 0, [primitive, derivatives, slots](tracing::Backward& pass) {
    const Terms terms(pass, slots);
    for (std::size_t input = 0; input < static_cast<std::size_t>(info(primitive).arity); ++input) {
      if (!pass.needs(input) || derivatives[input].is_zero) continue;
      if (derivatives[input].formula == nullptr) pass.refuse(input);
      pass.give(input, derivatives[input].formula(terms));
    }
  });
  return result;
}

}  // namespace strida::autodiff
