// The layers of neural networks, other than convolutions and activations, with their backward functions.
//
// Arrays have any strides. Results have the dtype that the arrays promote to, or float64 if that is bool or an integer,
// and complex numbers are a TypeError. Half types are computed in float32. `gy` is the gradient of a layer's result.
//
// Images are (batch, channels, d1...dk), for k from 1 to 3. `kernel`, `stride`, `padding` and `dilation` are one
// integer, or one for each spatial axis. Padding is on both sides, and a window that does not fit is left out.
#pragma once

#include <cstdint>
#include <optional>

#include "strida/api.hpp"
#include "strida/array.hpp"
#include "strida/dims.hpp"
#include "strida/nn.hpp"
#include "strida/options.hpp"

namespace strida::random {
class Generator;
}

namespace strida::nn {

// In batch normalisation, `axis` lists the reduced axes, and `std::nullopt` means all but axis 1. The parameters and
// the statistics have the shape of the other axes, or that of `x` with length one along the reduced ones.

struct BatchNormOptions {
  /// Each is updated in place to `decay * running + (1 - decay) * batch`, with the unbiased variance.
  std::optional<Array> running_mean = std::nullopt;
  std::optional<Array> running_var = std::nullopt;
  /// Overwritten with the batch's mean and `1 / sqrt(var + eps)`, for `batch_norm_backward`.
  std::optional<Array> mean = std::nullopt;
  std::optional<Array> inv_std = std::nullopt;
  double eps = 2e-5;
  double decay = 0.9;
  Axes axis = std::nullopt;
};

/// `gamma * (x - mean) / sqrt(var + eps) + beta`, with the statistics of `x`. No gradient reaches those it writes.
STRIDA_API Array batch_norm(const Array& x, const Array& gamma, const Array& beta,
                            const BatchNormOptions& options = {});

struct BatchNormBackwardOptions {
  /// What `batch_norm` wrote. Each is computed again if it is absent.
  std::optional<Array> mean = std::nullopt;
  std::optional<Array> inv_std = std::nullopt;
  double eps = 2e-5;
  Axes axis = std::nullopt;
};

/// The gradients of a normalisation by its input, its scale and its shift.
struct NormGradients {
  Array x;
  Array gamma;
  Array beta;
};

/// The gradients of `batch_norm`.
STRIDA_API NormGradients batch_norm_backward(const Array& x, const Array& gamma, const Array& gy,
                                             const BatchNormBackwardOptions& options = {});

struct FixedBatchNormOptions {
  double eps = 2e-5;
  Axes axis = std::nullopt;
};

/// `batch_norm` with the given statistics, for inference.
STRIDA_API Array fixed_batch_norm(const Array& x, const Array& gamma, const Array& beta, const Array& mean,
                                  const Array& var, const FixedBatchNormOptions& options = {});

struct LayerNormOptions {
  /// The scale and the shift have the shape of the normalised axes.
  std::optional<Array> gamma = std::nullopt;
  std::optional<Array> beta = std::nullopt;
  double eps = 1e-5;
  /// `std::nullopt` means every axis.
  Axes axis = -1;
};

/// `gamma * (x - mean) / sqrt(var + eps) + beta`, with the statistics of each slice along `axis`.
STRIDA_API Array layer_norm(const Array& x, const LayerNormOptions& options = {});

struct LayerNormBackwardOptions {
  std::optional<Array> gamma = std::nullopt;
  double eps = 1e-5;
  Axes axis = -1;
};

/// The gradients of `layer_norm`.
STRIDA_API NormGradients layer_norm_backward(const Array& x, const Array& gy,
                                             const LayerNormBackwardOptions& options = {});

struct MaxPoolOptions {
  /// By default the kernel.
  std::optional<Dims> stride = std::nullopt;
  /// At most half the kernel.
  Dims padding = 0;
  Dims dilation = 1;
};

/// The largest element of each window, or NaN if it has one.
STRIDA_API Array max_pool(const Array& x, const Dims& kernel, const MaxPoolOptions& options = {});
/// The gradient of `max_pool`, whose result was `y`. A window's goes to its first largest element, or its first NaN.
STRIDA_API Array max_pool_backward(const Array& x, const Array& y, const Array& gy, const Dims& kernel,
                                   const MaxPoolOptions& options = {});

struct AvgPoolOptions {
  /// By default the kernel.
  std::optional<Dims> stride = std::nullopt;
  /// At most half the kernel.
  Dims padding = 0;
  /// Whether the padding counts as zeros, or is left out of the mean.
  bool count_include_pad = false;
};

/// The mean of each window.
STRIDA_API Array avg_pool(const Array& x, const Dims& kernel, const AvgPoolOptions& options = {});
/// The gradient of `avg_pool`, whose result was `y`. It reads the values of neither `x` nor `y`.
STRIDA_API Array avg_pool_backward(const Array& x, const Array& y, const Array& gy, const Dims& kernel,
                                   const AvgPoolOptions& options = {});

struct FoldOptions {
  Dims stride = 1;
  Dims padding = 0;
  Dims dilation = 1;
};

/// Each window as a column, in the dtype of `x`: (batch, channels * elements of the kernel, windows).
STRIDA_API Array unfold(const Array& x, const Dims& kernel, const FoldOptions& options = {});
/// The adjoint of `unfold`: it adds the columns into images with the spatial lengths `out_size`.
STRIDA_API Array fold(const Array& columns, const Dims& out_size, const Dims& kernel, const FoldOptions& options = {});

/// The gradient of `softmax`, whose result was `y`.
STRIDA_API Array softmax_backward(const Array& y, const Array& gy, const SoftmaxOptions& options = {});
/// The gradient of `log_softmax`, whose result was `y`.
STRIDA_API Array log_softmax_backward(const Array& y, const Array& gy, const SoftmaxOptions& options = {});

struct CrossEntropyOptions {
  /// One factor for each class. The mean over labels is divided by the sum of theirs.
  std::optional<Array> weight = std::nullopt;
  /// A label that adds nothing to the loss, and does not count in the mean.
  std::int64_t ignore_index = -100;
  LossReduction reduction = LossReduction::Mean;
  /// The share of each target that is spread evenly over the classes.
  double label_smoothing = 0;
  /// Whether a label out of range is an IndexError, which waits for the labels' device, or makes its loss NaN.
  bool check_labels = true;
};

/// `-sum(target * log_softmax(input))` over the classes, which lie along axis 1, or the only axis. `target` has either
/// probabilities in the shape of `input`, or integer labels without that axis, which may be on the CPU.
STRIDA_API Array cross_entropy(const Array& input, const Array& target, const CrossEntropyOptions& options = {});

struct DropoutOptions {
  /// The chance that an element is dropped.
  double p = 0.5;
  /// If false, the result is a copy and nothing is drawn.
  bool training = true;
};

/// Sets elements to zero at random, and divides the others by `1 - p`.
STRIDA_API Array dropout(const Array& x, random::Generator& generator, const DropoutOptions& options = {});

}  // namespace strida::nn
