// Arrays from values that exist already: braces, ranges, host memory and other arrays.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <ranges>
#include <span>
#include <type_traits>
#include <vector>

#include "strida/api.hpp"
#include "strida/array.hpp"
#include "strida/options.hpp"

namespace strida {

struct AsarrayOptions {
  std::optional<DType> dtype = std::nullopt;
  /// If absent, an array stays where it is and anything else goes on the default device.
  std::optional<Device> device = std::nullopt;
  Order order = Order::K;
  /// True always copies, false throws if a copy is needed, and absent copies only when needed.
  std::optional<bool> copy = std::nullopt;
};

/// A 0-d array from a number, or an array itself when it has the dtype, device and order asked for.
STRIDA_API Array asarray(Operand value, const AsarrayOptions& options = {});

/// An entry of nested braces: a number, or braces of entries. It refers to the braces and does not own them.
class Nested {
 public:
  template <Element T>
  Nested(T number) noexcept : number_(number), is_list_(false) {}
  Nested(const Scalar& number) noexcept : number_(number), is_list_(false) {}
  Nested(std::initializer_list<Nested> entries) noexcept : entries_(entries), is_list_(true) {}

  bool is_list() const noexcept { return is_list_; }
  const Scalar& number() const noexcept { return number_; }
  std::initializer_list<Nested> entries() const noexcept { return entries_; }

 private:
  Scalar number_;
  std::initializer_list<Nested> entries_;
  bool is_list_;
};

/// An array from nested braces, whose numbers are weak: `asarray({{1, 2}, {3, 4}})` is int64, as in Python.
STRIDA_API Array asarray(std::initializer_list<Nested> values, const AsarrayOptions& options = {});

struct HostOptions {
  /// Those of the host memory, counted in elements and of any sign. C order if absent.
  std::optional<Strides> strides = std::nullopt;
  /// That of the result.
  std::optional<DType> dtype = std::nullopt;
  std::optional<Device> device = std::nullopt;
  Order order = Order::K;
};

/// A copy of host memory whose first element, of `dtype`, is at `data`. `wrap` shares memory instead.
STRIDA_API Array asarray(const void* data, const Shape& shape, DType dtype, const HostOptions& options = {});

namespace detail {
STRIDA_API Array copy_range(const void* data, std::size_t count, DType dtype, const AsarrayOptions& options);
}  // namespace detail

/// A 1-d copy of a container, span or view, with the dtype of its elements.
template <std::ranges::input_range Range>
  requires Element<std::ranges::range_value_t<Range>>
Array asarray(Range&& values, const AsarrayOptions& options = {}) {
  using Value = std::ranges::range_value_t<Range>;
  if constexpr (std::ranges::contiguous_range<Range> && std::ranges::sized_range<Range>) {
    return detail::copy_range(std::ranges::data(values), std::ranges::size(values), dtype_of<Value>, options);
  } else {
    std::vector<std::conditional_t<std::same_as<Value, bool>, std::uint8_t, Value>> gathered;
    if constexpr (std::ranges::sized_range<Range>) gathered.reserve(std::ranges::size(values));
    for (const Value value : values) gathered.push_back(value);
    return detail::copy_range(gathered.data(), gathered.size(), dtype_of<Value>, options);
  }
}

struct AstypeOptions {
  std::optional<Device> device = std::nullopt;
  Order order = Order::K;
  Casting casting = Casting::Unsafe;
  /// If false, `x` itself is returned when nothing would change.
  bool copy = true;
};

/// The elements of `x` converted to `dtype`.
STRIDA_API Array astype(const Array& x, DType dtype, const AstypeOptions& options = {});

struct CopyOptions {
  Order order = Order::K;
};

/// A new array with the same elements.
STRIDA_API Array copy(const Array& x, const CopyOptions& options = {});

/// `x` if it is contiguous in C order, and otherwise a copy that is; it has at least one axis.
STRIDA_API Array ascontiguousarray(const Array& x);

}  // namespace strida
