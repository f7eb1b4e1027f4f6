// The array handle.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "strida/api.hpp"
#include "strida/device.hpp"
#include "strida/dims.hpp"
#include "strida/dtype.hpp"
#include "strida/index.hpp"
#include "strida/scalar.hpp"

namespace strida {

namespace detail {
struct View;
struct ArrayAccess;
}  // namespace detail

class Array;

/// A parameter that takes an array or a number. Like `std::string_view`, it refers to its array and does not own it.
class Operand {
 public:
  Operand(const Array& array) noexcept : array_(&array) {}
  Operand(const Scalar& scalar) noexcept : scalar_(scalar) {}
  template <Element T>
  Operand(T value) noexcept : scalar_(value) {}

  bool is_array() const noexcept { return array_ != nullptr; }
  const Array& array() const noexcept { return *array_; }
  const Scalar& scalar() const noexcept { return scalar_; }

 private:
  const Array* array_ = nullptr;
  Scalar scalar_;
};

/// An N-dimensional array on one device.
///
/// An Array is a cheap handle, like a Python variable: copying it shares the elements, and `a = b` rebinds `a`.
/// Assigning to a subscript or to any other temporary view writes elements: `a(whole, 0) = 1`.
class STRIDA_API Array {
 public:
  /// An empty float64 array of shape (0,) on the CPU. A moved-from array is one too.
  Array() noexcept = default;
  Array(const Array& other) noexcept;
  Array(Array&& other) noexcept : view_(std::exchange(other.view_, nullptr)) {}
  ~Array() {
    if (view_ != nullptr) release();
  }

  /// Rebinds this handle. No element is written.
  Array& operator=(const Array& other) & noexcept;
  Array& operator=(Array&& other) & noexcept;
  /// Writes `value`, broadcast and cast, to the elements that this temporary refers to.
  Array& operator=(const Array& value) &&;
  Array& operator=(const Scalar& value) &&;

  DType dtype() const noexcept;
  Device device() const noexcept;
  const Shape& shape() const noexcept;
  /// The length of one axis. A negative axis counts from the end.
  std::int64_t shape(int axis) const;
  const Strides& strides() const noexcept;
  int ndim() const noexcept { return static_cast<int>(shape().size()); }
  std::int64_t size() const noexcept;
  std::int64_t nbytes() const noexcept { return size() * static_cast<std::int64_t>(itemsize(dtype())); }
  bool is_writable() const noexcept;
  bool is_c_contiguous() const noexcept;
  bool is_f_contiguous() const noexcept;

  /// Subscripts, with NumPy's meaning: `a[2]`, `a(whole, newaxis, Slice{1, -1})`. An integer for every axis gives
  /// a 0-d copy of that element, and index arrays and masks give a copy of what they select. Assigning to such a
  /// temporary still writes this array, but only `assign` does so without reading it first.
  Array operator[](const Index& index) const { return subscript({&index, 1}); }
  template <std::convertible_to<Index>... Indices>
  Array operator()(const Indices&... indices) const {
    const std::array<Index, sizeof...(Indices)> list = {Index(indices)...};
    return subscript(list);
  }

  /// In-place arithmetic. The result must cast to this array's dtype within its kind.
  Array& operator+=(Operand value) &;
  Array& operator-=(Operand value) &;
  Array& operator*=(Operand value) &;
  Array& operator/=(Operand value) &;
  Array& operator%=(Operand value) &;
  Array& operator&=(Operand value) &;
  Array& operator|=(Operand value) &;
  Array& operator^=(Operand value) &;
  Array& operator<<=(Operand value) &;
  Array& operator>>=(Operand value) &;
  Array& operator+=(Operand value) &&;
  Array& operator-=(Operand value) &&;
  Array& operator*=(Operand value) &&;
  Array& operator/=(Operand value) &&;
  Array& operator%=(Operand value) &&;
  Array& operator&=(Operand value) &&;
  Array& operator|=(Operand value) &&;
  Array& operator^=(Operand value) &&;
  Array& operator<<=(Operand value) &&;
  Array& operator>>=(Operand value) &&;

  /// A view with the axes reversed.
  Array T() const;
  /// A new array with the elements converted to `dtype`.
  Array astype(DType dtype) const;
  /// A new array with the same elements, in C order.
  Array copy() const;
  /// This array if it is on `device` already, and otherwise a copy there.
  Array to_device(Device device) const;

  /// The only element, as a typed scalar. Waits for the device.
  Scalar item() const;
  /// The only element, converted to `Value`. Waits for the device.
  template <Element Value>
  Value item() const {
    return item().to<Value>();
  }
  /// The truth of the only element.
  explicit operator bool() const;

  /// Copies the elements to `destination`, in C order and converted to `Value`. The sizes must match.
  template <Element Value>
  void copy_to(std::span<Value> destination) const {
    copy_to_host(destination.data(), destination.size(), dtype_of<Value>);
  }
  /// The elements in C order, converted to `Value`.
  template <Element Value>
  std::vector<Value> to_vector() const {
    const auto count = static_cast<std::size_t>(size());
    if constexpr (std::same_as<Value, bool>) {
      std::vector<std::uint8_t> bytes(count);
      copy_to_host(bytes.data(), count, bool_);
      return {bytes.begin(), bytes.end()};
    } else {
      std::vector<Value> values(count);
      copy_to(std::span<Value>(values));
      return values;
    }
  }

 private:
  friend struct detail::ArrayAccess;

  void release() noexcept;
  Array subscript(std::span<const Index> indices) const;
  // Rebinds the copy that a subscript made to the element it was copied from, so that a write lands there.
  Array& target() noexcept;
  // Writes the copy that index arrays made back to the elements it was copied from. Does nothing to other arrays.
  Array& write_back();
  void copy_to_host(void* destination, std::size_t count, DType dtype) const;

  detail::View* view_ = nullptr;
};

}  // namespace strida
