// The arguments of the kernels in scan.cuh, select.cuh and tally.cuh.
#pragma once

namespace strida::cuda {

/// Entries are a cache line apart, since writes to a line that many blocks are polling are slow.
inline constexpr int board_entry_words = 16;

struct RowScanParameters {
  const void* source;
  void* result;
  /// Zeroed. Where tiles, and then each level of groups of 32, publish their totals.
  unsigned long long* board;
  long long size;
  long long length;
};

struct ColumnScanParameters {
  const void* source;
  void* result;
  /// With shape (outer, chunks, inner). The scanning pass reads their running totals here if there are several chunks.
  void* chunk_totals;
  long long outer;
  long long length;
  long long inner;
  long long chunk_length;
  long long chunks;
};

struct MarkParameters {
  const unsigned char* mask;
  unsigned* words;
  unsigned long long* counts;
  long long size;
};

struct SelectParameters {
  const unsigned* words;
  const unsigned long long* ends;
  const void* source;
  void* result;
};

/// What a pass of a tally does for each value. The last two make a weighted one: see tally.cuh.
enum class TallyPass : unsigned char { Count, Measure, Sum };

struct TallyParameters {
  const void* values;
  const void* edges;
  const void* weights;
  void* result;
  /// Zeroed. For each bin, the largest exponent of a weight, and four words of their sum.
  unsigned* exponents;
  unsigned* sums;
  long long size;
  long long bins;
  /// How many bits of a sum lie below the last bit of the bin's largest weight.
  int spare_bits;
};

}  // namespace strida::cuda
