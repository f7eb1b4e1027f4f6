// The loop of the caller's elementwise kernels. custom_map.cpp chooses its parameters.
#pragma once

#include "cuda/kernels/custom_arguments.cuh"

// A thread takes `Count` packs of `Width` neighbours, each a whole block's packs after the last.
template <class I, int Rank, int Width, int Count, class... Tracks>
struct MapPlan {
  using At = Offsets<I, sizeof...(Tracks)>;

  i64 size;
  char* data[sizeof...(Tracks)];
  Loops<I, Rank, sizeof...(Tracks)> loops;

  template <class Body>
  __forceinline__ void run(const Body& body) const {
    const I step = static_cast<I>(blockDim.x) * Width;
    const I first = static_cast<I>(blockIdx.x) * step * Count + static_cast<I>(threadIdx.x) * Width;
    if constexpr (Width * Count > 1) {
      if (first + (Count - 1) * step + Width <= static_cast<I>(size)) {
        At at[Count];
#pragma unroll
        for (int pack = 0; pack < Count; ++pack) at[pack] = loops.advance({}, first + pack * step);
        return run_packs(body, at, typename Tracks::template Packs<Width, Count>(data, loops.inner_strides(), at)...);
      }
    }
#pragma unroll 1
    for (int k = 0; k < Width * Count; ++k) {
      const I position = first + k / Width * step + k % Width;
      if (position >= static_cast<I>(size)) break;
      const At at = loops.advance({}, position);
      body(Tracks::element(data, at)...);
    }
  }

  template <class Body, class... Packs>
  __forceinline__ void run_packs(const Body& body, const At* at, Packs&&... packs) const {
#pragma unroll
    for (int k = 0; k < Width * Count; ++k) body(packs.value[k / Width][k % Width]...);
    (packs.store(data, at), ...);
  }
};
