// The convolutions of neural networks, in one, two or three dimensions.
//
// Images are (batch, channels, d1...dk) with any strides. The result has the dtype that the arrays promote to, or
// float64 if that is bool or an integer, and complex numbers are a TypeError. Half types are summed in float32.
// `stride`, `padding` and `dilation` are one integer, or one for each spatial axis. Padding is zeros on both sides.
// With `groups`, the channels form that many blocks, and each block of the result sees only its own block of the input.
#pragma once

#include <cstdint>
#include <optional>

#include "strida/api.hpp"
#include "strida/array.hpp"
#include "strida/dims.hpp"

namespace strida::nn {

struct ConvOptions {
  /// One value for each channel of the result.
  std::optional<Array> bias = std::nullopt;
  Dims stride = 1;
  Dims padding = 0;
  Dims dilation = 1;
  std::int64_t groups = 1;
};

/// The cross-correlation of `x` with `weight`, which is (out channels, in channels / groups, k1...kk).
STRIDA_API Array conv(const Array& x, const Array& weight, const ConvOptions& options = {});

struct ConvTransposeOptions {
  /// One value for each channel of the result.
  std::optional<Array> bias = std::nullopt;
  Dims stride = 1;
  Dims padding = 0;
  Dims dilation = 1;
  std::int64_t groups = 1;
  /// The result's spatial lengths, which `conv` must turn into those of `x`. By default the shortest that do.
  std::optional<Dims> out_size = std::nullopt;
  /// Added to the default lengths, and below the stride or the dilation. Only without `out_size`.
  Dims output_padding = 0;
};

/// The adjoint of `conv`, and so its gradient by `x`. `weight` is (in channels, out channels / groups, k1...kk).
STRIDA_API Array conv_transpose(const Array& x, const Array& weight, const ConvTransposeOptions& options = {});

struct ConvGradWOptions {
  Dims stride = 1;
  Dims padding = 0;
  Dims dilation = 1;
  std::int64_t groups = 1;
};

/// The gradient of `conv` by its weight, of shape `w_shape`, given the gradient `gy` of its result.
STRIDA_API Array conv_grad_w(const Array& x, const Array& gy, const Shape& w_shape,
                             const ConvGradWOptions& options = {});

}  // namespace strida::nn
