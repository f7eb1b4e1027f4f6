// The distributions of single numbers, composed from standard draws.
//
// Two draws are never operands of one expression, since C++ leaves their order open. Whatever would lose its tails in
// float32 is computed in float64.
#include <limits>
#include <numbers>

#include "ops/composing.hpp"
#include "ops/draws.hpp"
#include "strida/random.hpp"
#include "strida/special.hpp"

namespace strida::random {

using namespace ops;
using std::numbers::pi;

namespace {

constexpr std::string_view scale_rule = "scale must not be negative";
constexpr std::string_view chance_rule = "p must be between 0 and 1";
// Ten deviations below the largest int64.
constexpr double max_poisson_mean = 9.223372006484771e18;

/// `loc + scale * standard(draws)`.
template <class Standard>
Array located(std::string_view name, Generator& generator, const Operand& loc, const Operand& scale,
              const DrawOptions& options, const Standard& standard) {
  Draws draws(name, generator, options, {loc, scale});
  draws.refuse_negative(scale_rule, scale);
  const Array values = standard(draws);
  return draws.finish(values * draws.operand(scale, values.dtype()) + draws.operand(loc, values.dtype()));
}

/// Half of a chi-square draw.
Array half_chisquare(Draws& draws, const Operand& df) {
  return df.is_array() ? draws.gamma(draws.array(df) * 0.5) : draws.gamma(df.scalar().to<double>() / 2);
}

/// The same for a noncentral one, which is central with a random number of further degrees of freedom.
Array half_noncentral(Draws& draws, const Operand& df, const Operand& nonc) {
  const Array mean = draws.array(nonc) * 0.5;
  const Array terms = draws.sample(Primitive::RandomPoisson, mean);
  // Beyond the sampler's range, the spread of the number of terms comes from a normal draw.
  const Array many = sqrt(mean) * (sqrt(mean) + draws.normal());
  return draws.gamma(where(mean < max_poisson_mean, terms, many) + draws.array(df) * 0.5);
}

/// `numerator`, which is half of a chi-square draw, as the numerator of an F draw.
Array f_ratio(Draws& draws, const Array& numerator, const Operand& dfnum, const Operand& dfden) {
  return draws.finish(numerator * draws.operand(dfden) / (half_chisquare(draws, dfden) * draws.operand(dfnum)));
}

/// Whole numbers from 1 on as int64, in which the largest stands for all beyond it.
Array saturated(const Array& counts) {
  return where(counts < 0x1p63, maximum(counts, 1).astype(int64), std::numeric_limits<std::int64_t>::max());
}

void refuse_unless_success_is_possible(Draws& draws, const Operand& p) {
  draws.refuse("p must be above 0 and at most 1", [](const auto& x) { return !((x > 0) & (x <= 1)); }, p);
}

}  // namespace

Array Generator::truncated_normal(Operand loc, Operand scale, const DrawOptions& options) {
  return located("truncated_normal", *this, loc, scale, options, [](Draws& draws) {
    constexpr double tail = 0.02275013194817921;  // the chance of more than two deviations
    return clip(special::ndtri(draws.uniform(draws.precision(), 1 - 2 * tail) + tail), -2, 2);
  });
}

Array Generator::lognormal(Operand mean, Operand sigma, const DrawOptions& options) {
  Draws draws("lognormal", *this, options, {mean, sigma});
  draws.refuse_negative("sigma must not be negative", sigma);
  return draws.finish(exp(draws.normal(draws.precision(), sigma) + draws.operand(mean, draws.precision())));
}

Array Generator::standard_exponential(const DrawOptions& options) {
  Draws draws("standard_exponential", *this, options);
  return draws.finish(draws.exponential(draws.precision()));
}

Array Generator::exponential(Operand scale, const DrawOptions& options) {
  Draws draws("exponential", *this, options, {scale});
  draws.refuse_negative(scale_rule, scale);
  return draws.finish(draws.exponential(draws.precision(), scale));
}

Array Generator::standard_gamma(Operand shape, const DrawOptions& options) {
  Draws draws("standard_gamma", *this, options, {shape});
  draws.refuse_negative("shape must not be negative", shape);
  return draws.finish(draws.gamma(shape));
}

Array Generator::gamma(Operand shape, Operand scale, const DrawOptions& options) {
  Draws draws("gamma", *this, options, {shape, scale});
  draws.refuse_negative("shape must not be negative", shape);
  draws.refuse_negative(scale_rule, scale);
  return draws.finish(draws.gamma(shape) * draws.operand(scale));
}

Array Generator::beta(Operand a, Operand b, const DrawOptions& options) {
  Draws draws("beta", *this, options, {a, b});
  draws.refuse_unless_positive("a must be positive", a);
  draws.refuse_unless_positive("b must be positive", b);
  const Array first = draws.log_gamma(draws.array(a));
  const Array log_odds = first - draws.log_gamma(draws.array(b));
  const Array odds = exp(-abs(log_odds));
  const Array smaller_share = odds / (1 + odds);
  return draws.finish(where(log_odds < 0, smaller_share, 1 - smaller_share));
}

Array Generator::chisquare(Operand df, const DrawOptions& options) {
  Draws draws("chisquare", *this, options, {df});
  draws.refuse_unless_positive("df must be positive", df);
  return draws.finish(2 * half_chisquare(draws, df));
}

Array Generator::noncentral_chisquare(Operand df, Operand nonc, const DrawOptions& options) {
  Draws draws("noncentral_chisquare", *this, options, {df, nonc});
  draws.refuse_unless_positive("df must be positive", df);
  draws.refuse_negative("nonc must not be negative", nonc);
  return draws.finish(2 * half_noncentral(draws, df, nonc));
}

Array Generator::f(Operand dfnum, Operand dfden, const DrawOptions& options) {
  Draws draws("f", *this, options, {dfnum, dfden});
  draws.refuse_unless_positive("dfnum must be positive", dfnum);
  draws.refuse_unless_positive("dfden must be positive", dfden);
  return f_ratio(draws, half_chisquare(draws, dfnum), dfnum, dfden);
}

Array Generator::noncentral_f(Operand dfnum, Operand dfden, Operand nonc, const DrawOptions& options) {
  Draws draws("noncentral_f", *this, options, {dfnum, dfden, nonc});
  draws.refuse_unless_positive("dfnum must be positive", dfnum);
  draws.refuse_unless_positive("dfden must be positive", dfden);
  draws.refuse_negative("nonc must not be negative", nonc);
  return f_ratio(draws, half_noncentral(draws, dfnum, nonc), dfnum, dfden);
}

Array Generator::standard_t(Operand df, const DrawOptions& options) {
  Draws draws("standard_t", *this, options, {df});
  draws.refuse_unless_positive("df must be positive", df);
  const Array normal = draws.normal();
  return draws.finish(normal / sqrt(2 * half_chisquare(draws, df) / draws.operand(df)));
}

Array Generator::standard_cauchy(const DrawOptions& options) {
  Draws draws("standard_cauchy", *this, options);
  return draws.finish(tan((draws.open_uniform() - 0.5) * pi));
}

Array Generator::laplace(Operand loc, Operand scale, const DrawOptions& options) {
  return located("laplace", *this, loc, scale, options, [](Draws& draws) {
    const Array first = draws.exponential(draws.precision());
    return first - draws.exponential(draws.precision());
  });
}

Array Generator::logistic(Operand loc, Operand scale, const DrawOptions& options) {
  return located("logistic", *this, loc, scale, options, [](Draws& draws) {
    const Array uniform = draws.open_uniform();
    return log(uniform / (1 - uniform));
  });
}

Array Generator::gumbel(Operand loc, Operand scale, const DrawOptions& options) {
  return located("gumbel", *this, loc, scale, options,
                 [](Draws& draws) { return -log(maximum(draws.exponential(), 0x1p-54)); });
}

Array Generator::triangular(Operand left, Operand mode, Operand right, const DrawOptions& options) {
  Draws draws("triangular", *this, options, {left, mode, right});
  draws.refuse("left must not be above mode", std::greater(), left, mode);
  draws.refuse("mode must not be above right", std::greater(), mode, right);
  draws.refuse("left and right must differ", std::equal_to(), left, right);
  const Array start = draws.array(left);
  const Array peak = draws.array(mode);
  const Array stop = draws.array(right);
  const Array along = draws.uniform(float64, stop - start);
  return draws.finish(where(along <= peak - start, start + sqrt(along * (peak - start)),
                            stop - sqrt((stop - start - along) * (stop - peak))));
}

Array Generator::weibull(Operand a, const DrawOptions& options) {
  Draws draws("weibull", *this, options, {a});
  draws.refuse_negative("a must not be negative", a);
  const Array shape = draws.array(a);
  return draws.finish(where(shape == 0, 0, pow(draws.exponential(), 1 / shape)));
}

Array Generator::pareto(Operand a, const DrawOptions& options) {
  Draws draws("pareto", *this, options, {a});
  draws.refuse_unless_positive("a must be positive", a);
  return draws.finish(expm1(draws.exponential() / draws.operand(a)));
}

Array Generator::power(Operand a, const DrawOptions& options) {
  Draws draws("power", *this, options, {a});
  draws.refuse_unless_positive("a must be positive", a);
  return draws.finish(exp(-draws.exponential() / draws.operand(a)));
}

Array Generator::rayleigh(Operand scale, const DrawOptions& options) {
  Draws draws("rayleigh", *this, options, {scale});
  draws.refuse_negative(scale_rule, scale);
  return draws.finish(sqrt(draws.exponential(draws.precision(), 2)) * draws.operand(scale, draws.precision()));
}

// Michael, Schucany and Haas (1976): one of two roots, `mean / ratio` and `mean * ratio`, of which neither cancels.
Array Generator::wald(Operand mean, Operand scale, const DrawOptions& options) {
  Draws draws("wald", *this, options, {mean, scale});
  draws.refuse_unless_positive("mean must be positive", mean);
  draws.refuse_unless_positive("scale must be positive", scale);
  const Operand centre = draws.operand(mean);
  const Array spread = square(draws.normal()) * centre / draws.operand(scale) * 0.5;
  const Array ratio = 1 + spread + sqrt(spread) * sqrt(spread + 2);
  return draws.finish(where(draws.uniform() * (1 + ratio) < 1, centre * ratio, centre / ratio));
}

Array Generator::vonmises(Operand mu, Operand kappa, const DrawOptions& options) {
  Draws draws("vonmises", *this, options, {mu, kappa});
  draws.refuse_negative("kappa must not be negative", kappa);
  const Array concentration = draws.array(kappa);
  const Array angle = draws.sample(Primitive::RandomVonMises, concentration) + draws.operand(mu);
  const Array wrapped = where(abs(angle) <= pi, angle, (angle + pi) % (2 * pi) - pi);
  return draws.finish(where(concentration >= 0, wrapped, concentration));
}

Array Generator::bernoulli(Operand p, const DrawOptions& options) {
  Draws draws("bernoulli", *this, {options.size, options.dtype.value_or(bool_), options.device}, {p}, Outcome::Count);
  draws.refuse_unless_chance(chance_rule, p);
  return draws.finish(draws.uniform() < draws.operand(p));
}

Array Generator::binomial(Operand n, Operand p, const DrawOptions& options) {
  check_whole("binomial", n);
  Draws draws("binomial", *this, options, {n, p}, Outcome::Count);
  draws.refuse<std::int64_t>("n must not be negative", [](const auto& x) { return x < 0; }, n);
  draws.refuse_unless_chance(chance_rule, p);
  return draws.finish(draws.binomial(draws.array(n, int64), draws.array(p)));
}

Array Generator::negative_binomial(Operand n, Operand p, const DrawOptions& options) {
  Draws draws("negative_binomial", *this, options, {n, p}, Outcome::Count);
  draws.refuse("n must be positive", [](const auto& x) { return !(x > 0); }, n);
  refuse_unless_success_is_possible(draws, p);
  const auto overflows = [](const auto& successes, const auto& chance) {
    using std::sqrt;
    return (1 - chance) / chance * (successes + 10 * sqrt(successes)) > max_poisson_mean;
  };
  draws.refuse("n and p must give counts that fit in int64", overflows, n, p);
  const Array chance = draws.array(p);
  const Array mean = minimum(draws.gamma(n) * (1 - chance) / chance, max_poisson_mean);
  return draws.finish(draws.sample(Primitive::RandomPoisson, mean));
}

Array Generator::poisson(Operand lam, const DrawOptions& options) {
  Draws draws("poisson", *this, options, {lam}, Outcome::Count);
  draws.refuse(
      "lam must be between 0 and 9.2e18", [](const auto& x) { return !((x >= 0) & (x <= max_poisson_mean)); }, lam);
  return draws.finish(draws.sample(Primitive::RandomPoisson, lam));
}

Array Generator::geometric(Operand p, const DrawOptions& options) {
  Draws draws("geometric", *this, options, {p}, Outcome::Count);
  refuse_unless_success_is_possible(draws, p);
  return draws.finish(saturated(ceil(draws.exponential() / -log1p(-draws.array(p)))));
}

Array Generator::hypergeometric(Operand ngood, Operand nbad, Operand nsample, const DrawOptions& options) {
  constexpr std::string_view name = "hypergeometric";
  for (const Operand& count : {ngood, nbad, nsample}) check_whole(name, count);
  Draws draws(name, *this, options, {ngood, nbad, nsample}, Outcome::Count);
  for (const Operand& count : {ngood, nbad}) {
    draws.refuse<std::int64_t>(
        "ngood and nbad must be at least 0 and below 10**9",
        [](const auto& x) { return (x < 0) | (x >= 1'000'000'000); }, count);
  }
  draws.refuse<std::int64_t>(
      "nsample must be between 0 and ngood + nbad",
      [](const auto& good, const auto& bad, const auto& taken) { return (taken < 0) | (taken > good + bad); }, ngood,
      nbad, nsample);
  return draws.finish(
      draws.hypergeometric(draws.array(ngood, int64), draws.array(nbad, int64), draws.array(nsample, int64)));
}

// Kemp (1981): a geometric draw, whose chance of success is itself `(1 - p) ** uniform`.
Array Generator::logseries(Operand p, const DrawOptions& options) {
  Draws draws("logseries", *this, options, {p}, Outcome::Count);
  draws.refuse("p must be at least 0 and below 1", [](const auto& x) { return !((x >= 0) & (x < 1)); }, p);
  const Array success = exp(draws.uniform(float64, log1p(-draws.array(p))));
  return draws.finish(saturated(ceil(draws.exponential() / -log1p(-success))));
}

Array Generator::zipf(Operand a, const DrawOptions& options) {
  Draws draws("zipf", *this, options, {a}, Outcome::Count);
  draws.refuse("a must be above 1", [](const auto& x) { return !(x > 1); }, a);
  return draws.finish(draws.sample(Primitive::RandomZipf, a));
}

}  // namespace strida::random
