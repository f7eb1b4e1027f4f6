// Diagonals and triangles of matrices. Diagonal 0 is the main one, and those above it are positive.
#pragma once

#include <cstdint>
#include <optional>

#include "strida/api.hpp"
#include "strida/array.hpp"
#include "strida/creation.hpp"

namespace strida {

struct DiagonalOptions {
  std::int64_t offset = 0;
  /// The axes of the rows and of the columns.
  std::int64_t axis1 = 0;
  std::int64_t axis2 = 1;
};

/// A read-only view in which one diagonal, as a new last axis, replaces two axes.
STRIDA_API Array diagonal(const Array& x, const DiagonalOptions& options = {});

struct TraceOptions {
  std::int64_t offset = 0;
  std::int64_t axis1 = 0;
  std::int64_t axis2 = 1;
  /// As for `sum`.
  std::optional<DType> dtype = std::nullopt;
};

/// The sum along one diagonal.
STRIDA_API Array trace(const Array& x, const TraceOptions& options = {});

struct DiagOptions {
  /// The diagonal.
  std::int64_t k = 0;
};

/// A square matrix with the vector `x` on one diagonal, or a read-only view of one diagonal of the matrix `x`.
STRIDA_API Array diag(const Array& x, const DiagOptions& options = {});
/// A square matrix with all the elements of `x` on one diagonal.
STRIDA_API Array diagflat(const Array& x, const DiagOptions& options = {});
/// A copy with zeros above one diagonal of the last two axes.
STRIDA_API Array tril(const Array& x, const DiagOptions& options = {});
/// A copy with zeros below one diagonal of the last two axes.
STRIDA_API Array triu(const Array& x, const DiagOptions& options = {});

struct DiagEmbedOptions {
  std::int64_t offset = 0;
  /// The axes of the result's rows and columns.
  std::int64_t axis1 = -2;
  std::int64_t axis2 = -1;
};

/// A square matrix for each vector along the last axis of `x`, with that vector on one diagonal.
STRIDA_API Array diag_embed(const Array& x, const DiagEmbedOptions& options = {});

/// A matrix with ones on and below one diagonal, and zeros above it.
STRIDA_API Array tri(std::int64_t rows, const EyeOptions& options = {});
/// The identity matrix with `size` rows.
STRIDA_API Array identity(std::int64_t size, const CreateOptions& options = {});

}  // namespace strida
