// The special functions that have no vector routine. float32 goes through double precision and is rounded at the end.
#include <numbers>

#include "cpu/kernels/scalar.hpp"
#include "program/special_rules.hpp"

namespace strida::cpu {
namespace {

using namespace rules::special;

double scaled_erfc(double x) {
  if (x > 26) {
    // erfc is about to underflow.
    return polynomial(-0.5 / (x * x), 135135.0, 10395.0, 945.0, 105.0, 15.0, 3.0, 1.0, 1.0) * std::numbers::inv_sqrtpi /
           x;
  }
  if (x < -27) return infinity();
  // The exponential would magnify the rounding of the square.
  const double square = x * x;
  const double tail = std::erfc(x);
  return std::exp(square) * (tail + tail * std::fma(x, x, -square));
}

// The standard normal quantile that has `inside` between it and its negation, and `outside`, the rest, beyond them.
// The rational functions are those of Wichura's algorithm AS 241.
double normal_quantile(double inside, double outside) {
  if (inside <= 0.85) {
    const double r = 0.180625 - inside * inside / 4;
    return polynomial(r, 2.5090809287301226727e+3, 3.3430575583588128105e+4, 6.7265770927008700853e+4,
                      4.5921953931549871457e+4, 1.3731693765509461125e+4, 1.9715909503065514427e+3,
                      1.3314166789178437745e+2, 3.3871328727963666080) /
           polynomial(r, 5.2264952788528545610e+3, 2.8729085735721942674e+4, 3.9307895800092710610e+4,
                      2.1213794301586595867e+4, 5.3941960214247511077e+3, 6.8718700749205790830e+2,
                      4.2313330701600911252e+1, 1.0) /
           2 * inside;
  }
  if (outside == 0) return infinity();
  const double r = std::sqrt(std::numbers::ln2 - std::log(outside));
  if (r <= 5) {
    return polynomial(r - 1.6, 7.74545014278341407640e-4, 2.27238449892691845833e-2, 2.41780725177450611770e-1,
                      1.27045825245236838258, 3.64784832476320460504, 5.76949722146069140550, 4.63033784615654529590,
                      1.42343711074968357734) /
           polynomial(r - 1.6, 1.05075007164441684324e-9, 5.47593808499534494600e-4, 1.51986665636164571966e-2,
                      1.48103976427480074590e-1, 6.89767334985100004550e-1, 1.67638483018380384940,
                      2.05319162663775882187, 1.0);
  }
  return polynomial(r - 5, 2.01033439929228813265e-7, 2.71155556874348757815e-5, 1.24266094738807843860e-3,
                    2.65321895265761230930e-2, 2.96560571828504891230e-1, 1.78482653991729133580,
                    5.46378491116411436990, 6.65790464350110377720) /
         polynomial(r - 5, 2.04426310338993978564e-15, 1.42151175831644588870e-7, 1.84631831751005468180e-5,
                    7.86869131145613259100e-4, 1.48753612908506148525e-2, 1.36929880922735805310e-1,
                    5.99832206555887937690e-1, 1.0);
}

// The point where erf is `value` and erfc is `1 - value`, given also `1 - abs(value)` with all its digits.
double inverse_erf(double value, double outside) {
  return std::copysign(normal_quantile(std::abs(value), outside) * (std::numbers::sqrt2 / 2), value);
}

}  // namespace

void add_special(KernelTable& table) {
  using P = Primitive;
  using scalar::define;
  constexpr int cost = 128;
  constexpr int iterative_cost = 1024;
  define<P::Erfcx>(table, [](double x) { return scaled_erfc(x); }, cost);
  define<P::ErfInv>(table, [](double x) { return inverse_erf(x, 1 - std::abs(x)); }, cost);
  define<P::ErfcInv>(table, [](double x) { return inverse_erf(1 - x, x < 1 ? x : 2 - x); }, cost);
  define<P::Gamma>(table, [](double x) { return std::tgamma(x); }, cost);
  define<P::LogGamma>(table, [](double x) { return rules::special::lgamma(x); }, cost);
  define<P::Digamma>(table, [](double x) { return digamma(x); }, cost);
  define<P::BesselI0>(table, [](double x) { return bessel_i0(x); }, cost);
  define<P::BetaLn>(table, [](double a, double b) { return betaln(a, b); }, cost);
  define<P::GammaInc>(table, [](double a, double x) { return gamma_tails(a, x).lower; }, iterative_cost);
  define<P::GammaIncC>(table, [](double a, double x) { return gamma_tails(a, x).upper; }, iterative_cost);
  define<P::BetaInc>(table, [](double a, double b, double x) { return betainc(a, b, x); }, iterative_cost);
}

}  // namespace strida::cpu
