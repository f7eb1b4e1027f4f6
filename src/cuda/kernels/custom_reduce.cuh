// The loops of the caller's reduction kernels. custom_reduction.cpp chooses their parameters.
//
// Each output has a power of two of threads, its lanes, in each of `splits` blocks. If there are several of those, they
// leave their values in `partials`, and a second launch of the same kernel merges them. No order depends on timing.
#pragma once

#include "cuda/kernels/custom_arguments.cuh"

template <class... Tracks>
struct List {};

// The caller's type need not have a default constructor.
template <class A>
union Cell {
  A value;
  Cell() {}
};

template <class A>
A shuffled_down(const A& value, int distance) {
  u32 words[(sizeof(A) + 3) / 4] = {};
  memcpy(words, &value, sizeof(A));
#pragma unroll
  for (u32& word : words) word = __shfl_down_sync(0xffffffff, word, distance);
  Cell<A> result;
  memcpy(&result, words, sizeof(A));
  return result.value;
}

// In `Columns`, neighbouring threads and the elements of a pack belong to different outputs, and otherwise to one.
template <class I, int KeptRank, int ReducedRank, int Width, bool Columns, int Tracks, class Inputs, class Outputs>
struct ReducePlan;

template <class I, int KeptRank, int ReducedRank, int Width, bool Columns, int Tracks, class... Inputs,
          class... Outputs>
struct ReducePlan<I, KeptRank, ReducedRank, Width, Columns, Tracks, List<Inputs...>, List<Outputs...>> {
  using At = Offsets<I, Tracks>;
  static constexpr int thread_bits = 8;
  static constexpr int packs_at_once = 4;
  // How far a pack goes across the outputs, and along the reduction.
  static constexpr int across = Columns ? Width : 1;
  static constexpr int along = Columns ? 1 : Width;

  i64 lane_bits;
  i64 tiles;
  i64 splits;
  i64 length;
  i64 merges;
  void* partials;
  i64 outputs;
  char* data[Tracks];
  Loops<I, KeptRank, Tracks> kept;
  Loops<I, ReducedRank, Tracks> reduced;

  template <class A, class Map, class Combine, class Finish>
  __forceinline__ void run(const A& identity, const Map& map, const Combine& combine, const Finish& finish) const {
    const int bits = static_cast<int>(lane_bits);
    const int thread = threadIdx.x;
    const int slots = 1 << (thread_bits - bits);
    const int lane = Columns ? thread >> (thread_bits - bits) : thread & ((1 << bits) - 1);
    const int slot = Columns ? thread & (slots - 1) : thread >> bits;
    const u32 split = splits > 1 ? blockIdx.x / static_cast<u32>(tiles) : 0;
    const I output = (static_cast<I>(blockIdx.x - split * static_cast<u32>(tiles)) * slots + slot) * across;
    const bool exists = output < static_cast<I>(outputs);
    Cell<A>* const stored = static_cast<Cell<A>*>(partials);

    Cell<A> total[across];
#pragma unroll
    for (int k = 0; k < across; ++k) total[k].value = identity;
    if (exists && merges) {
#pragma unroll 4
      for (int part = lane; part < length; part += 1 << bits) {
#pragma unroll
        for (int k = 0; k < across; ++k)
          total[k].value = combine(total[k].value, stored[part * outputs + output + k].value);
      }
    } else if (exists) {
      const I first = ((static_cast<I>(split) << bits) + lane) * along;
      read_inputs(total, map, combine, kept.advance({}, output), first, (static_cast<I>(splits) << bits) * along);
    }

    combine_lanes(total, combine, lane, Columns ? slots : 1, 1 << bits);
    if (!exists || lane != 0) return;
#pragma unroll
    for (int k = 0; k < across; ++k) {
      if (splits > 1) {
        stored[split * outputs + output + k].value = total[k].value;
      } else {
        const At at = kept.advance({}, output + k);
        finish(total[k].value, Outputs::element(data, at)...);
      }
    }
  }

  template <class A, class Map, class Combine>
  __forceinline__ void read_inputs(Cell<A>* total, const Map& map, const Combine& combine, const At& start, I position,
                                   I step) const {
    const I last = static_cast<I>(length) - along;
    const i64* const inner_strides = Columns ? kept.inner_strides() : reduced.inner_strides();
#pragma unroll 1
    while (position <= last) {
      // Near the end, the first pack is loaded in place of those that are missing, so that no load is conditional.
      At at[packs_at_once];
      int count = 0;
#pragma unroll
      for (int pack = 0; pack < packs_at_once; ++pack) {
        const bool is_inside = position + pack * step <= last;
        at[pack] = reduced.advance(start, is_inside ? position + pack * step : position);
        count += is_inside;
      }
      add_packs(total, map, combine, count,
                typename Inputs::template Packs<Width, packs_at_once>(data, inner_strides, at)...);
      position += count * step;
    }
    // Only the thread whose next pack is cut short has anything left.
#pragma unroll 1
    for (; along > 1 && position < static_cast<I>(length); ++position) {
      const At at = reduced.advance(start, position);
      total[0].value = combine(total[0].value, map(Inputs::element(data, at)...));
    }
  }

  // The packs meet each other before they meet the total, which shortens the chain of rounding errors.
  template <class A, class Map, class Combine, class... Packs>
  static __forceinline__ void add_packs(Cell<A>* total, const Map& map, const Combine& combine, int count,
                                        const Packs&... packs) {
    const auto add = [&](int wanted) {
#pragma unroll
      for (int k = 0; k < across; ++k) {
        A value = map(packs.value[0][k]...);
#pragma unroll
        for (int n = 1; n < packs_at_once * along; ++n) {
          if (n / along < wanted) value = combine(value, map(packs.value[n / along][k + n % along]...));
        }
        total[k].value = combine(total[k].value, value);
      }
    };
    if (count == packs_at_once) {
      add(packs_at_once);
    } else {
      add(count);
    }
  }

  // Lanes are `spacing` threads apart. The first ends with the value of them all.
  template <class A, class Combine>
  static __forceinline__ void combine_lanes(Cell<A>* total, const Combine& combine, int lane, int spacing, int lanes) {
    // The host learns from the size of this how much room a partial value takes.
    __shared__ __align__(alignof(A)) char memory[sizeof(A) << thread_bits];
    Cell<A>* const shared = reinterpret_cast<Cell<A>*>(memory) + threadIdx.x;
    const int span = spacing * lanes;
    const int between_warps = spacing < 32 ? 32 : spacing;
#pragma unroll
    for (int k = 0; k < across; ++k) {
      A& value = total[k].value;
#pragma unroll 1
      for (int distance = spacing; distance < span && distance < 32; distance *= 2) {
        value = combine(value, shuffled_down(value, distance));
      }
      if (span <= between_warps) continue;
      if (k > 0) __syncthreads();
      shared->value = value;
      __syncthreads();
#pragma unroll 1
      for (int distance = between_warps; lane == 0 && distance < span; distance += between_warps) {
        value = combine(value, shared[distance].value);
      }
    }
  }
};
