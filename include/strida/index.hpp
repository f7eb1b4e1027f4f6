// The parts of a subscript.
#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>

namespace strida {

class Array;

/// Python's `start:stop:step`. For example `Slice{1, -1}`, `Slice{.stop = 5}` and `Slice{.step = -1}`.
struct Slice {
  std::optional<std::int64_t> start = std::nullopt;
  std::optional<std::int64_t> stop = std::nullopt;
  std::int64_t step = 1;
};

struct NewAxis {};
struct Ellipsis {};

/// A whole axis: Python's `:`.
inline constexpr Slice whole{};
/// A new axis of length one: Python's `None`.
inline constexpr NewAxis newaxis{};
/// As many whole axes as are left over: Python's `...`.
inline constexpr Ellipsis ellipsis{};

/// One entry of a subscript. Like `std::string_view`, it refers to an index array and does not own it.
class Index {
 public:
  enum class Kind : std::uint8_t { Integer, Slice, NewAxis, Ellipsis, Array };

  template <std::integral T>
    requires(!std::same_as<T, bool>)
  Index(T position) noexcept : kind_(Kind::Integer), position_(static_cast<std::int64_t>(position)) {
    // A huge unsigned index must stay out of range, not wrap round to count from the end.
    if (position > 0 && position_ < 0) position_ = std::numeric_limits<std::int64_t>::max();
  }
  Index(const Slice& slice) noexcept : kind_(Kind::Slice), slice_(slice) {}
  Index(NewAxis /*tag*/) noexcept : kind_(Kind::NewAxis) {}
  Index(Ellipsis /*tag*/) noexcept : kind_(Kind::Ellipsis) {}
  /// Integers that pick positions along one axis, or a bool mask over as many axes as it has.
  Index(const Array& array) noexcept : kind_(Kind::Array), array_(&array) {}

  Kind kind() const noexcept { return kind_; }
  std::int64_t position() const noexcept { return position_; }
  const Slice& slice() const noexcept { return slice_; }
  const Array& array() const noexcept { return *array_; }

 private:
  Kind kind_;
  std::int64_t position_ = 0;
  const Array* array_ = nullptr;
  Slice slice_;
};

}  // namespace strida
