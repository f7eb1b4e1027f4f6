// Operators on arrays. They mean what Python's do: `/` is true division, and `%` takes the divisor's sign.
#pragma once

#include <concepts>
#include <type_traits>

#include "strida/array.hpp"
#include "strida/elementwise.hpp"

namespace strida {

namespace detail {

template <class T>
concept Number = Element<T> || std::same_as<T, Scalar> || std::same_as<T, Operand>;

/// Two arrays, or an array and a number. The operators leave every other pair of types alone.
/// It is not a concept, which Clang would take seconds to expand when it ranks `==` against its reversed form.
template <class Left, class Right>
inline constexpr bool are_operands =
    (std::derived_from<Left, Array> && (std::derived_from<Right, Array> || Number<Right>)) ||
    (Number<Left> && std::derived_from<Right, Array>);

/// C++ keeps a temporary until its statement ends, and a write in that statement would have to preserve its value.
/// Letting go of it at once lets `u[part] = 2 * u[part] + v` run in place.
template <class Argument>
void release_if_temporary([[maybe_unused]] std::remove_reference_t<Argument>& argument) noexcept {
  if constexpr (std::same_as<Argument, Array>) argument = Array();
}

}  // namespace detail

#define STRIDA_UNARY_OPERATOR(symbol, function)                      \
  template <class Argument>                                          \
    requires std::derived_from<std::remove_cvref_t<Argument>, Array> \
  Array operator symbol(Argument&& x) {                              \
    Array result = function(x);                                      \
    detail::release_if_temporary<Argument>(x);                       \
    return result;                                                   \
  }

#define STRIDA_OPERATOR(symbol, function)                                                \
  template <class Left, class Right>                                                     \
    requires detail::are_operands<std::remove_cvref_t<Left>, std::remove_cvref_t<Right>> \
  Array operator symbol(Left&& left, Right&& right) {                                    \
    Array result = function(left, right);                                                \
    detail::release_if_temporary<Left>(left);                                            \
    detail::release_if_temporary<Right>(right);                                          \
    return result;                                                                       \
  }

STRIDA_UNARY_OPERATOR(+, positive)
STRIDA_UNARY_OPERATOR(-, negative)
STRIDA_UNARY_OPERATOR(~, bitwise_invert)
STRIDA_UNARY_OPERATOR(!, logical_not)

STRIDA_OPERATOR(+, add)
STRIDA_OPERATOR(-, subtract)
STRIDA_OPERATOR(*, multiply)
STRIDA_OPERATOR(/, divide)
STRIDA_OPERATOR(%, remainder)
STRIDA_OPERATOR(&, bitwise_and)
STRIDA_OPERATOR(|, bitwise_or)
STRIDA_OPERATOR(^, bitwise_xor)
STRIDA_OPERATOR(<<, bitwise_left_shift)
STRIDA_OPERATOR(>>, bitwise_right_shift)
STRIDA_OPERATOR(==, equal)
STRIDA_OPERATOR(!=, not_equal)
STRIDA_OPERATOR(<, less)
STRIDA_OPERATOR(<=, less_equal)
STRIDA_OPERATOR(>, greater)
STRIDA_OPERATOR(>=, greater_equal)

#undef STRIDA_UNARY_OPERATOR
#undef STRIDA_OPERATOR

}  // namespace strida
