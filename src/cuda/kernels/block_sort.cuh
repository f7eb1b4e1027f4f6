// A stable merge sort of rows that fit in one block. A block takes as many whole rows as it has threads for.
#pragma once

#include "cuda/kernels/sort_parameters.hpp"
#include "cuda/prelude/memory.cuh"

// An odd number of `Items` for each thread keeps neighbouring threads in different banks.
template <rules::NumberKind Kind, class Bits, int Threads, int Items>
struct BlockSort {
  using Parameters = strida::cuda::sorting::BlockSortParameters;

  // A thread's neighbouring elements of a row, and where in the block each came from.
  struct Run {
    Bits key[Items];
    u32 origin[Items];
  };

  // Exchanging only neighbours keeps equal keys in order.
  static void sort_run(Run& run) {
#pragma unroll
    for (int round = 0; round < Items; ++round) {
#pragma unroll
      for (int i = round % 2; i + 1 < Items; i += 2) {
        const Bits a = run.key[i], b = run.key[i + 1];
        const u32 from_a = run.origin[i], from_b = run.origin[i + 1];
        run.key[i] = b < a ? b : a;
        run.key[i + 1] = b < a ? a : b;
        run.origin[i] = b < a ? from_b : from_a;
        run.origin[i + 1] = b < a ? from_a : from_b;
      }
    }
  }

  // The elements from `skip` on in the merge of [start, middle) and [middle, end). What lies past its end is junk.
  static void merge(Run& run, const Bits* keys, const u16* origins, int start, int middle, int end, int skip) {
    int low = skip > end - middle ? skip - (end - middle) : 0;
    for (int high = lesser(skip, middle - start); low < high;) {
      const int taken = (low + high) / 2;
      if (keys[middle + skip - 1 - taken] < keys[start + taken]) {
        high = taken;
      } else {
        low = taken + 1;
      }
    }
    int left = start + low, right = middle + skip - low;
    Bits a = keys[left], b = keys[right];
#pragma unroll
    for (int i = 0; i < Items; ++i) {
      const bool from_right = right < end && (left >= middle || b < a);
      const int slot = from_right ? right++ : left++;
      run.key[i] = from_right ? b : a;
      run.origin[i] = origins[slot];
      const Bits next = keys[slot + 1];
      a = from_right ? a : next;
      b = from_right ? next : b;
    }
  }

  static void run(const Parameters& p) {
    __shared__ Bits keys[(Threads + 1) * Items + 1];
    __shared__ u16 origins[(Threads + 1) * Items + 1];
    const int thread = threadIdx.x;
    const i64 first_row = static_cast<i64>(blockIdx.x) * p.rows_per_block;
    const int size = static_cast<int>(lesser<i64>(p.rows_per_block, p.rows - first_row)) * p.length;
    const Bits* source = static_cast<const Bits*>(p.source) + first_row * p.length;
#pragma unroll
    for (int i = 0; i < Items; ++i) {
      const int at = i * Threads + thread;
      if (at < size) keys[at] = rules::sort_key<Kind>(source[at], p.order);
    }
    __syncthreads();

    const int row_start = thread / p.threads_per_row * p.length;
    const int row_end = row_start + p.length;
    const int member = thread % p.threads_per_row;
    const int own = row_start + member * Items;
    const int count = row_start < size ? row_end - own : 0;
    Run run;
#pragma unroll
    for (int i = 0; i < Items; ++i) {
      run.key[i] = i < count ? keys[own + i] : rules::all_bits<Bits>;
      run.origin[i] = own + i;
    }
    sort_run(run);

    for (int members = 1; members < p.threads_per_row; members *= 2) {
#pragma unroll
      for (int i = 0; i < Items; ++i) {
        if (i < count) {
          keys[own + i] = run.key[i];
          origins[own + i] = run.origin[i];
        }
      }
      __syncthreads();
      const int start = row_start + (member & -(2 * members)) * Items;
      const int middle = lesser(start + members * Items, row_end);
      if (count > 0) merge(run, keys, origins, start, middle, lesser(middle + members * Items, row_end), own - start);
      __syncthreads();
    }

#pragma unroll
    for (int i = 0; i < Items; ++i) {
      if (i < count) origins[own + i] = run.origin[i] - (p.positions ? row_start : 0);
    }
    __syncthreads();
    // Keys have lost the bits of zeros and NaNs, so the elements are read again, from the cache.
#pragma unroll 3
    for (int at = thread; at < size; at += Threads) {
      if (p.positions) {
        static_cast<i64*>(p.result)[first_row * p.length + at] = origins[at];
      } else {
        static_cast<Bits*>(p.result)[first_row * p.length + at] = source[origins[at]];
      }
    }
  }
};
