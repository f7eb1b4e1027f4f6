// Joining arrays by rows, columns or depth, and cutting them into pieces.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "strida/api.hpp"
#include "strida/array.hpp"

namespace strida {

struct JoinOptions {
  /// If absent, the dtype that the arrays promote to.
  std::optional<DType> dtype = std::nullopt;
  Casting casting = Casting::SameKind;
};

/// The arrays joined along the first axis, with vectors as rows.
STRIDA_API Array vstack(std::span<const Array> arrays, const JoinOptions& options = {});
inline Array vstack(std::initializer_list<Array> arrays, const JoinOptions& options = {}) {
  return vstack(std::span<const Array>(arrays), options);
}
/// The arrays joined along the second axis, or end to end if they are vectors.
STRIDA_API Array hstack(std::span<const Array> arrays, const JoinOptions& options = {});
inline Array hstack(std::initializer_list<Array> arrays, const JoinOptions& options = {}) {
  return hstack(std::span<const Array>(arrays), options);
}
/// The arrays joined along the third axis, after `atleast_3d`.
STRIDA_API Array dstack(std::span<const Array> arrays, const JoinOptions& options = {});
inline Array dstack(std::initializer_list<Array> arrays, const JoinOptions& options = {}) {
  return dstack(std::span<const Array>(arrays), options);
}
/// The arrays joined along the second axis, with vectors as columns.
STRIDA_API Array column_stack(std::span<const Array> arrays, const JoinOptions& options = {});
inline Array column_stack(std::initializer_list<Array> arrays, const JoinOptions& options = {}) {
  return column_stack(std::span<const Array>(arrays), options);
}

/// An array, or a list of Blocks.
class Blocks {
 public:
  Blocks(Array array) noexcept : array_(std::move(array)) {}
  Blocks(std::initializer_list<Blocks> entries) : entries_(entries) {}
  Blocks(std::vector<Blocks> entries) noexcept : entries_(std::move(entries)) {}

  /// No value for a list.
  const std::optional<Array>& array() const noexcept { return array_; }
  const std::vector<Blocks>& entries() const noexcept { return entries_; }

 private:
  std::optional<Array> array_;
  std::vector<Blocks> entries_;
};

/// The innermost lists joined along the last axis, the next along the one before, and so on: `block({{a, b}, {c, d}})`.
STRIDA_API Array block(const Blocks& blocks);

struct AppendOptions {
  /// If absent, both arrays are flattened first.
  std::optional<std::int64_t> axis = std::nullopt;
};

/// A new array with `values` after the elements of `x`.
STRIDA_API Array append(const Array& x, const Array& values, const AppendOptions& options = {});

/// How to cut an axis: `3` asks for three pieces, and `{3}` or `{3, 5}` for a cut before each of those positions.
class Cuts {
 public:
  template <std::integral T>
  Cuts(T pieces) noexcept : pieces_(static_cast<std::int64_t>(pieces)) {}
  Cuts(std::initializer_list<std::int64_t> positions) : positions_(positions) {}
  Cuts(Dims positions) noexcept : positions_(std::move(positions)) {}

  /// No value if positions were given.
  std::optional<std::int64_t> pieces() const noexcept { return pieces_; }
  const Dims& positions() const noexcept { return positions_; }

 private:
  std::optional<std::int64_t> pieces_;
  Dims positions_;
};

struct SplitOptions {
  std::int64_t axis = 0;
};

/// Views of consecutive pieces of one axis; a number of pieces must divide its length.
STRIDA_API std::vector<Array> split(const Array& x, const Cuts& cuts, const SplitOptions& options = {});
/// As `split`, but if the number of pieces does not divide the length, the first ones are longer by one.
STRIDA_API std::vector<Array> array_split(const Array& x, const Cuts& cuts, const SplitOptions& options = {});
/// `split` along the first axis of an array that has at least two.
STRIDA_API std::vector<Array> vsplit(const Array& x, const Cuts& cuts);
/// `split` along the second axis, or along the only one.
STRIDA_API std::vector<Array> hsplit(const Array& x, const Cuts& cuts);
/// `split` along the third axis.
STRIDA_API std::vector<Array> dsplit(const Array& x, const Cuts& cuts);
/// The subarray at each position of one axis: views, or for a vector 0-d copies.
STRIDA_API std::vector<Array> unstack(const Array& x, const SplitOptions& options = {});

}  // namespace strida
