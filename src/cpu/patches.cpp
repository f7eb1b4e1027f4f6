// Where a tap falls is the same for every channel and image, so it is worked out once for each tile, as runs.
#include "cpu/patches.hpp"

#include <algorithm>

#include "core/layout.hpp"

namespace strida::cpu {

template <class T>
PatchCopier<T>::PatchCopier(const ConvolutionShape& shape, std::int64_t max_positions) : shape_(shape) {
  runs_.reserve(max_positions / shape.axes[2].output + 2);
  padded_.reserve(max_positions);
}

template <class T>
void PatchCopier<T>::find_runs(std::int64_t tap, Range positions) {
  const auto& [depth, height, width] = shape_.axes;
  const std::int64_t front = tap / (height.window * width.window) * depth.dilation - depth.padding;
  const std::int64_t top = tap / width.window % height.window * height.dilation - height.padding;
  const std::int64_t left = tap % width.window * width.dilation - width.padding;
  // The positions along a line at which the tap is inside the image.
  const std::int64_t inside_first = ceil_div(std::max<std::int64_t>(-left, 0), width.stride);
  const std::int64_t inside_end = left < width.image ? (width.image - left - 1) / width.stride + 1 : 0;
  const auto pad = [&](std::int64_t first, std::int64_t end) {
    for (std::int64_t column = first; column < end; ++column) padded_.push_back(static_cast<std::int32_t>(column));
  };

  runs_.clear();
  padded_.clear();
  std::int64_t plane = positions.first / width.output / height.output;
  std::int64_t line = positions.first / width.output % height.output;
  // `origin` is the column at which a line starts, or would if the tile held all of it.
  for (std::int64_t origin = -(positions.first % width.output); origin < positions.count; origin += width.output) {
    const std::int64_t z = plane * depth.stride + front;
    const std::int64_t y = line * height.stride + top;
    if (++line == height.output) {
      line = 0;
      ++plane;
    }
    const std::int64_t line_first = std::max<std::int64_t>(origin, 0);
    const std::int64_t line_end = std::min(origin + width.output, positions.count);
    const std::int64_t first = std::max(line_first, origin + inside_first);
    const std::int64_t end = std::min(line_end, origin + inside_end);
    if (z < 0 || z >= depth.image || y < 0 || y >= height.image || first >= end) {
      pad(line_first, line_end);
      continue;
    }
    pad(line_first, first);
    pad(end, line_end);
    const std::int64_t source = (z * height.image + y) * width.image + (first - origin) * width.stride + left;
    // Where lines are as far apart in the image as in the output, one run takes them all.
    if (!runs_.empty() && source - runs_.back().source == (first - runs_.back().column) * width.stride) {
      runs_.back().length = end - runs_.back().column;
    } else {
      runs_.push_back({first, source, end - first});
    }
  }
}

/// `visit` gets the offsets of a channel of one image, and of its columns in one row.
template <class T>
template <class Visit>
void PatchCopier<T>::for_each_row(const PatchTile& tile, Range rows, Visit visit) {
  const std::int64_t taps = shape_.volume(&ConvolutionAxis::window);
  const std::int64_t channel_size = shape_.volume(&ConvolutionAxis::image);
  const std::int64_t image_size = shape_.groups * shape_.image_channels * channel_size;
  for (std::int64_t first = 0; first < std::min(taps, rows.count); ++first) {
    find_runs((rows.first + first) % taps, tile.positions);
    std::int64_t channel = (rows.first + first) / taps;
    for (std::int64_t row = first; row < rows.count; row += taps, ++channel) {
      for (std::int64_t image = 0; image < tile.images.count; ++image) {
        visit((tile.images.first + image) * image_size + channel * channel_size,
              row * tile.columns() + image * tile.positions.count);
      }
    }
  }
}

template <class T>
void PatchCopier<T>::unfold(const T* channels, const PatchTile& tile, Range rows, T* patches) {
  const std::int64_t stride = shape_.axes[2].stride;
  for_each_row(tile, rows, [&](std::int64_t channel, std::int64_t row) {
    for (const auto [column, source, length] : runs_) {
      const T* __restrict from = channels + channel + source;
      T* __restrict to = patches + row + column;
      if (stride == 1) {
        std::copy_n(from, length, to);
      } else if (stride == 2) {  // A constant step vectorises.
        for (std::int64_t i = 0; i < length; ++i) to[i] = from[2 * i];
      } else {
        for (std::int64_t i = 0; i < length; ++i) to[i] = from[stride * i];
      }
    }
    for (const std::int32_t column : padded_) patches[row + column] = 0;
  });
}

template <class T>
void PatchCopier<T>::fold(T* channels, const PatchTile& tile, Range rows, T* patches) {
  const std::int64_t stride = shape_.axes[2].stride;
  for_each_row(tile, rows, [&](std::int64_t channel, std::int64_t row) {
    for (const std::int32_t column : padded_) patches[row + column] = 0;
    for (const auto [column, source, length] : runs_) {
      const T* __restrict from = patches + row + column;
      T* __restrict to = channels + channel + source;
      if (stride == 1) {
        for (std::int64_t i = 0; i < length; ++i) to[i] += from[i];
      } else {
        for (std::int64_t i = 0; i < length; ++i) to[stride * i] += from[i];
      }
    }
  });
}

template class PatchCopier<float>;
template class PatchCopier<double>;

}  // namespace strida::cpu
