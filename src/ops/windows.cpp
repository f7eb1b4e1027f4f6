#include "ops/windows.hpp"

#include <algorithm>
#include <limits>
#include <vector>

#include "engine/engine.hpp"
#include "engine/tracing.hpp"
#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "program/pooling.hpp"
#include "program/routines.hpp"
#include "strida/manipulation.hpp"

namespace strida::ops {
namespace {

using rules::WindowAxis;
using rules::WindowWork;
using tracing::Backward;
using tracing::Step;

constexpr std::int64_t max_option = std::numeric_limits<std::int32_t>::max();
constexpr std::int64_t large_window = 32;

Array filled(const Shape& shape, double value, DType dtype, Device device) {
  return engine::fill(shape, c_strides(shape), Scalar(value).astype(dtype), device);
}

}  // namespace

Windows::Windows(std::string_view name, const Shape& image, const Dims& kernel, const Dims& stride, const Dims& padding,
                 const Dims& dilation)
    : name_(name), image_(image), pooled_(image), kernel_(kernel) {
  if (image.size() < 3 || image.size() > 5)
    refuse("they need a batch axis, a channel axis, and 1, 2 or 3 spatial axes");
  const std::size_t rank = image.size() - 2;
  std::int64_t taps = 1;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const auto option = [&](std::string_view what, const Dims& values, std::int64_t least) {
      if (values.size() != 1 && values.size() != rank) {
        refuse(fmt::format("{} needs one value, or one for each spatial axis, but is {}", what, values));
      }
      const std::int64_t value = values[values.size() == 1 ? 0 : axis];
      if (value < least || value > max_option) {
        refuse(fmt::format("{} must be from {} to {}, but is {}", what, least, max_option, values));
      }
      return value;
    };
    WindowAxis& along = call_.axes[3 - rank + axis];
    along = {.length = image[axis + 2],
             .taps = option("the kernel", kernel, 1),
             .stride = option("stride", stride, 1),
             .padding = option("padding", padding, 0),
             .dilation = option("dilation", dilation, 1)};
    const std::int64_t extent = (along.taps - 1) * along.dilation + 1;
    const std::int64_t padded = add_lengths(name, along.length, 2 * along.padding);
    if (extent > padded) {
      refuse(fmt::format("along axis {} the window spans {} elements, but the padded image has only {}", axis + 2,
                         extent, padded));
    }
    pooled_[axis + 2] = along.windows = (padded - extent) / along.stride + 1;
    taps *= along.taps;
    if (taps > max_option) refuse(fmt::format("a window may have at most {} elements", max_option));
  }
  check_shape(name, image_, float64);
  check_shape(name, pooled_, float64);
  call_.planes = image[0] * image[1];
}

void Windows::refuse(std::string_view reason) const {
  fail<ValueError>("{}: the images have shape {} and the kernel is {}: {}", name_, image_, kernel_, reason);
}

bool Windows::is_padded() const {
  return std::ranges::any_of(axes(), [](const WindowAxis& axis) { return axis.padding > 0; });
}

Shape Windows::columns_shape() const {
  return {image_[0], multiply_lengths(name_, image_[1], taps()), call_.windows_in_plane()};
}

bool Windows::are_large() const { return taps() >= large_window && !is_padded() && call_.planes > 0; }

Array Windows::view_of_taps(const Array& padded) const {
  Layout layout = engine::layout(padded);
  for (std::size_t axis = 2; const WindowAxis& along : axes()) {
    // An axis of length one is never stepped along, and its product could overflow.
    layout.shape.push_back(along.windows);
    layout.strides.push_back(along.windows > 1 ? layout.strides[axis] * along.stride : 0);
    layout.shape[axis] = along.taps;
    layout.strides[axis++] *= along.taps > 1 ? along.dilation : 0;
  }
  return engine::view(padded, layout, false);
}

AxisMask Windows::tap_axes() const { return axis_bit(image_.size()) - axis_bit(2); }

Array Windows::run(WindowWork work, const Array& source, const std::optional<Array>& winners) const {
  const bool writes_image = rules::writes_image(work);
  const Shape& shape = writes_image ? image_ : pooled_;
  if (source.size() == 0 || element_count(shape) == 0) return filled(shape, 0, source.dtype(), source.device());
  std::vector<Array> inputs = {in_c_order(source)};
  std::vector<Array> results = {engine::allocate(shape, c_strides(shape), source.dtype(), source.device())};
  if (winners) work == WindowWork::Max ? results.push_back(*winners) : inputs.push_back(in_c_order(*winners));
  engine::run_kernel(name_, inputs, results, source.size() + results[0].size(),
                     [&](Backend& backend, std::span<const void* const> read, std::span<void* const> written) {
                       rules::WindowCall call = call_;
                       (writes_image ? call.windows : call.image) = const_cast<void*>(read[0]);
                       (writes_image ? call.image : call.windows) = written[0];
                       if (winners) call.winners = work == WindowWork::Max ? written[1] : const_cast<void*>(read[1]);
                       backend.routines().pooling.run(work, source.dtype(), call);
                     });
  return results[0];
}

Array Windows::sum(const Array& image) const {
  Step step(name_, {image});
  return step.record(are_large() ? engine::reduce(Reduction::Sum, view_of_taps(image), tap_axes(), false)
                                 : run(WindowWork::Sum, image),
                     {}, [*this](Backward& pass) { pass.give(0, spread(pass.gradient())); });
}

Array Windows::spread(const Array& pooled) const {
  Step step(name_, {pooled});
  return step.record(run(WindowWork::Spread, pooled), {},
                     [*this](Backward& pass) { pass.give(0, sum(pass.gradient())); });
}

Windows::Maxima Windows::maxima(const Array& image, bool wants_winners) const {
  const DType dtype = call_.has_narrow_winners() ? uint8 : int32;
  std::optional<Array> taken;
  if (are_large()) {
    const Array all = view_of_taps(image);
    if (wants_winners) taken = convert(name_, engine::reduce(Reduction::ArgMax, all, tap_axes(), false), dtype);
    return {engine::reduce(Reduction::Max, all, tap_axes(), false), taken};
  }
  if (wants_winners) taken = engine::allocate(pooled_, c_strides(pooled_), dtype, image.device());
  return {run(WindowWork::Max, image, taken), taken};
}

Array Windows::max(const Array& image) const {
  Step step(name_, {image});
  const auto [values, taken] = maxima(image, static_cast<bool>(step));
  if (!taken) return values;
  return step.record(values, {*taken},
                     [*this](Backward& pass) { pass.give(0, route(pass.gradient(), pass.saved(0))); });
}

Array Windows::winners(const Array& image) const {
  const tracing::Pause pause;
  return maxima(image, true).winners.value();  // NOLINT(*-optional-access)
}

Array Windows::pick(const Array& image, const Array& winners) const {
  Step step(name_, {image});
  return step.record(run(WindowWork::Pick, image, winners), {winners},
                     [*this](Backward& pass) { pass.give(0, route(pass.gradient(), pass.saved(0))); });
}

Array Windows::route(const Array& pooled, const Array& winners) const {
  Step step(name_, {pooled});
  return step.record(run(WindowWork::Route, pooled, winners), {winners},
                     [*this](Backward& pass) { pass.give(0, pick(pass.gradient(), pass.saved(0))); });
}

Array Windows::unfold(const Array& image) const {
  const Shape shape = columns_shape();
  check_shape(name_, shape, image.dtype());
  if (image.size() == 0) return filled(shape, 0, image.dtype(), image.device());
  Step step(name_, {image});
  Array padded = image;
  if (is_padded()) {
    Shape whole = image_;
    for (std::size_t axis = 2; const WindowAxis& along : axes()) whole[axis++] += 2 * along.padding;
    check_shape(name_, whole, image.dtype());
    padded = filled(whole, 0, image.dtype(), image.device());
    Layout middle{.shape = image_, .strides = c_strides(whole)};
    for (std::size_t axis = 2; const WindowAxis& along : axes())
      middle.offset += along.padding * middle.strides[axis++];
    engine::write(engine::view(padded, middle), image);
  }
  const Array all = view_of_taps(padded);
  return step.record(reshape(engine::cast(all, all.dtype(), c_strides(all.shape())), shape), {},
                     [*this](Backward& pass) {
                       const Array gradient = pass.gradient();
                       pass.give(0, fold(convert(name_, gradient, accumulator(gradient.dtype()))));
                     });
}

Array Windows::fold(const Array& columns) const {
  Step step(name_, {columns});
  return step.record(run(WindowWork::Fold, columns), {},
                     [*this](Backward& pass) { pass.give(0, unfold(pass.gradient())); });
}

}  // namespace strida::ops
