// Polynomials as vectors of coefficients, highest degree first. `polyval` is in mathematics.hpp.
#pragma once

#include <cstdint>
#include <optional>

#include "strida/api.hpp"
#include "strida/array.hpp"

namespace strida {

struct VanderOptions {
  /// As many as there are elements if absent.
  std::optional<std::int64_t> columns = std::nullopt;
  /// Whether the powers rise from left to right.
  bool increasing = false;
};

/// The matrix whose columns are the powers of the vector `x`, down to the zeroth.
STRIDA_API Array vander(const Array& x, const VanderOptions& options = {});

/// The sum of two polynomials.
STRIDA_API Array polyadd(const Array& a, const Array& b);
/// The difference of two polynomials.
STRIDA_API Array polysub(const Array& a, const Array& b);
/// The product of two polynomials. It waits for the device, to drop their leading zeros.
STRIDA_API Array polymul(const Array& a, const Array& b);

struct PolydivResult {
  Array quotient;
  Array remainder;
};

/// The long division of two polynomials. It waits for the device, to drop the remainder's leading zeros.
STRIDA_API PolydivResult polydiv(const Array& a, const Array& b);

struct PolyderOptions {
  /// How many times.
  std::int64_t m = 1;
};

/// The derivative of a polynomial.
STRIDA_API Array polyder(const Array& p, const PolyderOptions& options = {});

struct PolyintOptions {
  /// How many times.
  std::int64_t m = 1;
  /// The constant of each integration, or one for all. Zero if absent.
  std::optional<Array> k = std::nullopt;
};

/// The antiderivative of a polynomial.
STRIDA_API Array polyint(const Array& p, const PolyintOptions& options = {});

/// The zeros of a polynomial, which are real if it is and all of them are. It waits for the device.
STRIDA_API Array roots(const Array& p);

/// The polynomial with these zeros, or the characteristic one of a square matrix. It is real if the zeros that are not
/// come in conjugate pairs, and waits for the device to find that out.
STRIDA_API Array poly(const Array& zeros);

struct PolyfitOptions {
  /// Smaller singular values than this share of the largest are dropped. If absent, epsilon for each point.
  std::optional<double> rcond = std::nullopt;
  /// What each point's residual is multiplied by.
  std::optional<Array> weights = std::nullopt;
  /// Whether to find the covariance of the coefficients.
  bool covariance = false;
  /// Whether that is scaled by the residuals, which makes the weights relative.
  bool scaled = true;
};

struct PolyfitResult {
  Array coefficients;
  /// As from `linalg::lstsq`.
  Array residuals;
  Array rank;
  Array singular_values;
  double rcond = 0;
  /// Empty unless it was asked for.
  Array covariance;
};

/// The polynomial of this degree that fits the points best by least squares, for `y` or each of its columns.
STRIDA_API PolyfitResult polyfit(const Array& x, const Array& y, std::int64_t degree,
                                 const PolyfitOptions& options = {});

}  // namespace strida
