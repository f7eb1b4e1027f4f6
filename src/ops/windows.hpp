// The windows of a batch of images, and the linear maps between the two. Each map has its adjoint as its gradient.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "core/layout.hpp"
#include "program/pooling_rules.hpp"
#include "strida/array.hpp"

namespace strida::ops {

/// Arrays have the shapes given here. Except in `unfold`, they are float32 or float64.
class Windows {
 public:
  /// Checks everything. `image` is (batch, channels, d1...dk), and `name` outlives every tape.
  Windows(std::string_view name, const Shape& image, const Dims& kernel, const Dims& stride, const Dims& padding,
          const Dims& dilation);

  [[noreturn]] void refuse(std::string_view reason) const;

  std::span<const rules::WindowAxis> axes() const { return std::span(call_.axes).last(image_.size() - 2); }
  std::int64_t taps() const { return call_.taps(); }
  bool is_padded() const;
  /// (batch, channels, windows along each axis).
  const Shape& pooled_shape() const { return pooled_; }
  /// (batch, channels * taps, windows).
  Shape columns_shape() const;

  Array sum(const Array& image) const;
  Array spread(const Array& pooled) const;

  /// Its gradient is `route`.
  Array max(const Array& image) const;
  /// The tap that `max` takes from each window.
  Array winners(const Array& image) const;
  Array pick(const Array& image, const Array& winners) const;
  Array route(const Array& pooled, const Array& winners) const;

  Array unfold(const Array& image) const;
  Array fold(const Array& columns) const;

 private:
  struct Maxima {
    Array values;
    std::optional<Array> winners;
  };

  Maxima maxima(const Array& image, bool wants_winners) const;
  /// Whether a fused reduction suits the windows better than a kernel with one thread for each.
  bool are_large() const;
  /// The view (batch, channels, taps along each axis, windows along each axis) of an image with its padding.
  Array view_of_taps(const Array& padded) const;
  AxisMask tap_axes() const;
  /// `winners` is written by Max, and otherwise read.
  Array run(rules::WindowWork work, const Array& source, const std::optional<Array>& winners = std::nullopt) const;

  std::string_view name_;
  Shape image_;
  Shape pooled_;
  Dims kernel_;
  rules::WindowCall call_;
};

}  // namespace strida::ops
