// Selection by a mask, for the operations that are written with it. The caller has validated everything.
#pragma once

#include <cstdint>

#include "strida/array.hpp"

namespace strida::ops {

/// The non-zero elements of a mask as it was when this was made. Making one waits for the device; using it does not.
class CountedMask {
 public:
  /// `mask` has any dtype, layout and rank.
  explicit CountedMask(const Array& mask);

  std::int64_t count() const { return count_; }
  /// Their int64 positions in the flattened mask.
  Array positions() const;
  /// Python's `x[mask]`, for an `x` on the mask's device whose shape starts with the mask's. It is in C order.
  Array of(const Array& x) const;

 private:
  /// Null `source` stands for positions.
  Array collect(const Array* source, const Shape& shape) const;

  Shape shape_;
  Device device_;
  std::int64_t count_ = 0;
  /// The back end's record of the mask.
  Array marks_;
};

}  // namespace strida::ops
