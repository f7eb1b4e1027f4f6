// What the host tells the kernels in indexing.cuh.
#pragma once

namespace strida::indexing {

enum class Action : unsigned char {
  Gather,
  /// Checks the indices, and stakes the claims if there are any.
  Survey,
  Store,
  /// Stores only the values whose claim won.
  StoreClaimed,
  AtomicAdd,
};

// An indexed kernel's parameters are a Header, an Axis for each axis, a Lookup for each index array, and then each
// index array's stride along each axis. The table's and the values' strides count words.

struct Header {
  void* table;
  void* values;
  /// Set to 1 if an index is out of range. May be null.
  unsigned* stray;
  /// A slot stands for a place in the table. This has the highest turn, plus one, of the points that write to each.
  void* winners;
  /// Null if a slot is a position in `winners`. Otherwise those are a hash table, and these are its slots, plus one.
  void* keys;
  long long hash_bits;
  /// Whether many points must share each slot.
  long long crowded;
  long long count;
};

struct Axis {
  long long extent;
  /// They divide by `extent`.
  long long multiplier;
  long long shift;
  long long table_stride;
  long long value_stride;
  long long slot_stride;
  long long turn_stride;
};

struct Lookup {
  const void* data;
  long long extent;
  long long table_stride;
  long long slot_stride;
};

/// How many points one thread of an indexed kernel takes, and how many rows one thread of CombineRuns does.
inline constexpr int points_per_thread = 4;
inline constexpr int rows_per_chunk = 32;
inline constexpr int block_threads = 256;

struct RunParameters {
  void* table;
  const void* values;
  const void* offsets;
  /// Null if the rows of values are in the order of the offsets.
  const long long* order;
  /// Each chunk's first and last run, for the next round. Null if there is one chunk.
  void* next_values;
  void* next_offsets;
  long long count;
  long long row_size;
  long long value_pitch;
  long long value_step;
  long long row_rank;
  // NOLINTBEGIN(modernize-avoid-c-arrays): NVRTC has no std::array
  long long row_shape[32];
  long long row_strides[32];
  // NOLINTEND(modernize-avoid-c-arrays)
};

}  // namespace strida::indexing
