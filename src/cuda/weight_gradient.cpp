// Chooses the tiles and the shares for the kernels in weight_gradient.cuh.
#include "cuda/weight_gradient.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "core/fail.hpp"
#include "core/layout.hpp"
#include "cuda/kernels/weight_gradient_parameters.hpp"

namespace strida::cuda {
namespace {

constexpr std::array<std::string_view, 2> files = {"weight_gradient_parameters.hpp", "weight_gradient.cuh"};
constexpr int summing_threads = 256;
// Two waves of the wide tiles, or one of the narrow ones.
constexpr std::int64_t blocks_per_multiprocessor = 6;
constexpr std::int64_t min_share = 4 * std::int64_t{weight_gradient_depth};

WindowAxis narrowed(const ConvolutionAxis& axis) {
  const auto narrow = [](std::int64_t value) { return static_cast<unsigned>(value); };
  return {narrow(axis.image),  narrow(axis.window),  narrow(axis.output),
          narrow(axis.stride), narrow(axis.padding), narrow(axis.dilation)};
}

}  // namespace

bool suits_weight_gradient_kernel(const ConvolutionShape& shape) {
  return shape.dtype == float32 && !shape.channels_last && shape.groups == 1 &&
         std::max({shape.batch * shape.image_channels * shape.volume(&ConvolutionAxis::image),
                   shape.batch * shape.output_channels * shape.volume(&ConvolutionAxis::output),
                   shape.output_channels * shape.image_channels * shape.volume(&ConvolutionAxis::window)}) <=
             std::numeric_limits<std::int32_t>::max();
}

Handwritten weight_gradient_kernel(int side) {
  return {.files = files,
          .type = fmt::format("WeightGradient<{}>", side),
          .threads = weight_gradient_threads,
          .resident_blocks = side == 64 ? 3 : 6};
}

Handwritten sum_of_parts_kernel() {
  return {.files = files, .type = fmt::format("SumOfParts<{}>", summing_threads), .threads = summing_threads};
}

void sum_weight_gradient(Context& context, const Convolution& convolution) {
  const ConvolutionShape& shape = convolution.shape;
  const std::int64_t rows = shape.image_channels * shape.volume(&ConvolutionAxis::window);
  const std::int64_t size = shape.output_channels * rows;
  const std::int64_t positions = shape.batch * shape.volume(&ConvolutionAxis::output);
  const int side = std::min(rows, shape.output_channels) <= 32 ? 32 : 64;
  const std::int64_t tiles = ceil_div(rows, side) * ceil_div(shape.output_channels, side);
  const std::int64_t wanted = blocks_per_multiprocessor * context.properties().multiprocessors / tiles;
  const std::int64_t steps = ceil_div(ceil_div(positions, weight_gradient_depth), std::max<std::int64_t>(wanted, 1));
  const std::int64_t share = std::max(steps * weight_gradient_depth, min_share);
  const std::int64_t shares = ceil_div(positions, share);
  const Scratch parts(context, 2 * shares * size * sizeof(float));

  const WeightGradientParameters products = {.image = convolution.array<float>(ConvolutionRole::Image),
                                             .output = convolution.array<float>(ConvolutionRole::Output),
                                             .parts = parts.data<float>(),
                                             .depth = narrowed(shape.axes[0]),
                                             .height = narrowed(shape.axes[1]),
                                             .width = narrowed(shape.axes[2]),
                                             .image_channels = static_cast<unsigned>(shape.image_channels),
                                             .output_channels = static_cast<unsigned>(shape.output_channels),
                                             .positions = static_cast<unsigned>(positions),
                                             .share = static_cast<unsigned>(share)};
  launch(context, weight_gradient_kernel(side), {.blocks = tiles * shares}, &products);

  // At least eight neighbouring sums, a sector, stay side by side.
  const auto lanes =
      std::bit_floor(static_cast<unsigned>(std::clamp<std::int64_t>(shares / 4, 1, summing_threads / 8)));
  const SumOfPartsParameters sums = {.parts = parts.data<float>(),
                                     .sums = convolution.array<float>(ConvolutionRole::Weight),
                                     .size = size,
                                     .count = static_cast<int>(2 * shares),
                                     .lanes = static_cast<int>(lanes)};
  launch(context, sum_of_parts_kernel(), {.blocks = ceil_div(size, summing_threads / lanes), .overlaps = true}, &sums);
}

}  // namespace strida::cuda
