// What the layers of neural networks share.
#pragma once

#include <optional>
#include <string_view>

#include "ops/checks.hpp"
#include "ops/composing.hpp"

namespace strida::ops {

/// The dtype that a layer gives, and the one that it computes in.
class Precision {
 public:
  /// Each of `others` is an array or an optional one.
  template <class... Others>
  Precision(std::string_view name, const Array& x, const Others&... others)
      : name_(name), device_(x.device()), dtype_(x.dtype()) {
    (include(others), ...);
    check_real(name, dtype_);
    dtype_ = inexact(dtype_);
  }

  DType working_dtype() const { return accumulator(dtype_); }
  /// Also for an array that has no say in the dtype.
  Array working(const Array& array) const {
    check_same_device(name_, device_, array.device());
    check_real(name_, array.dtype());
    return convert(name_, array, working_dtype());
  }
  Array result(Array array) const { return convert(name_, std::move(array), dtype_); }

 private:
  void include(const Array& array) {
    check_same_device(name_, device_, array.device());
    dtype_ = promote_types(dtype_, array.dtype());
  }
  void include(const std::optional<Array>& array) {
    if (array) include(*array);
  }

  std::string_view name_;
  Device device_;
  DType dtype_;
};

/// `what` is the argument's name.
inline void check_has_shape(std::string_view name, std::string_view what, const Array& array, const Shape& shape) {
  if (array.shape() != shape) {
    fail<ValueError>("{}: {} needs shape {}, but has shape {}", name, what, shape, array.shape());
  }
}

}  // namespace strida::ops
