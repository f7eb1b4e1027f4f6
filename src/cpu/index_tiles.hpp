// Cuts an indexed access into tiles, and works out where each tile's elements are.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "program/indexing.hpp"

namespace strida::cpu::index_tiles {

inline constexpr std::int64_t tile_entries = 512;
inline constexpr std::int64_t direct_tile_entries = 2048;
inline constexpr std::int64_t tile_bytes = 64 << 10;
inline constexpr std::int64_t prefetch_distance = 48;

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
  /// A direct tile has no offsets. It has the indices, the bytes between the table's rows, and the looked-up axis.
  bool is_direct;
  Patch indices;
  std::int64_t table_pitch;
  std::int64_t extent;
  std::int64_t stride;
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
    is_direct_ = access.indices.size() == 1 && access.indices[0].dtype == int64 && run_.extent == 1 &&
                 access.table_strides.back() == 0;
    const std::int64_t entries = is_direct_ ? direct_tile_entries : std::min(tile_entries, tile_bytes / run_bytes());
    columns_ = {length(column_axis_), std::min(length(column_axis_), entries)};
    rows_ = {length(column_axis_ - 1), entries / columns_.size};
    count_ = run_.count() * columns_.count() * rows_.count();
    for (int axis = 0; axis < column_axis_ - 1; ++axis) count_ *= length(axis);
  }

  std::int64_t count() const { return count_; }
  std::int64_t run_bytes() const { return run_.size * item_bytes_; }

  /// False if an index is found to be out of range, which for a direct tile is left to its mover.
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

    tile.is_direct = is_direct_;
    if (is_direct_) {
      const IndexStream& index = access_.indices[0];
      tile.indices = patch(index.data, index.strides, sizeof(std::int64_t));
      tile.table_pitch = table.pitch;
      tile.extent = index.extent;
      tile.stride = index.stride * item_bytes_;
      return true;
    }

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
  bool is_direct_ = false;
  Cut run_;
  Cut columns_;
  Cut rows_;
  std::int64_t count_ = 0;
};

}  // namespace strida::cpu::index_tiles
