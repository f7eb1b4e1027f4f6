// The bodies of the elementwise functions, and the functions and Ufuncs made from their table.
#include "strida/elementwise.hpp"

#include <algorithm>
#include <array>

#include "ops/bodies.hpp"
#include "ops/checks.hpp"
#include "ops/gradients/formulas.hpp"
#include "ops/promotion.hpp"
#include "ops/ufunc.hpp"
#include "strida/conversion.hpp"
#include "strida/print.hpp"
#include "strida/reductions.hpp"

namespace strida {

namespace ops {

namespace {

using detail::UfuncRow;
using enum Primitive;

/// A copy of the first operand.
Array identity(const Call& call) {
  if (!call.operands[0].is_array()) return call.fill(call.operands[0].scalar());
  const Array& x = call.operands[0].array();
  return engine::cast(x, call.dtype, strides_like(x.shape(), x.strides()));
}

template <Primitive P>
Array or_on_bool(const Call& call) {
  return call.dtype == bool_ ? primitive<BitwiseOr>(call) : primitive<P>(call);
}

template <Primitive P>
Array and_on_bool(const Call& call) {
  return call.dtype == bool_ ? primitive<BitwiseAnd>(call) : primitive<P>(call);
}

template <Primitive P>
Array same_on_bool(const Call& call) {
  return call.dtype == bool_ ? identity(call) : primitive<P>(call);
}

template <Primitive P>
Array same_on_exact(const Call& call) {
  return is_exact(call.dtype) ? identity(call) : primitive<P>(call);
}

template <Primitive P>
Array false_on_exact(const Call& call) {
  return is_exact(call.dtype) ? call.fill(Scalar::typed(false)) : primitive<P>(call);
}

template <Primitive P>
Array true_on_exact(const Call& call) {
  return is_exact(call.dtype) ? call.fill(Scalar::typed(true)) : primitive<P>(call);
}

Array squared(const Call& call) { return call.apply(Multiply, {call.operands[0], call.operands[0]}); }

Array inverse(const Call& call) {
  const Operand& x = call.operands[0];
  const Scalar one = Scalar(1).astype(call.dtype);
  if (!is_integer(call.dtype)) return call.apply(Divide, {one, x});
  const Array is_unit = call.apply(Equal, {call.apply(Abs, {x}), one});
  return call.apply(Where, {is_unit, x, Scalar(0).astype(call.dtype)});
}

void check_integer_exponent(const Call& call) {
  const Operand& exponent = call.given[1];
  if (!is_signed_integer(own_dtype(exponent)) || element_count(call.shape) == 0) return;
  const Scalar lowest = exponent.is_array() ? min(exponent.array()).item() : exponent.scalar();
  if (lowest.to<std::int64_t>() < 0) {
    fail<ValueError>("{}: integers to negative integer powers are not allowed, got the exponent {}", call.name,
                     to_string(lowest));
  }
}

Array power(const Call& call) {
  if (is_integer(call.dtype)) check_integer_exponent(call);
  if (!call.operands[1].is_array()) {
    const auto exponent = call.operands[1].scalar().to<std::complex<double>>();
    if (exponent == 2.0) return squared(call);
    if (exponent == 1.0) return identity(call);
    if (exponent == 0.5) return call.apply(Sqrt, {call.operands[0]});
    if (exponent == -1.0) return inverse(call);
  }
  return primitive<Pow>(call);
}

Array nearest(const Call& call) {
  if (!is_complex(call.dtype)) return primitive<Rint>(call);
  return call.apply(MakeComplex, {rint(primitive<Real>(call)), rint(primitive<Imag>(call))});
}

Array rounded(const Call& call) {
  if (call.dtype == bool_) return convert(call.name, identity(call), float16);
  return is_integer(call.dtype) ? identity(call) : nearest(call);
}

Array conjugate(const Call& call) { return is_complex(call.dtype) ? primitive<Conj>(call) : identity(call); }

/// A view of the real (0) or imaginary (1) parts of complex elements.
Array component(const Array& x, int which) {
  Layout layout = engine::layout(x);
  for (std::int64_t& stride : layout.strides) stride *= 2;
  layout.offset = 2 * layout.offset + which;
  return engine::view_as(x, layout, real_dtype(x.dtype()));
}

Array first_as_array(const Call& call) {
  return call.given[0].is_array() ? call.given[0].array()
                                  : call.fill(convert(call.name, call.given[0].scalar(), call.dtype));
}

Array real_part(const Call& call) {
  return is_complex(call.dtype) ? component(first_as_array(call), 0) : first_as_array(call);
}

Array imaginary_part(const Call& call) {
  if (is_complex(call.dtype)) return component(first_as_array(call), 1);
  const Array zeros = call.fill(Scalar(0).astype(call.dtype));
  return engine::view(zeros, engine::layout(zeros), /*writable=*/false);
}

/// What a comparison gives when its left operand is below its right one, or above it.
bool outcome(Primitive comparison, bool left_is_below) {
  return comparison == NotEqual || (comparison != Equal && left_is_below);
}

bool is_out_of_range(const Operand& operand, DType dtype) {
  return is_integer(dtype) && is_weak(operand) && is_weak_integer(operand.scalar()) && !fits(operand.scalar(), dtype);
}

/// Answers without reading an array, as a number outside a dtype's range lies to one side of all its values.
bool compare_out_of_range(Primitive comparison, const Operand& left, const Operand& right) {
  const auto value = [](const Operand& operand) -> long double {
    if (operand.is_array()) return 0;
    const Scalar& number = operand.scalar();
    if (number.is_big_integer()) return number.to<double>() * (1 + 0x1p-60L);  // never equal to a 64-bit value
    if (number.dtype() == uint64) return number.to<std::uint64_t>();
    return number.to<std::int64_t>();
  };
  if (value(left) == value(right)) return comparison == Equal || comparison == LessEqual;
  return outcome(comparison, value(left) < value(right));
}

Array compare_as(const Call& call, Primitive comparison, const Operand& left, const Operand& right, DType dtype) {
  Array left_holder;
  Array right_holder;
  return call.apply(comparison,
                    {convert(call.name, left, dtype, left_holder), convert(call.name, right, dtype, right_holder)});
}

Array compare_exactly(const Call& call, Primitive comparison, const Operand& left, const Operand& right) {
  if (is_out_of_range(left, call.dtype) || is_out_of_range(right, call.dtype)) {
    return call.fill(Scalar::typed(compare_out_of_range(comparison, left, right)));
  }
  if (call.dtype == float64 && is_integer(own_dtype(left)) && is_integer(own_dtype(right))) {
    // A signed integer and a uint64, which would round in the dtype that they promote to.
    const bool left_is_signed = is_signed_integer(own_dtype(left));
    const Operand& signed_one = left_is_signed ? left : right;
    const Array negative = compare_as(call, Less, signed_one, 0, own_dtype(signed_one));
    return call.apply(Where, {negative, Scalar::typed(outcome(comparison, left_is_signed)),
                              compare_as(call, comparison, left, right, uint64)});
  }
  return compare_as(call, comparison, left, right, call.dtype);
}

template <Primitive P>
Array compare(const Call& call) {
  return compare_exactly(call, P, call.given[0], call.given[1]);
}

template <Primitive P>
Array compare_swapped(const Call& call) {
  return compare_exactly(call, P, call.given[1], call.given[0]);
}

Array select(const Call& call) {
  const DType dtype = common_dtype(call.given.subspan(1));
  std::array<Array, 3> holders;
  return call.apply(Where, {convert(call.name, call.given[0], bool_, holders[0]),
                            convert(call.name, call.given[1], dtype, holders[1]),
                            convert(call.name, call.given[2], dtype, holders[2])});
}

/// One side of `clip`. A weak integer beyond the dtype's range on that side limits nothing.
template <Body Limit, int Side>
Array limited(const Call& call, const Operand& x, const Operand& bound) {
  const bool idle = is_out_of_range(bound, call.dtype) && bound.scalar().to<double>() * Side > 0;
  std::array<Array, 2> holders;
  const Operand value = convert(call.name, x, call.dtype, holders[0]);
  const std::array<Operand, 2> operands = {value, idle ? value : convert(call.name, bound, call.dtype, holders[1])};
  return Limit({call.name, operands, operands, call.dtype, call.shape, call.device});
}

Array at_least(const Call& call) { return limited<or_on_bool<Maximum>, -1>(call, call.given[0], call.given[1]); }
Array at_most(const Call& call) { return limited<and_on_bool<Minimum>, 1>(call, call.given[0], call.given[1]); }
Array between(const Call& call) { return limited<and_on_bool<Minimum>, 1>(call, at_least(call), call.given[2]); }

template <Body Limits, bool HasMin>
Array clip_by(const Call& call) {
  tracing::Step step("clip", call.given);
  return gradients::record_clip(step, Limits(call), call.given, HasMin);
}

constexpr Body raised = clip_by<at_least, true>;
constexpr Body lowered = clip_by<at_most, false>;
constexpr Body clipped = clip_by<between, true>;

namespace rows {
#define STRIDA_UFUNC(name, arity, promotion, body, doc) \
  constexpr UfuncRow name = {#name, arity, Promotion::promotion, ops::body, doc};
#include "ops/elementwise.def"
#undef STRIDA_UFUNC
}  // namespace rows

constexpr std::array table = {
#define STRIDA_UFUNC(name, arity, promotion, body, doc) Ufunc(rows::name),
#include "ops/elementwise.def"
#undef STRIDA_UFUNC
};

}  // namespace

}  // namespace ops

std::span<const Ufunc> ufuncs() noexcept { return ops::table; }

const Ufunc* find_ufunc(std::string_view name) noexcept {
  const auto* found = std::ranges::find(ops::table, name, &Ufunc::name);
  return found != ops::table.end() ? found : nullptr;
}

Array clip(Operand x, const ClipOptions& options) {
  using ops::Promotion;
  if (options.min && options.max) return clip(x, *options.min, *options.max);
  if (options.min) return ops::evaluate({"clip", 2, Promotion::Own, ops::raised}, std::array{x, *options.min});
  if (options.max) return ops::evaluate({"clip", 2, Promotion::Own, ops::lowered}, std::array{x, *options.max});
  return ops::evaluate({"clip", 1, Promotion::NotBool, ops::identity}, {&x, 1});
}

}  // namespace strida

// The qualified names make a row that has no declaration in the public header an error.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the header has NumPy's names
#define STRIDA_UFUNC(name, arity, promotion, body, doc) STRIDA_FUNCTION_##arity(strida::name, ops::rows::name)
#include "ops/elementwise.def"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
