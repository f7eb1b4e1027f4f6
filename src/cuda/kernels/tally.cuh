// Tallies, by integer atomics alone, so that the order in which threads arrive cannot show.
//
// Weights take two passes. The first finds each bin's largest exponent. The second adds the weights as 128-bit
// integers on that bin's scale, which is exact but for bits far below the last one of its largest weight.
#pragma once

#include "cuda/kernels/scan_parameters.hpp"
#include "cuda/prelude/memory.cuh"
#include "program/scan_rules.hpp"

namespace tally {

using strida::cuda::TallyPass;

constexpr int not_finite = 2047;

// In two's complement. In a bin with a weight that is not finite, `low` counts those that are not -inf and `high`
// those that are not +inf.
struct Wide {
  u64 low;
  u64 high;

  Wide negated() const { return {0 - low, ~high + (low == 0)}; }
};

// A finite weight is its 53-bit significand times 2^(exponent - 1075).
inline int exponent_of(f64 weight) {
  const int field = reinterpret<u64>(weight) >> 52 & 2047;
  return field > 0 ? field : 1;
}

inline Wide on_scale(f64 weight, int largest, int spare_bits) {
  const int exponent = exponent_of(weight);
  if (largest == not_finite) return exponent == not_finite ? Wide{!(weight < 0), !(weight > 0)} : Wide{};
  const u64 significand = reinterpret<u64>(fabs(weight)) - (static_cast<u64>(exponent - 1) << 52);
  const int shift = spare_bits - (largest - exponent);
  Wide value = {};
  if (shift >= 64) {
    value.high = significand << (shift - 64);
  } else if (shift > 0) {
    value = {significand << shift, significand >> (64 - shift)};
  } else if (shift > -64) {
    value.low = significand >> -shift;
  }
  return weight < 0 ? value.negated() : value;
}

inline f64 off_scale(Wide sum, int largest, int spare_bits) {
  if (largest == not_finite) {
    return reinterpret<f64>((sum.high == 0 ? 0x7ff0ULL : sum.low == 0 ? 0xfff0ULL : 0x7ff8ULL) << 48);
  }
  const bool negative = sum.high >> 63 != 0;
  if (negative) sum = sum.negated();
  const f64 size = ldexp(static_cast<f64>(sum.high) * 0x1p64 + static_cast<f64>(sum.low), largest - 1075 - spare_bits);
  return negative ? -size : size;
}

// Whoever makes a word overflow adds the carry to the next.
inline void add(u32* words, Wide value) {
  u64 carry = 0;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    carry += static_cast<u32>((i < 2 ? value.low : value.high) >> (i % 2 * 32));
    if (static_cast<u32>(carry) != 0) carry += atomicAdd(words + i, static_cast<u32>(carry));
    carry >>= 32;
  }
}

template <class Edge>
struct Bins : rules::EvenBins<Edge> {
  using rules::EvenBins<Edge>::EvenBins;
};

template <>
struct Bins<i64> {
  Bins(const i64* /*edges*/, i64 /*count*/) {}
  i64 find(i64 value) const { return value; }
};

}  // namespace tally

// An `Edge` of i64 means that values name their bins. With `Shared`, a block first tallies in its shared memory.
template <tally::TallyPass Pass, class Value, class Edge, class Weight, bool Shared>
struct Tally {
  using Parameters = strida::cuda::TallyParameters;
  using TallyPass = tally::TallyPass;

  static constexpr int batch = 4;
  static constexpr int words = Pass == TallyPass::Sum ? 4 : 1;

  static void add(const Parameters& p, u32* local, i64 bin, f64 weight) {
    if constexpr (Pass == TallyPass::Sum) {
      tally::add((Shared ? local : p.sums) + 4 * bin, tally::on_scale(weight, p.exponents[bin], p.spare_bits));
    } else if constexpr (Pass == TallyPass::Measure) {
      atomicMax((Shared ? local : p.exponents) + bin, static_cast<u32>(tally::exponent_of(weight)));
    } else if constexpr (Shared) {
      atomicAdd(local + bin, 1U);
    } else {
      atomicAdd(static_cast<u64*>(p.result) + bin, 1ULL);
    }
  }

  static void merge(const Parameters& p, const u32* local, int bin) {
    if constexpr (Pass == TallyPass::Sum) {
      tally::add(p.sums + 4 * bin, reinterpret<tally::Wide>(local[4 * bin]));
    } else if constexpr (Pass == TallyPass::Measure) {
      if (local[bin] != 0) atomicMax(p.exponents + bin, local[bin]);
    } else {
      if (local[bin] != 0) atomicAdd(static_cast<u64*>(p.result) + bin, static_cast<u64>(local[bin]));
    }
  }

  static void run(const Parameters& p) {
    extern __shared__ u32 local[];
    if constexpr (Shared) {
      for (int i = threadIdx.x; i < p.bins * words; i += blockDim.x) local[i] = 0;
      __syncthreads();
    }
    const tally::Bins<Edge> bins(static_cast<const Edge*>(p.edges), p.bins);
    const i64 stride = static_cast<i64>(gridDim.x) * blockDim.x;
    for (i64 first = static_cast<i64>(blockIdx.x) * blockDim.x + threadIdx.x; first < p.size; first += batch * stride) {
      Value values[batch];
      Weight weights[batch] = {};
#pragma unroll
      for (int i = 0; i < batch; ++i) {
        const i64 at = lesser(first + i * stride, p.size - 1);
        values[i] = load_one(static_cast<const Value*>(p.values) + at);
        if constexpr (Pass != TallyPass::Count) weights[i] = load_one(static_cast<const Weight*>(p.weights) + at);
      }
#pragma unroll
      for (int i = 0; i < batch; ++i) {
        const u64 bin = bins.find(convert<Edge>(values[i]));
        if (first + i * stride < p.size && bin < p.bins) add(p, local, bin, convert<f64>(weights[i]));
      }
    }
    if constexpr (Shared) {
      __syncthreads();
      for (int bin = threadIdx.x; bin < p.bins; bin += blockDim.x) merge(p, local, bin);
    }
  }
};

// Rounds each bin's sum to a float64.
struct FinishTally {
  using Parameters = strida::cuda::TallyParameters;

  static void run(const Parameters& p) {
    const i64 bin = static_cast<i64>(blockIdx.x) * blockDim.x + threadIdx.x;
    if (bin >= p.bins) return;
    static_cast<f64*>(p.result)[bin] =
        tally::off_scale(reinterpret<tally::Wide>(p.sums[4 * bin]), p.exponents[bin], p.spare_bits);
  }
};
