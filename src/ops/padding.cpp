// Padding: the array is written into the middle of the result, and then the margins are, one axis at a time.
#include "strida/padding.hpp"

#include <algorithm>
#include <limits>
#include <vector>

#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/views.hpp"
#include "strida/conversion.hpp"
#include "strida/creation.hpp"
#include "strida/indexing.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"
#include "strida/quantiles.hpp"
#include "strida/reductions.hpp"

namespace strida {

using namespace ops;

namespace {

using Widths = std::pair<std::int64_t, std::int64_t>;

template <class Value>
AxisEnds<Value> for_each_axis(const AxisEnds<Value>& given, const Array& x, std::string_view what) {
  if (given.size() == 1) return AxisEnds<Value>(x.shape().size(), given[0]);
  if (given.size() != x.shape().size()) {
    fail<ValueError>("pad: {} pairs of {} do not match an array of shape {}", given.size(), what, x.shape());
  }
  return given;
}

/// The lines of the result along its first axis, of which the positions from `begin` up to `end` have their values.
struct Lines {
  Array all;
  std::int64_t begin;
  std::int64_t end;

  std::int64_t room_before() const { return begin; }
  std::int64_t room_after() const { return all.shape(0) - end; }
  Array part(std::int64_t start, std::int64_t count) const { return sliced(all, 0, start, start + count); }

  void fill(std::int64_t start, std::int64_t count, const Operand& value) const {
    if (count > 0) copyto(part(start, count), value, {Casting::Unsafe});
  }
  void fill_margins(const Operand& before, const Operand& after) const {
    fill(0, room_before(), before);
    fill(end, room_after(), after);
  }
};

/// A margin may be wider than the array, so it grows in rounds. Each takes whole periods of what there is so far,
/// which leaves an unfinished end at the end of a period, and at least doubles the length.
void pad_periodic(Lines lines, const PadOptions& options) {
  const std::int64_t skipped = options.mode == PadMode::Reflect ? 1 : 0;
  const std::int64_t period = lines.end - lines.begin - skipped;
  const auto mirror = [&](std::int64_t start, std::int64_t width, std::int64_t edge) {
    const Array image = flip(lines.part(start, width), {.axis = 0});
    return options.odd ? 2 * lines.part(edge, 1) - image : image;
  };
  const bool wraps = options.mode == PadMode::Wrap;
  while (lines.room_before() > 0 || lines.room_after() > 0) {
    const std::int64_t begin = lines.begin;
    const std::int64_t end = lines.end;
    const std::int64_t usable = (end - begin - skipped) / period * period;
    const std::int64_t before = std::min(lines.room_before(), usable);
    const std::int64_t after = std::min(lines.room_after(), usable);
    lines.fill(begin - before, before,
               wraps ? lines.part(begin + usable - before, before) : mirror(begin + skipped, before, begin));
    lines.fill(end, after, wraps ? lines.part(end - usable, after) : mirror(end - skipped - after, after, end - 1));
    lines.begin -= before;
    lines.end += after;
  }
}

void pad_ramps(const Lines& lines, const std::pair<Scalar, Scalar>& ends) {
  const auto ramp = [&](const Scalar& from, std::int64_t edge, std::int64_t width) {
    return linspace(from, lines.all[edge], width, {.dtype = lines.all.dtype(), .endpoint = false});
  };
  lines.fill_margins(ramp(ends.first, lines.begin, lines.room_before()),
                     flip(ramp(ends.second, lines.end - 1, lines.room_after()), {.axis = 0}));
}

Array statistic(const Array& values, PadMode mode) {
  if (mode == PadMode::Maximum) return max(values, {.axis = 0});
  if (mode == PadMode::Minimum) return min(values, {.axis = 0});
  const Array middle = mode == PadMode::Mean ? mean(values, {.axis = 0}) : median(values, {.axis = 0});
  return is_integer(values.dtype()) ? rint(middle) : middle;
}

void pad_statistics(const Lines& lines, Widths lengths, PadMode mode) {
  const std::int64_t extent = lines.end - lines.begin;
  const std::int64_t first = std::min(lengths.first, extent);
  const std::int64_t last = std::min(lengths.second, extent);
  const Array before = statistic(lines.part(lines.begin, first), mode);
  lines.fill_margins(before,
                     first == extent && last == extent ? before : statistic(lines.part(lines.end - last, last), mode));
}

bool takes_statistic(PadMode mode) { return mode >= PadMode::Maximum && mode <= PadMode::Median; }

void check_options(const PadOptions& options) {
  const PadMode mode = options.mode;
  if (!options.constant_values.empty() && mode != PadMode::Constant) {
    fail<ValueError>("pad: constant_values goes only with the constant mode");
  }
  if (options.odd && mode != PadMode::Reflect && mode != PadMode::Symmetric) {
    fail<ValueError>("pad: an odd reflection goes only with the reflect and symmetric modes");
  }
  if (!options.end_values.empty() && mode != PadMode::LinearRamp) {
    fail<ValueError>("pad: end_values goes only with the linear_ramp mode");
  }
  if (!options.stat_length.empty() && !takes_statistic(mode)) {
    fail<ValueError>("pad: stat_length goes only with the maximum, minimum, mean and median modes");
  }
  for (const auto& [first, last] : options.stat_length) {
    if (first < 0 || last < 0) fail<ValueError>("pad: stat_length {} and {} must not be negative", first, last);
  }
}

Shape padded_shape(const Array& x, const AxisEnds<std::int64_t>& widths, PadMode mode) {
  Shape shape = x.shape();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const auto [before, after] = widths[axis];
    if (before < 0 || after < 0) fail<ValueError>("pad: the widths {} and {} must not be negative", before, after);
    const std::int64_t added = add_lengths("pad", before, after);
    if (shape[axis] == 0 && added > 0 && mode != PadMode::Constant && mode != PadMode::Empty) {
      fail<ValueError>("pad: only a constant can extend axis {} of shape {}, which is empty", axis, x.shape());
    }
    shape[axis] = add_lengths("pad", shape[axis], added);
  }
  check_shape("pad", shape, x.dtype());
  return shape;
}

}  // namespace

Array pad(const Array& x, const AxisEnds<std::int64_t>& widths, const PadOptions& options) try {
  check_options(options);
  const PadMode mode = options.mode;
  const auto margins = for_each_axis(widths, x, "widths");
  const AxisEnds<Scalar>& given = mode == PadMode::LinearRamp ? options.end_values : options.constant_values;
  const auto values = for_each_axis(given.empty() ? AxisEnds<Scalar>(1) : given, x, "values");
  constexpr std::int64_t every = std::numeric_limits<std::int64_t>::max();
  const auto lengths = for_each_axis(
      options.stat_length.empty() ? AxisEnds<std::int64_t>(1, {every, every}) : options.stat_length, x, "lengths");
  const Shape shape = padded_shape(x, margins, mode);
  const Order order = resolve_order(Order::A, x);
  if (shape == x.shape()) return copy(x, {order});
  Array result = empty(shape, {x.dtype(), x.device(), order});
  if (result.size() == 0) return result;

  std::vector<Index> filled;
  filled.reserve(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    filled.emplace_back(Slice{margins[axis].first, shape[axis] - margins[axis].second});
  }
  assign(result, filled, x);
  for (std::size_t axis = 0; axis < shape.size() && mode != PadMode::Empty; ++axis) {
    if (shape[axis] == x.shape()[axis]) continue;
    filled[axis] = whole;
    const Lines lines = {moveaxis(index(result, filled), axis, 0), margins[axis].first,
                         shape[axis] - margins[axis].second};
    if (mode == PadMode::Constant) {
      lines.fill_margins(convert_element("pad", values[axis].first, x.dtype()),
                         convert_element("pad", values[axis].second, x.dtype()));
    } else if (mode == PadMode::LinearRamp) {
      pad_ramps(lines, values[axis]);
    } else if (takes_statistic(mode)) {
      pad_statistics(lines, lengths[axis], mode);
    } else if (mode == PadMode::Edge || x.shape()[axis] == 1) {
      lines.fill_margins(lines.part(lines.begin, 1), lines.part(lines.end - 1, 1));
    } else {
      pad_periodic(lines, options);
    }
  }
  return result;
} catch (...) {
  rethrow_as("pad");
}

}  // namespace strida
