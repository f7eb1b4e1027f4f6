// The rows that take a generator, most of which come from the table of distributions.
#include <cmath>
#include <utility>

#include "executor/call.hpp"
#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "strida/layers.hpp"
#include "strida/operators.hpp"
#include "strida/random.hpp"

namespace strida::executor {
namespace {

using random::DrawOptions;
using random::Generator;

Parameter size_parameter() { return optional("size", Accepts::Integers); }

/// An output gives the size that is left out, so that a draw fills it.
random::Size size_of(const Call& call) {
  const std::optional<Dims> size = call.integers("size");
  return size || call.output() == nullptr ? random::Size(size) : random::Size(call.output()->shape());
}

/// An output gives the dtype too, unless it is bool: counts must not turn into truth values unasked.
DrawOptions options_of(const Call& call) {
  std::optional<DType> dtype = call.dtype();
  if (!dtype && call.output() != nullptr && call.output()->dtype() != bool_) dtype = call.output()->dtype();
  return {size_of(call), dtype, call.device()};
}

template <auto method, std::size_t... positions>
Array draw(const Call& call) {
  return (call.generator().*method)(call.operand(positions)..., options_of(call));
}

template <auto method, class... Inputs>
void add_distribution(Table& table, const char* name, const char* doc, const Inputs&... inputs) {
  const auto body = []<std::size_t... positions>(std::index_sequence<positions...>) {
    return &draw<method, positions...>;
  }(std::index_sequence_for<Inputs...>());
  table.add(forms::random, name, doc, Parameters{inputs...}, {size_parameter(), dtype_parameter()}, body);
}

Array draw_integers(const Call& call) {
  const DrawOptions options = options_of(call);
  const bool is_usable = call.dtype() || (options.dtype && is_integer(*options.dtype));
  return call.generator().integers(
      call.operand(0), call.operand(1),
      {options.size, is_usable ? *options.dtype : int64, call.flag("endpoint"), call.device()});
}

Array draw_choice(const Call& call) {
  return call.generator().choice(
      call.array(0),
      {.size = size_of(call), .replace = call.flag("replace"), .p = call.optional_array(1), .device = call.device()});
}

double chance_of(const Call& call, std::string_view parameter) {
  const double chance = call.real(parameter);
  if (!(chance >= 0 && chance <= 1)) {
    fail<ValueError>("{}: {} must be from 0 to 1, but is {}", call.name(), parameter, chance);
  }
  return chance;
}

/// Whether each element of the first input is kept.
Array draw_kept(const Call& call) {
  return call.generator().bernoulli(chance_of(call, "keep"), {.size = call.array(0).shape(), .device = call.device()});
}

Array drop_and_scale(const Call& call) {
  const double keep = chance_of(call, "keep");
  return where(draw_kept(call), call.array(0) / (keep == 0 ? 1.0 : keep), 0);
}

Array drop_to_saturation(const Call& call) {
  const double keep = chance_of(call, "keep");
  const double dropped = call.real("dropped");
  const double standard = keep == 0 ? 0 : 1 / std::sqrt(keep + dropped * dropped * keep * (1 - keep));
  const double a = call.optional_real("a").value_or(standard);
  const double b = call.optional_real("b").value_or(-a * (1 - keep) * dropped);
  return a * where(draw_kept(call), call.array(0), dropped) + b;
}

Array merge_at_random(const Call& call) {
  const double chance = chance_of(call, "p");
  Shape shape = call.array(0).shape();
  const Operand y = call.operand(1);
  if (y.is_array() && !ops::broadcast_with(shape, y.array().shape())) {
    fail<ValueError>("{}: shapes {} and {} do not broadcast", call.name(), shape, y.array().shape());
  }
  return where(call.generator().bernoulli(chance, {.size = shape, .device = call.device()}), y, call.array(0));
}

void add_dropouts(Table& table) {
  const Parameter x = required("x");
  const Parameter keep = required("keep", Accepts::Real);
  // The limit of `selu` at minus infinity.
  constexpr double saturation = -1.7580993408473766;
  table.add(forms::random, "nn.dropout", "Zero with chance `p`, and otherwise `x / (1 - p)`.", {x},
            {real_number("p", nn::DropoutOptions().p)},
            [](const Call& call) { return nn::dropout(call.array(0), call.generator(), {.p = call.real("p")}); });
  table.add(forms::random, "random.plain_dropout", "`x` with chance `keep`, and otherwise zero.", {x}, {keep},
            [](const Call& call) { return where(draw_kept(call), call.array(0), false); });
  table.add(forms::random, "random.inverted_dropout", "`x / keep` with chance `keep`, and otherwise zero.", {x}, {keep},
            drop_and_scale);
  table.add(
      forms::random, "random.alpha_dropout",
      "`a * x + b` with chance `keep`, and otherwise `a * dropped + b`; by default, mean 0 and variance 1 are kept.",
      {x}, {keep, optional("a", Accepts::Real), optional("b", Accepts::Real), real_number("dropped", saturation)},
      drop_to_saturation);
  table.add(forms::random, "random.merge", "`y` with chance `p`, and otherwise `x`.", {x, operand("y")},
            {required("p", Accepts::Real)}, merge_at_random);
}

}  // namespace

void add_draws(Table& table) {
#define STRIDA_REQUIRED(name) operand(#name)
#define STRIDA_DEFAULT(name, value) optional(#name, Accepts::Operand, value)
#define STRIDA_DISTRIBUTION(name, ...) add_distribution<&Generator::name>(table, "random." #name, __VA_ARGS__);
#define STRIDA_STANDARD_DISTRIBUTION(name, doc) STRIDA_DISTRIBUTION(name, doc)
#include "strida/tables/distributions.def"

  add_distribution<&Generator::standard_exponential>(table, "random.standard_exponential", "Exponential, with mean 1.");
  add_distribution<&Generator::standard_gamma>(table, "random.standard_gamma", "Gamma, with scale 1.",
                                               operand("shape"));
  table.add(forms::random, "random.integers", "Integers from `low` up to `high`, which `endpoint` includes.",
            {operand("low"), operand("high")}, {size_parameter(), dtype_parameter(), flag("endpoint")}, draw_integers);
  table.add(forms::random, "random.choice", "A sample of the slices of `a` along its first axis, with the chances `p`.",
            {required("a"), optional("p", Accepts::Array)}, {size_parameter(), flag("replace", true)}, draw_choice);
  table.add(forms::random, "random.permutation", "A copy of `x` with the slices along its first axis in random order.",
            {required("x")}, {}, [](const Call& call) { return call.generator().permutation(call.array(0)); });
  add_dropouts(table);
}

}  // namespace strida::executor
