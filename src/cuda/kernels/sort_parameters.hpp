// What the host and the sorting kernels agree on.
#pragma once

#include "program/sorting_rules.hpp"

namespace strida::cuda::sorting {

/// A digit is one byte of a key.
inline constexpr int digits = 256;

struct BlockSortParameters {
  const void* source;
  void* result;
  long long rows;
  int length;
  int threads_per_row;
  int rows_per_block;
  bool positions;
  rules::KeyOrder order;
};

/// The words that start the zeroed memory of a radix sort.
struct RadixControl {
  /// Bit `i` is set if the keys' digit `i` varies within some row.
  unsigned varying;
  /// The next tile of each pass.
  unsigned tickets[8];  // NOLINT(modernize-avoid-c-arrays): kernels have no std::array
};

struct RadixParameters {
  const void* source;
  /// The last pass writes to the first of each pair, the pass before it to the second, and so on in turn.
  void* elements[2];   // NOLINT(modernize-avoid-c-arrays)
  void* positions[2];  // NOLINT(modernize-avoid-c-arrays)
  RadixControl* control;
  /// By row, pass and digit.
  void* histograms;
  /// By tile and digit.
  void* statuses;
  long long length;
  rules::KeyOrder order;
  /// Of the kernel that is being launched, and for the histogram the elements that each of them reads.
  unsigned blocks_per_row;
  int span;
  int pass;
};

/// The size of `RadixPass::Shared`, or a little more. `item_bytes` counts an element and its position, if it has one.
constexpr int radix_shared_bytes(int threads, int items, int item_bytes) {
  return threads * items * item_bytes + threads / 32 * digits * 4 + digits * 8 + 256;
}

}  // namespace strida::cuda::sorting
