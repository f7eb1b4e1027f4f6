// Random numbers, with the names and parameters of NumPy's `Generator`.
//
// A draw depends only on the generator's key and on its position in the stream, so one seed gives the same values on
// every device and at any thread count, and draws fuse like any other elementwise work. Parameters are numbers or
// arrays, which broadcast. Checking an array's values waits for its device. A call that fails draws nothing.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "strida/api.hpp"
#include "strida/array.hpp"
#include "strida/options.hpp"

namespace strida::random {

/// NumPy's `size` argument: `5`, `{2, 3}`, or `std::nullopt` for the shape that the parameters broadcast to.
using Size = Axes;

struct DrawOptions {
  Size size = std::nullopt;
  /// If absent, float64, or int64 for counts.
  std::optional<DType> dtype = std::nullopt;
  /// If absent, that of the parameters, or else the default one.
  std::optional<Device> device = std::nullopt;
};

struct IntegersOptions {
  Size size = std::nullopt;
  DType dtype = int64;
  /// Whether `high` itself may be drawn.
  bool endpoint = false;
  std::optional<Device> device = std::nullopt;
};

struct ChoiceOptions {
  Size size = std::nullopt;
  /// Whether an item may be drawn more than once.
  bool replace = true;
  /// The chance of each item. Checking them waits for the device.
  std::optional<Array> p = std::nullopt;
  std::int64_t axis = 0;
  std::optional<Device> device = std::nullopt;
};

struct ShuffleOptions {
  std::int64_t axis = 0;
};

struct PermutationOptions {
  std::int64_t axis = 0;
  std::optional<Device> device = std::nullopt;
};

struct PermutedOptions {
  /// If absent, all the elements change places.
  std::optional<std::int64_t> axis = std::nullopt;
};

/// How a covariance matrix is factorised. Cholesky is the quickest, but needs it to be positive definite.
enum class Factorization : std::uint8_t { Svd, Eigh, Cholesky };

struct MultivariateNormalOptions {
  Size size = std::nullopt;
  /// Whether a covariance that is not symmetric and positive semidefinite, to within `tol`, is a ValueError.
  bool check_valid = true;
  double tol = 1e-8;
  Factorization method = Factorization::Svd;
  std::optional<DType> dtype = std::nullopt;
  std::optional<Device> device = std::nullopt;
};

/// All that a generator is. Every later release continues the same stream from it.
struct GeneratorState {
  std::uint64_t key = 0;
  /// Grows by the number of elements drawn, and wraps around.
  std::uint64_t position = 0;
  /// How many children `spawn` has made.
  std::uint64_t spawned = 0;

  bool operator==(const GeneratorState&) const = default;
};

/// A Philox4x32-10 stream. Any threads may draw from one at once. A copy continues the same stream by itself.
class STRIDA_API Generator {
 public:
  /// Seeded by the operating system.
  Generator();
  explicit Generator(std::uint64_t seed);
  /// A seed of any length. An integer's words start with the lowest, and leave out leading zeros.
  explicit Generator(std::span<const std::uint32_t> seed);
  explicit Generator(const GeneratorState& state) noexcept { set_state(state); }
  Generator(const Generator& other) noexcept : Generator(other.state()) {}
  Generator& operator=(const Generator& other) noexcept {
    if (this != &other) set_state(other.state());
    return *this;
  }
  ~Generator() = default;

  GeneratorState state() const noexcept;
  void set_state(const GeneratorState& state) noexcept;
  /// Skips `count` elements of the stream, and gives the state from before.
  GeneratorState advance(std::uint64_t count) noexcept;
  /// New generators, independent of this one, of each other, and of those that it spawns at other times.
  std::vector<Generator> spawn(std::int64_t count);

  // With a complex dtype, these four draw each component.

  /// Uniform in [0, 1).
  Array random(const DrawOptions& options = {});
  /// Uniform in [`low`, `high`).
  Array uniform(Operand low = 0, Operand high = 1, const DrawOptions& options = {});
  /// Normal, with mean 0 and standard deviation 1.
  Array standard_normal(const DrawOptions& options = {});
  /// Normal, with mean `loc` and standard deviation `scale`.
  Array normal(Operand loc = 0, Operand scale = 1, const DrawOptions& options = {});

  /// Integers from `low` up to `high`, each exactly as likely as another.
  Array integers(Operand low, Operand high, const IntegersOptions& options = {});
  /// Random bytes, on the host.
  std::vector<std::byte> bytes(std::int64_t length);

  /// Normal, but restricted to two standard deviations on either side of `loc`.
  Array truncated_normal(Operand loc = 0, Operand scale = 1, const DrawOptions& options = {});
  /// The exponential of a normal draw with this `mean` and standard deviation `sigma`.
  Array lognormal(Operand mean = 0, Operand sigma = 1, const DrawOptions& options = {});
  /// Exponential, with mean 1.
  Array standard_exponential(const DrawOptions& options = {});
  /// Exponential, with mean `scale`.
  Array exponential(Operand scale = 1, const DrawOptions& options = {});
  /// Gamma, with scale 1.
  Array standard_gamma(Operand shape, const DrawOptions& options = {});
  /// Gamma, with mean `shape * scale`.
  Array gamma(Operand shape, Operand scale = 1, const DrawOptions& options = {});
  /// Beta, with mean `a / (a + b)`.
  Array beta(Operand a, Operand b, const DrawOptions& options = {});
  /// Chi-square, with `df` degrees of freedom.
  Array chisquare(Operand df, const DrawOptions& options = {});
  /// Chi-square, for normal terms whose squared means add up to `nonc`.
  Array noncentral_chisquare(Operand df, Operand nonc, const DrawOptions& options = {});
  /// The ratio of two chi-square draws, each divided by its degrees of freedom.
  Array f(Operand dfnum, Operand dfden, const DrawOptions& options = {});
  /// `f` with a noncentral numerator.
  Array noncentral_f(Operand dfnum, Operand dfden, Operand nonc, const DrawOptions& options = {});
  /// Student's t, with `df` degrees of freedom.
  Array standard_t(Operand df, const DrawOptions& options = {});
  /// Cauchy, with median 0 and quartiles at -1 and 1.
  Array standard_cauchy(const DrawOptions& options = {});
  /// Exponential on both sides of `loc`.
  Array laplace(Operand loc = 0, Operand scale = 1, const DrawOptions& options = {});
  /// Logistic, with mean `loc`.
  Array logistic(Operand loc = 0, Operand scale = 1, const DrawOptions& options = {});
  /// Gumbel's distribution of maxima, with mode `loc`.
  Array gumbel(Operand loc = 0, Operand scale = 1, const DrawOptions& options = {});
  /// With a density that rises in a line from `left` to `mode`, and falls in one to `right`.
  Array triangular(Operand left, Operand mode, Operand right, const DrawOptions& options = {});
  /// Weibull, with shape `a` and scale 1.
  Array weibull(Operand a, const DrawOptions& options = {});
  /// Pareto of the second kind, which starts at 0, with shape `a`.
  Array pareto(Operand a, const DrawOptions& options = {});
  /// With density `a * x ** (a - 1)` between 0 and 1.
  Array power(Operand a, const DrawOptions& options = {});
  /// Rayleigh, with mode `scale`.
  Array rayleigh(Operand scale = 1, const DrawOptions& options = {});
  /// Inverse Gaussian, with variance `mean ** 3 / scale`.
  Array wald(Operand mean, Operand scale, const DrawOptions& options = {});
  /// Angles in [-pi, pi], about `mu` with concentration `kappa`.
  Array vonmises(Operand mu, Operand kappa, const DrawOptions& options = {});

  /// True with chance `p`. The dtype is bool unless another is given.
  Array bernoulli(Operand p = 0.5, const DrawOptions& options = {});
  /// The successes in `n` trials that each succeed with chance `p`.
  Array binomial(Operand n, Operand p, const DrawOptions& options = {});
  /// The failures before `n` successes, in trials that each succeed with chance `p`.
  Array negative_binomial(Operand n, Operand p, const DrawOptions& options = {});
  /// Poisson, with mean `lam`.
  Array poisson(Operand lam = 1, const DrawOptions& options = {});
  /// The trials up to and including the first success, where each succeeds with chance `p`.
  Array geometric(Operand p, const DrawOptions& options = {});
  /// The good items among `nsample` that are taken, without replacement, from `ngood` good and `nbad` bad ones.
  Array hypergeometric(Operand ngood, Operand nbad, Operand nsample, const DrawOptions& options = {});
  /// Each `k` from 1 on, with a chance in proportion to `p ** k / k`.
  Array logseries(Operand p, const DrawOptions& options = {});
  /// Each `k` from 1 on, with a chance in proportion to `k ** -a`.
  Array zipf(Operand a, const DrawOptions& options = {});

  // These four add a last axis to `size`.

  /// Shares that add up to 1, with means in proportion to the vector `alpha`.
  Array dirichlet(const Array& alpha, const DrawOptions& options = {});
  /// How often each outcome occurs in `n` trials. The last outcome has whatever chance the others in `pvals` leave.
  Array multinomial(Operand n, const Array& pvals, const DrawOptions& options = {});
  /// How many items of each kind are among `nsample` that are taken, without replacement, from so many `colors`.
  Array multivariate_hypergeometric(const Array& colors, std::int64_t nsample, const DrawOptions& options = {});
  /// Normal vectors with this mean and covariance matrix.
  Array multivariate_normal(const Array& mean, const Array& cov, const MultivariateNormalOptions& options = {});

  /// A sample of the integers from 0 up to `count`.
  Array choice(std::int64_t count, const ChoiceOptions& options = {});
  /// A sample of the slices of `a` along an axis.
  Array choice(const Array& a, const ChoiceOptions& options = {});
  /// The integers from 0 up to `count`, in random order.
  Array permutation(std::int64_t count, const PermutationOptions& options = {});
  /// A copy of `x` with its slices along an axis in random order.
  Array permutation(const Array& x, const PermutationOptions& options = {});
  /// Puts the slices of `x` along an axis in random order, in place.
  void shuffle(const Array& x, const ShuffleOptions& options = {});
  /// A copy of `x` in which each line along an axis has a random order of its own.
  Array permuted(const Array& x, const PermutedOptions& options = {});

 private:
  std::atomic<std::uint64_t> key_;
  std::atomic<std::uint64_t> position_;
  std::atomic<std::uint64_t> spawned_;
};

/// A generator that is seeded by the operating system.
inline Generator default_rng() { return {}; }
/// The generator for `seed`, which is the same one as in Python.
inline Generator default_rng(std::uint64_t seed) { return Generator(seed); }

}  // namespace strida::random
