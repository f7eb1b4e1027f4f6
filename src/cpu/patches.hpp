// Copies between an image and a tile of its patch matrix, which has a row for each channel and tap of the window, and
// a column for each position of the output.
#pragma once

#include <cstdint>
#include <vector>

#include "program/convolution.hpp"

namespace strida::cpu {

struct Range {
  std::int64_t first = 0;
  std::int64_t count = 0;

  std::int64_t end() const { return first + count; }
};

/// The same positions of each of some images, side by side.
struct PatchTile {
  Range images;
  Range positions;

  std::int64_t columns() const { return images.count * positions.count; }
};

/// For one thread. Its methods allocate nothing.
template <class T>
class PatchCopier {
 public:
  PatchCopier(const ConvolutionShape& shape, std::int64_t max_positions);

  /// `channels` is the first channel of a group in the first image of the batch. `patches` has no gaps.
  void unfold(const T* channels, const PatchTile& tile, Range rows, T* patches);
  /// Adds the patches to the elements that they stand for, and spoils them.
  void fold(T* channels, const PatchTile& tile, Range rows, T* patches);

 private:
  /// Neighbouring columns whose elements are a stride apart in the image.
  struct Run {
    std::int64_t column;
    std::int64_t source;
    std::int64_t length;
  };

  void find_runs(std::int64_t tap, Range positions);
  template <class Visit>
  void for_each_row(const PatchTile& tile, Range rows, Visit visit);

  const ConvolutionShape& shape_;
  std::vector<Run> runs_;
  /// The columns that lie in the padding. A run may pass over some.
  std::vector<std::int32_t> padded_;
};

}  // namespace strida::cpu
