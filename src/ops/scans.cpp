// Running totals. All come down to `scanned`, which hands the device a gapless array in the order that it has in
// memory.
#include "strida/scans.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "engine/engine.hpp"
#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/gradients/scans.hpp"
#include "program/routines.hpp"
#include "program/scanning.hpp"
#include "strida/conversion.hpp"
#include "strida/creation.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"

namespace strida {

using namespace ops;

namespace {

/// The operation that gives the same results on `dtype`, among those that devices have for it.
Running for_dtype(Running operation, DType dtype) {
  using enum Running;
  if (is_exact(dtype)) operation = operation == Fmax ? Maximum : operation == Fmin ? Minimum : operation;
  if (dtype != bool_) return operation;
  return operation == Add || operation == Maximum        ? Or
         : operation == Multiply || operation == Minimum ? And
                                                         : operation;
}

Array scanned(std::string_view name, Running operation, const Array& x, std::size_t axis, DType dtype) {
  const Shape& shape = x.shape();
  check_shape(name, shape, dtype);
  const Strides strides = strides_like(shape, x.strides());
  if (x.size() == 0 || shape[axis] == 1) return engine::cast(x, dtype, strides);
  tracing::Step step(name, {x});
  // Devices widen elements as they read them.
  const DType read_as = can_cast(x.dtype(), dtype) ? x.dtype() : dtype;
  const Array source =
      read_as == x.dtype() && same_strides(x.shape(), x.strides(), strides) ? x : engine::cast(x, read_as, strides);
  const Array result = engine::allocate(shape, strides, dtype, x.device());
  Scan scan = {.operation = for_dtype(operation, dtype),
               .source_dtype = read_as,
               .dtype = dtype,
               .outer = x.size() / shape[axis] / strides[axis],
               .length = shape[axis],
               .inner = strides[axis]};
  engine::run_kernel(name, {&source, 1}, result, x.size(), [&](Backend& backend, auto inputs, void* output) {
    scan.source = inputs[0];
    scan.result = output;
    backend.routines().scanning.scan(scan);
  });
  return gradients::record_scan(step, result, x, operation, axis);
}

Array flat_or_along(std::string_view name, Running operation, const Array& x, const ScanOptions& options) {
  const DType dtype = options.dtype.value_or(total_dtype(x.dtype()));
  const bool flattens = x.ndim() == 0 || (x.ndim() > 1 && !options.axis);
  const std::size_t axis = checked_axis(name, options.axis.value_or(0), flattens ? 1 : x.shape().size());
  return flattens ? scanned(name, operation, ravel(x), axis, dtype) : scanned(name, operation, x, axis, dtype);
}

Array cumulative(std::string_view name, Running operation, const Array& x, const CumulativeOptions& options) try {
  if (x.ndim() > 1 && !options.axis) fail<ValueError>("{}: needs an axis for shape {}", name, x.shape());
  Array totals = flat_or_along(name, operation, x, {options.axis, options.dtype});
  if (!options.include_initial) return totals;
  const std::size_t axis = checked_axis(name, options.axis.value_or(0), totals.shape().size());
  Shape shape = totals.shape();
  shape[axis] = 1;
  return concat({full_like(totals, operation == Running::Add ? 0 : 1, {.shape = shape}), totals}, {.axis = axis});
} catch (...) {
  rethrow_as(name);
}

std::optional<Running> running_form(std::string_view function, DType dtype) {
  using enum Running;
  constexpr auto forms = std::to_array<std::pair<std::string_view, Running>>({
      {"add", Add},
      {"multiply", Multiply},
      {"maximum", Maximum},
      {"minimum", Minimum},
      {"fmax", Fmax},
      {"fmin", Fmin},
      {"logaddexp", LogAddExp},
      {"logical_and", And},
      {"logical_or", Or},
      {"logical_xor", Xor},
      {"bitwise_and", And},
      {"bitwise_or", Or},
      {"bitwise_xor", Xor},
  });
  if (function == "not_equal" && dtype == bool_) return Xor;
  const auto* found = std::ranges::find(forms, function, [](const auto& form) { return form.first; });
  return found != forms.end() ? std::optional(found->second) : std::nullopt;
}

/// The dtype that `function` both takes and gives.
DType closed_dtype(const Ufunc& function, DType given, std::optional<DType> asked) {
  const bool widens = function.name() == "add" || function.name() == "multiply";
  const DType operand = asked.value_or(widens ? total_dtype(given) : given);
  const Array nothing = empty(0, {.dtype = operand, .device = Device::cpu()});
  const DType result = function(nothing, nothing).dtype();
  if (result != operand && (asked || (result == bool_ && !function.name().starts_with("logical_")))) {
    fail<TypeError>("accumulate: {} of {} gives {}, which it cannot take in turn", function.name(), operand, result);
  }
  return result;
}

}  // namespace

Array cumulative_sum(const Array& x, const CumulativeOptions& options) {
  return cumulative("cumulative_sum", Running::Add, x, options);
}

Array cumulative_prod(const Array& x, const CumulativeOptions& options) {
  return cumulative("cumulative_prod", Running::Multiply, x, options);
}

Array cumsum(const Array& x, const ScanOptions& options) { return flat_or_along("cumsum", Running::Add, x, options); }

Array cumprod(const Array& x, const ScanOptions& options) {
  return flat_or_along("cumprod", Running::Multiply, x, options);
}

Array nancumsum(const Array& x, const ScanOptions& options) {
  return flat_or_along("nancumsum", Running::Add, nan_as(x, 0), options);
}

Array nancumprod(const Array& x, const ScanOptions& options) {
  return flat_or_along("nancumprod", Running::Multiply, nan_as(x, 1), options);
}

Array accumulate(const Ufunc& function, const Array& x, const AccumulateOptions& options) try {
  constexpr std::string_view name = "accumulate";
  if (function.arity() != 2) fail<ValueError>("{}: needs a function of two operands, not {}", name, function.name());
  if (x.ndim() == 0) fail<TypeError>("{}: needs an array with at least one axis, got shape ()", name);
  const std::size_t axis = checked_axis(name, options.axis, x.shape().size());
  const DType dtype = closed_dtype(function, x.dtype(), options.dtype);
  if (const auto operation = running_form(function.name(), dtype)) return scanned(name, *operation, x, axis, dtype);

  Array totals = astype(x, dtype);
  const std::int64_t length = x.size() == 0 ? 0 : x.shape()[axis];
  if (function.name() == "subtract") {
    const Array rest = sliced(totals, axis, 1, length);
    engine::write(rest, -rest);
    return scanned(name, Running::Add, totals, axis, dtype);
  }
  for (std::int64_t i = 1; i < length; ++i) {
    const Array next = sliced(totals, axis, i, i + 1);
    engine::write(next, function(sliced(totals, axis, i - 1, i), next));
  }
  return totals;
} catch (...) {
  rethrow_as("accumulate");
}

}  // namespace strida
