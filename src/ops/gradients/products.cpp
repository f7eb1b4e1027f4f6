#include "ops/gradients/products.hpp"

#include <array>

#include "ops/composing.hpp"
#include "strida/control.hpp"
#include "strida/indexing.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"
#include "strida/padding.hpp"
#include "strida/products.hpp"
#include "strida/reductions.hpp"
#include "strida/signals.hpp"
#include "strida/striding.hpp"

namespace strida::ops::gradients {
namespace {

using rules::PairTerm;

/// `a @ b`, laid out by columns if `transposed`.
Array product_laid_out(const Array& a, const Array& b, bool transposed) {
  return transposed ? matrix_transpose(matmul(matrix_transpose(b), matrix_transpose(a))) : matmul(a, b);
}

/// The gradient of the rows `own`, by one fused reduction. Matrix products would cancel for points that are close.
Array pulled_by(PairTerm term, const Array& weights, const Array& own, const Array& other) {
  const Array differences = own(whole, newaxis) - other;
  const Array slopes = term == PairTerm::SquaredDifference    ? 2 * differences
                       : term == PairTerm::AbsoluteDifference ? sign(differences)
                                                              : (sign(differences) + 1) / 2;
  return sum(weights(ellipsis, newaxis) * slopes, {.axis = 1});
}

}  // namespace

Array record_product(tracing::Step& step, const Array& left, const Array& right, const Array& product) {
  if (!step) return product;
  const auto by_columns = [](const Array& x) { return x.strides()[x.ndim() - 2] == 1 && x.strides().back() > 1; };
  const auto rule = [transposed = std::array{by_columns(left), by_columns(right)}](tracing::Backward& pass) {
    const Array gradient = pass.gradient();
    if (pass.needs(0)) pass.give(0, product_laid_out(gradient, matrix_transpose(pass.saved(1)), transposed[0]));
    if (!pass.needs(1)) return;
    const Array first = pass.saved(0);
    if (pass.shape(1).size() > 2)
      return pass.give(1, product_laid_out(matrix_transpose(first), gradient, transposed[1]));
    // One matrix for the whole batch: its gradient is one product, not a batch of them and a sum.
    const auto rows_of = [](const Array& x) { return reshape(x, {-1, x.shape(-1)}); };
    pass.give(1, product_laid_out(rows_of(first).T(), rows_of(gradient), transposed[1]));
  };
  return step.record(product, {step.traces(1) ? left : Array(), step.traces(0) ? right : Array()}, rule);
}

Array record_pair_sums(tracing::Step& step, const Array& sums, PairTerm term, const Array& x, const Array& y,
                       bool root) {
  if (!step || term == PairTerm::Mismatch) return sums;
  Array result = sums;
  step.finish({&result, 1}, std::array{x, y}, root, [term, root](tracing::Backward& pass) {
    Array weights = pass.gradient();
    if (root) {
      const Array distances = pass.saved(2);
      weights = where(distances == 0, 0, weights / (2 * where(distances == 0, 1, distances)));
    }
    eval(weights);
    if (pass.needs(0)) pass.give(0, pulled_by(term, weights, pass.saved(0), pass.saved(1)));
    if (pass.needs(1)) pass.give(1, pulled_by(term, weights.T(), pass.saved(1), pass.saved(0)));
  });
  return result;
}

Array record_correlation(tracing::Step& step, const Array& sums, const Array& signal, const Array& taps,
                         std::int64_t before) {
  const std::int64_t after = sums.size() + taps.size() - 1 - signal.size() - before;
  return step.record(sums, {signal, taps}, [before, after](tracing::Backward& pass) {
    const Array g = pass.gradient();
    if (pass.needs(0)) pass.give(0, sliced(convolve(g, pass.saved(1)), 0, before, before + pass.shape(0)[0]));
    if (!pass.needs(1)) return;
    const Array padded = pad(pass.saved(0), AxisEnds<std::int64_t>(1, {before, after}));
    eval(padded, g);
    pass.give(1, sum_of_products(sliding_window_view(padded, g.size()), g, -1));
  });
}

}  // namespace strida::ops::gradients
