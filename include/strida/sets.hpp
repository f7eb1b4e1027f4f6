// Arrays as sets. The size of each result but that of `isin` depends on the values, so these wait for the device.
#pragma once

#include <cstdint>
#include <optional>

#include "strida/api.hpp"
#include "strida/array.hpp"

namespace strida {

struct UniqueOptions {
  /// If given, whole slices along this axis are compared. If absent, single elements are.
  std::optional<std::int64_t> axis = std::nullopt;
  /// Whether all NaN elements count as one. Slices that hold a NaN always differ.
  bool equal_nan = true;
};

/// The distinct elements, sorted.
STRIDA_API Array unique(const Array& x, const UniqueOptions& options = {});

struct UniqueDetailsOptions {
  /// As for `unique`.
  std::optional<std::int64_t> axis = std::nullopt;
  bool equal_nan = true;
  /// Which members of the result to compute.
  bool indices = true;
  bool inverse_indices = true;
  bool counts = true;
};

/// The members that were not asked for are empty.
struct UniqueDetails {
  Array values;
  /// Where each of `values` first occurs.
  Array indices;
  /// Where each element or slice of the input is in `values`.
  Array inverse_indices;
  /// How often each of `values` occurs.
  Array counts;
};

/// `unique`, with where and how often each element occurs.
STRIDA_API UniqueDetails unique_with_details(const Array& x, const UniqueDetailsOptions& options = {});

/// The Array API's forms of `unique`, in which every NaN is distinct: the values alone,
STRIDA_API Array unique_values(const Array& x);
/// with `counts`,
STRIDA_API UniqueDetails unique_counts(const Array& x);
/// with `inverse_indices`,
STRIDA_API UniqueDetails unique_inverse(const Array& x);
/// and with every member.
STRIDA_API UniqueDetails unique_all(const Array& x);

struct IsinOptions {
  bool invert = false;
};

/// Whether each of `elements` equals any of `candidates`.
STRIDA_API Array isin(Operand elements, Operand candidates, const IsinOptions& options = {});

struct SetOptions {
  /// A promise that neither array repeats an element, which saves work.
  bool assume_unique = false;
};

/// The distinct elements that are in both arrays, sorted.
STRIDA_API Array intersect1d(const Array& a, const Array& b, const SetOptions& options = {});

struct Intersection {
  Array values;
  /// Where each of `values` first occurs in each flattened array.
  Array first_indices;
  Array second_indices;
};

/// `intersect1d` and where its elements are: NumPy's `return_indices=True`.
STRIDA_API Intersection intersect1d_with_indices(const Array& a, const Array& b, const SetOptions& options = {});

/// The distinct elements that are in either array, sorted.
STRIDA_API Array union1d(const Array& a, const Array& b);
/// The distinct elements of `a` that are not in `b`, sorted unless `assume_unique`.
STRIDA_API Array setdiff1d(const Array& a, const Array& b, const SetOptions& options = {});
/// The distinct elements that are in just one of the arrays, sorted.
STRIDA_API Array setxor1d(const Array& a, const Array& b, const SetOptions& options = {});

}  // namespace strida
