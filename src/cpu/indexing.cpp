// Reading and writing at positions that an array holds, on the CPU.
//
// The work goes tile by tile. One loop for each index array adds up a tile's offsets, and one loop for the element's
// size then moves the elements, fetching ahead. So there are few variants, and each loop is tight. The commonest
// case, single elements picked by one array of int64, is done directly in one loop.
#include "program/indexing.hpp"

#include <array>
#include <atomic>
#include <cstring>
#include <tuple>
#include <type_traits>
#include <utility>

#include "core/thread_pool.hpp"
#include "cpu/index_tiles.hpp"
#include "cpu/routines.hpp"
#include "strida/settings.hpp"

namespace strida::cpu {
namespace {

using rules::Combine;
using namespace index_tiles;

constexpr std::int64_t line_bytes = 64;
// An axis that spans no more than this stays in a core's own cache.
constexpr std::int64_t cached_bytes = 512 << 10;

template <std::int64_t Bytes, bool Writes>
struct Copy {
  static constexpr std::int64_t bytes = Bytes;

  static void one(std::byte* table, std::byte* value) {
    std::memcpy(Writes ? table : value, Writes ? value : table, Bytes);
  }
  static void several(std::byte* table, std::byte* values, std::int64_t count) {
    std::memcpy(Writes ? table : values, Writes ? values : table, static_cast<std::size_t>(count * Bytes));
  }
};

template <class T, Combine How>
struct Update {
  static constexpr std::int64_t bytes = sizeof(T);

  static void one(std::byte* table, const std::byte* value) {
    T& element = *reinterpret_cast<T*>(table);
    element = rules::combine<How>(element, *reinterpret_cast<const T*>(value));
  }
  static void several(std::byte* __restrict table, const std::byte* __restrict values, std::int64_t count) {
    for (std::int64_t i = 0; i < count; ++i) one(table + i * bytes, values + i * bytes);
  }
};

/// Which of the table's runs a thread moves. Giving each run one owner keeps the order of the writes to it.
struct Share {
  std::uint64_t owner = 0;
  std::uint64_t owners = 1;

  bool has(const std::byte* run) const {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    return ((reinterpret_cast<std::uintptr_t>(run) * golden_ratio >> 32U) * owners >> 32U) == owner;
  }
};

template <class Step>
void move_elements(const Tile& tile) {
  const Patch values = tile.values;
  const bool is_one_row = values.pitch == tile.columns * values.step;
  const std::int64_t rows = is_one_row ? 1 : tile.rows;
  const std::int64_t columns = is_one_row ? tile.rows * tile.columns : tile.columns;
  std::byte* table = tile.table;
  const std::int64_t* offsets = tile.offsets.data();
  for (std::int64_t i = 0; i < std::min(prefetch_distance, rows * columns); ++i) __builtin_prefetch(table + offsets[i]);
  for (std::int64_t row = 0; row < rows; ++row, offsets += columns) {
    std::byte* value = values.data + row * values.pitch;
#pragma GCC unroll 4
    for (std::int64_t column = 0; column < columns; ++column, value += values.step) {
      __builtin_prefetch(table + offsets[column + prefetch_distance]);
      Step::one(table + offsets[column], value);
    }
  }
}

template <class Step>
void move_runs(const Tile& tile, Share share) {
  const std::int64_t run = tile.run;
  const std::int64_t table_step = tile.table_step;
  const std::int64_t value_step = tile.value_step;
  const bool is_contiguous = table_step == Step::bytes && value_step == Step::bytes && run >= 8;
  // The hardware takes over after the first few lines of a long run.
  const std::int64_t fetched = table_step == Step::bytes ? std::min(run * Step::bytes, 8 * line_bytes) : 1;
  const std::int64_t ahead = std::max<std::int64_t>(2, prefetch_distance / (fetched / line_bytes + 2));
  const std::int64_t* offset = tile.offsets.data();
  for (std::int64_t row = 0; row < tile.rows; ++row) {
    std::byte* values = tile.values.data + row * tile.values.pitch;
    for (std::int64_t column = 0; column < tile.columns; ++column, ++offset, values += tile.values.step) {
      if (const std::byte* later = tile.table + offset[ahead]; share.has(later)) {
        for (std::int64_t at = 0; at < fetched; at += line_bytes) __builtin_prefetch(later + at);
      }
      std::byte* table = tile.table + *offset;
      if (!share.has(table)) continue;
      if (is_contiguous) {
        Step::several(table, values, run);
      } else {
        for (std::int64_t i = 0; i < run; ++i) Step::one(table + i * table_step, values + i * value_step);
      }
    }
  }
}

template <class Step>
bool move_directly(const Tile& tile) {
  const auto [indices, values] = std::pair(tile.indices, tile.values);
  const auto [columns, extent, stride] = std::tuple(tile.columns, tile.extent, tile.stride);
  const std::int64_t prefetched = extent * std::abs(stride) > cached_bytes ? columns - prefetch_distance : 0;
  const std::int64_t ahead = prefetch_distance * indices.step;
  for (std::int64_t row = 0, rows = tile.rows; row < rows; ++row) {
    std::byte* table = tile.table + row * tile.table_pitch;
    const std::byte* index = indices.data + row * indices.pitch;
    std::byte* value = values.data + row * values.pitch;
    const auto position_at = [&](const std::byte* address) {
      return rules::resolve_index(*reinterpret_cast<const std::int64_t*>(address), extent);
    };
    const auto move_one = [&] {
      const auto position = position_at(index);
      if (position >= static_cast<std::uint64_t>(extent)) return false;
      Step::one(table + static_cast<std::int64_t>(position) * stride, value);
      index += indices.step;
      value += values.step;
      return true;
    };
    std::int64_t column = 0;
    for (; column < prefetched; ++column) {
      // The index is not checked yet, so the address is worked out as an integer, and a prefetch cannot fault.
      const auto later =
          reinterpret_cast<std::uintptr_t>(table) + position_at(index + ahead) * static_cast<std::uint64_t>(stride);
      __builtin_prefetch(reinterpret_cast<const void*>(later));  // NOLINT(performance-no-int-to-ptr)
      if (!move_one()) return false;
    }
    for (; column < columns; ++column) {
      if (!move_one()) return false;
    }
  }
  return true;
}

/// For a direct tile that picks the same few columns from each of many rows of the table.
template <class Step>
bool move_columns(const Tile& tile) {
  const auto [rows, table_pitch, value_pitch] = std::tuple(tile.rows, tile.table_pitch, tile.values.pitch);
  for (std::int64_t column = 0; column < tile.columns; ++column) {
    const auto index = *reinterpret_cast<const std::int64_t*>(tile.indices.data + column * tile.indices.step);
    const auto position = rules::resolve_index(index, tile.extent);
    if (position >= static_cast<std::uint64_t>(tile.extent)) return false;
    std::byte* table = tile.table + static_cast<std::int64_t>(position) * tile.stride;
    std::byte* values = tile.values.data + column * tile.values.step;
    for (std::int64_t row = 0; row < rows; ++row) Step::one(table + row * table_pitch, values + row * value_pitch);
  }
  return true;
}

/// False if an index is out of range.
using Mover = bool (*)(const Tile&, Share);

template <class Step>
bool move(const Tile& tile, Share share) {
  if (tile.is_direct) {
    const bool is_narrow = tile.columns < 8 && tile.indices.pitch == 0 && tile.table_pitch != 0 &&
                           tile.rows * std::abs(tile.table_pitch) <= cached_bytes;
    return is_narrow ? move_columns<Step>(tile) : move_directly<Step>(tile);
  }
  if (tile.run == 1 && share.owners == 1) {
    move_elements<Step>(tile);
  } else {
    move_runs<Step>(tile, share);
  }
  return true;
}

/// The mover that only checks. One of its two differences is negative for an index out of range, and that vectorises.
bool check(const Tile& tile, Share /*share*/) {
  if (!tile.is_direct) return true;
  const auto extent = static_cast<std::uint64_t>(tile.extent);
  const std::int64_t step = tile.indices.step / static_cast<std::int64_t>(sizeof(std::int64_t));
  std::uint64_t signs = 0;
  for (std::int64_t row = 0; row < tile.rows; ++row) {
    const auto* indices = reinterpret_cast<const std::uint64_t*>(tile.indices.data + row * tile.indices.pitch);
    for (std::int64_t i = 0; i < tile.columns; ++i)
      signs |= (indices[i * step] + extent) | (extent - 1 - indices[i * step]);
  }
  return static_cast<std::int64_t>(signs) >= 0;
}

template <bool Writes>
Mover copier(DType dtype) {
  constexpr std::array<Mover, 5> by_size = {move<Copy<1, Writes>>, move<Copy<2, Writes>>, move<Copy<4, Writes>>,
                                            move<Copy<8, Writes>>, move<Copy<16, Writes>>};
  return by_size[static_cast<std::size_t>(__builtin_ctzll(itemsize(dtype)))];
}

template <class T>
Mover updater(Combine how) {
  if (how == Combine::Minimum) return move<Update<T, Combine::Minimum>>;
  if (how == Combine::Maximum) return move<Update<T, Combine::Maximum>>;
  if constexpr (std::is_integral_v<T>) {
    // The sign makes no other difference.
    using Bits = std::make_unsigned_t<T>;
    if (how == Combine::And) return move<Update<Bits, Combine::And>>;
    if (how == Combine::Or) return move<Update<Bits, Combine::Or>>;
    if (how == Combine::Xor) return move<Update<Bits, Combine::Xor>>;
    return how == Combine::Add ? move<Update<Bits, Combine::Add>> : move<Update<Bits, Combine::Multiply>>;
  } else {
    return how == Combine::Add ? move<Update<T, Combine::Add>> : move<Update<T, Combine::Multiply>>;
  }
}

Mover writer(Combine how, DType dtype) {
  if (how == Combine::Replace) return copier<true>(dtype);
  if (is_complex(dtype))
    return (dtype == complex64 ? updater<rules::Complex<float>> : updater<rules::Complex<double>>)(how);
  if (is_floating(dtype)) return (dtype == float32 ? updater<float> : updater<double>)(how);
  constexpr std::array updaters = {updater<std::int8_t>,   updater<std::int16_t>, updater<std::int32_t>,
                                   updater<std::int64_t>,  updater<std::uint8_t>, updater<std::uint16_t>,
                                   updater<std::uint32_t>, updater<std::uint64_t>};
  return updaters[static_cast<std::size_t>(dtype) - static_cast<std::size_t>(int8)](how);
}

/// Visits tiles `first` to `end - 1`. It stops at an index out of range.
bool visit(const Tiling& tiling, std::int64_t first, std::int64_t end, Mover mover, Share share = {}) {
  Tile tile;  // NOLINT(cppcoreguidelines-pro-type-member-init): `locate` fills in all that is read
  for (std::int64_t number = first; number < end; ++number) {
    if (!tiling.locate(number, tile) || !mover(tile, share)) return false;
  }
  return true;
}

// Fewer tiles than this take less time than waking a thread.
constexpr std::int64_t tiles_per_task = 16;
int threads_for(const Tiling& tiling) {
  return tiling.count() < 4 * tiles_per_task
             ? 1
             : static_cast<int>(std::min<std::int64_t>(num_threads(), tiling.count() / tiles_per_task));
}

bool visit_in_any_order(const Tiling& tiling, Mover mover) {
  const int threads = threads_for(tiling);
  if (threads == 1) return visit(tiling, 0, tiling.count(), mover);
  const std::int64_t tiles = std::max(tiles_per_task, tiling.count() / (std::int64_t{16} * threads));
  std::atomic<bool> in_range = true;
  parallel_for(ceil_div(tiling.count(), tiles), threads, [&](std::int64_t task, int /*thread*/) {
    if (!visit(tiling, task * tiles, std::min(tiling.count(), (task + 1) * tiles), mover)) in_range = false;
  });
  return in_range;
}

/// Each index array is read once, whatever it is broadcast against.
bool indices_in_range(const IndexedAccess& access) {
  return std::ranges::all_of(access.indices, [&](const IndexStream& index) {
    const Strides still = Strides::filled(access.shape.size(), 0);
    IndexedAccess alone = {access.shape, access.dtype, still, still, {&index, 1}};
    for (std::size_t axis = 0; axis < alone.shape.size(); ++axis) {
      if (index.strides[axis] == 0) alone.shape[axis] = 1;
    }
    return visit_in_any_order(Tiling(alone, nullptr, nullptr), check);
  });
}

class CpuIndexing final : public Indexing {
 public:
  bool gather(const IndexedAccess& access, const void* table, void* values) override {
    return visit_in_any_order(Tiling(access, table, values), copier<false>(access.dtype));
  }

  bool scatter(const IndexedAccess& access, const ScatterOptions& options, void* table, const void* values) override {
    const Tiling tiling(access, table, values);
    const Mover mover = writer(options.combine, access.dtype);
    if (tiling.count() == 1) {
      Tile tile;  // NOLINT(cppcoreguidelines-pro-type-member-init): `locate` fills in all that is read
      return tiling.locate(0, tile) && check(tile, {}) && mover(tile, {});
    }
    if (access.checks && !indices_in_range(access)) return false;
    if (options.distinct) return visit_in_any_order(tiling, mover);
    // Every owner reads all the indices, which pays only if runs are long.
    const int threads = tiling.run_bytes() < 4 * line_bytes ? 1 : threads_for(tiling);
    if (threads == 1) return visit(tiling, 0, tiling.count(), mover);
    parallel_for(threads, threads, [&](std::int64_t task, int /*thread*/) {
      visit(tiling, 0, tiling.count(), mover, {static_cast<std::uint64_t>(task), static_cast<std::uint64_t>(threads)});
    });
    return true;
  }

  bool needs_sorting(Combine /*combine*/, DType /*dtype*/) const override { return false; }
};

}  // namespace

Indexing& make_indexing() { return *new CpuIndexing; }

}  // namespace strida::cpu
