// NumPy's `ufunc.at`: an update in place that acts once for each time an element is picked.
#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "engine/engine.hpp"
#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/gathering.hpp"
#include "ops/gradients/recording.hpp"
#include "ops/subscripts.hpp"
#include "strida/conversion.hpp"
#include "strida/creation.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"
#include "strida/reductions.hpp"
#include "strida/sorting.hpp"
#include "strida/ufunc.hpp"

namespace strida {

using namespace ops;

namespace {

using rules::Combine;

/// How a scatter does what the function `name` does, if converting the values to `dtype` first changes at most their
/// rounding. Subtracting is adding the negation.
std::optional<Combine> combine_for(std::string_view name, DType dtype, DType values) {
  if (dtype == bool_) {
    if (values != bool_) return std::nullopt;
    // On bytes, these keep the truth of any non-zero value.
    if (name == "add" || name == "maximum" || name == "logical_or" || name == "bitwise_or") return Combine::Maximum;
    if (name == "multiply" || name == "minimum" || name == "logical_and" || name == "bitwise_and") {
      return Combine::Minimum;
    }
    return std::nullopt;
  }
  const DType common = promote_types(dtype, values);
  if (is_integer(common) != is_integer(dtype) || is_complex(common) != is_complex(dtype)) return std::nullopt;
  if (name == "add" || name == "subtract") return Combine::Add;
  if (name == "multiply") return Combine::Multiply;
  if (!is_integer(dtype) || can_cast(values, dtype)) {
    if (name == "minimum") return Combine::Minimum;
    if (name == "maximum") return Combine::Maximum;
  }
  if (!is_integer(dtype)) return std::nullopt;
  if (name == "bitwise_and") return Combine::And;
  if (name == "bitwise_or") return Combine::Or;
  if (name == "bitwise_xor") return Combine::Xor;
  return std::nullopt;
}

void update_by_scatter(std::string_view name, Picks picks, const Array& given, Combine combine, bool negates) {
  const Array x = picks.array;
  if (x.dtype() == bool_) {
    picks.array = engine::view_as(x, engine::layout(x), uint8);
  } else if (is_half(x.dtype())) {
    picks.array = x.astype(float32);
  }
  const Array updated = picks.array;
  const Array values = convert(name, given, updated.dtype());
  scatter(name, std::move(picks), negates ? -values : values, combine);
  if (is_half(x.dtype())) engine::write(x, updated.astype(x.dtype()));
}

Array call_on(const Ufunc& function, const Array& elements, const std::optional<Array>& values) {
  return values ? function(elements, *values) : function(elements);
}

/// Works for any function. Round `n` updates, all at once, every element that is picked more than `n` times.
void update_in_rounds(std::string_view name, const Ufunc& function, Picks picks, std::optional<Array> values) {
  const Array x = picks.array;
  check_indices(name, picks);
  // Whatever the function refuses, such as a negative integer exponent, it refuses before any write.
  call_on(function, broadcast_to(engine::fill({}, {}, Scalar().astype(x.dtype()), x.device()), picks.shape), values);
  if (element_count(picks.shape) == 0) return;

  const auto [lowest, highest] = reach(x.shape(), x.strides());
  const Array memory = engine::view(x, {highest - lowest + 1, 1, engine::layout(x).offset + lowest});
  const Array places = ravel(offsets_of(picks, x.strides()) - lowest);
  const Array by_place = argsort(places);
  const Array sorted = take_unchecked(places, by_place, 0);
  const Array first_picks = searchsorted(sorted, sorted);
  const Array rounds = engine::iota(places.size(), x.device()) - first_picks;
  const Array by_round = argsort(rounds);
  const Array every_round = engine::iota(max(rounds).item<std::int64_t>() + 1, x.device());
  const auto ends = searchsorted(sort(rounds), every_round, {.side = Side::Right}).to_vector<std::int64_t>();
  const Array slots = take_unchecked(first_picks, by_round, 0);
  if (values) {
    values = take_unchecked(ravel(broadcast_to(*values, picks.shape)), take_unchecked(by_place, by_round, 0), 0);
  }

  // The rounds work on a copy of the picked elements, so that `x` is untouched if one runs out of memory.
  const Array elements = take_unchecked(memory, sorted, 0);
  std::int64_t begin = 0;
  for (const std::int64_t end : ends) {
    const Array updated = sliced(slots, 0, begin, end);
    const Array result = call_on(function, take_unchecked(elements, updated, 0),
                                 values ? std::optional(sliced(*values, 0, begin, end)) : std::nullopt);
    put_unchecked(elements, updated, convert(name, result, x.dtype()), 0);
    begin = end;
  }
  const Array distinct = sliced(slots, 0, 0, ends.front());
  put_unchecked(memory, take_unchecked(sorted, distinct, 0), take_unchecked(elements, distinct, 0), 0);
}

/// A number that the array's dtype holds takes that dtype. Any other keeps its own.
Array as_values(const Ufunc& function, const Array& x, const Operand& value) {
  if (value.is_array()) return value.array();
  const Scalar& number = value.scalar();
  const bool overflows = is_integer(x.dtype()) && is_weak_integer(number) && !fits(number, x.dtype());
  if (overflows) {
    // Most functions refuse such a number, but comparisons and `divide` take it. A plain call knows which.
    const Array nothing = empty(0, {x.dtype(), x.device()});
    function.call(std::array<Operand, 2>{nothing, value});
  }
  const bool adapts = is_weak(value) && !overflows && common_dtype(std::array<Operand, 2>{x, value}) == x.dtype();
  return asarray(number, {adapts ? x.dtype() : own_dtype(value), x.device()});
}

void update_at(const Ufunc& function, const Array& x, std::span<const Index> indices, const Operand* value) {
  const std::string_view name = function.name();
  if (function.arity() != (value != nullptr ? 2 : 1)) {
    fail<ValueError>("{}.at: a function of {} operands cannot be applied with {}", name, function.arity(),
                     value != nullptr ? "a value" : "no value");
  }
  const std::string label = fmt::format("{}.at", name);
  check_writable(label, x);
  const Subscript subscript(x, indices);
  std::optional<Picks> picks;
  if (subscript.has_arrays()) picks = subscript.picks(label);
  const Array part = subscript.view();

  std::optional<Array> values;
  if (value != nullptr) {
    values = as_values(function, x, *value);
    check_same_device(label, x.device(), values->device());
    const Shape& shape = picks ? picks->shape : part.shape();
    if (!broadcasts_to(values->shape(), shape)) {
      fail<ValueError>("{}: could not broadcast shape {} into shape {}", label, values->shape(), shape);
    }
  }
  if (!picks) return engine::write(part, convert(label, call_on(function, part, values), x.dtype()));
  const auto combine = values ? combine_for(name, x.dtype(), values->dtype()) : std::nullopt;
  // Rounds give products a gradient that is right at zeros too.
  if (values && combine && !(combine == Combine::Multiply && gradients::is_traced(x, *values))) {
    return update_by_scatter(label, *std::move(picks), *values, *combine, name == "subtract");
  }
  update_in_rounds(label, function, *std::move(picks), std::move(values));
}

}  // namespace

void Ufunc::at(const Array& x, std::span<const Index> indices) const { update_at(*this, x, indices, nullptr); }

void Ufunc::at(const Array& x, std::span<const Index> indices, Operand value) const {
  update_at(*this, x, indices, &value);
}

}  // namespace strida
