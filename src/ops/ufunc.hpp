// The steps that every elementwise function shares: one device, broadcasting, promotion and conversion.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>

#include "engine/engine.hpp"
#include "strida/ufunc.hpp"

namespace strida::ops {

/// The dtype that a function's operands are converted to, given the one that they promote to.
enum class Promotion : std::uint8_t {
  Common,    // that dtype
  NotBool,   // the same, but bool is an error
  Numeric,   // the same, but bool becomes int8
  Inexact,   // bool and integers become the smallest floating-point dtype that holds each operand
  Single,    // the same, but never less than float32
  Division,  // bool and integers become float64
  Truth,     // bool
  Own,       // none: the body gets the operands as they were given
};

/// A call whose operands have been checked.
struct Call {
  std::string_view name;
  /// Converted to `dtype`.
  std::span<const Operand> operands;
  std::span<const Operand> given;
  DType dtype;
  /// The shape that the operands broadcast to.
  const Shape& shape;
  Device device;

  /// Applies a primitive to operands that have one dtype, giving the call's shape.
  Array apply(Primitive primitive, std::initializer_list<Operand> arguments) const {
    return engine::apply(primitive, {arguments.begin(), arguments.size()}, shape, device);
  }
  /// An array of the call's shape that holds the typed `value`, ordered as the operands are.
  Array fill(const Scalar& value) const;
};

using Body = Array (*)(const Call&);

}  // namespace strida::ops

namespace strida::detail {

struct UfuncRow {
  std::string_view name;
  int arity;
  ops::Promotion promotion;
  ops::Body body;
  std::string_view doc = {};
};

}  // namespace strida::detail

namespace strida::ops {

/// Runs a row on `arity` operands. If all are numbers the result is on `fallback`, or else on the default device.
Array evaluate(const detail::UfuncRow& row, std::span<const Operand> operands, const Device* fallback = nullptr);

}  // namespace strida::ops
