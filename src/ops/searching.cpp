// Binary search, and the binning and interpolation that are built on it.
#include <array>
#include <cmath>

#include "engine/engine.hpp"
#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/gathering.hpp"
#include "ops/gradients/recording.hpp"
#include "ops/ordering.hpp"
#include "program/routines.hpp"
#include "program/sorting.hpp"
#include "strida/conversion.hpp"
#include "strida/creation.hpp"
#include "strida/indexing.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"
#include "strida/reductions.hpp"
#include "strida/sorting.hpp"

namespace strida {

using namespace ops;

namespace {

void check_vector(std::string_view name, std::string_view what, const Array& x) {
  if (x.ndim() != 1) fail<ValueError>("{}: {} must have one axis, but has shape {}", name, what, x.shape());
}

Array in_sorted_order(const Array& x, const Array& sorter) {
  check_same_device("searchsorted", x.device(), sorter.device());
  if (!is_integer(sorter.dtype())) fail<TypeError>("searchsorted: sorter must hold integers, not {}", sorter.dtype());
  if (sorter.shape() != x.shape()) {
    fail<ValueError>("searchsorted: sorter has shape {}, but the array has shape {}", sorter.shape(), x.shape());
  }
  if (any((sorter < 0) | (sorter >= x.size())).item<bool>()) {
    fail<ValueError>("searchsorted: sorter has positions from {} to {}, but the array has {} elements",
                     min(sorter).item<std::int64_t>(), max(sorter).item<std::int64_t>(), x.size());
  }
  return take_unchecked(x, sorter, 0);
}

/// The dtype in which a search compares. One number that `sorted` can hold exactly is not worth converting it all for.
DType compared_as(const Array& sorted, const Operand& values, DType own) {
  const DType dtype = sorted.dtype();
  const DType common = promote_types(dtype, own);
  const bool rounds = is_integer(dtype) && itemsize(dtype) == 8 && !is_integer(common);
  if (values.is_array() || is_complex(common) || rounds) return common;
  const auto value = values.scalar().to<double>();
  return values.scalar().astype(dtype).to<double>() == value && std::abs(value) < 0x1p53 ? dtype : common;
}

/// Where the elements of `x` lie among the points of `interp`, which are real.
struct Intervals {
  Intervals(const Array& at, const Array& points) : x(at), xp(points) {
    const Array after = search_sorted(xp, x, Side::Right);
    low = maximum(after - 1, 0);
    high = minimum(after, xp.size() - 1);
    x0 = take_unchecked(xp, low, 0);
    x1 = take_unchecked(xp, high, 0);
  }

  Array interpolate(const Array& fp, const Operand& left, const Operand& right, bool by_reciprocal) const {
    const Array y0 = take_unchecked(fp, low, 0);
    const Array y1 = take_unchecked(fp, high, 0);
    const Array slope = by_reciprocal ? (y1 - y0) * (1 / (x1 - x0)) : (y1 - y0) / (x1 - x0);
    // An infinite point makes NaN of the line from one end, and perhaps not of the line from the other.
    const Array from_low = slope * (x - x0) + y0;
    const Array from_high = slope * (x - x1) + y1;
    const Array line = where(isnan(from_low), where(isnan(from_high) & (y0 == y1), y0, from_high), from_low);
    const Array inside = xp.size() == 1 ? y0 : where(x == x0, y0, where(isnan(x), x, line));
    const auto limited = [&](const Array& within) { return where(x > x1, right, where(x < x0, left, within)); };
    // At a point, the slope is that of the line after it.
    return gradients::differentiated_as("interp", limited(inside), [&] {
      const Array is_flat = x0 == x1;
      return limited(y0 + (y1 - y0) * (where(is_flat, 0, x - x0) / where(is_flat, 1, x1 - x0)));
    });
  }

  Array x, xp, low, high, x0, x1;
};

}  // namespace

Array ops::as_strong_array(const Operand& operand, Device device) {
  if (operand.is_array()) return operand.array();
  return asarray(operand.scalar().astype(operand.scalar().dtype()), {.device = device});
}

Array ops::search_sorted(const Array& sorted, const Array& needles, Side side) {
  if (sorted.size() == 0 || needles.size() == 0) return zeros(needles.shape(), {int64, needles.device()});
  const AsarrayOptions packed = {.dtype = sorted.dtype() == bool_ ? uint8 : sorted.dtype(), .order = Order::C};
  const std::array inputs = {asarray(sorted, packed), asarray(needles, packed)};
  Array result = engine::allocate(needles.shape(), c_strides(needles.shape()), int64, needles.device());
  constexpr std::int64_t cost_of_needle = 64;
  engine::run_kernel("searchsorted", inputs, result, cost_of_needle * needles.size(),
                     [&](Backend& backend, std::span<const void* const> data, void* output) {
                       backend.routines().sorting.search(
                           *packed.dtype,
                           {data[0], sorted.size(), data[1], needles.size(), static_cast<long long*>(output),
                            key_order(*packed.dtype), side == Side::Right});
                     });
  return result;
}

Array searchsorted(const Array& sorted, Operand values, const SearchsortedOptions& options) try {
  check_vector("searchsorted", "the sorted array", sorted);
  const Array needles = as_strong_array(values, sorted.device());
  check_same_device("searchsorted", sorted.device(), needles.device());
  check_shape("searchsorted", needles.shape(), int64);
  const AsarrayOptions compared = {.dtype = compared_as(sorted, values, needles.dtype())};
  return search_sorted(asarray(options.sorter ? in_sorted_order(sorted, *options.sorter) : sorted, compared),
                       asarray(needles, compared), options.side);
} catch (...) {
  rethrow_as("searchsorted");
}

Array digitize(Operand x, const Array& bins, const DigitizeOptions& options) try {
  check_real("digitize", own_dtype(x));
  check_real("digitize", bins.dtype());
  check_vector("digitize", "bins", bins);
  const SearchsortedOptions search = {.side = options.right ? Side::Left : Side::Right};
  const Array earlier = sliced(bins, 0, 0, -1);
  const Array later = sliced(bins, 0, 1, bins.size());
  const auto steps = stack({any(earlier < later), any(earlier > later)}).to_vector<bool>();
  if (steps[0] && steps[1]) fail<ValueError>("digitize: bins must rise or fall, but do both");
  return steps[1] ? bins.size() - searchsorted(flip(bins), x, search) : searchsorted(bins, x, search);
} catch (...) {
  rethrow_as("digitize");
}

Array interp(Operand x, const Array& xp, const Array& fp, const InterpOptions& options) try {
  check_real("interp", own_dtype(x));
  check_real("interp", xp.dtype());
  check_vector("interp", "xp", xp);
  check_vector("interp", "fp", fp);
  if (xp.size() != fp.size()) fail<ValueError>("interp: xp has {} elements, but fp has {}", xp.size(), fp.size());
  if (options.period == 0.0) fail<ValueError>("interp: the period must not be zero");
  const DType dtype = is_complex(fp.dtype()) ? complex128 : float64;
  Array at = asarray(as_strong_array(x, xp.device()), {.dtype = float64});
  check_same_device("interp", at.device(), xp.device());
  check_same_device("interp", xp.device(), fp.device());
  if (at.size() == 0) return empty(at.shape(), {dtype, at.device()});
  if (xp.size() == 0) fail<ValueError>("interp: there are no points to interpolate");

  Array points = asarray(xp, {.dtype = float64});
  Array values = asarray(fp, {.dtype = dtype});
  if (options.period) {
    const double period = std::abs(*options.period);
    at = remainder(at, period);
    points = remainder(points, period);
    const Array order = sort_rows(points, {.positions = true});
    const auto wrapped = [&](const Array& unordered, double shift) {
      const Array cycle = take_unchecked(unordered, order, 0);
      return concat({sliced(cycle, 0, -1, cycle.size()) - shift, cycle, sliced(cycle, 0, 0, 1) + shift});
    };
    points = wrapped(points, period);
    values = wrapped(values, 0);
  }
  const auto beyond = [&](const std::optional<Scalar>& given, std::int64_t end) {
    if (!given || options.period) return values[end];
    if (dtype == float64) check_real("interp", given->dtype());
    return asarray(given->astype(dtype), {.device = at.device()});
  };
  const Array left = beyond(options.left, 0);
  const Array right = beyond(options.right, -1);
  const Intervals intervals(at, points);
  if (dtype == float64) return intervals.interpolate(values, left, right, false);
  Array result = empty(at.shape(), {dtype, at.device()});
  copyto(real(result), intervals.interpolate(real(values), real(left), real(right), true));
  const Array imaginary = intervals.interpolate(imag(values), imag(left), imag(right), true);
  copyto(imag(result), points.size() == 1 ? imaginary : where(isnan(at), 0, imaginary));
  return result;
} catch (...) {
  rethrow_as("interp");
}

}  // namespace strida
