// Selection by a mask. A block takes one tile of the mask, and each of its threads one 32-bit word of that.
#pragma once

#include "cuda/kernels/scan.cuh"

namespace selection {

constexpr int warps = rules::mask_tile / 32 / 32;

// How many bits are set in the block's words, up to and including this thread's.
inline u32 running_count(u32 word) {
  __shared__ u32 warp_counts[warps];
  u32 count = scan::scan_lanes<rules::Running::Add, u32>(__popc(word), threadIdx.x % 32);
  if (threadIdx.x % 32 == 31) warp_counts[threadIdx.x / 32] = count;
  __syncthreads();
#pragma unroll
  for (int warp = 0; warp < warps - 1; ++warp) count += warp < threadIdx.x / 32 ? warp_counts[warp] : 0;
  return count;
}

// Bit `i` says whether byte `i` is not zero. The product lines up the four top bits.
inline u32 bits_of(u32 bytes) {
  return ((((bytes & 0x7f7f7f7f) + 0x7f7f7f7f) | bytes) & 0x80808080) * 0x00204081 >> 28;
}

}  // namespace selection

// Turns a mask into bits, and counts them for each tile.
template <bool Aligned>
struct Mark {
  using Parameters = strida::cuda::MarkParameters;

  static void run(const Parameters& p) {
    const i64 thread = static_cast<i64>(blockIdx.x) * blockDim.x + threadIdx.x;
    const int count = lesser<i64>(p.size - thread * 32, 32);
    u32 word = 0;
#pragma unroll
    for (int at = 0; at < 32; at += 16) {
      Pack<u8, 16> pack;
      if constexpr (Aligned) {
        load<16>(pack, p.mask + thread * 32 + at, count - at);
      } else {
        load_unaligned(pack, p.mask + thread * 32 + at, count > at ? lesser(count - at, 16) : 0);
      }
#pragma unroll
      for (int i = 0; i < 4; ++i) word |= selection::bits_of(pack.word[i]) << (at + 4 * i);
    }
    if (count < 32) word = count > 0 ? word & ((1U << count) - 1) : 0;
    p.words[thread] = word;
    const u32 total = selection::running_count(word);
    if (threadIdx.x == blockDim.x - 1) p.counts[blockIdx.x] = total;
  }
};

// A warp goes through its 32 words with a lane for each bit, so that loads and stores are both of neighbours, and
// memory that a sparse mask skips is never read.
template <class T, bool Positions>
struct Select {
  using Parameters = strida::cuda::SelectParameters;

  static constexpr int batch = sizeof(T) <= 4 ? 16 : 64 / sizeof(T);

  static void run(const Parameters& p) {
    const int lane = threadIdx.x % 32;
    const i64 thread = static_cast<i64>(blockIdx.x) * blockDim.x + threadIdx.x;
    const u32 own = p.words[thread];
    T* result = static_cast<T*>(p.result) + (blockIdx.x > 0 ? p.ends[blockIdx.x - 1] : 0);
    u32 next = scan::from_lane(selection::running_count(own) - __popc(own), 0);
    const i64 first = (thread - lane) * 32 + lane;
#pragma unroll 1
    for (int step = 0; step < 32; step += batch) {
      u32 words[batch];
      T elements[batch] = {};
#pragma unroll
      for (int i = 0; i < batch; ++i) {
        words[i] = scan::from_lane(own, step + i);
        if constexpr (Positions) {
          elements[i] = first + (step + i) * 32;
        } else if ((words[i] & 1U << lane) != 0) {
          elements[i] = static_cast<const T*>(p.source)[first + (step + i) * 32];
        }
      }
#pragma unroll
      for (int i = 0; i < batch; ++i) {
        if ((words[i] & 1U << lane) != 0) result[next + __popc(words[i] & ((1U << lane) - 1))] = elements[i];
        next += __popc(words[i]);
      }
    }
  }
};
