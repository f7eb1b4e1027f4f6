// Convolution, its transpose and its weight gradient. All three compute one of a convolution's arrays from the other
// two, and so do their gradients.
#include "strida/convolution.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <vector>

#include "engine/engine.hpp"
#include "engine/tracing.hpp"
#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "program/convolution.hpp"
#include "program/routines.hpp"
#include "strida/creation.hpp"
#include "strida/layers.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"
#include "strida/products.hpp"

namespace strida::nn {

using namespace ops;

namespace {

using enum ConvolutionRole;

/// How the window moves, with one value for each spatial axis.
struct Steps {
  Dims stride;
  Dims padding;
  Dims dilation;
  std::int64_t groups = 1;
};

/// Checks the arguments of one call. Its errors give the shapes of the two arrays.
class Arguments {
 public:
  Arguments(std::string_view name, const Shape& x, const Shape& weight) : name_(name), x_(x), weight_(weight) {
    if (x.size() < 3 || x.size() > 5) refuse("x needs a batch axis, a channel axis, and 1, 2 or 3 spatial axes");
    if (weight.size() != x.size()) refuse("they need the same number of axes");
    if (std::any_of(weight.begin() + 2, weight.end(), [](std::int64_t length) { return length < 1; })) {
      refuse("the window is empty");
    }
  }

  [[noreturn]] void refuse(std::string_view reason) const {
    fail<ValueError>("{}: x has shape {} and the weight has shape {}: {}", name_, x_, weight_, reason);
  }

  std::size_t spatial_rank() const { return x_.size() - 2; }

  Dims for_each_axis(std::string_view option, const Dims& values, std::int64_t least,
                     std::int64_t most = std::numeric_limits<std::int32_t>::max()) const {
    if (values.size() != 1 && values.size() != spatial_rank()) {
      refuse(fmt::format("{} needs one value, or one for each spatial axis, but is {}", option, values));
    }
    if (std::ranges::min(values) < least || std::ranges::max(values) > most) {
      refuse(fmt::format("{} must be from {} to {}, but is {}", option, least, most, values));
    }
    return values.size() == 1 ? Dims::filled(spatial_rank(), values[0]) : values;
  }

  template <class Options>
  Steps steps(const Options& options) const {
    if (options.groups < 1 || weight_[0] % options.groups != 0) {
      refuse(fmt::format("groups must be a positive divisor of {}, but is {}", weight_[0], options.groups));
    }
    return {for_each_axis("stride", options.stride, 1), for_each_axis("padding", options.padding, 0),
            for_each_axis("dilation", options.dilation, 1), options.groups};
  }

  /// From the window's first tap to its last, inclusive.
  std::int64_t extent(const Steps& steps, std::size_t axis) const {
    return add_lengths(name_, multiply_lengths(name_, weight_[axis + 2] - 1, steps.dilation[axis]), 1);
  }

  Shape output_shape(const Shape& image, const Steps& steps) const {
    if (const std::int64_t channels = multiply_lengths(name_, weight_[1], steps.groups); image[1] != channels) {
      refuse(fmt::format("with groups={} the weight takes {} channels, not {}", steps.groups, channels, image[1]));
    }
    Shape shape = {image[0], weight_[0]};
    for (std::size_t axis = 0; axis < spatial_rank(); ++axis) {
      const std::int64_t padded = add_lengths(name_, image[axis + 2], 2 * steps.padding[axis]);
      if (extent(steps, axis) > padded) {
        refuse(fmt::format("along axis {} the window spans {} elements, but the padded image has only {}", axis + 2,
                           extent(steps, axis), padded));
      }
      shape.push_back((padded - extent(steps, axis)) / steps.stride[axis] + 1);
    }
    return shape;
  }

  /// The result's dtype.
  DType dtype(const Array& a, const Array& b, const std::optional<Array>& bias = std::nullopt) const {
    check_same_device(name_, a.device(), b.device());
    DType common = promote_types(a.dtype(), b.dtype());
    if (bias) {
      check_same_device(name_, a.device(), bias->device());
      common = promote_types(common, bias->dtype());
    }
    check_real(name_, common);
    return inexact(common);
  }

  void check_bias(const std::optional<Array>& bias, std::int64_t channels) const {
    if (bias && bias->shape() != Shape(channels)) {
      refuse(fmt::format("the bias needs shape {}, but has shape {}", Shape(channels), bias->shape()));
    }
  }

 private:
  std::string_view name_;
  const Shape& x_;
  const Shape& weight_;
};

Strides channels_last_strides(const Shape& shape) {
  Dims order = 0;
  for (std::size_t axis = 2; axis < shape.size(); ++axis) order.push_back(static_cast<std::int64_t>(axis));
  order.push_back(1);
  return dense_strides(shape, order);
}

constexpr double max_column_bytes = 1 << 29;

/// One convolution, of which any array can be computed.
class Problem {
 public:
  /// The shapes are by role. `x` decides the device, and the order in memory.
  Problem(std::string_view name, const std::array<Shape, 3>& shapes, const Steps& steps, DType dtype, const Array& x)
      : name_(name), shapes_(shapes) {
    Backend& backend = engine::backend_for(x.device());
    const auto& [image, weight, output] = shapes;
    shape_.dtype = backend.multiplies(dtype) ? dtype : float32;
    for (const Shape& shape : shapes) check_shape(name, shape, shape_.dtype);
    shape_.channels_last = !x.is_c_contiguous() &&
                           same_strides(x.shape(), x.strides(), channels_last_strides(x.shape())) &&
                           backend.routines().convolutions.takes_channels_last(shape_.dtype);
    shape_.batch = image[0];
    shape_.groups = steps.groups;
    shape_.image_channels = weight[1];
    shape_.output_channels = weight[0] / steps.groups;
    const std::size_t rank = image.size() - 2;
    for (std::size_t axis = 0; axis < rank; ++axis) {
      shape_.axes[shape_.axes.size() - rank + axis] = {image[axis + 2],    weight[axis + 2],    output[axis + 2],
                                                       steps.stride[axis], steps.padding[axis], steps.dilation[axis]};
    }
  }

  /// `first` and `second` have the other two roles, in order.
  Array compute(ConvolutionRole role, const Array& first, const Array& second) const {
    const std::array inputs = {arranged(first), arranged(second)};
    tracing::Step step(name_, {inputs[0], inputs[1]});
    Array result = run(role, inputs);
    if (!step) return result;
    // Each input serves only the other's gradient, and is not kept alive without need.
    return step.record(std::move(result), {inputs[step.traces(1) ? 0 : 1], inputs[step.traces(0) ? 1 : 0]},
                       [problem = *this, role](tracing::Backward& pass) { problem.differentiate(role, pass); });
  }

 private:
  static std::array<ConvolutionRole, 2> others(ConvolutionRole role) {
    return {role == Image ? Weight : Image, role == Output ? Weight : Output};
  }

  Strides strides(const Shape& shape) const {
    return shape_.channels_last ? channels_last_strides(shape) : c_strides(shape);
  }

  Array arranged(const Array& x) const {
    const Strides wanted = strides(x.shape());
    return x.dtype() == shape_.dtype && same_strides(x.shape(), x.strides(), wanted)
               ? x
               : engine::cast(x, shape_.dtype, wanted);
  }

  Array run(ConvolutionRole role, const std::array<Array, 2>& inputs) const {
    const Shape& shape = shapes_[static_cast<std::size_t>(role)];
    const Device device = inputs[0].device();
    if (std::ranges::any_of(shapes_, [](const Shape& one) { return element_count(one) == 0; })) {
      return engine::fill(shape, strides(shape), Scalar(0).astype(shape_.dtype), device);
    }
    if (!shape_.channels_last && shape_.groups == 1) {
      const Convolutions& routines = engine::backend_for(device).routines().convolutions;
      if (role == Image && column_bytes() <= max_column_bytes && routines.computes_image_by_columns(shape_)) {
        return image_by_columns(inputs[0], inputs[1]);
      }
      if (const std::int64_t channels = routines.padded_channels(shape_, role); channels > 0) {
        return with_padded_channels(role, inputs, channels);
      }
    }
    constexpr std::int64_t plenty = std::int64_t{1} << 31;
    const std::int64_t cost = std::min(element_count(shapes_[2]), plenty) *
                              std::min(shape_.image_channels * shape_.volume(&ConvolutionAxis::window), plenty);
    Array result = engine::allocate(shape, strides(shape), shape_.dtype, device);
    engine::run_kernel(name_, inputs, result, cost,
                       [&](Backend& backend, std::span<const void* const> data, void* out) {
                         Convolution convolution = {shape_, role};
                         convolution.data[static_cast<std::size_t>(role)] = out;
                         for (const std::size_t input : {0, 1}) {
                           const auto place = static_cast<std::size_t>(others(role)[input]);
                           convolution.data[place] = const_cast<void*>(data[input]);
                         }
                         backend.routines().convolutions.convolve(convolution);
                       });
    return result;
  }

  Steps steps() const {
    Steps steps{};
    for (const ConvolutionAxis& axis : std::span(shape_.axes).last(shapes_[0].size() - 2)) {
      steps.stride.push_back(axis.stride);
      steps.padding.push_back(axis.padding);
      steps.dilation.push_back(axis.dilation);
    }
    steps.groups = shape_.groups;
    return steps;
  }

  /// The size of one image's windows, laid out as columns.
  double column_bytes() const {
    return static_cast<double>(shape_.image_channels * shape_.volume(&ConvolutionAxis::window)) *
           static_cast<double>(shape_.volume(&ConvolutionAxis::output)) * static_cast<double>(itemsize(shape_.dtype));
  }

  /// A matrix product gives each window's share of the image, and `fold` adds the shares up.
  Array image_by_columns(const Array& weight, const Array& output) const {
    const Array taps = reshape(weight, {shape_.output_channels, -1}).T();
    const Array positions = reshape(output, {shape_.batch, shape_.output_channels, -1});
    if (shape_.is_pointwise()) return reshape(matmul(taps, positions), shapes_[0]);
    const auto spatial = [](const Shape& shape) { return Dims(std::span(shape.begin() + 2, shape.end())); };
    const Steps along = steps();
    const auto together = static_cast<std::int64_t>(max_column_bytes / column_bytes());
    std::vector<Array> parts;
    for (std::int64_t first = 0; first < shape_.batch; first += together) {
      parts.push_back(fold(matmul(taps, sliced(positions, 0, first, first + together)), spatial(shapes_[0]),
                           spatial(shapes_[1]),
                           {.stride = along.stride, .padding = along.padding, .dilation = along.dilation}));
    }
    return parts.size() == 1 ? parts[0] : concat(parts);
  }

  /// Works with the channels last, and with zeros after the image's until there are `channels`. Not for the image.
  Array with_padded_channels(ConvolutionRole role, const std::array<Array, 2>& inputs, std::int64_t channels) const {
    std::array shapes = shapes_;
    shapes[0][1] = shapes[1][1] = channels;
    const auto padded = [&](const Array& x, const Shape& shape) {
      Array wide = engine::fill(shape, channels_last_strides(shape), Scalar(0).astype(shape_.dtype), x.device());
      engine::write(sliced(wide, 1, 0, shape_.image_channels), x);
      return wide;
    };
    const Array image = padded(inputs[0], shapes[0]);
    const Problem wider(name_, shapes, steps(), shape_.dtype, image);
    if (role == Output) return arranged(wider.compute(role, image, padded(inputs[1], shapes[1])));
    return arranged(sliced(wider.compute(role, image, inputs[1]), 1, 0, shape_.image_channels));
  }

  /// The sum of the products of all three arrays is linear in each. So an input's gradient is that input computed
  /// from the other one, with the result's gradient in the place of the result.
  void differentiate(ConvolutionRole role, tracing::Backward& pass) const {
    const Array gradient = arranged(pass.gradient());
    const auto roles = others(role);
    for (const std::size_t input : {1, 0}) {
      if (!pass.needs(input)) continue;
      const Array other = pass.saved(1 - input);
      const bool other_is_first = roles[1 - input] < role;
      pass.give(input, compute(roles[input], other_is_first ? other : gradient, other_is_first ? gradient : other));
    }
  }

  std::string_view name_;
  std::array<Shape, 3> shapes_;
  ConvolutionShape shape_;
};

/// Deferred, so that it fuses with what follows.
Array finished(std::string_view name, Array result, const std::optional<Array>& bias, DType dtype) {
  if (bias) {
    Shape shape = Shape::filled(result.shape().size() - 1, 1);
    shape[0] = bias->size();
    result = result + reshape(convert(name, *bias, result.dtype()), shape);
  }
  return convert(name, std::move(result), dtype);
}

/// The shape of the image that `conv_transpose` makes.
Shape transposed_shape(const Arguments& arguments, const Shape& x, const Shape& weight, const Steps& steps,
                       const ConvTransposeOptions& options) {
  constexpr std::string_view name = "conv_transpose";
  if (x[1] != weight[0]) arguments.refuse(fmt::format("the weight takes {} channels, not {}", weight[0], x[1]));
  const Dims extra = arguments.for_each_axis("output_padding", options.output_padding, 0);
  if (options.out_size && std::ranges::max(extra) > 0) arguments.refuse("give out_size or output_padding, not both");
  const Dims sizes = options.out_size ? arguments.for_each_axis("out_size", *options.out_size, 1,
                                                                std::numeric_limits<std::int64_t>::max())
                                      : Dims();
  Shape shape = {x[0], multiply_lengths(name, weight[1], steps.groups)};
  for (std::size_t axis = 0; axis < arguments.spatial_rank(); ++axis) {
    if (x[axis + 2] == 0) arguments.refuse(fmt::format("axis {} of x is empty", axis + 2));
    if (extra[axis] >= std::max(steps.stride[axis], steps.dilation[axis])) {
      arguments.refuse(fmt::format("output_padding {} must be below the stride {} or the dilation {}", extra,
                                   steps.stride, steps.dilation));
    }
    const std::int64_t travel = multiply_lengths(name, x[axis + 2] - 1, steps.stride[axis]);
    const std::int64_t shortest = add_lengths(name, travel, arguments.extent(steps, axis)) - 2 * steps.padding[axis];
    const std::int64_t longest = add_lengths(name, shortest, steps.stride[axis] - 1);
    shape.push_back(options.out_size ? sizes[axis] : add_lengths(name, shortest, extra[axis]));
    if (options.out_size && (shape.back() < shortest || shape.back() > longest)) {
      arguments.refuse(
          fmt::format("along axis {} out_size must be from {} to {}, but is {}", axis + 2, shortest, longest, sizes));
    }
    if (shape.back() < 1) {
      arguments.refuse(fmt::format("padding {} leaves nothing of the result along axis {}", steps.padding, axis + 2));
    }
  }
  return shape;
}

/// `x` with zeros after it along each axis, up to `shape`.
Array extended(Array x, const Shape& shape) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    Shape missing = x.shape();
    missing[axis] = shape[axis] - missing[axis];
    if (missing[axis] == 0) continue;
    const Array rest = zeros(missing, {.dtype = x.dtype(), .device = x.device()});
    x = concat({x, rest}, {.axis = static_cast<std::int64_t>(axis)});
  }
  return x;
}

}  // namespace

Array conv(const Array& x, const Array& weight, const ConvOptions& options) {
  constexpr std::string_view name = "conv";
  const Arguments arguments(name, x.shape(), weight.shape());
  const Steps steps = arguments.steps(options);
  const Shape output = arguments.output_shape(x.shape(), steps);
  arguments.check_bias(options.bias, output[1]);
  const DType dtype = arguments.dtype(x, weight, options.bias);
  const Problem problem(name, {x.shape(), weight.shape(), output}, steps, dtype, x);
  return finished(name, problem.compute(Output, x, weight), options.bias, dtype);
}

Array conv_transpose(const Array& x, const Array& weight, const ConvTransposeOptions& options) {
  constexpr std::string_view name = "conv_transpose";
  const Arguments arguments(name, x.shape(), weight.shape());
  const Steps steps = arguments.steps(options);
  const Shape image = transposed_shape(arguments, x.shape(), weight.shape(), steps, options);
  // An output_padding of a stride or more makes room for windows that `x` has no values for.
  const Shape output = arguments.output_shape(image, steps);
  arguments.check_bias(options.bias, image[1]);
  const DType dtype = arguments.dtype(x, weight, options.bias);
  const Problem problem(name, {image, weight.shape(), output}, steps, dtype, x);
  return finished(name, problem.compute(Image, weight, extended(x, output)), options.bias, dtype);
}

Array conv_grad_w(const Array& x, const Array& gy, const Shape& w_shape, const ConvGradWOptions& options) {
  constexpr std::string_view name = "conv_grad_w";
  check_shape(name, w_shape, x.dtype());
  const Arguments arguments(name, x.shape(), w_shape);
  const Steps steps = arguments.steps(options);
  const Shape output = arguments.output_shape(x.shape(), steps);
  if (gy.shape() != output) arguments.refuse(fmt::format("gy needs shape {}, but has shape {}", output, gy.shape()));
  const DType dtype = arguments.dtype(x, gy);
  const Problem problem(name, {x.shape(), w_shape, output}, steps, dtype, x);
  return convert(name, problem.compute(Weight, x, gy), dtype);
}

}  // namespace strida::nn
