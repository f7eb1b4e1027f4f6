// Convolution and its two gradients: what a device must do.
//
// A convolution ties three arrays together, an image, a weight and an output, and each can be computed from the other
// two. For the image and the weight, that is the gradient, with the output's gradient in the place of the output.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "strida/dtype.hpp"

namespace strida {

enum class ConvolutionRole : std::uint8_t { Image, Weight, Output };

/// Tap `k` of the window at position `p` of the output lies at `p * stride - padding + k * dilation` in the image.
struct ConvolutionAxis {
  std::int64_t image = 1;
  std::int64_t window = 1;
  std::int64_t output = 1;
  std::int64_t stride = 1;
  std::int64_t padding = 0;
  std::int64_t dilation = 1;

  auto operator<=>(const ConvolutionAxis&) const = default;
};

/// The image is (batch, groups * image_channels, ...), the output is (batch, groups * output_channels, ...), and the
/// weight is (groups * output_channels, image_channels, ...). None of them has gaps.
struct ConvolutionShape {
  DType dtype = float32;
  /// Whether axis 1 of all three varies fastest. Otherwise they are in C order.
  bool channels_last = false;
  std::int64_t batch = 0;
  std::int64_t groups = 1;
  /// In each group.
  std::int64_t image_channels = 0;
  std::int64_t output_channels = 0;
  /// With fewer than three spatial axes, the first ones are left as they are here.
  std::array<ConvolutionAxis, 3> axes;

  /// The product over the spatial axes of one of their lengths.
  std::int64_t volume(std::int64_t ConvolutionAxis::* length) const {
    return axes[0].*length * axes[1].*length * axes[2].*length;
  }
  /// Whether each position of the output reads only the same position of the image.
  bool is_pointwise() const {
    return std::ranges::all_of(
        axes, [](const ConvolutionAxis& axis) { return axis.window == 1 && axis.stride == 1 && axis.padding == 0; });
  }
  auto operator<=>(const ConvolutionShape&) const = default;
};

/// No array is empty, and the one that is computed overlaps no other.
struct Convolution {
  ConvolutionShape shape;
  ConvolutionRole computed = ConvolutionRole::Output;
  /// By role. Only the computed one is written.
  std::array<void*, 3> data{};

  template <class T>
  T* array(ConvolutionRole role) const {
    return static_cast<T*>(data[static_cast<std::size_t>(role)]);
  }
};

class Convolutions {
 public:
  Convolutions() = default;
  Convolutions(const Convolutions&) = delete;
  Convolutions& operator=(const Convolutions&) = delete;
  virtual ~Convolutions() = default;

  /// Takes the real dtypes that `Backend::multiplies` does.
  virtual void convolve(const Convolution& convolution) = 0;
  virtual bool takes_channels_last(DType dtype) const = 0;

  // These two are asked only of one group in C order.

  /// Whether the image is sooner computed by a matrix product and a fold.
  virtual bool computes_image_by_columns(const ConvolutionShape& shape) const = 0;
  /// How many channels the image should be padded to, with the channels last, or 0 to leave it as it is.
  virtual std::int64_t padded_channels(const ConvolutionShape& shape, ConvolutionRole computed) const = 0;
};

}  // namespace strida
