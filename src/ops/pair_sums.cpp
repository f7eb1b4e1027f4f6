#include "ops/pair_sums.hpp"
#include "ops/composing.hpp"

#include <algorithm>
#include <vector>

#include "engine/engine.hpp"
#include "ops/checks.hpp"
#include "ops/gradients/products.hpp"
#include "ops/gradients/recording.hpp"
#include "program/distances.hpp"
#include "program/routines.hpp"
#include "strida/control.hpp"
#include "strida/indexing.hpp"
#include "strida/operators.hpp"
#include "strida/reductions.hpp"

namespace strida::ops {
namespace {

// Shorter rows are bound by writing the result, which a fused reduction may not need to do at all.
constexpr std::int64_t min_length = 16;
// The rounding error of longer rows needs pairwise summation.
constexpr std::int64_t max_length = 1 << 14;
constexpr std::int64_t min_rows = 32;
// A matrix product pays for its further kernels from here on.
constexpr std::int64_t min_length_for_products = 128;
constexpr std::int64_t min_rows_for_products = 512;

// A point amid the rows. Measured from there, norms are about as small as distances, and little cancels. Its
// coordinates are among the array's own, so that whole numbers stay whole and their distances exact.
Array central_point(const Array& y) {
  constexpr std::int64_t samples = 128;
  const Array some = y(Slice{.step = ceil_div(y.shape()[0], samples)});
  const Array below_mean = where(some <= mean(some, {.axis = 0}), some, min(some, {.axis = 0}));
  const Array centre = max(below_mean, {.axis = 0});
  return where(isfinite(centre), centre, 0);
}

MatrixProduct product_of_rows(const void* x, const void* y, const rules::PairSums& sums, DType dtype) {
  MatrixProduct product;
  product.dtype = dtype;
  product.rows = sums.rows;
  product.inner = product.left.leading = product.right.leading = sums.length;
  product.columns = sums.columns;
  product.left.data = x;
  product.right.data = y;
  product.right.transposed = true;
  product.result = sums.result;
  return product;
}

}  // namespace

bool suits_pair_sums(const Array& x, const Array& y) {
  const std::int64_t length = x.shape()[1];
  // The rule of these kernels keeps nothing with an element for each term.
  if (gradients::is_traced(x, y)) return x.size() > 0 && y.size() > 0 && length <= max_length;
  return length >= min_length && length <= max_length && std::min(x.shape()[0], y.shape()[0]) >= min_rows;
}

Array pair_sums(rules::PairTerm term, const Array& x, const Array& y, bool root) {
  rules::PairSums sums{.rows = x.shape()[0], .columns = y.shape()[0], .length = x.shape()[1], .root = root};
  const Shape shape = {sums.rows, sums.columns};
  check_shape("cdist", shape, x.dtype());
  Distances& distances = engine::backend_for(x.device()).routines().distances;
  const bool from_products = term == rules::PairTerm::SquaredDifference && distances.starts_from_products() &&
                             sums.length >= min_length_for_products &&
                             std::min(sums.rows, sums.columns) >= min_rows_for_products;

  tracing::Step step("cdist", {x, y});
  const Array result = engine::allocate(shape, c_strides(shape), x.dtype(), x.device());
  std::vector<Array> inputs = {in_c_order(x), in_c_order(y)};
  if (from_products) {
    const Array centre = central_point(inputs[1]);
    eval(centre);
    for (const std::size_t operand : {0, 1}) {
      const Array moved = inputs[operand] - centre;
      inputs.insert(inputs.end(), {moved, sum(square(moved), {.axis = 1})});
    }
  }
  const std::int64_t cost = std::min(result.size(), std::int64_t{1} << 32) * sums.length;
  engine::run_kernel("cdist", inputs, result, cost,
                     [&](Backend& backend, std::span<const void* const> data, void* out) {
                       sums.x = data[0];
                       sums.y = data[1];
                       sums.result = out;
                       if (from_products) {
                         backend.multiply(product_of_rows(data[2], data[4], sums, x.dtype()));
                         sums.x_squares = data[3];
                         sums.y_squares = data[5];
                       }
                       distances.sum_over_pairs(term, x.dtype(), sums);
                     });
  return gradients::record_pair_sums(step, result, term, x, y, root);
}

}  // namespace strida::ops
