// Elementwise functions, reductions, sorting and random draws.
#include <algorithm>
#include <array>
#include <unordered_map>

#include "define.hpp"
#include "parts.hpp"
#include "strida/bits.hpp"
#include "strida/histograms.hpp"
#include "strida/manipulation.hpp"
#include "strida/mathematics.hpp"
#include "strida/nan_reductions.hpp"
#include "strida/quantiles.hpp"
#include "strida/random.hpp"
#include "strida/reductions.hpp"
#include "strida/scans.hpp"
#include "strida/selection.hpp"
#include "strida/sorting.hpp"
#include "strida/special.hpp"
#include "strida/striding.hpp"
#include "strida/ufunc.hpp"

namespace strida::ruby {
namespace {

// Filled as the extension loads, and only read afterwards.
std::unordered_map<VALUE, const Ufunc*> ufuncs_by_symbol;

void name_ufuncs(std::span<const Ufunc> functions) {
  for (const Ufunc& function : functions) ufuncs_by_symbol.emplace(lasting_symbol(function.name()), &function);
}

Value operand_of(Object operand, std::optional<DType> dtype) {
  if (!dtype) return from_ruby<Value>(operand.value);
  const Array* array = find_array(operand.value);
  if (array == nullptr) return Value(to_element(operand.value, *dtype));
  return Value(array->dtype() == *dtype ? *array : Array(*array).astype(*dtype));
}

void define_elementwise() {
  name_ufuncs(ufuncs());
  name_ufuncs(special::ufuncs());
  // Every operand is converted to `dtype` first. If that is nil they promote as in NumPy.
  define("apply", [](Object name, std::optional<DType> dtype, Object first, Object second, Object third) {
    const auto found = ufuncs_by_symbol.find(name.value);
    if (found == ufuncs_by_symbol.end()) fail_to_convert(name.value, "the Symbol of an elementwise function");
    const std::array given = {first, second, third};
    const auto arity = static_cast<std::size_t>(found->second->arity());
    std::array<Value, 3> values;
    for (std::size_t i = 0; i < arity; ++i) values[i] = operand_of(given[i], dtype);
    const std::array<Operand, 3> operands = {values[0], values[1], values[2]};
    return check_shapes([&] { return found->second->call({operands.data(), arity}); });
  });
  define("angle", [](const Array& x) { return angle(x); });
  define("byteswap", [](const Array& x) { return byteswap(x); });
  define("modf", [](const Array& x) {
    const ModfResult parts = modf(x);
    return std::vector{parts.fraction, parts.whole};
  });
  define("frexp", [](const Array& x) {
    const FrexpResult parts = frexp(x);
    return std::vector{parts.mantissa, parts.exponent};
  });
  define("pack_bits", [](const Array& x) { return packbits(x, {.bitorder = BitOrder::Little}); });
  define("unpack_bits", [](const Array& x, std::int64_t count) {
    return unpackbits(x, {.count = count, .bitorder = BitOrder::Little});
  });
}

template <class Options>
struct Reduction {
  std::string_view name;
  Array (*function)(const Array&, const Options&);
};

constexpr auto totals = std::to_array<Reduction<SumOptions>>(
    {{"sum", sum}, {"prod", prod}, {"mean", mean}, {"nansum", nansum}, {"nanprod", nanprod}, {"nanmean", nanmean}});
constexpr auto spreads = std::to_array<Reduction<VarianceOptions>>({{"var", var}, {"nanvar", nanvar}});
constexpr auto choices = std::to_array<Reduction<ReduceOptions>>({{"min", min},
                                                                  {"max", max},
                                                                  {"nanmin", nanmin},
                                                                  {"nanmax", nanmax},
                                                                  {"any", any},
                                                                  {"all", all},
                                                                  {"median", median},
                                                                  {"nanmedian", nanmedian}});
constexpr auto searches = std::to_array<Reduction<ArgReduceOptions>>({{"argmin", argmin}, {"argmax", argmax}});
constexpr auto scans = std::to_array<Reduction<ScanOptions>>(
    {{"cumsum", cumsum}, {"cumprod", cumprod}, {"nancumsum", nancumsum}, {"nancumprod", nancumprod}});

template <class Options, std::size_t Count>
auto named(const std::array<Reduction<Options>, Count>& table, const std::string& name) {
  const auto found = std::ranges::find(table, name, &Reduction<Options>::name);
  if (found == table.end()) throw RubyError("ArgumentError", "unknown reduction " + name);
  return found->function;
}

void define_reductions() {
  define("total",
         [](const std::string& name, const Array& x, const Axes& axes, bool keepdims, std::optional<DType> dtype) {
           return named(totals, name)(x, {.axis = axes, .dtype = dtype, .keepdims = keepdims});
         });
  define("spread", [](const std::string& name, const Array& x, const Axes& axes, bool keepdims) {
    return named(spreads, name)(x, {.axis = axes, .correction = 1, .keepdims = keepdims});
  });
  define("choose", [](const std::string& name, const Array& x, const Axes& axes, bool keepdims) {
    return named(choices, name)(x, {.axis = axes, .keepdims = keepdims});
  });
  define("search", [](const std::string& name, const Array& x, std::int64_t axis) {
    return named(searches, name)(x, {.axis = axis});
  });
  define("scan", [](const std::string& name, const Array& x, std::int64_t axis, std::optional<DType> dtype) {
    return named(scans, name)(x, {.axis = axis, .dtype = dtype});
  });
  // One wait for both.
  define("extremes", [](const Array& x) {
    const Array both = stack({min(x), max(x)}).to_device(Device::cpu());
    return std::vector{both[0].item(), both[1].item()};
  });
  define("sort", [](const Array& x, std::int64_t axis) { return sort(x, {.axis = axis, .stable = false}); });
  define("argsort", [](const Array& x, std::int64_t axis) { return argsort(x, {.axis = axis}); });
  define("flatnonzero", [](const Array& x) { return flatnonzero(x); });
  define("bincount", [](const Array& x, std::optional<Array> weights, std::int64_t minlength) {
    return bincount(x, {.weights = std::move(weights), .minlength = minlength});
  });
}

/// Numo's stream is 0 and Cumo's is 1. Both start from the seed 0.
random::Generator& generator(std::uint64_t stream) {
  static std::array generators = {random::Generator(std::uint64_t{0}), random::Generator(std::uint64_t{0})};
  return generators.at(stream);
}

void define_draws() {
  define("seed", [](std::uint64_t stream, std::uint64_t seed) { generator(stream) = random::Generator(seed); });
  define("uniform", [](std::uint64_t stream, const Shape& shape, DType dtype, Device device, const Scalar& low,
                       const Scalar& high) {
    return generator(stream).uniform(low, high, {.size = shape, .dtype = dtype, .device = device});
  });
  define("normal", [](std::uint64_t stream, const Shape& shape, DType dtype, Device device) {
    return generator(stream).standard_normal({.size = shape, .dtype = dtype, .device = device});
  });
  define("integers", [](std::uint64_t stream, const Shape& shape, DType dtype, Device device, const Scalar& low,
                        const Scalar& high) {
    return generator(stream).integers(low, high, {.size = shape, .dtype = dtype, .device = device});
  });
}

}  // namespace

void define_computations() {
  define_elementwise();
  define_reductions();
  define_draws();
}

}  // namespace strida::ruby
