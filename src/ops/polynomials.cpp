// Polynomials, composed from convolution and linear algebra.
#include "strida/polynomials.hpp"

#include <algorithm>

#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "strida/arranging.hpp"
#include "strida/conversion.hpp"
#include "strida/creation.hpp"
#include "strida/limits.hpp"
#include "strida/linalg.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"
#include "strida/products.hpp"
#include "strida/reductions.hpp"
#include "strida/scans.hpp"
#include "strida/selection.hpp"
#include "strida/signals.hpp"
#include "strida/sorting.hpp"

namespace strida {

using namespace ops;

namespace {

Array checked_coefficients(const Array& p) {
  if (p.ndim() > 1) fail<ValueError>("the coefficients must be a vector, but have shape {}", p.shape());
  return atleast_1d(p);
}

Array combine(std::string_view name, Array (*join)(Operand, Operand), const Array& a, const Array& b) try {
  const auto lengthened = [length = std::max(a.size(), b.size())](const Array& p) {
    return concat({zeros(length - p.size(), {p.dtype(), p.device()}), checked_coefficients(p)});
  };
  return join(lengthened(a), lengthened(b));
} catch (...) {
  rethrow_as(name);
}

Array without_leading_zeros(const Array& p) {
  const Array nonzero = flatnonzero(checked_coefficients(p));
  if (nonzero.size() == 0) return zeros(1, {p.dtype(), p.device()});
  return sliced(atleast_1d(p), 0, nonzero[0].item<std::int64_t>(), p.size());
}

/// The numbers from `highest` down to one.
Array countdown(std::int64_t highest, const Array& beside) {
  return arange(highest, 0, -1, {.device = beside.device()});
}

/// A vector as a column if `like` is a matrix.
Array along_rows(const Array& vector, const Array& like) { return like.ndim() == 2 ? vector(whole, newaxis) : vector; }

void check_points(const Array& x, const Array& y, std::int64_t degree, const std::optional<Array>& weights) {
  if (degree < 0) fail<ValueError>("polyfit: the degree, {}, is negative", degree);
  if (x.ndim() != 1 || x.size() == 0 || y.ndim() < 1 || y.ndim() > 2 || y.shape(0) != x.size()) {
    fail<TypeError>("polyfit: needs a vector x and a row of y for each of its elements, but got shapes {} and {}",
                    x.shape(), y.shape());
  }
  if (weights && weights->shape() != x.shape()) {
    fail<TypeError>("polyfit: weights of shape {} do not match x of shape {}", weights->shape(), x.shape());
  }
}

}  // namespace

Array vander(const Array& x, const VanderOptions& options) try {
  if (x.ndim() != 1) fail<ValueError>("vander: needs a vector, but got shape {}", x.shape());
  const std::int64_t columns = options.columns.value_or(x.size());
  const DType dtype = promote_types(x.dtype(), int64);
  check_shape("vander", {x.size(), columns}, dtype);
  if (columns == 0) return empty({x.size(), 0}, {dtype, x.device()});
  const Array powers = cumulative_prod(broadcast_to(x(whole, newaxis), {x.size(), columns - 1}),
                                       {.axis = 1, .dtype = dtype, .include_initial = true});
  return asarray(options.increasing ? powers : flip(powers, {.axis = 1}), {.order = Order::C});
} catch (...) {
  rethrow_as("vander");
}

Array polyadd(const Array& a, const Array& b) { return combine("polyadd", add, a, b); }
Array polysub(const Array& a, const Array& b) { return combine("polysub", subtract, a, b); }

Array polymul(const Array& a, const Array& b) try {
  return convolve(without_leading_zeros(a), without_leading_zeros(b));
} catch (...) {
  rethrow_as("polymul");
}

PolydivResult polydiv(const Array& a, const Array& b) try {
  if (a.size() == 0 || b.size() == 0) fail<ValueError>("polydiv: a polynomial needs at least one coefficient");
  const Array divisor = checked_coefficients(b) + 0.0;
  const DType dtype = promote_types(inexact(a.dtype()), divisor.dtype());
  const Array rest = astype(checked_coefficients(a), dtype);
  const std::int64_t steps = a.size() - b.size() + 1;
  const Array quotient = zeros(std::max<std::int64_t>(steps, 1), {dtype, a.device()});
  const Array scale = 1.0 / divisor[0];
  for (std::int64_t step = 0; step < steps; ++step) {
    quotient[step] = scale * rest[step];
    rest[Slice{step, step + b.size()}] -= quotient[step] * divisor;
  }
  // What is left of a term that cancelled is rounding, which NumPy drops below this size.
  const Array kept = flatnonzero(!(abs(rest) <= 1e-8));
  const std::int64_t first = kept.size() == 0 ? a.size() - 1 : kept[0].item<std::int64_t>();
  return {quotient, sliced(rest, 0, first, a.size())};
} catch (...) {
  rethrow_as("polydiv");
}

Array polyder(const Array& p, const PolyderOptions& options) try {
  if (options.m < 0) fail<ValueError>("polyder: the order, {}, is negative", options.m);
  Array result = checked_coefficients(p);
  for (std::int64_t round = 0; round < std::min(options.m, p.size() + 1); ++round) {
    result = sliced(result, 0, 0, -1) * countdown(result.size() - 1, p);
  }
  return result;
} catch (...) {
  rethrow_as("polyder");
}

Array polyint(const Array& p, const PolyintOptions& options) try {
  if (options.m < 0) fail<ValueError>("polyint: the order, {}, is negative", options.m);
  const Array constants = options.k ? checked_coefficients(*options.k) : zeros(1, {.device = p.device()});
  if (constants.size() != 1 && constants.size() < options.m) {
    fail<ValueError>("polyint: needs one constant or {}, but got {}", options.m, constants.size());
  }
  Array result = checked_coefficients(p);
  if (options.m == 0) return result;
  // Allocating the result first refuses an order that could never finish.
  const DType dtype = promote_types(promote_types(p.dtype(), float64), constants.dtype());
  Array terms = empty(add_lengths("polyint", p.size(), options.m), {dtype, p.device()});
  terms[Slice{0, p.size()}] = result;
  for (std::int64_t round = 0; round < options.m; ++round) {
    const std::int64_t length = p.size() + round;
    terms[Slice{0, length}] /= countdown(length, p);
    terms[length] = constants[constants.size() == 1 ? 0 : round];
  }
  return terms;
} catch (...) {
  rethrow_as("polyint");
}

// They are the eigenvalues of the companion matrix, and a zero for each trailing zero.
Array roots(const Array& p) try {
  const Array nonzero = flatnonzero(checked_coefficients(p));
  if (nonzero.size() == 0) return empty(0, {.device = p.device()});
  const auto ends = stack({nonzero[0], nonzero[-1]}).to_vector<std::int64_t>();
  const std::int64_t degree = ends[1] - ends[0];
  Array found = empty(0, {.device = p.device()});
  if (degree > 0) {
    const Array kept = asarray(sliced(p, 0, ends[0], ends[1] + 1), {.dtype = inexact(p.dtype())});
    const Array companion = eye(degree, {.k = -1, .dtype = kept.dtype(), .device = p.device()});
    companion[0] = -kept[Slice{1}] / kept[0];
    found = linalg::eigvals(companion);
    if (!is_complex(p.dtype()) && !any(imag(found)).item<bool>()) found = real(found);
  }
  return concat({found, zeros(p.size() - 1 - ends[1], {found.dtype(), p.device()})});
} catch (...) {
  rethrow_as("roots");
}

Array poly(const Array& zeros) try {
  const Array values = zeros.ndim() == 2 && zeros.size() > 0 ? linalg::eigvals(zeros) : checked_coefficients(zeros);
  // NumPy widens half types here, as it does integers.
  const Array found = asarray(values, {.dtype = itemsize(values.dtype()) == 2 ? float64 : inexact(values.dtype())});
  const Array none = strida::zeros(1, {found.dtype(), found.device()});
  Array result = none + 1;
  if (found.size() == 0) return result[0];
  for (std::int64_t i = 0; i < found.size(); ++i) result = concat({result, none}) - found[i] * concat({none, result});
  if (is_complex(found.dtype()) && all(sort(found) == sort(conj(found))).item<bool>()) return real(result).copy();
  return result;
} catch (...) {
  rethrow_as("poly");
}

PolyfitResult polyfit(const Array& x, const Array& y, std::int64_t degree, const PolyfitOptions& options) try {
  check_points(x, y, degree, options.weights);
  const std::int64_t terms = add_lengths("polyfit", degree, 1);
  if (options.covariance && options.scaled && x.size() <= terms) {
    fail<ValueError>("polyfit: a scaled covariance needs more than {} points, but got {}", terms, x.size());
  }
  Array design = vander(x + 0.0, {.columns = terms});
  Array values = y + 0.0;
  if (options.weights) {
    design = design * along_rows(*options.weights, design);
    values = values * along_rows(*options.weights, values);
  }
  // Columns of one length give a much better conditioned problem.
  const Array lengths = sqrt(sum(square(design), {.axis = 0}));
  design = design / lengths;
  const double rcond = options.rcond.value_or(static_cast<double>(x.size()) * finfo(inexact(x.dtype())).eps);
  const auto [solution, residuals, rank, singular_values] = linalg::lstsq(design, values, {rcond});
  PolyfitResult result = {solution / along_rows(lengths, solution), residuals, rank, singular_values, rcond, {}};
  if (options.covariance) {
    result.covariance = linalg::inv(matmul(design.T(), design)) / (lengths(whole, newaxis) * lengths);
    if (y.ndim() == 2) result.covariance = result.covariance(whole, whole, newaxis);
    if (options.scaled) result.covariance = result.covariance * (residuals / (x.size() - terms));
  }
  return result;
} catch (...) {
  rethrow_as("polyfit");
}

}  // namespace strida
