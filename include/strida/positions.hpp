// Index arrays made by a rule, and conversions between flat positions and coordinates. All of them are int64.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <vector>

#include "strida/api.hpp"
#include "strida/array.hpp"
#include "strida/diagonals.hpp"
#include "strida/options.hpp"
#include "strida/taking.hpp"

namespace strida {

/// Vectors of indices or masks, each laid along its own axis, so that as a subscript they pick every combination.
STRIDA_API std::vector<Array> ix_(std::span<const Array> vectors);     // NOLINT(readability-identifier-naming): NumPy's
inline std::vector<Array> ix_(std::initializer_list<Array> vectors) {  // NOLINT(readability-identifier-naming)
  return ix_(std::span<const Array>(vectors));
}

struct TriangleIndicesOptions {
  /// The diagonal: 0 is the main one, and those above it are positive.
  std::int64_t k = 0;
  /// As many as there are rows if absent.
  std::optional<std::int64_t> columns = std::nullopt;
  std::optional<Device> device = std::nullopt;
};

/// The rows and the columns of the elements on and below one diagonal of a matrix.
STRIDA_API std::vector<Array> tril_indices(std::int64_t rows, const TriangleIndicesOptions& options = {});
/// The rows and the columns of the elements on and above one diagonal of a matrix.
STRIDA_API std::vector<Array> triu_indices(std::int64_t rows, const TriangleIndicesOptions& options = {});
/// `tril_indices` for the shape and device of the matrix `x`.
STRIDA_API std::vector<Array> tril_indices_from(const Array& x, const DiagOptions& options = {});
/// `triu_indices` for the shape and device of the matrix `x`.
STRIDA_API std::vector<Array> triu_indices_from(const Array& x, const DiagOptions& options = {});

struct DiagIndicesOptions {
  std::int64_t ndim = 2;
  std::optional<Device> device = std::nullopt;
};

/// The coordinates of the main diagonal of an array whose every axis has length `size`.
STRIDA_API std::vector<Array> diag_indices(std::int64_t size, const DiagIndicesOptions& options = {});
/// `diag_indices` for the shape and device of `x`.
STRIDA_API std::vector<Array> diag_indices_from(const Array& x);

struct RavelIndexOptions {
  /// One for all the axes, or one for each. Raise, which refuses negative coordinates too, if there is none.
  std::vector<IndexMode> mode = {};
  /// C or F.
  Order order = Order::C;
};

/// The flat position, in an array of `shape`, of the element at each set of coordinates.
STRIDA_API Array ravel_multi_index(std::span<const Array> coordinates, const Shape& shape,
                                   const RavelIndexOptions& options = {});
inline Array ravel_multi_index(std::initializer_list<Array> coordinates, const Shape& shape,
                               const RavelIndexOptions& options = {}) {
  return ravel_multi_index(std::span<const Array>(coordinates), shape, options);
}

struct UnravelIndexOptions {
  /// C or F.
  Order order = Order::C;
};

/// The coordinates, in an array of `shape`, of the element at each flat position.
STRIDA_API std::vector<Array> unravel_index(const Array& positions, const Shape& shape,
                                            const UnravelIndexOptions& options = {});

}  // namespace strida
