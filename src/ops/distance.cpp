// Distances, as reductions of broadcast expressions, tiled sums over pairs, or matrix products.
#include "strida/distance.hpp"

#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/gradients/formulas.hpp"
#include "ops/gradients/recording.hpp"
#include "ops/pair_sums.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"
#include "strida/products.hpp"
#include "strida/reductions.hpp"

namespace strida::distance {

using namespace ops;

namespace {

DType result_dtype(std::string_view name, const Array& u, const Array& v) {
  check_same_device(name, u.device(), v.device());
  const DType common = promote_types(u.dtype(), v.dtype());
  check_real(name, common);
  return inexact(common);
}

/// The roots are taken apart because the product of the two sums leaves the dtype's range long before either does.
Array cosine_from_sums(const Array& products, const Array& u_squares, const Array& v_squares) {
  return gradients::clip_rounding(1 - products / (sqrt(u_squares) * sqrt(v_squares)), 0, 2);
}

/// The maximum less the minimum is the absolute difference, whose sum does not cancel for close vectors.
Array jaccard_from_sums(const Array& differences, const Array& maxima) {
  return where(differences == 0, 0, differences / where(differences == 0, 1, maxima));
}

/// Reduces in `along.dtype`. The operands have one rank, and one length along the reduced axis.
Array measure(std::string_view name, Metric metric, const Array& u, const Array& v, const SumOptions& along) {
  // Converting first could make large integers equal.
  if (metric == Metric::Hamming) return mean(u != v, along);
  const DType working = along.dtype.value_or(float64);
  const Array a = convert(name, u, working);
  const Array b = convert(name, v, working);
  switch (metric) {
    case Metric::Cityblock:
      return sum(abs(a - b), along);
    case Metric::Euclidean:
      return gradients::root(sum(square(a - b), along));
    case Metric::Sqeuclidean:
      return sum(square(a - b), along);
    case Metric::Cosine:
      return cosine_from_sums(sum(a * b, along), sum(square(a), along), sum(square(b), along));
    case Metric::Jaccard:
      return jaccard_from_sums(sum(abs(a - b), along), sum(maximum(a, b), along));
    default:
      fail<ValueError>("{}: {} is not a metric", name, static_cast<int>(metric));
  }
}

Array paired(std::string_view name, Metric metric, const Array& u, const Array& v, const PairedOptions& options) try {
  const DType dtype = result_dtype(name, u, v);
  const Shape shape = broadcast_shapes(u.shape(), v.shape());
  const std::size_t axis = checked_axis(name, options.axis, shape.size());
  const SumOptions along = {.axis = options.axis, .dtype = accumulator(dtype), .keepdims = options.keepdims};
  return convert(name, measure(name, metric, stretched(u, shape, axis), stretched(v, shape, axis), along), dtype);
} catch (...) {
  rethrow_as(name);
}

Array all_pairs(Metric metric, const Array& x, const Array& y, DType working) {
  using enum rules::PairTerm;
  const auto is_wide_integer = [](const Array& one) { return is_integer(one.dtype()) && itemsize(one.dtype()) == 8; };
  const bool converts_exactly = metric != Metric::Hamming || !(is_wide_integer(x) || is_wide_integer(y));
  const bool is_product = metric == Metric::Dot || metric == Metric::Cosine;
  if (!is_product && !(suits_pair_sums(x, y) && converts_exactly)) {
    return measure("cdist", metric, expand_dims(x, 1), expand_dims(y, 0), {.axis = -1, .dtype = working});
  }
  const Array a = convert("cdist", x, working);
  const Array b = convert("cdist", y, working);
  switch (metric) {
    case Metric::Cityblock:
      return pair_sums(AbsoluteDifference, a, b);
    case Metric::Euclidean:
    case Metric::Sqeuclidean:
      return pair_sums(SquaredDifference, a, b, metric == Metric::Euclidean);
    case Metric::Cosine:
      return cosine_from_sums(matmul(a, matrix_transpose(b)), sum(square(a), {.axis = 1, .keepdims = true}),
                              sum(square(b), {.axis = 1}));
    case Metric::Jaccard:
      return jaccard_from_sums(pair_sums(AbsoluteDifference, a, b), pair_sums(Maximum, a, b));
    case Metric::Hamming:
      return pair_sums(Mismatch, a, b) / x.shape()[1];
    case Metric::Dot:
      return matmul(a, matrix_transpose(b));
  }
  fail<ValueError>("cdist: {} is not a metric", static_cast<int>(metric));
}

}  // namespace

Array cityblock(const Array& u, const Array& v, const PairedOptions& options) {
  return paired("cityblock", Metric::Cityblock, u, v, options);
}

Array euclidean(const Array& u, const Array& v, const PairedOptions& options) {
  return paired("euclidean", Metric::Euclidean, u, v, options);
}

Array sqeuclidean(const Array& u, const Array& v, const PairedOptions& options) {
  return paired("sqeuclidean", Metric::Sqeuclidean, u, v, options);
}

Array cosine(const Array& u, const Array& v, const PairedOptions& options) {
  return paired("cosine", Metric::Cosine, u, v, options);
}

Array jaccard(const Array& u, const Array& v, const PairedOptions& options) {
  return paired("jaccard", Metric::Jaccard, u, v, options);
}

Array hamming(const Array& u, const Array& v, const PairedOptions& options) {
  return paired("hamming", Metric::Hamming, u, v, options);
}

Array cdist(const Array& x, const Array& y, const CdistOptions& options) try {
  const DType dtype = result_dtype("cdist", x, y);
  if (x.ndim() != 2 || y.ndim() != 2 || x.shape()[1] != y.shape()[1]) {
    fail<ValueError>("cdist: needs two matrices with rows of one length, but got shapes {} and {}", x.shape(),
                     y.shape());
  }
  return convert("cdist", all_pairs(options.metric, x, y, accumulator(dtype)), dtype);
} catch (...) {
  rethrow_as("cdist");
}

}  // namespace strida::distance
