// The members of Array that are operations. The subscripts and assignments are in indexing.cpp.
#include "strida/array.hpp"

#include <array>

#include "engine/engine.hpp"
#include "engine/tracing.hpp"
#include "ops/checks.hpp"
#include "ops/promotion.hpp"
#include "strida/conversion.hpp"
#include "strida/manipulation.hpp"
#include "strida/ufunc.hpp"

namespace strida {

std::int64_t Array::shape(int axis) const { return shape()[ops::checked_axis("shape", axis, shape().size())]; }

#define STRIDA_IN_PLACE(symbol, name)                             \
  Array& Array::operator symbol(Operand value)& {                 \
    static const Ufunc& ufunc = *find_ufunc(name);                \
    ufunc.call_into(*this, std::array<Operand, 2>{*this, value}); \
    return *this;                                                 \
  }                                                               \
  Array& Array::operator symbol(Operand value)&& { return (target() symbol value).write_back(); }

STRIDA_IN_PLACE(+=, "add")
STRIDA_IN_PLACE(-=, "subtract")
STRIDA_IN_PLACE(*=, "multiply")
STRIDA_IN_PLACE(/=, "divide")
STRIDA_IN_PLACE(%=, "remainder")
STRIDA_IN_PLACE(&=, "bitwise_and")
STRIDA_IN_PLACE(|=, "bitwise_or")
STRIDA_IN_PLACE(^=, "bitwise_xor")
STRIDA_IN_PLACE(<<=, "bitwise_left_shift")
STRIDA_IN_PLACE(>>=, "bitwise_right_shift")

#undef STRIDA_IN_PLACE

Array Array::T() const { return transpose(*this); }

Array Array::astype(DType dtype) const { return strida::astype(*this, dtype); }

Array Array::copy() const { return engine::cast(*this, dtype(), c_strides(shape())); }

Array Array::to_device(Device device) const {
  return device == this->device() ? *this : engine::transfer(*this, device);
}

Scalar Array::item() const {
  if (size() != 1) fail<ValueError>("item: the array must have one element, but has shape {}", shape());
  alignas(16) std::array<std::byte, 16> element{};
  engine::to_host(*this, element.data());
  return Scalar::from_bytes(dtype(), element.data());
}

Array::operator bool() const {
  if (size() != 1) {
    fail<ValueError>("bool: the truth value of an array of shape {} is ambiguous; use any or all", shape());
  }
  const tracing::Pause no_gradient(tracing::tracer() != nullptr);
  return item<bool>();
}

void Array::copy_to_host(void* destination, std::size_t count, DType dtype) const {
  if (count != static_cast<std::size_t>(size())) {
    fail<ValueError>("copy_to: an array of shape {} does not fill a destination of {} elements", shape(), count);
  }
  if (count == 0) return;
  engine::to_host(dtype == this->dtype() ? *this : strida::astype(*this, dtype, {.order = Order::C}), destination);
}

}  // namespace strida
