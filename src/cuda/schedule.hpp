// How a program's loops are laid over a GPU's threads.
//
// The axes are cut into an outer and an inner space. A block has `slots` positions of the outer space, and `lanes`
// threads for each, which share its inner space. One axis is *packed*: a thread takes `pack` neighbours along it with
// one wide access. Each thread has `unroll` packs in flight at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "program/backend.hpp"

namespace strida::cuda {

enum class KernelKind : std::uint8_t {
  Map,
  /// A map with inputs that run across its outputs, which go through a tile of shared memory.
  Transpose,
  /// The inner space is the row, and its last axis is packed.
  Rows,
  /// The inner space is the row, and the outer space's last axis is packed.
  Columns,
};

/// How a stream moves along the packed axis.
enum class Motion : std::uint8_t {
  Still,
  /// By one element.
  Unit,
  /// By one element, but from addresses that are not aligned for a pack.
  Unaligned,
  Strided,
  /// Through the shared-memory tile.
  Tiled,
  /// An output that is stored together with the one before it.
  Interleaved,
};

/// These two structs and the instructions are all that the source depends on. Their bytes are the kernel's key.
struct StreamShape {
  /// The axes with a stride, and the axes with a shift.
  std::uint64_t moves = 0;
  std::uint64_t rolls = 0;
  /// For an output.
  ValueId value = 0;
  DType dtype = bool_;
  Motion motion = Motion::Still;
  /// The bytes that one instruction loads or stores.
  std::uint16_t alignment = 0;
  /// How many interleaved outputs this one stores, itself included.
  std::uint16_t parts = 1;
};

struct KernelShape {
  KernelKind kind = KernelKind::Map;
  std::uint8_t rank = 0;
  std::uint8_t outer_rank = 0;
  /// With a tile: the axis along which the tiled inputs are contiguous.
  std::uint8_t tile_axis = 0;
  std::uint8_t pack = 1;
  std::uint8_t unroll = 1;
  std::uint16_t slots = 1;
  std::uint16_t lanes = 1;
  /// The side of the shared-memory tile, or 0. With one, each step of a Rows kernel takes a whole tile.
  std::uint16_t tile = 0;
  /// How many blocks must fit on a multiprocessor together, which limits the registers that the compiler may use.
  std::uint16_t resident_blocks = 1;
  /// The last pack along the packed axis may be incomplete.
  bool ragged = false;
  /// The lanes hold all of their inner space at once, so there is no loop and values stay in registers.
  bool resident = true;
  /// The inner space is shared among several blocks.
  bool split = false;
  bool wide_index = false;
  std::uint16_t inputs = 0;
  std::uint16_t outputs = 0;

  int threads() const { return slots * lanes; }
  std::size_t packed_axis() const { return kind == KernelKind::Columns ? outer_rank - 1 : rank - 1; }
  /// How many rows a thread works on.
  int width() const { return kind == KernelKind::Columns ? pack : 1; }
};

/// The most blocks along the outer space that a split reduction has.
inline constexpr std::int64_t max_split_tiles = 1 << 14;
/// Room for the state of any reduction, in 32-bit words.
inline constexpr int state_words = 8;

struct Schedule {
  KernelShape shape;
  /// The inputs, then the outputs.
  std::vector<StreamShape> streams;

  /// For each axis, its extent in packs or tiles.
  Dims counts;
  std::int64_t outer_count = 1;
  std::int64_t inner_count = 1;
  /// Blocks along the outer space, and along the inner space, of which each has `chunk` packs.
  std::int64_t tiles = 1;
  std::int64_t splits = 1;
  std::int64_t chunk = 0;
  /// See `LaunchShape`.
  bool overlaps = true;
};

/// Overwrites `schedule`, reusing its memory.
void choose_schedule(const Program& program, int multiprocessors, Schedule& schedule);

bool fuses_rows(const RowGeometry& rows, int multiprocessors);

}  // namespace strida::cuda
