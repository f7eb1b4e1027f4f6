// The fewest nested loops that walk several strided arrays together.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "strida/dims.hpp"

namespace strida {

/// Slowest first. There is at least one.
struct MergedLoops {
  /// Loops over `axes` of `shape`. `strides_of` gives each of `arrays` its strides along all of `shape`.
  template <class Arrays, class Projection = std::identity>
  MergedLoops(const Shape& shape, const Dims& axes, const Arrays& arrays, Projection strides_of = {})
      : strides(arrays.size()) {
    const auto step = [&](std::size_t array, std::int64_t axis) {
      return std::invoke(strides_of, arrays[array])[axis];
    };
    for (const std::int64_t axis : axes) {
      // An axis of length zero is left out too: nothing runs, and nothing can be divided by it.
      if (shape[axis] <= 1) continue;
      bool merges = !extents.empty();
      for (std::size_t i = 0; merges && i < strides.size(); ++i)
        merges = strides[i].back() == step(i, axis) * shape[axis];
      if (!merges) add_loop();
      extents.back() *= shape[axis];
      for (std::size_t i = 0; i < strides.size(); ++i) strides[i].back() = step(i, axis);
    }
    if (extents.empty()) add_loop();
  }

  /// Where an array is after `position` iterations.
  std::int64_t offset(std::size_t array, std::int64_t position) const {
    std::int64_t sum = 0;
    for (std::size_t loop = extents.size() - 1; loop > 0; position /= extents[loop--]) {
      sum += position % extents[loop] * strides[array][loop];
    }
    return sum + (position * strides[array][0]);
  }

  Shape extents;
  /// For each array.
  std::vector<Strides> strides;

 private:
  void add_loop() {
    extents.push_back(1);
    for (Strides& steps : strides) steps.push_back(0);
  }
};

}  // namespace strida
