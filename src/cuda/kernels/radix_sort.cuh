// A stable radix sort of long rows, lowest digit first, after Adinets and Merrill's Onesweep: one kernel counts every
// digit, and then each pass reads and writes the elements once.
//
// Elements keep their own bits in memory, and each digit is worked out anew, so zeros and NaNs come out unchanged.
// `Count` has room for the size of the array, and for a row's length and two more bits.
#pragma once

#include "cuda/kernels/sort_parameters.hpp"
#include "cuda/prelude/memory.cuh"

namespace radix {

using namespace strida::cuda::sorting;
using rules::NumberKind;

inline constexpr u32 whole_warp = 0xffffffff;

template <NumberKind Kind, class Bits>
Bits key_of(Bits bits, rules::KeyOrder order) {
#if __CUDA_ARCH__ >= 700 && __CUDA_ARCH__ <= 900
  if constexpr (Kind == NumberKind::Real && sizeof(Bits) == 4) {
    // Adding zero makes -0.0 positive, and on these GPUs turns every NaN into 0x7fffffff.
    const f32 direction = __uint_as_float(0x3f800000 | static_cast<u32>(order.flip));
    const u32 plain = __float_as_uint(fmaf(__uint_as_float(bits), direction, 0.0f));
    return plain ^ (static_cast<u32>(static_cast<i32>(plain) >> 31) | 0x80000000);
  }
#endif
  return rules::sort_key<Kind>(bits, order);
}

template <class Bits>
u32 digit_of(Bits key, int pass) {
  if constexpr (sizeof(Bits) == 8) {
    return __byte_perm(static_cast<u32>(key), static_cast<u32>(key >> 32), pass) & 0xff;
  } else {
    return __byte_perm(key, 0, 0x4440 | pass);
  }
}

// The lanes of the warp that have this digit. A vote on each bit is twice as fast as `__match_any_sync`.
inline u32 peers_of(u32 digit) {
  u32 peers = whole_warp;
#pragma unroll
  for (int bit = 0; bit < 8; ++bit) {
    u32 same;
#if __CUDA_ARCH__ >= 700
    // Given seven bits of one word, ptxas fills every predicate register at once, and fails if another is in use.
    asm volatile(
        "{ .reg .pred set; and.b32 %0, %1, %2; setp.ne.u32 set, %0, 0; vote.sync.ballot.b32 %0, set, 0xffffffff;"
        "@!set not.b32 %0, %0; }"
        : "=&r"(same)
        : "r"(bit < 6 ? digit : digit * 4), "r"(bit < 6 ? 1 << bit : 4 << bit));
#else
    const bool set = (digit >> bit & 1) != 0;
    same = __ballot_sync(whole_warp, set) ^ (set ? 0 : whole_warp);
#endif
    peers &= same;
  }
  return peers;
}

// A status is one word, so it needs no ordering with other memory.
template <class Count>
Count load_status(const Count* address) {
#if __CUDA_ARCH__ >= 700
  Count status;
  if constexpr (sizeof(Count) == 4) {
    asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(status) : "l"(address) : "memory");
  } else {
    asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(status) : "l"(address) : "memory");
  }
  return status;
#else
  return *static_cast<const volatile Count*>(address);
#endif
}

template <class Count>
void store_status(Count* address, Count status) {
#if __CUDA_ARCH__ >= 700
  if constexpr (sizeof(Count) == 4) {
    asm volatile("st.relaxed.gpu.global.u32 [%0], %1;" ::"l"(address), "r"(status) : "memory");
  } else {
    asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(address), "l"(status) : "memory");
  }
#else
  *static_cast<volatile Count*>(address) = status;
#endif
}

// The sum of `value` over the earlier threads, for the first `digits` threads. The whole block calls it.
template <class T>
T sum_before(T value, T* warp_totals) {
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  T sum = value;
  if (threadIdx.x < digits) {
#pragma unroll
    for (int step = 1; step < 32; step *= 2) {
      const T earlier = __shfl_up_sync(whole_warp, sum, step);
      if (lane >= step) sum += earlier;
    }
    if (lane == 31) warp_totals[warp] = sum;
  }
  __syncthreads();
  if (threadIdx.x < digits) {
#pragma unroll
    for (int earlier = 0; earlier < digits / 32 - 1; ++earlier) sum += earlier < warp ? warp_totals[earlier] : 0;
  }
  return sum - value;
}

}  // namespace radix

template <rules::NumberKind Kind, class Bits, class Count, int Threads, int Items>
struct RadixHistogram {
  using Parameters = radix::RadixParameters;
  static constexpr int passes = sizeof(Bits);
  static constexpr int bins = passes * radix::digits;

  static void run(const Parameters& p) {
    using namespace radix;
    __shared__ u32 counts[bins];
    for (int bin = threadIdx.x; bin < bins; bin += Threads) counts[bin] = 0;
    __syncthreads();

    const i64 row = blockIdx.x / p.blocks_per_row;
    const i64 first = static_cast<i64>(blockIdx.x % p.blocks_per_row) * p.span;
    const int size = static_cast<int>(lesser<i64>(p.span, p.length - first));
    const Bits* row_start = static_cast<const Bits*>(p.source) + row * p.length;
    const Bits* source = row_start + first;
    const auto count = [&](Bits element) {
      const Bits key = key_of<Kind>(element, p.order);
#pragma unroll
      for (int pass = 0; pass < passes; ++pass) atomicAdd(&counts[pass * digits + digit_of(key, pass)], 1u);
    };
    int done = 0;
    for (; done + Threads * Items <= size; done += Threads * Items) {
      Bits element[Items];
#pragma unroll
      for (int i = 0; i < Items; ++i) element[i] = source[done + i * Threads + threadIdx.x];
#pragma unroll
      for (int i = 0; i < Items; ++i) count(element[i]);
    }
#pragma unroll 1
    for (int at = done + threadIdx.x; at < size; at += Threads) count(source[at]);
    __syncthreads();

    Count* histogram = static_cast<Count*>(p.histograms) + row * bins;
    for (int bin = threadIdx.x; bin < bins; bin += Threads) {
      if (counts[bin] != 0) atomicAdd(&histogram[bin], static_cast<Count>(counts[bin]));
    }
    if (const int pass = threadIdx.x; pass < passes) {
      const u32 like_first = counts[pass * digits + digit_of(key_of<Kind>(*row_start, p.order), pass)];
      if (like_first != static_cast<u32>(size)) atomicOr(&p.control->varying, 1u << pass);
    }
  }
};

// If `Positions`, each element's first position travels with it, and the last pass writes that alone, as i64.
template <rules::NumberKind Kind, class Bits, class Count, bool Positions, int Threads, int Items>
struct RadixPass {
  using Parameters = radix::RadixParameters;
  static constexpr int digits = radix::digits;
  static constexpr int warps = Threads / 32;
  static constexpr int tile_size = Threads * Items;
  static constexpr int tag_shift = 8 * sizeof(Count) - 2;

  struct Shared {
    // First how many of a warp's elements have each digit, and then the slot for its next one.
    u32 slots[warps][digits];
    // What to add to a slot to get the element's place in the array.
    Count offsets[digits];
    Count count_totals[digits / 32];
    u32 slot_totals[digits / 32];
    u32 tile;
    // Copies of the parameters. Reading these makes the compiler work a digit out again, and not hold it in a register.
    rules::KeyOrder order;
    int pass;
    alignas(8) Bits elements[tile_size];
    Count positions[Positions ? tile_size : 1];
  };
  static_assert(sizeof(Shared) <= radix::radix_shared_bytes(Threads, Items, sizeof(Bits) + Positions * sizeof(Count)));
  static_assert(Threads >= digits);

  // A status is a count under a tag: the tile's own, and then the total up to its end. The tags go round with each
  // pass, so what the last pass left reads as not ready, and statuses are zeroed only once.
  enum Stage { not_ready, own, total };
  static Count tag(int earlier_passes, Stage stage) { return (2 * earlier_passes + stage) & 3; }

  // The place in the row for the tile's first element with this thread's digit. A tile waits only for those that took
  // earlier tickets, which are running. Several statuses are loaded at once, since their latency sets the pace.
  static Count look_back(const Count* status, u32 earlier_tiles, int earlier_passes) {
    constexpr int window = 4;
    Count sum = 0;
    for (u32 nearest = 1;; nearest += window) {
      const auto address = [&](int i) {
        return status - static_cast<i64>(lesser(nearest + i, earlier_tiles)) * digits;
      };
      Count seen[window];
#pragma unroll
      for (int i = 0; i < window; ++i) seen[i] = radix::load_status(address(i));
#pragma unroll
      for (int i = 0; i < window; ++i) {
        while (seen[i] >> tag_shift == tag(earlier_passes, not_ready)) {
          __nanosleep(20);
          seen[i] = radix::load_status(address(i));
        }
        sum += seen[i] & ((Count{1} << tag_shift) - 1);
        if (seen[i] >> tag_shift == tag(earlier_passes, total)) return sum;
      }
    }
  }

  static void run(const Parameters& p) {
    using namespace radix;
    extern __shared__ __align__(16) u64 shared_words[];
    Shared& shared = *reinterpret_cast<Shared*>(shared_words);
    const int thread = threadIdx.x, lane = thread % 32, warp = thread / 32;

    // A digit that never varies needs no pass, but some pass must write the result.
    if (thread == 0) {
      shared.tile = atomicAdd(&p.control->tickets[p.pass], 1u);
      shared.order = p.order;
      shared.pass = p.pass;
    }
    const u32 passes = p.control->varying != 0 ? p.control->varying : 1;
    if ((passes >> p.pass & 1) == 0) return;
    const int earlier_passes = __popc(passes & ((1u << p.pass) - 1));
    const int later_passes = __popc(passes >> p.pass) - 1;
    u32* slots = shared.slots[warp];
#pragma unroll
    for (int i = 0; i < digits / 32; ++i) slots[i * 32 + lane] = 0;
    __syncthreads();

    const u32 tile = shared.tile;
    const u32 row = tile / p.blocks_per_row, earlier_tiles = tile % p.blocks_per_row;
    const i64 row_start = row * p.length;
    const i64 tile_start = static_cast<i64>(earlier_tiles) * tile_size;
    const int size = static_cast<int>(lesser<i64>(tile_size, p.length - tile_start));
    const int first = warp * (32 * Items) + lane;
    const auto digit_in = [&](Bits element) { return digit_of(key_of<Kind>(element, p.order), p.pass); };

    // A row's last tile is filled up with the largest key. Those sort last, and no later tile reads their count.
    const Bits* source = static_cast<const Bits*>(earlier_passes == 0 ? p.source : p.elements[(later_passes + 1) % 2]);
    source += row_start + tile_start + first;
    Bits element[Items];
    if (size == tile_size) {
#pragma unroll
      for (int i = 0; i < Items; ++i) element[i] = source[i * 32];
    } else {
      const auto largest = static_cast<Bits>(Kind == NumberKind::Real ? ~0ull : ~p.order.flip);
#pragma unroll
      for (int i = 0; i < Items; ++i) element[i] = first + i * 32 < size ? source[i * 32] : largest;
    }
#pragma unroll
    for (int i = 0; i < Items; ++i) atomicAdd(&slots[digit_in(element[i])], 1u);
    __syncthreads();

    // Each of the first threads looks after one digit. Counts are published before ranking, so that few tiles wait.
    Count* status = static_cast<Count*>(p.statuses) + static_cast<i64>(tile) * digits + thread;
    u32 count = 0;
    if (thread < digits) {
#pragma unroll
      for (int w = 0; w < warps; ++w) count += shared.slots[w][thread];
      if (earlier_tiles > 0) store_status(status, tag(earlier_passes, own) << tag_shift | count);
    }
    const u32 first_slot = sum_before(count, shared.slot_totals);
    const auto settle = [&](Count place) {
      // Only the filling of a last tile can carry the total into the tag.
      const Count sum = (place + count) & ((Count{1} << tag_shift) - 1);
      store_status(status, tag(earlier_passes, total) << tag_shift | sum);
      shared.offsets[thread] = static_cast<Count>(row_start) + place - first_slot;
    };
    if (earlier_tiles == 0) {
      const Count* histogram = static_cast<const Count*>(p.histograms) + (row * u64{sizeof(Bits)} + p.pass) * digits;
      const Count place = sum_before(thread < digits ? histogram[thread] : 0, shared.count_totals);
      if (thread < digits) settle(place);
    }
    if (thread < digits) {
      u32 slot = first_slot;
#pragma unroll
      for (int w = 0; w < warps; ++w) {
        const u32 in_warp = shared.slots[w][thread];
        shared.slots[w][thread] = slot;
        slot += in_warp;
      }
    }
    __syncthreads();

    const u32 lower_lanes = (1u << lane) - 1;
    const rules::KeyOrder order = shared.order;
    const int pass = shared.pass;
    u32 slot[Items];
#pragma unroll
    for (int i = 0; i < Items; ++i) {
      const u32 digit = digit_of(key_of<Kind>(element[i], order), pass);
      const u32 peers = peers_of(digit);
      // The last of the peers claims slots for them all.
      const int leader = 31 - __clz(peers);
      const u32 rank = __popc(peers & lower_lanes);
      u32 claimed = 0;
      if (lane == leader) claimed = atomicAdd(&slots[digit], rank + 1);
      slot[i] = __shfl_sync(whole_warp, claimed, leader) + rank;
      shared.elements[slot[i]] = element[i];
    }
    if constexpr (Positions) {
      const Count* from =
          static_cast<const Count*>(p.positions[(later_passes + 1) % 2]) + row_start + tile_start + first;
      Count position[Items];
#pragma unroll
      for (int i = 0; i < Items; ++i) {
        const bool stored = earlier_passes > 0 && first + i * 32 < size;
        position[i] = stored ? from[i * 32] : static_cast<Count>(tile_start + first + i * 32);
      }
#pragma unroll
      for (int i = 0; i < Items; ++i) shared.positions[slot[i]] = position[i];
    }
    if (thread < digits && earlier_tiles > 0) settle(look_back(status, earlier_tiles, earlier_passes));
    __syncthreads();

    // Neighbouring slots mostly have one digit, and so go to neighbouring places.
    const auto for_each_slot = [&](auto store) {
      const auto move = [&](int at) {
        const Bits sorted = shared.elements[at];
        store(static_cast<Count>(shared.offsets[digit_in(sorted)] + at), sorted, at);
      };
      if (size == tile_size) {
#pragma unroll
        for (int i = 0; i < Items; ++i) move(i * Threads + thread);
      } else {
#pragma unroll 1
        for (int at = thread; at < size; at += Threads) move(at);
      }
    };
    if (Positions && later_passes == 0) {
      i64* result = static_cast<i64*>(p.positions[0]);
      for_each_slot([&](Count place, Bits, int at) { result[place] = shared.positions[at]; });
    } else {
      Bits* elements = static_cast<Bits*>(p.elements[later_passes % 2]);
      Count* positions = static_cast<Count*>(p.positions[later_passes % 2]);
      for_each_slot([&](Count place, Bits sorted, int at) {
        elements[place] = sorted;
        if constexpr (Positions) positions[place] = shared.positions[at];
      });
    }
  }
};
