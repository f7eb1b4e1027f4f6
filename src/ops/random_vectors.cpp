// The distributions of vectors, which lie along the result's last axis.
#include <bit>
#include <vector>

#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/draws.hpp"
#include "strida/closeness.hpp"
#include "strida/control.hpp"
#include "strida/conversion.hpp"
#include "strida/creation.hpp"
#include "strida/linalg.hpp"
#include "strida/nn.hpp"
#include "strida/random.hpp"
#include "strida/reductions.hpp"

namespace strida::random {

using namespace ops;

namespace {

Shape with_last(Shape shape, std::int64_t length) {
  shape.push_back(length);
  return shape;
}

Shape with_last(const Size& size, std::int64_t length) { return with_last(size.has_value() ? *size : Shape(), length); }

Shape without_last(const Shape& shape) { return std::span(shape.data(), shape.size() - 1); }

/// The elements at even or at odd positions of the last axis.
Array alternate(const Array& x, std::int64_t first) { return x(ellipsis, Slice{first, std::nullopt, 2}); }

// Shares `total` out among the last axis of `weights`. They are the leaves of a binary tree, and at each level one
// draw, by `split`, says how much of each node's share goes to its left child.
Array shared_out(Generator& generator, Draws& call, const Operand& total, const Array& weights,
                 Array (*split)(Draws&, const Array& shares, const Array& left, const Array& right)) {
  call.run_checks();
  const std::int64_t parts = weights.shape(-1);
  const auto leaves = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(parts)));
  check_shape(call.name(), with_last(with_last(call.shape(), leaves), 1), int64);
  const Array padding = zeros_like(weights, {.shape = with_last(without_last(weights.shape()), leaves - parts)});
  std::vector<Array> levels = {concat({weights, padding}, {.axis = -1})};
  while (levels.back().shape(-1) > 1) levels.push_back(alternate(levels.back(), 0) + alternate(levels.back(), 1));

  Array shares = broadcast_to(expand_dims(call.array(total, int64), -1), with_last(call.shape(), 1));
  for (levels.pop_back(); !levels.empty(); levels.pop_back()) {
    Draws draws(call.name(), generator, {}, {shares});
    const Array left = split(draws, shares, alternate(levels.back(), 0), alternate(levels.back(), 1));
    shares = reshape(stack({left, shares - left}, {.axis = -1}), with_last(call.shape(), 2 * shares.shape(-1)));
    eval(shares);
  }
  return astype(sliced(shares, call.shape().size(), 0, parts), call.dtype(), {.order = Order::C});
}

// A matrix whose transpose times itself is `cov`. Unlike their vectors, this is the same from any device's solver.
Array root_of(const Array& cov, Factorization method) {
  if (method == Factorization::Cholesky) return linalg::cholesky(cov).T();
  if (method == Factorization::Eigh) {
    const auto [values, vectors] = linalg::eigh(cov);
    return matmul(vectors * sqrt(abs(values)), vectors.T());
  }
  const linalg::SvdResult parts = linalg::svd(cov);
  return matmul(parts.Vh.T() * sqrt(parts.S), parts.Vh);
}

}  // namespace

Array Generator::dirichlet(const Array& alpha, const DrawOptions& options) {
  if (alpha.ndim() != 1) fail<ValueError>("dirichlet: alpha must be 1-d, but has shape {}", to_string(alpha.shape()));
  Draws draws("dirichlet", *this, {with_last(options.size, alpha.size()), options.dtype, options.device}, {alpha});
  draws.refuse_negative("alpha must not be negative", alpha);
  const Array shapes = draws.array(alpha);
  return draws.finish(where(shapes == 0, 0, nn::softmax(draws.log_gamma(shapes))));
}

Array Generator::multinomial(Operand n, const Array& pvals, const DrawOptions& options) try {
  constexpr std::string_view name = "multinomial";
  check_whole(name, n);
  if (pvals.ndim() == 0 || pvals.shape(-1) == 0) {
    fail<ValueError>("{}: pvals needs at least one outcome, but has shape {}", name, to_string(pvals.shape()));
  }
  const std::int64_t outcomes = pvals.shape(-1);
  const std::size_t last = pvals.shape().size() - 1;
  const Array first_chances = pvals(ellipsis, 0);
  Draws call(name, *this, options, {n, first_chances}, Outcome::Count);
  const Array chances = call.array(pvals);
  const Array leading = sliced(chances, last, 0, outcomes - 1);
  const Array total = sum(leading, {.axis = -1, .keepdims = true});
  call.refuse<std::int64_t>("n must not be negative", [](const auto& x) { return x < 0; }, n);
  call.refuse_unless_chance("pvals must be between 0 and 1", pvals);
  // Narrower chances have been rounded, so their sum may be a little more.
  const double slack = pvals.dtype() == float32 ? 1e-6 : is_half(pvals.dtype()) ? 1e-2 : 1e-12;
  call.refuse_where("all but the last of pvals must add up to at most 1", total > 1 + slack, {total});

  const auto split = [](Draws& draws, const Array& trials, const Array& left, const Array& right) {
    return draws.binomial(trials, where(left > 0, left / (left + right), 0));
  };
  return shared_out(*this, call, n, concat({leading, maximum(1 - total, 0)}, {.axis = -1}), split);
} catch (...) {
  rethrow_as("multinomial");
}

Array Generator::multivariate_hypergeometric(const Array& colors, std::int64_t nsample, const DrawOptions& options) {
  constexpr std::string_view name = "multivariate_hypergeometric";
  if (colors.ndim() != 1 || (colors.size() > 0 && !is_exact(colors.dtype()))) {
    fail<ValueError>("{}: colors must be a vector of integers, but has shape {} and dtype {}", name,
                     to_string(colors.shape()), colors.dtype());
  }
  const Device device = device_of_draws(name, options.device, {colors});
  Draws call(name, *this, {options.size, options.dtype, device}, {}, Outcome::Count);
  const Array total = sum(call.array(colors));
  call.refuse_negative("colors must not be negative", colors);
  call.refuse_where("colors must add up to less than 10**9", total >= 1e9, {total});
  call.refuse_where("nsample must be between 0 and the sum of colors", (total < nsample) | (nsample < 0), {nsample});
  const auto split = [](Draws& draws, const Array& taken, const Array& left, const Array& right) {
    return draws.hypergeometric(left, right, taken);
  };
  return shared_out(*this, call, nsample, call.array(colors, int64), split);
}

Array Generator::multivariate_normal(const Array& mean, const Array& cov,
                                     const MultivariateNormalOptions& options) try {
  constexpr std::string_view name = "multivariate_normal";
  if (mean.ndim() != 1 || cov.shape() != Shape(mean.size(), mean.size())) {
    fail<ValueError>("{}: needs a vector and a square matrix of its length, but got shapes {} and {}", name,
                     to_string(mean.shape()), to_string(cov.shape()));
  }
  check_real(name, cov.dtype());
  const Device device = device_of_draws(name, options.device, {mean, cov});
  Draws draws(name, *this, {with_last(options.size, mean.size()), options.dtype, device}, {mean});
  const Array covariance = draws.array(cov);
  const Array root = root_of(covariance, options.method);
  if (options.check_valid && options.method != Factorization::Cholesky) {
    const Array wrong = !isclose(matmul(root.T(), root), covariance, {.rtol = options.tol, .atol = options.tol});
    draws.refuse_where("cov must be symmetric and positive semidefinite", wrong, {cov});
  }
  const DType dtype = draws.precision();
  return draws.finish(matmul(draws.normal(dtype), draws.array(root, dtype)) + draws.operand(mean, dtype));
} catch (...) {
  rethrow_as("multivariate_normal");
}

}  // namespace strida::random
