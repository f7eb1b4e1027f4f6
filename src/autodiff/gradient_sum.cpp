#include "autodiff/gradient_sum.hpp"

#include <algorithm>
#include <numeric>

#include "engine/engine.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"
#include "strida/reductions.hpp"

namespace strida::autodiff {
namespace {

// A view with its gradient, arranged as the storage is: strides positive and falling, and no axis of length one.
struct Arranged {
  Layout view;
  Array gradient;
};

Dims slowest_first(const Layout& layout) {
  Dims order;
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) order.push_back(static_cast<std::int64_t>(axis));
  std::ranges::sort(order, {}, [&](std::int64_t axis) { return std::pair(-std::abs(layout.strides[axis]), axis); });
  return order;
}

Arranged arrange(const Layout& view, Array gradient) {
  Dims repeated;
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    if (view.strides[axis] == 0 && view.shape[axis] > 1) repeated.push_back(static_cast<std::int64_t>(axis));
  }
  if (!repeated.empty()) gradient = sum(gradient, {.axis = repeated, .keepdims = true});

  const Layout& given = engine::layout(gradient);
  Layout place{.shape = {}, .strides = {}, .offset = view.offset};
  Layout values{.shape = {}, .strides = {}, .offset = given.offset};
  for (const std::int64_t axis : slowest_first(view)) {
    const std::int64_t extent = given.shape[axis];
    if (extent == 1) continue;
    const bool is_reversed = view.strides[axis] < 0;
    const auto append = [&](Layout& layout, std::int64_t stride) {
      layout.shape.push_back(extent);
      layout.strides.push_back(is_reversed ? -stride : stride);
      if (is_reversed) layout.offset += (extent - 1) * stride;
    };
    append(place, view.strides[axis]);
    append(values, given.strides[axis]);
  }
  return {place, engine::view(gradient, values)};
}

Layout at_position(Layout layout, std::size_t axis, std::int64_t position) {
  layout.offset += position * layout.strides[axis];
  layout.shape[axis] = 1;
  return layout;
}

// `gradient` has the variable's elements in the order of memory.
Array in_variable_shape(const Variable& variable, const Array& gradient) {
  const Dims order = slowest_first(variable.layout);
  Shape shape;
  Dims inverse = order;
  for (std::size_t position = 0; position < order.size(); ++position) {
    shape.push_back(variable.layout.shape[order[position]]);
    inverse[order[position]] = static_cast<std::int64_t>(position);
  }
  return permute_dims(reshape(gradient, shape), inverse);
}

}  // namespace

void GradientSum::add_whole(const Array& gradient) {
  total_.emplace(total_ ? *total_ + gradient : gradient);
  is_own_buffer_ = false;
}

Array GradientSum::writable_part(const Variable& variable, const Layout& view) {
  const auto& [shape, strides, offset] = variable.layout;
  if (!total_) {
    total_.emplace(engine::fill(shape, strides, Scalar(0).astype(variable.dtype), variable.device));
  } else if (!is_own_buffer_) {
    total_.emplace(engine::cast(*total_, variable.dtype, strides));
  }
  is_own_buffer_ = true;
  return engine::view(*total_, view);
}

void GradientSum::add(const Variable& variable, const Layout& view, const Array& gradient) {
  if (same_elements(variable.layout, view)) return add_whole(gradient);
  const auto [place, values] = arrange(view, gradient);
  if (const auto axis = overlapping_axis(place.shape, place.strides)) {
    for (std::int64_t position = 0; position < place.shape[*axis]; ++position) {
      add(variable, at_position(place, *axis, position),
          engine::view(values, at_position(engine::layout(values), *axis, position)));
    }
  } else if (values.size() == element_count(variable.layout.shape)) {
    add_whole(in_variable_shape(variable, values));
  } else {
    const bool was_zero = is_zero();
    const Array target = writable_part(variable, place);
    engine::write(target, was_zero ? values : target + values);
  }
}

Array GradientSum::part(const Variable& variable, const Layout& view) {
  return total_ && same_elements(variable.layout, view) ? *total_ : writable_part(variable, view);
}

Array GradientSum::read(const Variable& variable, const Layout& view) {
  const Array values = part(variable, view);
  return is_own_buffer_ ? engine::copy_like(values) : values;
}

void GradientSum::clear(const Variable& variable, const Layout& view) {
  if (element_count(view.shape) == element_count(variable.layout.shape)) {
    *this = {};
  } else if (total_) {
    engine::write(writable_part(variable, view), Scalar(0).astype(variable.dtype));
  }
}

void GradientSum::add(GradientSum other) {
  if (is_zero()) {
    *this = std::move(other);
  } else if (other.total_) {
    add_whole(*other.total_);
  }
}

}  // namespace strida::autodiff
