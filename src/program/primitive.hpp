// The elementwise primitives and reductions that every back end implements.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "strida/dtype.hpp"

namespace strida {

enum class Primitive : std::uint8_t {
#define STRIDA_PRIMITIVE(enumerator, name, arity, kinds, result) enumerator,
#include "program/primitives.def"
#undef STRIDA_PRIMITIVE
};

inline constexpr int max_arity = 3;

/// Bits for the kinds of dtype, under the table's short names.
namespace dtype_kinds {
inline constexpr unsigned B = 1;
inline constexpr unsigned I = 2;
inline constexpr unsigned F = 4;
inline constexpr unsigned C = 8;
inline constexpr unsigned D = 16;
inline constexpr unsigned W = 32;
}  // namespace dtype_kinds

constexpr unsigned kind_bit(DType dtype) {
  using namespace dtype_kinds;
  return dtype == bool_ ? B : is_integer(dtype) ? I : is_floating(dtype) ? F : C;
}

constexpr bool is_half(DType dtype) { return dtype == float16 || dtype == bfloat16; }

/// The dtype of one component.
constexpr DType real_dtype(DType dtype) { return dtype == complex64 ? float32 : dtype == complex128 ? float64 : dtype; }

enum class ResultRule : std::uint8_t { Same, Bool, Real, Complex };

struct PrimitiveInfo {
  std::string_view name;
  int arity;
  unsigned kinds;
  ResultRule result;
};

inline constexpr auto primitive_table = [] {
  using namespace dtype_kinds;
  return std::array{
#define STRIDA_PRIMITIVE(enumerator, name, arity, kinds, result) PrimitiveInfo{#name, arity, kinds, ResultRule::result},
#include "program/primitives.def"
#undef STRIDA_PRIMITIVE
  };
}();

constexpr const PrimitiveInfo& info(Primitive primitive) {
  return primitive_table[static_cast<std::size_t>(primitive)];
}

constexpr bool accepts(Primitive primitive, DType operand) {
  using namespace dtype_kinds;
  const unsigned narrow_kind = operand == float64 ? D : operand == uint32 || operand == uint64 ? W : 0;
  return (info(primitive).kinds & (kind_bit(operand) | narrow_kind)) != 0;
}

constexpr bool is_draw(Primitive primitive) {
  return primitive >= Primitive::RandomUniform && primitive <= Primitive::RandomHypergeometric;
}

/// Whether it is a draw that loops for each element.
constexpr bool is_sampler(Primitive primitive) { return is_draw(primitive) && primitive >= Primitive::RandomGamma; }

/// The dtype of the operand at `position`, given that of the last.
constexpr DType operand_dtype(Primitive primitive, int position, DType last) {
  if (is_draw(primitive) && position < 2) return int64;
  return primitive == Primitive::Where && position == 0 ? bool_ : last;
}

constexpr DType result_dtype(Primitive primitive, DType operand) {
  switch (info(primitive).result) {
    case ResultRule::Bool:
      return bool_;
    case ResultRule::Real:
      return real_dtype(operand);
    case ResultRule::Complex:
      return operand == float64 ? complex128 : complex64;
    case ResultRule::Same:
      break;
  }
  return operand;
}

/// A reduction accumulates in its operand's dtype, which is never a half type.
enum class Reduction : std::uint8_t {
  Sum,   // not bool; floating-point sums are at least as accurate as pairwise summation
  Prod,  // not bool
  Min,   // any kind, so it is `all` on bool; NaN wins; complex numbers order as in NumPy
  Max,
  ArgMin,  // gives int64: the first best position, in C order over the reduced axes; the first NaN wins
  ArgMax,
  SquaredDeviations,  // floating only: the sum of (x - mean)^2, in one stable pass
};

constexpr std::string_view name(Reduction reduction) {
  constexpr std::array<std::string_view, 7> names = {
      "sum", "prod", "min", "max", "argmin", "argmax", "squared_deviations"};
  return names[static_cast<std::size_t>(reduction)];
}

constexpr bool gives_position(Reduction reduction) {
  return reduction == Reduction::ArgMin || reduction == Reduction::ArgMax;
}

}  // namespace strida
