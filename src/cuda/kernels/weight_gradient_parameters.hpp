// The parameters of the kernels in weight_gradient.cuh. Every array has fewer than 2^31 elements.
#pragma once

namespace strida::cuda {

/// A block takes this many of the output's positions at a time, and each half of its threads sums half of them.
constexpr int weight_gradient_depth = 32;
constexpr int weight_gradient_threads = 128;

struct WindowAxis {
  unsigned image;
  unsigned window;
  unsigned output;
  unsigned stride;
  unsigned padding;
  unsigned dilation;
};

struct WeightGradientParameters {
  const float* image;
  const float* output;
  /// A whole weight for each half of each share.
  float* parts;
  WindowAxis depth;
  WindowAxis height;
  WindowAxis width;
  unsigned image_channels;
  unsigned output_channels;
  /// Those of the whole batch, and of the share that one block sums.
  unsigned positions;
  unsigned share;
};

struct SumOfPartsParameters {
  const float* parts;
  float* sums;
  long long size;
  int count;
  /// The threads that share one sum: a power of two.
  int lanes;
};

}  // namespace strida::cuda
