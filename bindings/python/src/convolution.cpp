// The convolutions, which `strida.nn` exports.
#include "strida/convolution.hpp"

#include "define.hpp"
#include "parts.hpp"

namespace strida::python {

void bind_convolution(nb::module_& module) {
  define(
      module, "conv",
      "The cross-correlation of `x`, which is (batch, channels, ...) with 1, 2 or 3 spatial axes, with `weight`, which "
      "is (out channels, channels / groups, ...).",
      [](const Array& x, const Array& weight, const std::optional<Array>& bias, const Dims& stride, const Dims& padding,
         const Dims& dilation, std::int64_t groups, const std::optional<Held>& out) {
        return computed(nn::conv(x, weight, {bias, stride, padding, dilation, groups}), out, Casting::SameKind);
      },
      "x"_a, "weight"_a, "bias"_a = nb::none(), "stride"_a = 1, "padding"_a = 0, "dilation"_a = 1, "groups"_a = 1,
      nb::kw_only(), "out"_a = nb::none());
  define(
      module, "conv_transpose",
      "The adjoint of `conv`, with `weight` as (channels, out channels / groups, ...), where `out_size` or "
      "`output_padding` picks among the sizes that `conv` would turn into that of `x`.",
      [](const Array& x, const Array& weight, const std::optional<Array>& bias, const Dims& stride, const Dims& padding,
         const Dims& dilation, std::int64_t groups, const std::optional<Dims>& out_size, const Dims& output_padding,
         const std::optional<Held>& out) {
        return computed(
            nn::conv_transpose(x, weight, {bias, stride, padding, dilation, groups, out_size, output_padding}), out,
            Casting::SameKind);
      },
      "x"_a, "weight"_a, "bias"_a = nb::none(), "stride"_a = 1, "padding"_a = 0, "dilation"_a = 1, "groups"_a = 1,
      "out_size"_a = nb::none(), nb::kw_only(), "output_padding"_a = 0, "out"_a = nb::none());
  define(
      module, "conv_grad_w",
      "The gradient of `conv` by its weight, of shape `w_shape`, given the gradient `gy` of its result.",
      [](const Array& x, const Array& gy, const Dims& w_shape, const Dims& stride, const Dims& padding,
         const Dims& dilation, std::int64_t groups, const std::optional<Held>& out) {
        return computed(nn::conv_grad_w(x, gy, w_shape, {stride, padding, dilation, groups}), out, Casting::SameKind);
      },
      "x"_a, "gy"_a, "w_shape"_a, "stride"_a = 1, "padding"_a = 0, "dilation"_a = 1, "groups"_a = 1, nb::kw_only(),
      "out"_a = nb::none());
}

}  // namespace strida::python
