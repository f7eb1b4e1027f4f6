// Running totals, selection and counting: what a device must do. No size is zero, and results overlap no operand.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/layout.hpp"
#include "program/scan_rules.hpp"
#include "strida/dtype.hpp"

namespace strida {

using rules::Running;

/// Running totals along the middle axis of a gapless array of shape (outer, length, inner).
struct Scan {
  Running operation = Running::Add;
  const void* source = nullptr;
  /// No wider than the result. Elements are converted to the dtype of the totals: that of the result, or float32 if
  /// that is a half type.
  DType source_dtype = float32;
  /// Aligned to 16 bytes.
  void* result = nullptr;
  DType dtype = float32;
  std::int64_t outer = 1;
  std::int64_t length = 1;
  std::int64_t inner = 1;
};

/// A device's own copy of a mask, so that a later write to the mask cannot make a selection overrun its result.
struct Marks {
  static constexpr std::int64_t words_per_tile = rules::mask_tile / 64;

  /// One bit for each element, lowest first, in whole tiles. Then two integers for each tile.
  std::uint64_t* words = nullptr;
  /// Of the mask.
  std::int64_t size = 0;

  std::int64_t tiles() const { return ceil_div(size, rules::mask_tile); }
  std::int64_t word_count() const { return tiles() * (words_per_tile + 2) + 1; }
  /// How many bits are set in each tile.
  std::uint64_t* counts() const { return words + tiles() * words_per_tile; }
  /// Their running sum, aligned to 16 bytes.
  std::uint64_t* ends() const { return counts() + tiles() + tiles() % 2; }
};

/// How many values fall in each bin, or the sum of their weights. Values that have no bin are left out.
struct Tally {
  const void* values = nullptr;
  DType dtype = int64;
  std::int64_t size = 0;
  /// If null, the values are integers that name their bins. Otherwise `bins + 1` edges for `rules::EvenBins`.
  const void* edges = nullptr;
  /// float32 or float64.
  DType edge_dtype = float64;
  /// Null, or one real number for each value.
  const void* weights = nullptr;
  DType weight_dtype = float64;
  /// int64, or float64 if there are weights.
  void* result = nullptr;
  std::int64_t bins = 0;
};

/// Every result has the same bits from run to run, and at any number of threads.
class Scanning {
 public:
  Scanning() = default;
  Scanning(const Scanning&) = delete;
  Scanning& operator=(const Scanning&) = delete;
  virtual ~Scanning() = default;

  virtual void scan(const Scan& scan) = 0;

  /// Fills `marks` from contiguous bytes, and waits for the number of them that are not zero.
  virtual std::int64_t mark(const void* mask, const Marks& marks) = 0;
  /// Copies the marked elements of the contiguous `source`, in order. If it is null, writes their int64 positions.
  virtual void select(const Marks& marks, const void* source, std::size_t element_bytes, void* result) = 0;

  virtual void tally(const Tally& tally) = 0;
};

}  // namespace strida
