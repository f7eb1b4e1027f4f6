// Convolution, batch normalisation and pooling.
#include "strida/layers.hpp"

#include "define.hpp"
#include "parts.hpp"
#include "strida/convolution.hpp"

namespace strida::ruby {
namespace {

using MaybeArray = std::optional<Array>;

void define_convolutions() {
  define("conv", [](const Array& x, const Array& w, const MaybeArray& b, const Dims& stride, const Dims& padding) {
    return check_shapes([&] { return nn::conv(x, w, {.bias = b, .stride = stride, .padding = padding}); });
  });
  define("conv_transpose", [](const Array& x, const Array& w, const MaybeArray& b, const Dims& stride,
                              const Dims& padding, const std::optional<Dims>& out_size) {
    return check_shapes([&] {
      return nn::conv_transpose(x, w, {.bias = b, .stride = stride, .padding = padding, .out_size = out_size});
    });
  });
  define("conv_grad_w",
         [](const Array& x, const Array& gy, const Shape& shape, const Dims& stride, const Dims& padding) {
           return check_shapes([&] { return nn::conv_grad_w(x, gy, shape, {.stride = stride, .padding = padding}); });
         });
}

void define_normalisation() {
  define("batch_norm", [](const Array& x, const Array& gamma, const Array& beta, const MaybeArray& running_mean,
                          const MaybeArray& running_var, const MaybeArray& mean, const MaybeArray& inv_std, double eps,
                          double decay, const Axes& axes) {
    return nn::batch_norm(x, gamma, beta,
                          {.running_mean = running_mean,
                           .running_var = running_var,
                           .mean = mean,
                           .inv_std = inv_std,
                           .eps = eps,
                           .decay = decay,
                           .axis = axes});
  });
  define("batch_norm_backward", [](const Array& x, const Array& gamma, const Array& gy, const MaybeArray& mean,
                                   const MaybeArray& inv_std, double eps, const Axes& axes) {
    const nn::NormGradients gradients =
        nn::batch_norm_backward(x, gamma, gy, {.mean = mean, .inv_std = inv_std, .eps = eps, .axis = axes});
    return std::vector{gradients.x, gradients.gamma, gradients.beta};
  });
  define("fixed_batch_norm",
         [](const Array& x, const Array& gamma, const Array& beta, const Array& mean, const Array& var, double eps,
            const Axes& axes) { return nn::fixed_batch_norm(x, gamma, beta, mean, var, {.eps = eps, .axis = axes}); });
}

// `counts_padding` is nil for the largest of each window, and otherwise tells how to take its mean.
void define_pooling() {
  define("pool", [](const Array& x, std::optional<bool> counts_padding, const Dims& kernel, const Dims& stride,
                    const Dims& padding) {
    return check_shapes([&] {
      if (!counts_padding) return nn::max_pool(x, kernel, {.stride = stride, .padding = padding});
      return nn::avg_pool(x, kernel, {.stride = stride, .padding = padding, .count_include_pad = *counts_padding});
    });
  });
  define("pool_backward", [](const Array& x, const Array& y, const Array& gy, std::optional<bool> counts_padding,
                             const Dims& kernel, const Dims& stride, const Dims& padding) {
    return check_shapes([&] {
      if (!counts_padding) return nn::max_pool_backward(x, y, gy, kernel, {.stride = stride, .padding = padding});
      return nn::avg_pool_backward(x, y, gy, kernel,
                                   {.stride = stride, .padding = padding, .count_include_pad = *counts_padding});
    });
  });
}

}  // namespace

void define_layers() {
  define_convolutions();
  define_normalisation();
  define_pooling();
}

}  // namespace strida::ruby
