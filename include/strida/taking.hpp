// Reading and writing the elements that index arrays and masks pick.
//
// Indices have any integer dtype, and negative ones count from the end. Indices on the CPU go with an array on any
// device. Where indices repeat, the last write wins.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>

#include "strida/api.hpp"
#include "strida/array.hpp"

namespace strida {

/// What becomes of an index that is out of range.
enum class IndexMode : std::uint8_t {
  /// It is an error. Checking indices that are on a GPU waits for it.
  Raise,
  /// It is taken modulo the length.
  Wrap,
  /// It becomes the nearest valid one, and so a negative index becomes 0.
  Clip,
};

struct TakeOptions {
  /// If absent, the array is flattened first.
  std::optional<std::int64_t> axis = std::nullopt;
  IndexMode mode = IndexMode::Raise;
};

/// The subarrays at `indices` along one axis, which the axes of `indices` replace.
STRIDA_API Array take(const Array& x, const Array& indices, const TakeOptions& options = {});

struct IndexModeOptions {
  IndexMode mode = IndexMode::Raise;
};

/// Writes `values`, repeated as often as needed, to the elements that `indices` count to in C order.
STRIDA_API void put(const Array& x, const Array& indices, Operand values, const IndexModeOptions& options = {});

struct AlongAxisOptions {
  /// If absent, the array is flattened first.
  std::optional<std::int64_t> axis = -1;
};

/// From each line of `x` along one axis, the elements that the matching line of `indices` picks.
STRIDA_API Array take_along_axis(const Array& x, const Array& indices, const AlongAxisOptions& options = {});
/// Writes `values` to the elements that `take_along_axis` would read.
STRIDA_API void put_along_axis(const Array& x, const Array& indices, Operand values,
                               const AlongAxisOptions& options = {});

/// Where `mask` is true, writes the element of `values` at the same position, with `values` repeated to fill `x`.
STRIDA_API void putmask(const Array& x, const Array& mask, Operand values);
/// Where `mask` is true, writes the next element of `values`, which start again when they run out.
STRIDA_API void place(const Array& x, const Array& mask, Operand values);

/// At each position, the element of the choice that `indices` names there; all broadcast together.
STRIDA_API Array choose(const Array& indices, std::span<const Operand> choices, const IndexModeOptions& options = {});
inline Array choose(const Array& indices, std::initializer_list<Operand> choices,
                    const IndexModeOptions& options = {}) {
  return choose(indices, std::span<const Operand>(choices), options);
}

/// At each position, the element of the first choice whose condition holds, or of `otherwise` if none does.
STRIDA_API Array select(std::span<const Array> conditions, std::span<const Operand> choices, Operand otherwise = 0);
inline Array select(std::initializer_list<Array> conditions, std::initializer_list<Operand> choices,
                    Operand otherwise = 0) {
  return select(std::span<const Array>(conditions), std::span<const Operand>(choices), otherwise);
}

}  // namespace strida
