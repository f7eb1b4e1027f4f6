// Scans. Totals are combined in an order that depends only on the shape, and no identity element is ever used.
#pragma once

#include "cuda/kernels/scan_parameters.hpp"
#include "cuda/prelude/memory.cuh"
#include "program/scan_rules.hpp"

namespace scan {

constexpr u32 all_lanes = 0xffffffff;

// A value as the words that shuffles and the board move.
template <class T>
struct Words {
  static constexpr int count = (sizeof(T) + 3) / 4;
  u32 word[count] = {};

  Words() = default;
  explicit Words(T value) { memcpy(word, &value, sizeof(T)); }
  T value() const { return reinterpret<T>(word); }
};

template <class T>
T from_lane(T value, int lane) {
  Words<T> words(value);
#pragma unroll
  for (u32& word : words.word) word = __shfl_sync(all_lanes, word, lane);
  return words.value();
}

template <class T>
T from_below(T value, int distance) {
  Words<T> words(value);
#pragma unroll
  for (u32& word : words.word) word = __shfl_up_sync(all_lanes, word, distance);
  return words.value();
}

// Combines each lane's value with those of the `lanes_below` lanes before it.
template <rules::Running Operation, class T>
T scan_lanes(T value, int lanes_below) {
#pragma unroll
  for (int distance = 1; distance < 32; distance *= 2) {
    const T before = from_below(value, distance);
    if (distance <= lanes_below) value = rules::next_total<Operation>(before, value);
  }
  return value;
}

// Gives every lane the total of lanes `begin` to `end - 1`.
template <rules::Running Operation, class T>
T total_of_lanes(T value, int begin, int end) {
  return from_lane(scan_lanes<Operation>(value, static_cast<int>(threadIdx.x % 32) - begin), end - 1);
}

// Where blocks tell later blocks their totals. Level 0 has an entry for each tile, and each further level one for each
// 32 entries of the level below. An entry holds the total of its elements that are in the same row as its last one.
// A tile needs at most 31 entries of each level, so nothing waits in a chain, and rounding errors grow as in a tree.
// Each word travels with its own flag, which spares the fences. Blocks start in order, so what is awaited is running.
template <rules::Running Operation, class T>
struct Board {
  static constexpr int words = Words<T>::count;
  u64* data;

  volatile u64* entry(int level, u32 index) const {
    u64 first = 0;
    for (int below = 0; below < level; ++below) first += ((gridDim.x - 1) >> (5 * below) | 31) + 1;
    return data + (first + index) * strida::cuda::board_entry_words;
  }

  void write(int level, u32 index, T value) const {
    const Words<T> parts(value);
    volatile u64* place = entry(level, index);
#pragma unroll
    for (int i = 0; i < words; ++i) place[i] = 1ULL << 32 | parts.word[i];
  }

  T await(int level, u32 index) const {
    const volatile u64* place = entry(level, index);
    for (Words<T> parts;; __nanosleep(40)) {
      u64 flags = ~0ULL;
#pragma unroll
      for (int i = 0; i < words; ++i) {
        const u64 word = place[i];
        flags &= word;
        parts.word[i] = static_cast<u32>(word);
      }
      if (flags >> 32 != 0) return parts.value();
    }
  }

  // The lanes that stand for the entries before this block's own, in its group of `level`, back to tile `first`.
  struct Siblings {
    u32 group;
    int begin;
    int end;

    Siblings(int level, u32 first) : group(blockIdx.x >> (5 * level) & ~31U), end(blockIdx.x >> (5 * level) & 31) {
      begin = first >> (5 * level) > group ? (first >> (5 * level)) - group : 0;
    }
    bool any() const { return begin < end; }
  };

  // A whole warp calls this and the next.
  T total_of(int level, Siblings siblings) const {
    const int lane = threadIdx.x % 32;
    T value = {};
    if (lane >= siblings.begin && lane < siblings.end) value = await(level, siblings.group + lane);
    return total_of_lanes<Operation>(value, siblings.begin, siblings.end);
  }

  // Publishes this tile's total, and that of each group that it ends. Its last row starts in tile `first`.
  void publish(T total, u32 first) const {
#pragma unroll 1
    for (int level = 0;; ++level) {
      if (threadIdx.x % 32 == 0) write(level, blockIdx.x >> (5 * level), total);
      const Siblings siblings(level, first);
      if (siblings.end != 31) return;
      if (siblings.any()) total = rules::next_total<Operation>(total_of(level, siblings), total);
    }
  }
};

}  // namespace scan

// Scans contiguous rows in one pass. Tiles ignore where rows end, so loads are wide and blocks full at any length.
// A warp takes `Packs` runs of 32 packs of `Width` elements. Unless `Several`, the whole array is one row.
template <rules::Running Operation, class Source, class Total, class Result, bool Several, int Warps, int Packs,
          int Width>
struct RowScan {
  using Parameters = strida::cuda::RowScanParameters;
  using Board = scan::Board<Operation, Total>;
  using Values = Total[Packs][Width];

  static constexpr int warp_size = 32 * Packs * Width;
  static constexpr int tile_size = Warps * warp_size;
  static constexpr int levels = 7;
  static_assert(Warps > levels, "each level has a warp, and another publishes");

  static Total combine(Total before, Total next) { return rules::next_total<Operation>(before, next); }

  // Tells how many elements of its row come before an element of the tile: its depth. A depth that reaches out of the
  // tile may be given as any other that does, which keeps this in 32 bits.
  struct Rows {
    u32 length = 0;
    u32 start = 0;
    u32 first_tile = 0;

    explicit Rows(const Parameters& p) {
      if constexpr (Several) {
        const i64 origin = static_cast<i64>(blockIdx.x) * tile_size;
        const i64 depth = static_cast<u64>(origin) % static_cast<u64>(p.length);
        length = lesser<i64>(p.length, 2 * tile_size);
        start = depth == 0 || length == p.length ? depth : length - lesser<i64>(p.length - depth, tile_size);
        first_tile = (origin - depth) / tile_size;
      }
    }
    int depth(int place) const { return Several ? (start + place) % length : place + (blockIdx.x > 0); }
    int next(int depth) const { return Several && depth + 1 == length ? 0 : depth + 1; }
  };

  // Where a thread's pack starts, within its warp's part of the tile.
  static int place_of(int pack) { return (pack * 32 + threadIdx.x % 32) * Width; }

  static void read(const Source* source, int count, Values& values) {
    constexpr int bytes = Width * sizeof(Source);
    if (count == warp_size && reinterpret_cast<u64>(source) % bytes == 0) {
      Pack<Source, Width> packs[Packs];
#pragma unroll
      for (int k = 0; k < Packs; ++k) load<bytes>(packs[k], source + place_of(k), Width);
#pragma unroll
      for (int i = 0; i < Packs * Width; ++i) {
        values[i / Width][i % Width] = convert<Total>(packs[i / Width].get(i % Width));
      }
    } else {
#pragma unroll
      for (int i = 0; i < Packs * Width; ++i) {
        const int place = place_of(i / Width) + i % Width;
        values[i / Width][i % Width] = place < count ? convert<Total>(load_one(source + place)) : Total{};
      }
    }
  }

  static void write(Result* result, int count, const Values& values) {
    static_assert(Width * sizeof(Result) == 16);
    if (count == warp_size) {
#pragma unroll
      for (int k = 0; k < Packs; ++k) {
        Pack<Result, Width> pack = {};
#pragma unroll
        for (int i = 0; i < Width; ++i) pack.set(i, convert<Result>(values[k][i]));
        // Addressed as in the other branch, the first store would be compiled to narrow ones.
        reinterpret_cast<Chunk<16>*>(result)[k * 32 + threadIdx.x % 32] = reinterpret<Chunk<16>>(pack);
      }
    } else {
#pragma unroll
      for (int i = 0; i < Packs * Width; ++i) {
        const int place = place_of(i / Width) + i % Width;
        if (place < count) result[place] = convert<Result>(values[i / Width][i % Width]);
      }
    }
  }

  // Puts `before` ahead of the pack's elements whose bits are set in `chosen`.
  static void extend(Total (&pack)[Width], Total before, u32 chosen) {
#pragma unroll
    for (int i = 0; i < Width; ++i) {
      if (!Several || (chosen >> i & 1) != 0) pack[i] = combine(before, pack[i]);
    }
  }

  // Scans the warp's elements, which start at `origin`, as if there were none before them, and gives the last total.
  // `open` gets a bit for each of the thread's elements whose row starts before `origin`.
  static Total scan_warp(Values& values, const Rows& rows, int origin, u64& open) {
    const int lane = threadIdx.x % 32;
    Total carry = {};
#pragma unroll
    for (int k = 0; k < Packs; ++k) {
      int depth = rows.depth(origin + place_of(k));
      const u32 continuing = depth == 0 ? 0 : (1U << lesser<u32>(rows.length - depth, Width)) - 1;
      if (depth > place_of(k)) open |= static_cast<u64>(continuing) << (k * Width);
#pragma unroll
      for (int i = 1; i < Width; ++i) {
        depth = rows.next(depth);
        if (!Several || depth > 0) values[k][i] = combine(values[k][i - 1], values[k][i]);
      }
      const int lanes_below = Several ? depth / Width : 32;
      Total total = scan::scan_lanes<Operation>(values[k][Width - 1], lesser(lanes_below, lane));
      if (k > 0 && lanes_below > lane) total = combine(carry, total);
      const Total below = scan::from_below(total, 1);
      if (k > 0 || lane > 0) extend(values[k], lane > 0 ? below : carry, continuing);
      carry = scan::from_lane(total, 31);
    }
    return carry;
  }

  static void run(const Parameters& p) {
    __shared__ Total warp_totals[Warps];
    __shared__ Total level_totals[levels];
    const int warp = threadIdx.x / 32;
    const int lane = threadIdx.x % 32;
    const int origin = warp * warp_size;
    const i64 first = static_cast<i64>(blockIdx.x) * tile_size + origin;
    const int count = lesser<i64>(p.size - first, warp_size);

    Values values;
    read(static_cast<const Source*>(p.source) + first, count, values);
    const Rows rows(p);
    u64 open = 0;
    const Total own = scan_warp(values, rows, origin, open);
    if (lane == 0) warp_totals[warp] = own;
    __syncthreads();

    // Lane `w` gets the total at the end of warp `w`.
    const int end_depth = rows.depth((lane % Warps + 1) * warp_size - 1);
    const Total ends = scan::scan_lanes<Operation>(warp_totals[lane % Warps], lesser(end_depth / warp_size, lane));
    const Board board = {p.board};
    if (warp == Warps - 1 && blockIdx.x + 1 < gridDim.x) {
      const bool spans_tile = rows.depth(tile_size - 1) >= tile_size;
      board.publish(scan::from_lane(ends, Warps - 1), spans_tile ? rows.first_tile : blockIdx.x);
    } else if (warp < levels) {
      if (const typename Board::Siblings siblings(warp, rows.first_tile); siblings.any()) {
        const Total total = board.total_of(warp, siblings);
        if (lane == 0) level_totals[warp] = total;
      }
    }
    __syncthreads();

    const int depth = rows.depth(origin);
    Total before = scan::from_lane(ends, warp > 0 ? warp - 1 : 0);
    bool has_before = warp > 0;
#pragma unroll 1
    for (int level = 0; depth > origin && level < levels && blockIdx.x >> (5 * level) != 0; ++level) {
      if (!typename Board::Siblings(level, rows.first_tile).any()) continue;
      before = has_before ? combine(level_totals[level], before) : level_totals[level];
      has_before = true;
    }
    if (depth > 0) {
#pragma unroll
      for (int k = 0; k < Packs; ++k) extend(values[k], before, open >> (k * Width));
    }
    write(static_cast<Result*>(p.result) + first, count, values);
  }
};

// Scans an axis that is not the last: a thread walks down one chunk of one column. With `OnlyTotals` it writes just
// the chunk's total, and once those are scanned a second pass starts each chunk from them.
template <rules::Running Operation, class Source, class Total, class Result, bool OnlyTotals>
struct ColumnScan {
  using Parameters = strida::cuda::ColumnScanParameters;

  static constexpr int batch = sizeof(Source) <= 4 ? 16 : 64 / sizeof(Source);

  static void run(const Parameters& p) {
    const u64 thread = static_cast<u64>(blockIdx.x) * blockDim.x + threadIdx.x;
    const u64 column = thread % p.inner;
    const u64 chunk = thread / p.inner % p.chunks;
    const i64 slab = thread / p.inner / p.chunks;
    if (slab >= p.outer) return;
    const i64 first = (slab * p.length + chunk * p.chunk_length) * p.inner + column;
    const Source* source = static_cast<const Source*>(p.source) + first;
    Result* result = static_cast<Result*>(p.result) + first;
    Total* chunk_total = static_cast<Total*>(p.chunk_totals) + thread;

    bool started = !OnlyTotals && chunk > 0;
    Total total = started ? chunk_total[-p.inner] : Total{};
    for (i64 left = lesser<i64>(p.chunk_length, p.length - chunk * p.chunk_length); left > 0; left -= batch) {
      const int count = lesser<i64>(left, batch);
      Pack<Source, 1> elements[batch];
#pragma unroll
      for (int i = 0; i < batch; ++i, source += p.inner) load<alignof(Source)>(elements[i], source, count - i);
#pragma unroll
      for (int i = 0; i < batch; ++i, result += p.inner) {
        if (i >= count) break;
        const Total next = convert<Total>(elements[i].get(0));
        total = i > 0 || started ? rules::next_total<Operation>(total, next) : next;
        if constexpr (!OnlyTotals) *result = convert<Result>(total);
      }
      started = true;
    }
    if constexpr (OnlyTotals) *chunk_total = total;
  }
};
