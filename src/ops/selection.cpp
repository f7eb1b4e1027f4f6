// Selection in two steps: the device records and counts a mask, and then fills a result of exactly that size.
#include "strida/selection.hpp"

#include <algorithm>
#include <array>

#include "engine/engine.hpp"
#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/gathering.hpp"
#include "ops/gradients/picking.hpp"
#include "ops/selecting.hpp"
#include "program/routines.hpp"
#include "program/scanning.hpp"
#include "strida/conversion.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"
#include "strida/reductions.hpp"

namespace strida {

namespace ops {

CountedMask::CountedMask(const Array& mask) : shape_(mask.shape()), device_(mask.device()) {
  if (mask.size() == 0) return;
  const Array bytes = in_c_order(mask, itemsize(mask.dtype()) == 1 ? mask.dtype() : bool_);
  Marks marks = {.size = mask.size()};
  marks_ = engine::allocate(marks.word_count(), 1, uint64, device_);
  engine::run_kernel("mark", {&bytes, 1}, marks_, marks.size, [&](Backend& backend, auto inputs, void* words) {
    marks.words = static_cast<std::uint64_t*>(words);
    count_ = backend.routines().scanning.mark(inputs[0], marks);
  });
}

Array CountedMask::positions() const { return collect(nullptr, count_); }

Array CountedMask::of(const Array& x) const {
  Shape shape = count_;
  for (std::size_t axis = shape_.size(); axis < x.shape().size(); ++axis) shape.push_back(x.shape()[axis]);
  if (count_ == 0 || x.size() == 0) return collect(&x, shape);
  if (x.size() == element_count(shape_)) {
    tracing::Step step("selection by a mask", {x});
    return step ? gradients::record_selection(step, collect(&x, shape), positions()) : collect(&x, shape);
  }
  Shape merged = shape;
  merged[0] = element_count(shape_);
  return take_unchecked(reshape(x, merged), positions(), 0);
}

Array CountedMask::collect(const Array* source, const Shape& shape) const {
  const DType dtype = source != nullptr ? source->dtype() : int64;
  Array result = engine::allocate(shape, c_strides(shape), dtype, device_);
  if (result.size() == 0) return result;
  const std::array operands = {marks_, source != nullptr ? in_c_order(*source, dtype) : marks_};
  const std::int64_t size = element_count(shape_);
  engine::run_kernel("select", operands, result, size, [&](Backend& backend, auto inputs, void* output) {
    const void* words = inputs[0];
    const Marks marks = {static_cast<std::uint64_t*>(const_cast<void*>(words)), size};
    backend.routines().scanning.select(marks, source != nullptr ? inputs[1] : nullptr, itemsize(dtype), output);
  });
  return result;
}

}  // namespace ops

using namespace ops;

namespace {

/// `condition` is a vector.
Array compressed(std::string_view name, const Array& condition, const Array& x, std::size_t axis) {
  check_same_device(name, condition.device(), x.device());
  const std::int64_t length = x.shape()[axis];
  if (condition.size() > length) {
    if (const Array beyond = flatnonzero(sliced(condition, 0, length, condition.size())); beyond.size() > 0) {
      fail<IndexError>("{}: index {} is out of bounds for axis {} with size {}", name,
                       length + beyond[0].item<std::int64_t>(), axis, length);
    }
    return compressed(name, sliced(condition, 0, 0, length), x, axis);
  }
  const CountedMask mask(condition);
  if (axis > 0) return take_unchecked(x, mask.positions(), axis);
  return mask.of(condition.size() == length ? x : sliced(x, 0, 0, condition.size()));
}

}  // namespace

Array flatnonzero(const Array& x) { return CountedMask(x).positions(); }

std::vector<Array> nonzero(const Array& x) {
  if (x.ndim() == 0) fail<ValueError>("nonzero: needs an array with at least one axis, got shape ()");
  std::vector<Array> positions(x.shape().size());
  positions[0] = flatnonzero(x);
  for (std::size_t axis = positions.size() - 1; axis > 0; --axis) {
    Array earlier = floor_divide(positions[0], x.shape()[axis]);
    positions[axis] = positions[0] - earlier * x.shape()[axis];
    positions[0] = std::move(earlier);
  }
  return positions;
}

Array argwhere(const Array& x) {
  if (x.ndim() == 0) return engine::allocate({CountedMask(x).count(), 0}, {1, 1}, int64, x.device());
  return stack(nonzero(x), {.axis = 1});
}

Array compress(const Array& condition, const Array& x, const CompressOptions& options) {
  if (condition.ndim() != 1) fail<ValueError>("compress: the condition must be 1-d, got shape {}", condition.shape());
  const Array source = options.axis && x.ndim() > 0 ? x : reshape(x, x.size());
  return compressed("compress", condition, source,
                    checked_axis("compress", options.axis.value_or(0), source.shape().size()));
}

Array extract(const Array& condition, const Array& x) {
  return compressed("extract", reshape(condition, condition.size()), reshape(x, x.size()), 0);
}

Array trim_zeros(const Array& x, const TrimZerosOptions& options) {
  const std::size_t rank = x.shape().size();
  const AxisMask axes = axis_mask("trim_zeros", options.axis, rank);
  if (axes == 0 || (!options.front && !options.back)) return x;
  // For each axis, how many slices of zeros start and end it. All of them do if there is nothing else.
  std::vector<Array> margins;
  for (std::size_t axis = 0; axis < rank && x.size() > 0; ++axis) {
    if (!has_axis(axes, axis)) continue;
    Dims others;
    for (std::int64_t other = 0; other < x.ndim(); ++other) {
      if (std::cmp_not_equal(other, axis)) others.push_back(other);
    }
    const Array occupied = any(x, {.axis = others});
    margins.push_back(where(any(occupied), stack({argmax(occupied), argmax(flip(occupied))}), x.shape()[axis]));
  }
  const auto counts = margins.empty() ? std::vector<std::int64_t>() : concat(margins).to_vector<std::int64_t>();
  Array result = x;
  for (std::size_t axis = 0, at = 0; axis < rank; ++axis) {
    if (!has_axis(axes, axis)) continue;
    const std::int64_t length = counts.empty() ? 0 : x.shape()[axis];
    const std::int64_t front = options.front && length > 0 ? counts[at] : 0;
    const std::int64_t back = options.back && length > 0 ? counts[at + 1] : 0;
    result = sliced(result, axis, front, length - back);
    at += 2;
  }
  return result;
}

}  // namespace strida
