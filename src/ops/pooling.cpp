// Pooling, and the windows of images as columns.
#include <algorithm>

#include "engine/engine.hpp"
#include "ops/layering.hpp"
#include "ops/windows.hpp"
#include "strida/layers.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"

namespace strida::nn {

using namespace ops;

namespace {

template <class Options>
Windows pooling_windows(std::string_view name, const Array& x, const Dims& kernel, const Options& options,
                        const Dims& dilation = 1) {
  Windows windows(name, x.shape(), kernel, options.stride.value_or(kernel), options.padding, dilation);
  for (const rules::WindowAxis& axis : windows.axes()) {
    if (axis.length == 0) windows.refuse("the images are empty");
    if (2 * axis.padding > axis.taps) {
      windows.refuse(fmt::format("padding must be at most half the kernel, but is {}", options.padding));
    }
  }
  return windows;
}

void check_pooled(std::string_view name, const Windows& windows, const Array& y, const Array& gy) {
  check_has_shape(name, "y", y, windows.pooled_shape());
  check_has_shape(name, "gy", gy, windows.pooled_shape());
}

/// `pooled` divided by the number of elements that each window averages.
Array per_element(const Windows& windows, const Array& pooled, bool counts_padding) {
  if (counts_padding || !windows.is_padded()) return pooled / windows.taps();
  std::optional<Array> counts;
  for (const rules::WindowAxis& axis : windows.axes()) {
    const Array start = engine::iota(axis.windows, pooled.device()) * axis.stride - axis.padding;
    const Array inside = minimum(start + axis.taps, axis.length) - maximum(start, 0);
    counts = counts ? expand_dims(*counts, -1) * inside : inside;
  }
  return pooled / counts.value().astype(pooled.dtype());  // NOLINT(*-optional-access)
}

}  // namespace

Array max_pool(const Array& x, const Dims& kernel, const MaxPoolOptions& options) {
  const Precision precision("max_pool", x);
  return precision.result(pooling_windows("max_pool", x, kernel, options, options.dilation).max(precision.working(x)));
}

Array max_pool_backward(const Array& x, const Array& y, const Array& gy, const Dims& kernel,
                        const MaxPoolOptions& options) {
  const std::string_view name = "max_pool_backward";
  const Precision precision(name, x, gy);
  const Windows windows = pooling_windows(name, x, kernel, options, options.dilation);
  check_pooled(name, windows, y, gy);
  return precision.result(windows.route(precision.working(gy), windows.winners(precision.working(x))));
}

Array avg_pool(const Array& x, const Dims& kernel, const AvgPoolOptions& options) {
  const Precision precision("avg_pool", x);
  const Windows windows = pooling_windows("avg_pool", x, kernel, options);
  return precision.result(per_element(windows, windows.sum(precision.working(x)), options.count_include_pad));
}

Array avg_pool_backward(const Array& x, const Array& y, const Array& gy, const Dims& kernel,
                        const AvgPoolOptions& options) {
  const std::string_view name = "avg_pool_backward";
  const Precision precision(name, x, gy);
  const Windows windows = pooling_windows(name, x, kernel, options);
  check_pooled(name, windows, y, gy);
  return precision.result(windows.spread(per_element(windows, precision.working(gy), options.count_include_pad)));
}

Array unfold(const Array& x, const Dims& kernel, const FoldOptions& options) {
  return Windows("unfold", x.shape(), kernel, options.stride, options.padding, options.dilation).unfold(x);
}

Array fold(const Array& columns, const Dims& out_size, const Dims& kernel, const FoldOptions& options) {
  const Precision precision("fold", columns);
  if (columns.ndim() != 3) {
    fail<ValueError>("fold: the columns need three axes, (batch, channels * kernel, windows), but have shape {}",
                     columns.shape());
  }
  Shape image = {columns.shape(0), 1};
  for (const std::int64_t length : out_size) image.push_back(length);
  const auto windows_of_image = [&] {
    return Windows("fold", image, kernel, options.stride, options.padding, options.dilation);
  };
  const std::int64_t taps = windows_of_image().taps();
  image[1] = columns.shape(1) / taps;
  const Windows windows = windows_of_image();
  if (columns.shape() != windows.columns_shape()) {
    fail<ValueError>(
        "fold: out_size {} and the kernel {} need {} columns whose length is a multiple of {}, but the shape is {}",
        out_size, kernel, windows.columns_shape()[2], taps, columns.shape());
  }
  return precision.result(windows.fold(precision.working(columns)));
}

}  // namespace strida::nn
