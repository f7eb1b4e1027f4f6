#include "core/layout.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

namespace strida {

namespace {

Strides contiguous_strides(const Shape& shape, bool last_axis_fastest) {
  Strides strides = shape;
  std::int64_t step = 1;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const std::size_t axis = last_axis_fastest ? shape.size() - 1 - i : i;
    strides[axis] = step;
    step *= std::max<std::int64_t>(shape[axis], 1);
  }
  return strides;
}

bool is_contiguous(const Shape& shape, const Strides& strides, bool last_axis_fastest) {
  std::int64_t step = 1;
  bool matches = true;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const std::size_t axis = last_axis_fastest ? shape.size() - 1 - i : i;
    matches = matches && (shape[axis] == 1 || strides[axis] == step);
    step *= shape[axis];
  }
  return matches || step == 0;
}

enum class Verdict : std::uint8_t { NoSay, Slower, NotSlower };

Verdict compare_axes(std::size_t axis, std::size_t other, std::span<const Strides* const> operands, bool first_wins) {
  Verdict verdict = Verdict::NoSay;
  for (const Strides* strides : operands) {
    const std::int64_t mine = std::abs((*strides)[axis]);
    const std::int64_t theirs = std::abs((*strides)[other]);
    if (mine == 0 || theirs == 0) continue;
    if (mine >= theirs) return Verdict::Slower;
    verdict = Verdict::NotSlower;
    if (first_wins) break;
  }
  return verdict;
}

}  // namespace

Strides c_strides(const Shape& shape) { return contiguous_strides(shape, true); }
Strides f_strides(const Shape& shape) { return contiguous_strides(shape, false); }

bool is_c_contiguous(const Shape& shape, const Strides& strides) { return is_contiguous(shape, strides, true); }
bool is_f_contiguous(const Shape& shape, const Strides& strides) { return is_contiguous(shape, strides, false); }

bool same_strides(const Shape& shape, const Strides& a, const Strides& b) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && a[axis] != b[axis]) return false;
  }
  return true;
}

bool same_elements(const Layout& a, const Layout& b) {
  return a.offset == b.offset && a.shape == b.shape && same_strides(a.shape, a.strides, b.strides);
}

Dims axis_order(const Shape& shape, std::span<const Strides* const> operands, bool first_wins) {
  const std::size_t rank = shape.size();
  Dims order = shape;
  for (std::size_t axis = 0; axis < rank; ++axis) order[axis] = static_cast<std::int64_t>(axis);
  // An insertion sort from the fast end, which steps over the pairs that no operand orders.
  for (std::size_t axis = rank; axis-- > 0;) {
    if (shape[axis] == 1) continue;
    std::size_t place = axis;
    for (std::size_t next = axis + 1; next < rank; ++next) {
      const auto other = static_cast<std::size_t>(order[next]);
      const Verdict verdict = shape[other] == 1 ? Verdict::NoSay : compare_axes(axis, other, operands, first_wins);
      if (verdict == Verdict::Slower) break;
      if (verdict == Verdict::NotSlower) place = next;
    }
    std::rotate(order.begin() + axis, order.begin() + axis + 1, order.begin() + place + 1);
  }
  return order;
}

Strides dense_strides(const Shape& shape, const Dims& order) {
  Strides strides = shape;
  std::int64_t step = 1;
  for (std::size_t i = order.size(); i-- > 0;) {
    const auto axis = static_cast<std::size_t>(order[i]);
    strides[axis] = step;
    step *= std::max<std::int64_t>(shape[axis], 1);
  }
  return strides;
}

Strides strides_like(const Shape& shape, const Strides& strides) {
  const std::array operands = {&strides};
  return dense_strides(shape, axis_order(shape, operands));
}

bool is_dense(const Shape& shape, const Strides& strides) {
  return same_strides(shape, strides, strides_like(shape, strides));
}

Dims copy_order(const Shape& shape, const Strides& strides) {
  Dims order = axis_order(shape, std::array{&strides});
  if (distinct_count(shape, strides) != element_count(shape)) {
    std::ranges::sort(order, {}, [&](std::int64_t axis) {
      return std::pair(-std::abs(strides[static_cast<std::size_t>(axis)]), axis);
    });
  }
  return order;
}

Strides broadcast_strides(const Layout& layout, const Shape& shape) {
  Strides strides = Strides::filled(shape.size(), 0);
  const std::size_t added = shape.size() - layout.shape.size();
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    if (layout.shape[axis] != 1) strides[added + axis] = layout.strides[axis];
  }
  return strides;
}

Reach reach(const Shape& shape, const Strides& strides) {
  Reach result;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t span = (shape[axis] - 1) * strides[axis];
    (span < 0 ? result.lowest : result.highest) += span;
  }
  return result;
}

std::int64_t distinct_count(const Shape& shape, const Strides& strides) {
  std::int64_t count = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (strides[axis] != 0 || shape[axis] == 0) count *= shape[axis];
  }
  return count;
}

std::optional<std::size_t> overlapping_axis(const Shape& shape, const Strides& strides) {
  const Dims order = axis_order(shape, std::array{&strides});
  std::int64_t span = 1;
  std::optional<std::size_t> faster;
  for (std::size_t i = order.size(); i-- > 0;) {
    const auto axis = static_cast<std::size_t>(order[i]);
    if (shape[axis] == 1) continue;
    const std::int64_t step = std::abs(strides[axis]);
    if (step == 0) return axis;
    if (step < span) return faster && shape[*faster] <= shape[axis] ? *faster : axis;
    span += step * (shape[axis] - 1);
    faster = axis;
  }
  return std::nullopt;
}

}  // namespace strida
