#include "ops/draws.hpp"

#include <array>
#include <limits>
#include <string>

#include "engine/engine.hpp"
#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "strida/manipulation.hpp"
#include "strida/print.hpp"
#include "strida/reductions.hpp"

namespace strida::ops {
namespace {

// Odd, and with no pattern in its bits.
constexpr std::uint64_t key_step = 0xD1342543DE82EF95;
// Above this, 32 bits are drawn again too often.
constexpr std::uint64_t max_narrow_integer = (1U << 24U) - 1;

DType checked_dtype(std::string_view name, const std::optional<DType>& wanted, Outcome outcome) {
  const DType dtype = wanted.value_or(outcome == Outcome::Count ? int64 : float64);
  if (outcome != Outcome::RealOrComplex) check_real(name, dtype);
  if (outcome != Outcome::Count && is_exact(dtype)) {
    fail<TypeError>("{}: needs a floating-point dtype, but got {}", name, dtype);
  }
  return dtype;
}

Scalar as_int64(std::uint64_t bits) { return Scalar::typed(static_cast<std::int64_t>(bits)); }

}  // namespace

Device device_of_draws(std::string_view name, const std::optional<Device>& device,
                       std::initializer_list<Operand> operands) {
  std::optional<Device> found = device;
  for (const Operand& operand : operands) {
    if (!operand.is_array()) continue;
    if (found) check_same_device(name, *found, operand.array().device());
    found = operand.array().device();
  }
  return device_or_default(found);
}

void check_whole(std::string_view name, const Operand& count) {
  if (count.is_array() && count.array().size() > 0 && !is_exact(count.array().dtype())) {
    fail<TypeError>("{}: a count must be an integer, but got {}", name, count.array().dtype());
  }
}

Draws::Draws(std::string_view name, random::Generator& generator, const random::DrawOptions& options,
             std::initializer_list<Operand> parameters, Outcome outcome)
    : name_(name),
      generator_(generator),
      dtype_(checked_dtype(name, options.dtype, outcome)),
      device_(device_of_draws(name, options.device, parameters)) {
  for (const Operand& parameter : parameters) {
    if (!is_complex(dtype_)) check_real(name, own_dtype(parameter));
    if (parameter.is_array() && !broadcast_with(shape_, parameter.array().shape())) {
      fail<ValueError>("{}: parameters of shapes {} and {} do not broadcast", name, to_string(shape_),
                       to_string(parameter.array().shape()));
    }
  }
  const bool is_flat = shape_.empty();
  if (options.size.has_value()) {
    check_shape(name, *options.size, int64);
    if (!broadcasts_to(shape_, *options.size)) {
      fail<ValueError>("{}: parameters of shape {} do not broadcast to the size {}", name, to_string(shape_),
                       to_string(*options.size));
    }
    shape_ = *options.size;
  }
  check_shape(name, shape_, is_complex(dtype_) ? dtype_ : int64);
  loops_ = is_flat && shape_.size() > 1 ? Shape(element_count(shape_)) : shape_;
  engine::backend_for(device_);
}

DType Draws::precision() const { return accumulator(real_dtype(dtype_)); }

Operand Draws::operand(const Operand& parameter, DType dtype) {
  if (!parameter.is_array()) return convert_element(name_, parameter.scalar(), dtype);
  return parameter.array().dtype() == dtype ? parameter : held_.emplace_front(array(parameter, dtype));
}

Array Draws::array(const Operand& parameter, DType dtype) const {
  if (parameter.is_array()) return convert(name_, parameter.array(), dtype);
  return engine::fill({}, {}, convert_element(name_, parameter.scalar(), dtype), device_);
}

void Draws::refuse_where(std::string_view rule, Array wrong, std::vector<Operand> parameters, bool overflows) {
  checks_.push_back({rule, std::move(wrong), std::move(parameters), overflows});
}

void Draws::fail_rule(std::string_view rule, const std::vector<Scalar>& values, bool overflows) const {
  std::string text;
  for (const Scalar& value : values) text.append(text.empty() ? "" : " and ").append(to_string(value));
  if (overflows) fail<OverflowError>("{}: {}, but got {}", name_, rule, text);
  fail<ValueError>("{}: {}, but got {}", name_, rule, text);
}

void Draws::refuse_negative(std::string_view rule, const Operand& parameter) {
  check_real(name_, own_dtype(parameter));
  refuse(rule, [](const auto& x) { return x < 0; }, parameter);
}

void Draws::refuse_unless_positive(std::string_view rule, const Operand& parameter) {
  refuse(rule, [](const auto& x) { return x <= 0; }, parameter);
}

void Draws::refuse_unless_chance(std::string_view rule, const Operand& parameter) {
  refuse(rule, [](const auto& x) { return !((x >= 0) & (x <= 1)); }, parameter);
}

void Draws::run_checks() {
  if (checks_.empty()) return;
  Array failed = any(checks_[0].wrong);
  for (std::size_t i = 1; i < checks_.size(); ++i) failed = failed | any(checks_[i].wrong);
  if (!failed.item<bool>()) return checks_.clear();
  for (const Check& check : checks_) {
    if (!any(check.wrong).item<bool>()) continue;
    const auto first = argmax(check.wrong).item<std::int64_t>();
    std::vector<Scalar> values;
    values.reserve(check.parameters.size());
    for (const Operand& parameter : check.parameters) {
      values.push_back(parameter.is_array() ? ravel(broadcast_to(parameter.array(), check.wrong.shape()))[first].item()
                                            : parameter.scalar());
    }
    fail_rule(check.rule, values, check.overflows);
  }
}

Array Draws::draw(Primitive primitive, const Operand& parameter) {
  if (!counters_) {
    run_checks();
    const std::int64_t size = element_count(loops_);
    const random::GeneratorState start = generator_.advance(size);
    next_key_ = start.key;
    counters_ = as_int64(start.position);
    if (size != 1) {
      const Array steps = engine::view(engine::iota(size, device_), {.shape = loops_, .strides = c_strides(loops_)});
      counters_ = held_.emplace_front(add(steps, *counters_));
    }
  }
  const std::array<Operand, 3> operands = {*counters_, as_int64(next_key_), parameter};
  next_key_ += key_step;
  return engine::apply(primitive, operands, loops_, device_);
}

Array Draws::uniform(DType dtype, const Operand& scale) {
  return draw(Primitive::RandomUniform, operand(scale, dtype));
}

Array Draws::open_uniform() { return maximum(uniform(), 0x1p-53); }

Array Draws::normal(DType dtype, const Operand& scale) { return draw(Primitive::RandomNormal, operand(scale, dtype)); }

Array Draws::exponential(DType dtype, const Operand& scale) {
  return draw(Primitive::RandomExponential, operand(scale, dtype));
}

Array Draws::integer(const Operand& highest) { return draw(Primitive::RandomInteger, highest); }

Array Draws::integer_up_to(std::uint64_t highest) {
  return integer(Scalar::typed(highest).astype(highest <= max_narrow_integer ? uint32 : uint64));
}

Array Draws::bits() { return integer_up_to(std::numeric_limits<std::uint64_t>::max()); }

Array Draws::sample(Primitive sampler, const Operand& parameter) { return draw(sampler, operand(parameter)); }

Array Draws::count(Primitive sampler, const Array& first, const Operand& second) {
  const Array seeds = convert(name_, bits(), int64);
  const std::array<Operand, 3> operands = {seeds, first, operand(second)};
  return convert(name_, engine::apply(sampler, operands, loops_, device_), int64);
}

// The sampler takes shapes from 1 on. A smaller shape's draw is that of `shape + 1`, times `uniform ** (1 / shape)`.
Array Draws::gamma(const Operand& shape) {
  if (!shape.is_array() && shape.scalar().to<double>() >= 1) {
    Array values = sample(Primitive::RandomGamma, shape);
    next_key_ += key_step;  // so that later draws are the same as with an array
    return values;
  }
  const Array shapes = array(shape);
  const Array is_small = shapes < 1;
  const Array values = sample(Primitive::RandomGamma, shapes + is_small);
  const Array boosted = where(shapes == 0, 0, values * exp(-exponential() / shapes));
  return where(is_small, boosted, values);
}

Array Draws::log_gamma(const Array& shape) {
  const Array logarithm = log(sample(Primitive::RandomGamma, shape + 1));
  // The bound keeps the quotient finite.
  return where(shape == 0, -std::numeric_limits<double>::infinity(),
               logarithm - exponential() / maximum(shape, 1e-306));
}

Array Draws::binomial(const Array& trials, const Array& chance) {
  const Array rarer = count(Primitive::RandomBinomial, trials, minimum(chance, 1 - chance));
  return where(chance > 0.5, trials - rarer, rarer);
}

Array Draws::hypergeometric(const Array& good, const Array& bad, const Array& taken) {
  return count(Primitive::RandomHypergeometric, good << 32 | bad, taken);
}

Array Draws::finish(Array values) const {
  values = convert(name_, std::move(values), dtype_);
  return loops_ == shape_ ? values : engine::view(values, {.shape = shape_, .strides = c_strides(shape_)});
}

}  // namespace strida::ops
