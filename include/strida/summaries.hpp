// Reductions of magnitudes, entropies, the positions of true elements, and the agreement of two arrays.
//
// Each is one pass over memory. The magnitudes of signed integers are int64, so that the lowest int8 has one too.
#pragma once

#include <cstdint>
#include <optional>

#include "strida/api.hpp"
#include "strida/array.hpp"
#include "strida/distance.hpp"
#include "strida/masked.hpp"
#include "strida/reductions.hpp"

namespace strida {

struct Extremes {
  Array min;
  Array max;
};

/// The smallest and the largest element.
STRIDA_API Extremes aminmax(const Array& x, const ReduceOptions& options = {});
/// The same under NumPy's name, where each may have its own terms.
STRIDA_API Extremes minmax(const Array& x, const ReduceOptions& options = {}, const Terms& of_min = {},
                           const Terms& of_max = {});

/// The largest magnitude.
STRIDA_API Array abs_max(const Array& x, const ReduceOptions& options = {});
/// The smallest magnitude.
STRIDA_API Array abs_min(const Array& x, const ReduceOptions& options = {});
/// The sum of the magnitudes.
STRIDA_API Array abs_sum(const Array& x, const ReduceOptions& options = {});
/// The mean of the magnitudes.
STRIDA_API Array abs_mean(const Array& x, const ReduceOptions& options = {});
/// The square root of the mean of the squared magnitudes.
STRIDA_API Array rms(const Array& x, const ReduceOptions& options = {});
/// The first position of the largest magnitude, or of the first NaN.
STRIDA_API Array abs_argmax(const Array& x, const ArgReduceOptions& options = {});
/// The first position of the smallest magnitude, or of the first NaN.
STRIDA_API Array abs_argmin(const Array& x, const ArgReduceOptions& options = {});

/// The position of the first element that is not zero, or -1 if there is none.
STRIDA_API Array first_index(const Array& condition, const ArgReduceOptions& options = {});
/// The position of the last element that is not zero, or -1 if there is none.
STRIDA_API Array last_index(const Array& condition, const ArgReduceOptions& options = {});

struct EntropyOptions {
  Axes axis = std::nullopt;
  /// The base of the logarithm, which is e if absent.
  std::optional<double> base = std::nullopt;
  bool keepdims = false;
};

/// `-sum(x * log(x))`, to which a zero adds nothing. `x` is not normalised first.
STRIDA_API Array entropy(const Array& x, const EntropyOptions& options = {});

/// The cosine of the angle between real vectors, or NaN if either is zero.
STRIDA_API Array cosine_similarity(const Array& u, const Array& v, const distance::PairedOptions& options = {});

struct CountNotCloseOptions {
  double eps = 1e-5;
  Axes axis = std::nullopt;
  bool keepdims = false;
};

/// How many pairs are neither equal nor finite and within `eps * max(1, abs(a), abs(b))` of each other, as int64.
STRIDA_API Array count_not_close(const Array& a, const Array& b, const CountNotCloseOptions& options = {});

}  // namespace strida
