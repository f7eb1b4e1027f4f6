// Sorting, and searching what is sorted.
//
// All of these use NumPy's order: NaN of either sign comes last, and -0.0 equals 0.0. Complex numbers go by their real
// and then their imaginary part, and those with a NaN follow the rest.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>

#include "strida/api.hpp"
#include "strida/array.hpp"

namespace strida {

struct SortOptions {
  /// If absent, the array is flattened first.
  std::optional<std::int64_t> axis = -1;
  /// Whether the largest element comes first. NaN is still last.
  bool descending = false;
  /// Whether equal elements must keep their order.
  bool stable = true;
};

/// A copy of `x` that is sorted along an axis.
STRIDA_API Array sort(const Array& x, const SortOptions& options = {});
/// The int64 positions along an axis that would sort `x`.
STRIDA_API Array argsort(const Array& x, const SortOptions& options = {});
/// `x` sorted along its last axis, as complex numbers.
STRIDA_API Array sort_complex(const Array& x);

struct LexsortOptions {
  std::int64_t axis = -1;
};

/// The positions that sort by several keys of one shape, of which the last counts most.
STRIDA_API Array lexsort(std::span<const Array> keys, const LexsortOptions& options = {});
inline Array lexsort(std::initializer_list<Array> keys, const LexsortOptions& options = {}) {
  return lexsort(std::span<const Array>(keys.begin(), keys.size()), options);
}

struct PartitionOptions {
  /// If absent, the array is flattened first.
  std::optional<std::int64_t> axis = -1;
  /// Whether the order is that of a descending sort, with NaN still last.
  bool descending = false;
};

/// A copy of `x` in which each position in `kth` holds what a sort would put there, with nothing larger before it and
/// nothing smaller after it.
STRIDA_API Array partition(const Array& x, const Dims& kth, const PartitionOptions& options = {});
/// The int64 positions along an axis that would partition `x`.
STRIDA_API Array argpartition(const Array& x, const Dims& kth, const PartitionOptions& options = {});

enum class TopKMode : std::uint8_t { Largest, Smallest };

struct TopKOptions {
  /// If absent, the array is flattened first.
  std::optional<std::int64_t> axis = -1;
  TopKMode mode = TopKMode::Largest;
  /// Whether the elements must come in order, the most extreme first.
  bool sorted = true;
};

struct TopKResult {
  Array values;
  /// The int64 position of each value along the axis.
  Array indices;
};

/// The `k` largest or smallest elements along an axis. NaN counts last in both modes, and ties go either way.
STRIDA_API TopKResult top_k(const Array& x, std::int64_t k, const TopKOptions& options = {});

/// Which end of a run of equal elements a search finds.
enum class Side : std::uint8_t { Left, Right };

struct SearchsortedOptions {
  Side side = Side::Left;
  /// The positions that sort the array, if it is not sorted. Checking them waits for the device.
  std::optional<Array> sorter = std::nullopt;
};

/// The int64 position at which each of `values` would be inserted to keep the 1-d array `sorted` in order.
STRIDA_API Array searchsorted(const Array& sorted, Operand values, const SearchsortedOptions& options = {});

struct DigitizeOptions {
  /// Whether a bin includes its larger edge, and not its smaller.
  bool right = false;
};

/// The bin of each element, given edges that rise or fall; checking that they do waits for the device.
STRIDA_API Array digitize(Operand x, const Array& bins, const DigitizeOptions& options = {});

struct InterpOptions {
  /// The results below the first point and above the last. If absent, the value at that point.
  std::optional<Scalar> left = std::nullopt;
  std::optional<Scalar> right = std::nullopt;
  /// If given, the function repeats with this period, and the points may be in any order.
  std::optional<double> period = std::nullopt;
};

/// The piecewise linear function through the points (`xp`, `fp`), where `xp` rises, at each element of `x`.
STRIDA_API Array interp(Operand x, const Array& xp, const Array& fp, const InterpOptions& options = {});

}  // namespace strida
