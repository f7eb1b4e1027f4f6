// A generator's seeding and state, and its uniform and normal draws.
#include "strida/random.hpp"

#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>

#include "engine/engine.hpp"
#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/draws.hpp"
#include "program/random_rules.hpp"

namespace strida::random {

using namespace ops;

namespace {

namespace philox = rules::random;

// The position starts a block, where a GPU draws fastest.
GeneratorState state_from(const philox::Block& block) {
  return {.key = block.wide(0), .position = block.wide(1) << 2U};
}

// Davies and Meyer's hash, with Philox as the cipher. Each key also has the word's place, so a zero word counts.
GeneratorState hashed(std::span<const std::uint32_t> words) {
  philox::Block hash = {0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344};  // the fraction of pi
  std::uint64_t place = 0;
  for (const std::uint32_t word : words) {
    const philox::Block mixed = philox::philox(hash, ++place << 32U | word);
    hash = {hash.w0 ^ mixed.w0, hash.w1 ^ mixed.w1, hash.w2 ^ mixed.w2, hash.w3 ^ mixed.w3};
  }
  return state_from(hash);
}

GeneratorState hashed(std::uint64_t seed) {
  const std::array words = {static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32U)};
  return hashed(std::span(words).first(words[1] == 0 ? 1 : 2));
}

GeneratorState unpredictable() {
  std::random_device source;
  return state_from({source(), source(), source(), source()});
}

/// The result of `component()`, or for a complex dtype, of two calls of it.
template <class Component>
Array by_component(const Draws& draws, const Component& component) {
  Array real = component();
  if (!is_complex(draws.dtype())) return real;
  const Array imaginary = component();
  const std::array<Operand, 2> parts = {real, imaginary};
  return engine::apply(Primitive::MakeComplex, parts, real.shape(), real.device());
}

bool is_zero(const Operand& operand) {
  return !operand.is_array() && operand.scalar().to<std::complex<double>>() == 0.0;
}

// Wide enough for either bound of any integer dtype.
using Bound = __int128_t;

Bound bound_of(const Scalar& number) {
  if (is_exact(number.dtype())) {
    return number.dtype() == uint64 ? Bound{number.to<std::uint64_t>()} : Bound{number.to<std::int64_t>()};
  }
  const auto value = number.to<double>();
  if (std::isnan(value)) fail<ValueError>("integers: cannot convert NaN to an integer");
  // All that is known of a big integer is that it is out of range.
  if (number.is_big_integer() || std::abs(value) > 0x1p65) return value < 0 ? -(Bound{1} << 65) : Bound{1} << 65;
  return static_cast<Bound>(value);
}

Scalar as_scalar(Bound bound) {
  if (bound < std::numeric_limits<std::int64_t>::min() || bound > std::numeric_limits<std::uint64_t>::max()) {
    return Scalar::big_integer(static_cast<double>(bound));
  }
  return bound < 0 ? Scalar(static_cast<std::int64_t>(bound)) : Scalar(static_cast<std::uint64_t>(bound));
}

// A bound that compares exactly with any integer.
Operand whole_bound(Draws& draws, const Operand& bound) {
  if (!bound.is_array()) return as_scalar(bound_of(bound.scalar()));
  return is_integer(bound.array().dtype()) ? bound : draws.operand(bound, int64);
}

// The low bits of a bound.
Operand wrapped(Draws& draws, const Operand& bound, DType dtype) {
  if (bound.is_array()) return draws.operand(bound, dtype);
  return Scalar::typed(static_cast<std::uint64_t>(bound_of(bound.scalar()))).astype(dtype);
}

}  // namespace

Generator::Generator() : Generator(unpredictable()) {}
Generator::Generator(std::uint64_t seed) : Generator(hashed(seed)) {}
Generator::Generator(std::span<const std::uint32_t> seed) : Generator(hashed(seed)) {}

GeneratorState Generator::state() const noexcept { return {key_, position_, spawned_}; }

void Generator::set_state(const GeneratorState& state) noexcept {
  key_ = state.key;
  position_ = state.position;
  spawned_ = state.spawned;
}

GeneratorState Generator::advance(std::uint64_t count) noexcept { return {key_, position_.fetch_add(count), spawned_}; }

std::vector<Generator> Generator::spawn(std::int64_t count) {
  std::vector<Generator> children;
  if (static_cast<std::uint64_t>(count) > children.max_size()) {
    fail<ValueError>("spawn: cannot make {} generators", count);
  }
  children.reserve(count);
  const std::uint64_t first = spawned_.fetch_add(count);
  for (std::int64_t i = 0; i < count; ++i) {
    children.emplace_back(state_from(philox::block_at(first + i, key_, philox::Purpose::Spawning)));
  }
  return children;
}

Array Generator::random(const DrawOptions& options) {
  Draws draws("random", *this, options, {}, Outcome::RealOrComplex);
  if (is_half(draws.dtype())) {
    // Rounding would reach 1, so the bits that do not fit are dropped.
    const double steps = draws.dtype() == float16 ? 0x1p11 : 0x1p8;
    return draws.finish(floor(draws.uniform(float32, steps)) * (1 / steps));
  }
  return draws.finish(by_component(draws, [&] { return draws.uniform(draws.precision()); }));
}

Array Generator::uniform(Operand low, Operand high, const DrawOptions& options) {
  constexpr std::string_view name = "uniform";
  Draws draws(name, *this, options, {low, high}, Outcome::RealOrComplex);
  check_real(name, own_dtype(low));
  check_real(name, own_dtype(high));
  const DType precision = draws.precision();
  const DType dtype = real_dtype(draws.dtype());
  const Operand start = draws.operand(low, precision);
  const Operand stop = draws.operand(high, precision);

  constexpr std::string_view finite = "the range from low to high must be finite";
  Array widths;
  Operand width = widths;
  if (low.is_array() || high.is_array()) {
    widths = subtract(stop, start);
    draws.refuse_where(finite, !isfinite(widths), {low, high}, true);
  } else {
    width = Scalar(stop.scalar().to<double>() - start.scalar().to<double>()).astype(precision);
    if (!std::isfinite(width.scalar().to<double>())) draws.fail_rule(finite, {low.scalar(), high.scalar()}, true);
  }
  draws.refuse("low must not be above high", std::greater(), low, high);

  return draws.finish(by_component(draws, [&] {
    const Array values = convert(name, draws.uniform(precision, width) + start, dtype);
    // The sum may round up to the end, which is not in the range.
    return where(values < draws.operand(stop, dtype), values, draws.operand(start, dtype));
  }));
}

Array Generator::standard_normal(const DrawOptions& options) {
  Draws draws("standard_normal", *this, options, {}, Outcome::RealOrComplex);
  return draws.finish(by_component(draws, [&] { return draws.normal(draws.precision()); }));
}

Array Generator::normal(Operand loc, Operand scale, const DrawOptions& options) {
  Draws draws("normal", *this, options, {loc, scale}, Outcome::RealOrComplex);
  draws.refuse_negative("scale must not be negative", scale);
  const Array offsets = by_component(draws, [&] { return draws.normal(draws.precision(), scale); });
  return draws.finish(is_zero(loc) ? offsets : offsets + draws.operand(loc, offsets.dtype()));
}

Array Generator::integers(Operand low, Operand high, const IntegersOptions& options) {
  constexpr std::string_view name = "integers";
  if (!is_exact(options.dtype)) fail<TypeError>("{}: needs an integer or bool dtype, but got {}", name, options.dtype);
  Draws draws(name, *this, {options.size, options.dtype, options.device}, {low, high}, Outcome::Count);
  if (element_count(draws.shape()) == 0) return draws.finish(draws.bits());

  const DType dtype = options.dtype == bool_ ? uint8 : options.dtype;
  const std::size_t bits = options.dtype == bool_ ? 1 : 8 * itemsize(dtype);
  const Bound lowest = is_signed_integer(dtype) ? -(Bound{1} << (bits - 1)) : 0;
  const int excluded = options.endpoint ? 0 : 1;
  const Bound highest = lowest + (Bound{1} << bits) - 1 + excluded;
  const std::string_view ordered = options.endpoint ? "low must not be above high" : "low must be below high";
  const auto in_range = [&] { return fmt::format("the bounds must be in the range of {}", options.dtype); };

  const Operand first = whole_bound(draws, low);
  const Operand last = whole_bound(draws, high);
  Array offsets;
  if (low.is_array() || high.is_array()) {
    const std::string rule = in_range();
    const auto beyond = [&](const Operand& bound, Bound limit, bool above) {
      if (bound.is_array()) return above ? bound.array() > as_scalar(limit) : bound.array() < as_scalar(limit);
      const Bound value = bound_of(bound.scalar());
      return draws.array(above ? value > limit : value < limit, bool_);
    };
    draws.refuse_where(rule, beyond(first, lowest, false) | beyond(last, highest, true), {low, high});
    draws.refuse_where(ordered, options.endpoint ? greater(first, last) : greater_equal(first, last), {low, high});
    offsets = draws.integer(subtract(wrapped(draws, last, uint64), wrapped(draws, first, uint64)) - excluded);
  } else {
    const Bound from = bound_of(low.scalar());
    const Bound to = bound_of(high.scalar());
    if (from < lowest || to > highest) draws.fail_rule(in_range(), {low.scalar(), high.scalar()}, false);
    if (from > to - excluded) draws.fail_rule(ordered, {low.scalar(), high.scalar()}, false);
    offsets = draws.integer_up_to(static_cast<std::uint64_t>(to - excluded - from));
  }
  offsets = convert(name, std::move(offsets), dtype);
  return draws.finish(is_zero(first) ? offsets : offsets + wrapped(draws, first, dtype));
}

std::vector<std::byte> Generator::bytes(std::int64_t length) {
  check_shape("bytes", length, uint64);
  const std::int64_t words = ceil_div(length, std::int64_t{8});
  std::vector<std::byte> result(8 * words);
  Draws draws("bytes", *this, {.size = words, .device = Device::cpu()});
  engine::to_host(draws.bits(), result.data());
  result.resize(length);
  return result;
}

}  // namespace strida::random
