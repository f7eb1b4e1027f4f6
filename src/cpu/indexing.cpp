// Reading and writing at positions that an array holds, on the CPU.
//
// The work goes tile by tile. One loop for each index array adds up a tile's offsets, and one loop for the element's
// size then moves the elements, fetching ahead. So there are few variants, and each loop is tight.
#include "program/indexing.hpp"

#include <array>
#include <atomic>
#include <cstring>
#include <type_traits>

#include "cpu/routines.hpp"
#include "cpu/thread_pool.hpp"
#include "strida/settings.hpp"

namespace strida::cpu {
namespace {

using rules::Combine;

constexpr std::int64_t tile_entries = 512;
constexpr std::int64_t tile_bytes = 64 << 10;
constexpr std::int64_t prefetch_distance = 48;
constexpr std::int64_t line_bytes = 64;

/// Rows and columns of one stream. The distances are in bytes.
struct Patch {
  std::byte* data;
  std::int64_t pitch;
  std::int64_t step;
};

/// Each of its `rows * columns` entries is a run of elements over which no index varies.
struct Tile {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t run;
  /// The distances in bytes along a run.
  std::int64_t table_step;
  std::int64_t value_step;
  std::byte* table;
  Patch values;
  /// In bytes from `table`. Those after the last entry are only prefetched.
  std::array<std::int64_t, tile_entries + prefetch_distance> offsets;
};

/// Adds what one index array contributes to the offsets, or starts them with it. False if an index is out of range.
template <class T, bool Starts>
bool add_offsets(Tile& tile, Patch indices, std::int64_t extent, std::int64_t stride) {
  bool in_range = true;
  std::int64_t* offsets = tile.offsets.data();
  const std::int64_t columns = tile.columns;
  for (std::int64_t row = 0; row < tile.rows; ++row, offsets += columns) {
    const std::byte* source = indices.data + row * indices.pitch;
#pragma GCC unroll 4
    for (std::int64_t column = 0; column < columns; ++column, source += indices.step) {
      const T index = *reinterpret_cast<const T*>(source);
      auto position = rules::resolve_index(index, extent);
      if (position >= static_cast<std::uint64_t>(extent)) [[unlikely]] {
        in_range = false;
        position = 0;
      }
      offsets[column] = (Starts ? 0 : offsets[column]) + static_cast<std::int64_t>(position) * stride;
    }
  }
  return in_range;
}

template <bool Starts>
auto offset_adder(DType dtype) {
  constexpr std::array adders = {add_offsets<std::int8_t, Starts>,   add_offsets<std::int16_t, Starts>,
                                 add_offsets<std::int32_t, Starts>,  add_offsets<std::int64_t, Starts>,
                                 add_offsets<std::uint8_t, Starts>,  add_offsets<std::uint16_t, Starts>,
                                 add_offsets<std::uint32_t, Starts>, add_offsets<std::uint64_t, Starts>};
  return adders[static_cast<std::size_t>(dtype) - static_cast<std::size_t>(int8)];
}

/// Cuts an access into tiles, numbered in C order.
class Tiling {
 public:
  Tiling(const IndexedAccess& access, const void* table, const void* values)
      : access_(access),
        table_(static_cast<std::byte*>(const_cast<void*>(table))),
        values_(static_cast<std::byte*>(const_cast<void*>(values))),
        item_bytes_(static_cast<std::int64_t>(itemsize(access.dtype))),
        column_axis_(static_cast<int>(access.shape.size()) - 1) {
    if (!access.indices_vary(access.shape.size() - 1)) run_.extent = length(column_axis_--);
    run_.size = std::min(run_.extent, tile_bytes / item_bytes_);
    const std::int64_t entries = std::min(tile_entries, tile_bytes / run_bytes());
    columns_ = {length(column_axis_), std::min(length(column_axis_), entries)};
    rows_ = {length(column_axis_ - 1), entries / columns_.size};
    count_ = run_.count() * columns_.count() * rows_.count();
    for (int axis = 0; axis < column_axis_ - 1; ++axis) count_ *= length(axis);
  }

  std::int64_t count() const { return count_; }
  std::int64_t run_bytes() const { return run_.size * item_bytes_; }

  /// False if an index is out of range. It then stands for position zero.
  bool locate(std::int64_t number, Tile& tile) const {
    Dims first = Dims::filled(access_.shape.size(), 0);
    const auto cut = [&](int axis, const Cut& along) {
      if (along.extent <= along.size) return along.extent;
      const std::int64_t start = first[static_cast<std::size_t>(axis)] = number % along.count() * along.size;
      number /= along.count();
      return std::min(along.size, along.extent - start);
    };
    tile.run = cut(column_axis_ + 1, run_);
    tile.columns = cut(column_axis_, columns_);
    tile.rows = cut(column_axis_ - 1, rows_);
    for (int axis = column_axis_ - 2; axis >= 0; --axis) cut(axis, {length(axis), 1});

    const auto patch = [&](const void* data, const Strides& strides, std::int64_t bytes) {
      std::int64_t offset = 0;
      for (std::size_t axis = 0; axis < first.size(); ++axis) offset += first[axis] * strides[axis];
      return Patch{static_cast<std::byte*>(const_cast<void*>(data)) + offset * bytes,
                   stride(strides, column_axis_ - 1) * bytes, stride(strides, column_axis_) * bytes};
    };
    const Patch table = patch(table_, access_.table_strides, item_bytes_);
    tile.table = table.data;
    tile.values = patch(values_, access_.value_strides, item_bytes_);
    tile.table_step = access_.table_strides.back() * item_bytes_;
    tile.value_step = access_.value_strides.back() * item_bytes_;

    bool started = table.step != 0 || (table.pitch != 0 && tile.rows > 1);
    for (std::int64_t row = 0; started && row < tile.rows; ++row) {
      std::int64_t* offsets = tile.offsets.data() + row * tile.columns;
      for (std::int64_t column = 0, end = tile.columns; column < end; ++column) {
        offsets[column] = row * table.pitch + column * table.step;
      }
    }
    bool in_range = true;
    for (const IndexStream& index : access_.indices) {
      const auto add =
          std::exchange(started, true) ? offset_adder<false>(index.dtype) : offset_adder<true>(index.dtype);
      const Patch indices = patch(index.data, index.strides, static_cast<std::int64_t>(itemsize(index.dtype)));
      in_range = add(tile, indices, index.extent, index.stride * item_bytes_) && in_range;
    }
    std::fill_n(tile.offsets.data() + tile.rows * tile.columns, prefetch_distance, tile.offsets[0]);
    return in_range;
  }

 private:
  struct Cut {
    std::int64_t extent = 1;
    std::int64_t size = 1;

    std::int64_t count() const { return extent <= size ? 1 : ceil_div(extent, size); }
  };

  // An access of low rank has imaginary axes of length one in front.
  std::int64_t length(int axis) const { return axis < 0 ? 1 : access_.shape[static_cast<std::size_t>(axis)]; }
  static std::int64_t stride(const Strides& strides, int axis) {
    return axis < 0 ? 0 : strides[static_cast<std::size_t>(axis)];
  }

  const IndexedAccess& access_;
  std::byte* table_;
  std::byte* values_;
  std::int64_t item_bytes_;
  int column_axis_;
  Cut run_;
  Cut columns_;
  Cut rows_;
  std::int64_t count_ = 0;
};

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
void move_elements(const Tile& tile, Share /*share*/) {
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

using Mover = void (*)(const Tile&, Share);

template <class Step>
void move(const Tile& tile, Share share) {
  (tile.run == 1 && share.owners == 1 ? move_elements<Step> : move_runs<Step>)(tile, share);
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

/// Visits tiles `first` to `end - 1`, or only checks them if there is no mover. It stops at an index out of range.
bool visit(const Tiling& tiling, std::int64_t first, std::int64_t end, Mover mover, Share share = {}) {
  Tile tile;  // NOLINT(cppcoreguidelines-pro-type-member-init): `locate` fills in all that is read
  for (std::int64_t number = first; number < end; ++number) {
    if (!tiling.locate(number, tile)) return false;
    if (mover != nullptr) mover(tile, share);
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
    return visit_in_any_order(Tiling(alone, nullptr, nullptr), nullptr);
  });
}

class CpuIndexing final : public Indexing {
 public:
  bool gather(const IndexedAccess& access, const void* table, void* values) override {
    return visit_in_any_order(Tiling(access, table, values), copier<false>(access.dtype));
  }

  bool scatter(const IndexedAccess& access, const ScatterOptions& options, void* table, const void* values) override {
    const Tiling tiling(access, table, values);
    // A single tile is checked as it is located.
    if (access.checks && tiling.count() > 1 && !indices_in_range(access)) return false;
    const Mover mover = writer(options.combine, access.dtype);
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
