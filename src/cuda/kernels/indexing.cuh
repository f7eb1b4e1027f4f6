// Gathers and scatters. docs/internals/indexing.md says how repeated indices are resolved.
#pragma once

#include "cuda/kernels/indexing_parameters.hpp"
#include "cuda/prelude/memory.cuh"
#include "program/indexing_rules.hpp"

namespace indexing = strida::indexing;

template <class I>
struct UnsignedOf {
  using Type = u64;
};
template <>
struct UnsignedOf<i32> {
  using Type = u32;
};

// Moves words of type `Word`. Every position and offset fits `I`. `Index` has each index array's element type.
template <indexing::Action What, class Word, class I, int Rank, class... Index>
struct Indexed {
  using Action = indexing::Action;
  using Unsigned = typename UnsignedOf<I>::Type;
  static constexpr int lookup_count = sizeof...(Index);
  static constexpr int points = indexing::points_per_thread;

  struct Parameters {
    indexing::Header header;
    indexing::Axis axes[Rank];
    indexing::Lookup lookups[lookup_count];
    i64 index_strides[lookup_count][Rank];
  };

  struct Point {
    I table = 0;
    I value = 0;
    I slot = 0;
    I turn = 0;
    bool in_range = true;
  };

  template <class T>
  static void look_up(const Parameters& p, int which, const I (&at)[Rank], Point& point) {
    const indexing::Lookup& lookup = p.lookups[which];
    I offset = 0;
#pragma unroll
    for (int axis = 0; axis < Rank; ++axis) offset += at[axis] * static_cast<I>(p.index_strides[which][axis]);
    const u64 resolved = rules::resolve_index(static_cast<const T*>(lookup.data)[offset], lookup.extent);
    const bool in_range = resolved < static_cast<u64>(lookup.extent);
    const I position = in_range ? static_cast<I>(resolved) : 0;
    point.in_range = point.in_range && in_range;
    point.table += position * static_cast<I>(lookup.table_stride);
    point.slot += position * static_cast<I>(lookup.slot_stride);
  }

  static Point locate(const Parameters& p, I number) {
    Point point;
    I at[Rank];
#pragma unroll
    for (int axis = Rank - 1; axis >= 0; --axis) {
      const indexing::Axis& along = p.axes[axis];
      const I rest = axis == 0 ? 0 : quotient(number, along.extent, along.multiplier, along.shift);
      at[axis] = number - rest * static_cast<I>(along.extent);
      number = rest;
      point.table += at[axis] * static_cast<I>(along.table_stride);
      point.value += at[axis] * static_cast<I>(along.value_stride);
      point.slot += at[axis] * static_cast<I>(along.slot_stride);
      point.turn += at[axis] * static_cast<I>(along.turn_stride);
    }
    int which = 0;
    (look_up<Index>(p, which++, at, point), ...);
    return point;
  }

  // The survey adds the slot to a hash table that lacks it. That is at most half full, so the search ends.
  static Unsigned* winner_of(const indexing::Header& header, I slot) {
    auto* winners = static_cast<Unsigned*>(header.winners);
    auto* keys = static_cast<Unsigned*>(header.keys);
    if (keys == nullptr) return winners + slot;
    const Unsigned key = static_cast<Unsigned>(slot) + 1;
    const u64 last = (u64{1} << header.hash_bits) - 1;
    for (u64 at = key * 0x9e3779b97f4a7c15ULL >> (64 - header.hash_bits);; at = (at + 1) & last) {
      const Unsigned found = What == Action::Survey ? atomicCAS(keys + at, Unsigned{0}, key) : keys[at];
      if (found == key || found == 0) return winners + at;
    }
  }

  static void claim(const indexing::Header& header, const Point& point) {
    Unsigned* winner = winner_of(header, point.slot);
    const Unsigned turn = static_cast<Unsigned>(point.turn) + 1;
    if (header.crowded == 0 || *static_cast<volatile Unsigned*>(winner) < turn) atomicMax(winner, turn);
  }

  static void run(const Parameters& p) {
    const indexing::Header& header = p.header;
    // Late turns are surveyed first, so that most claims to a crowded slot lose without an atomic operation.
    const I block = What == Action::Survey ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
    const I first = block * (points * indexing::block_threads) + static_cast<I>(threadIdx.x);
    const I count = static_cast<I>(header.count);

    // Each stage's loads are all in flight together. Points past the end repeat the last, so that none is conditional.
    Point point[points];
    bool acts[points];
    bool in_range = true;
#pragma unroll
    for (int i = 0; i < points; ++i) {
      const I number = first + i * indexing::block_threads;
      point[i] = locate(p, lesser(number, count - 1));
      acts[i] = number < count && point[i].in_range;
      in_range = in_range && point[i].in_range;
    }

    if constexpr (What == Action::Survey) {
#pragma unroll
      for (int i = 0; i < points; ++i) {
        if (acts[i] && header.winners != nullptr) claim(header, point[i]);
      }
    } else {
      constexpr bool reads = What == Action::Gather;
      const auto* source = static_cast<const Word*>(reads ? header.table : header.values);
      auto* destination = static_cast<Word*>(reads ? header.values : header.table);
      Word word[points];
#pragma unroll
      for (int i = 0; i < points; ++i) word[i] = source[reads ? point[i].table : point[i].value];
      if constexpr (What == Action::StoreClaimed) {
        Unsigned winner[points];
#pragma unroll
        for (int i = 0; i < points; ++i) winner[i] = *winner_of(header, point[i].slot);
#pragma unroll
        for (int i = 0; i < points; ++i) acts[i] = acts[i] && winner[i] == static_cast<Unsigned>(point[i].turn) + 1;
      }
#pragma unroll
      for (int i = 0; i < points; ++i) {
        if (!acts[i]) continue;
        if constexpr (What == Action::AtomicAdd) {
          atomicAdd(destination + point[i].table, word[i]);
        } else {
          destination[reads ? point[i].value : point[i].table] = word[i];
        }
      }
    }
    if (!in_range && header.stray != nullptr) *header.stray = 1;
  }
};

// One round of combining rows whose offsets are sorted. A thread takes one column of a chunk of rows, and folds each
// run of equal offsets. Runs inside the chunk are complete and go to the table. The first and the last may go on in
// other chunks, so they become two rows of the next round; a chunk that is all one run is cut before its last row.
template <class T, rules::Combine How, class Offset>
struct CombineRuns {
  using Parameters = indexing::RunParameters;
  static constexpr int batch = 8;

  static i64 column_offset(const Parameters& p, i64 column) {
    i64 offset = 0;
    for (int axis = static_cast<int>(p.row_rank) - 1; axis > 0; --axis) {
      offset += column % p.row_shape[axis] * p.row_strides[axis];
      column /= p.row_shape[axis];
    }
    return offset + column * p.row_strides[0];
  }

  static void run(const Parameters& p) {
    const i64 thread = static_cast<i64>(blockIdx.x) * indexing::block_threads + threadIdx.x;
    const i64 chunk = thread / p.row_size;
    const i64 column = thread - chunk * p.row_size;
    const i64 begin = chunk * indexing::rows_per_chunk;
    if (begin >= p.count) return;
    const int last = static_cast<int>(lesser<i64>(indexing::rows_per_chunk, p.count - begin)) - 1;
    const Offset* offsets = static_cast<const Offset*>(p.offsets) + begin;
    const T* values = static_cast<const T*>(p.values) + column * p.value_step;
    T* table = static_cast<T*>(p.table) + column_offset(p, column);
    const bool defers = p.next_values != nullptr;

    T total = {};
    bool starts_run = true;
    int deferred = 0;
    for (int base = 0; base <= last; base += batch) {
      Offset offset[batch + 1];
      i64 row[batch];
      T value[batch];
#pragma unroll
      for (int i = 0; i <= batch; ++i) offset[i] = offsets[lesser(base + i, last)];
#pragma unroll
      for (int i = 0; i < batch; ++i) {
        row[i] = begin + lesser(base + i, last);
        if (p.order != nullptr) row[i] = p.order[row[i]];
      }
#pragma unroll
      for (int i = 0; i < batch; ++i) value[i] = values[row[i] * p.value_pitch];

      bool complete[batch];
#pragma unroll
      for (int i = 0; i < batch; ++i) {
        const int at = base + i;
        total = value[i] = starts_run ? value[i] : rules::combine<How>(total, value[i]);
        const bool is_cut = defers && deferred == 0 && at == last - 1;
        starts_run = at <= last && (at == last || is_cut || offset[i] != offset[i + 1]);
        const bool is_outer = defers && (deferred == 0 || at == last);
        complete[i] = starts_run && !is_outer;
        if (starts_run && is_outer) {
          const i64 next = 2 * chunk + deferred++;
          static_cast<T*>(p.next_values)[next * p.row_size + column] = total;
          if (column == 0) static_cast<Offset*>(p.next_offsets)[next] = offset[i];
        }
      }

      // Complete runs have different offsets, so all can be read before any is written.
      T earlier[batch];
#pragma unroll
      for (int i = 0; i < batch; ++i) earlier[i] = complete[i] ? table[offset[i]] : T{};
#pragma unroll
      for (int i = 0; i < batch; ++i) {
        if (complete[i]) table[offset[i]] = rules::combine<How>(earlier[i], value[i]);
      }
    }
  }
};
