// Filled arrays and ranges. All but `empty` are deferred, so they take no memory until they must.
#include "strida/creation.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "engine/engine.hpp"
#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/promotion.hpp"
#include "ops/views.hpp"
#include "strida/conversion.hpp"
#include "strida/grids.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"
#include "strida/print.hpp"

namespace strida {

using namespace ops;

namespace {

/// Everything about a new array but its elements.
struct Blank {
  std::string_view name;
  Shape shape;
  Strides strides;
  DType dtype;
  Device device;

  Array allocate() const { return engine::allocate(shape, strides, dtype, device); }

  Array fill(const Operand& value) const {
    if (!value.is_array()) return engine::fill(shape, strides, convert(name, value.scalar(), dtype), device);
    const Array source = without_leading_ones(value.array(), shape.size());
    if (!broadcasts_to(source.shape(), shape)) {
      fail<ValueError>("{}: could not broadcast shape {} into shape {}", name, value.array().shape(), shape);
    }
    return engine::cast(broadcast_to(source.to_device(device), shape), dtype, strides);
  }
};

Blank blank(std::string_view name, const Shape& shape, const CreateOptions& options) {
  if (options.order != Order::C && options.order != Order::F) fail<ValueError>("{}: the order must be C or F", name);
  const DType dtype = options.dtype.value_or(float64);
  check_shape(name, shape, dtype);
  return {name, shape, options.order == Order::F ? f_strides(shape) : c_strides(shape), dtype,
          device_or_default(options.device)};
}

Blank blank_like(std::string_view name, const Array& x, const LikeOptions& options) {
  const Shape& shape = options.shape ? *options.shape : x.shape();
  const Order order = resolve_order(options.order, x);
  Blank result = blank(name, shape,
                       {.dtype = options.dtype.value_or(x.dtype()),
                        .device = options.device.value_or(x.device()),
                        .order = order == Order::F ? Order::F : Order::C});
  if (order == Order::K && shape.size() == x.shape().size()) {
    result.strides = dense_strides(shape, copy_order(x.shape(), x.strides()));
  }
  return result;
}

/// The positions 0 to `count - 1`, as `dtype`.
Array positions(std::string_view name, std::int64_t count, DType dtype, Device device) {
  static constexpr auto first_positions = [] {
    std::array<std::int64_t, 1024> table{};
    std::iota(table.begin(), table.end(), 0);
    return table;
  }();
  check_shape(name, count, int64);
  // Copying a short range costs less than planning its kernel.
  if (device.is_cpu() && count > 0 && count <= std::ssize(first_positions)) {
    return convert(name, engine::from_host(first_positions.data(), count, 1, int64, device), dtype);
  }
  return convert(name, engine::iota(count, device), dtype);
}

/// The length of a range, and the two values that the rest follow from.
struct Progression {
  std::int64_t count;
  Scalar first;
  Scalar second;
};

[[noreturn]] void fail_range(const Scalar& start, const Scalar& stop, const Scalar& step, std::string_view problem) {
  fail<ValueError>("arange: the range from {} to {} in steps of {} {}", to_string(start), to_string(stop),
                   to_string(step), problem);
}

Progression integer_progression(const Scalar& start, const Scalar& stop, const Scalar& step) {
  const auto wide = [](const Scalar& number) -> __int128_t {
    if (number.dtype() == uint64) return number.to<std::uint64_t>();
    return number.to<std::int64_t>();
  };
  const __int128_t stride = wide(step);
  const __int128_t count = (wide(stop) - wide(start) + stride - (stride > 0 ? 1 : -1)) / stride;
  if (count > std::numeric_limits<std::int64_t>::max()) fail_range(start, stop, step, "is too long");
  const auto weak = [](__int128_t value) {
    return value < 0 ? Scalar(static_cast<std::int64_t>(value)) : Scalar(static_cast<std::uint64_t>(value));
  };
  return {count > 0 ? static_cast<std::int64_t>(count) : 0, weak(wide(start)), weak(wide(start) + stride)};
}

Progression real_progression(const Scalar& start, const Scalar& stop, const Scalar& step) {
  const auto first = start.to<double>();
  const double distance = stop.to<double>() - first;
  const double steps = distance / step.to<double>();
  if (!(std::fabs(steps) < 0x1p63)) fail_range(start, stop, step, "has no length that an array can have");
  // A step so large that the quotient vanishes still leaves the start in the range.
  const double count = steps == 0 && distance != 0 && !std::signbit(steps) ? 1 : std::max(std::ceil(steps), 0.0);
  return {static_cast<std::int64_t>(count), first, first + step.to<double>()};
}

}  // namespace

Array empty(const Shape& shape, const CreateOptions& options) { return blank("empty", shape, options).allocate(); }
Array zeros(const Shape& shape, const CreateOptions& options) { return blank("zeros", shape, options).fill(0); }
Array ones(const Shape& shape, const CreateOptions& options) { return blank("ones", shape, options).fill(1); }

Array full(const Shape& shape, Operand value, const CreateOptions& options) {
  CreateOptions chosen = options;
  if (!chosen.dtype) chosen.dtype = own_dtype(value);
  if (!chosen.device && value.is_array()) chosen.device = value.array().device();
  return blank("full", shape, chosen).fill(value);
}

Array empty_like(const Array& x, const LikeOptions& options) { return blank_like("empty_like", x, options).allocate(); }
Array zeros_like(const Array& x, const LikeOptions& options) { return blank_like("zeros_like", x, options).fill(0); }
Array ones_like(const Array& x, const LikeOptions& options) { return blank_like("ones_like", x, options).fill(1); }

Array full_like(const Array& x, Operand value, const LikeOptions& options) {
  return blank_like("full_like", x, options).fill(value);
}

Array arange(const Scalar& start, const Scalar& stop, const Scalar& step, const ArangeOptions& options) {
  DType natural = int64;
  bool all_exact = true;
  for (const Scalar& argument : {start, stop, step}) {
    natural = promote_types(natural, argument.dtype());
    all_exact = all_exact && is_exact(argument.dtype());
  }
  if (is_complex(natural)) fail<TypeError>("arange: the bounds and the step must be real");
  if (!step.to<bool>()) fail_range(start, stop, step, "never ends");
  const Progression range = all_exact ? integer_progression(start, stop, step) : real_progression(start, stop, step);
  const DType dtype = options.dtype.value_or(natural);
  if (dtype == bool_ && range.count > 2) fail<TypeError>("arange: a bool range cannot have {} values", range.count);
  const Device device = device_or_default(options.device);
  if (range.count == 0) return empty(0, {.dtype = dtype, .device = device});
  const Scalar first = convert_element("arange", range.first, dtype);
  if (range.count == 1) return full(1, first, {.device = device});
  const Scalar second = convert_element("arange", range.second, dtype);

  // As in NumPy, the step is the difference of the first two values once they have the result's dtype.
  const DType working = is_exact(dtype) ? int64 : is_half(dtype) ? float32 : real_dtype(dtype);
  const Scalar delta = is_exact(dtype) ? Scalar::typed(second.to<std::uint64_t>() - first.to<std::uint64_t>())
                                       : Scalar(second.to<double>() - first.to<double>());
  Array values = positions("arange", range.count, working, device);
  if (delta.to<double>() != 1) values = values * delta.astype(working);
  if (first.to<bool>()) values = values + first.astype(working);
  return convert("arange", std::move(values), dtype);
}

Array arange(const Scalar& start, const Scalar& stop, const ArangeOptions& options) {
  return arange(start, stop, 1, options);
}

Array arange(const Scalar& stop, const ArangeOptions& options) { return arange(0, stop, 1, options); }

Array linspace(Operand start, Operand stop, std::int64_t count, const LinspaceOptions& options) {
  return linspace_with_step(start, stop, count, {options.dtype, options.device, options.endpoint}).values;
}

SpacedValues linspace_with_step(Operand start, Operand stop, std::int64_t count, const SpacingOptions& options) try {
  if (count < 0) fail<ValueError>("linspace: the number of values, {}, is negative", count);
  const DType working = common_dtype(std::array<Operand, 3>{start, stop, 1.0});
  const Operand& model = start.is_array() ? start : stop;
  const Device device =
      !options.device && model.is_array() ? model.array().device() : device_or_default(options.device);
  const Array first = asarray(start, {.dtype = working, .device = device});
  const Array last = asarray(stop, {.dtype = working, .device = device});
  // From an infinity to itself there is no distance, where a difference would be NaN.
  const Array distance = where(isinf(first) & (first == last), 0, last - first);
  check_rank("linspace", distance.shape().size() + 1);
  const Array place = with_axes(positions("linspace", count, int64, device), axis_bit(distance.shape().size() + 1) - 2);

  const std::int64_t intervals = options.endpoint ? count - 1 : count;
  const Array step = intervals > 0 ? distance / intervals : distance;
  Array values = convert("linspace", place, working) * step + first;
  if (options.endpoint && count > 1) values = where(place == intervals, last, values);
  const DType dtype = options.dtype.value_or(working);
  values = convert("linspace", is_integer(dtype) ? floor(values) : values, dtype);
  return {options.axis == 0 ? values : moveaxis(values, 0, options.axis),
          intervals > 0 ? step : asarray(std::numeric_limits<double>::quiet_NaN(), {.device = device})};
} catch (...) {
  rethrow_as("linspace");
}

Array eye(std::int64_t rows, const EyeOptions& options) {
  const std::int64_t columns = options.columns.value_or(rows);
  const Blank matrix = blank("eye", {rows, columns}, {.dtype = options.dtype, .device = options.device});
  if (options.k <= -rows || options.k >= columns || rows == 0 || columns == 0) return matrix.fill(0);
  const Array diagonal = positions("eye", rows, int64, matrix.device) + options.k;
  return engine::cast(diagonal(whole, newaxis) == positions("eye", columns, int64, matrix.device), matrix.dtype,
                      matrix.strides);
}

}  // namespace strida
