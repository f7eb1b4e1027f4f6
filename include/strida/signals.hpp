// Filtering, tapering and unwrapping sampled signals.
#pragma once

#include <cstdint>
#include <numbers>
#include <optional>

#include "strida/api.hpp"
#include "strida/array.hpp"

namespace strida {

/// Which results there are, for vectors of lengths n and k with n >= k.
enum class ConvolveMode : std::uint8_t {
  /// The n + k - 1 at which they overlap at all.
  Full,
  /// The middle n of those.
  Same,
  /// The n - k + 1 at which they overlap completely.
  Valid,
};

struct ConvolveOptions {
  ConvolveMode mode = ConvolveMode::Full;
};

/// The discrete convolution of two vectors. A large one waits for the device, to choose its method.
STRIDA_API Array convolve(const Array& a, const Array& v, const ConvolveOptions& options = {});

struct CorrelateOptions {
  ConvolveMode mode = ConvolveMode::Valid;
};

/// The sum over `j` of `a[i + j] * conj(v[j])`, for each shift `i`.
STRIDA_API Array correlate(const Array& a, const Array& v, const CorrelateOptions& options = {});

struct WindowOptions {
  std::optional<Device> device = std::nullopt;
};

/// A triangular window of `length` float64 points.
STRIDA_API Array bartlett(std::int64_t length, const WindowOptions& options = {});
/// Blackman's window of `length` float64 points.
STRIDA_API Array blackman(std::int64_t length, const WindowOptions& options = {});
/// Hamming's window of `length` float64 points.
STRIDA_API Array hamming(std::int64_t length, const WindowOptions& options = {});
/// Hann's window of `length` float64 points.
STRIDA_API Array hanning(std::int64_t length, const WindowOptions& options = {});
/// Kaiser's window of `length` float64 points, which a larger `beta` makes narrower.
STRIDA_API Array kaiser(std::int64_t length, double beta, const WindowOptions& options = {});

struct UnwrapOptions {
  /// A step smaller than this is left alone, and so is one smaller than half the period.
  std::optional<double> discont = std::nullopt;
  std::int64_t axis = -1;
  Scalar period = 2 * std::numbers::pi;
};

/// `phase` with whole periods added, so that no step along an axis is over half a period.
STRIDA_API Array unwrap(const Array& phase, const UnwrapOptions& options = {});

}  // namespace strida
