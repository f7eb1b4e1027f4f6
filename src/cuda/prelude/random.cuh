// The bodies of the random primitives. Only kernels that draw get this file.
#pragma once

#include "cuda/prelude/types.cuh"
#include "program/random_rules.hpp"

namespace draws = rules::random;

template <class Distribution, class T>
__noinline__ T draw_apart(u64 counter, u64 key, T parameter) {
  return draws::draw<Distribution>(counter, key, parameter);
}

// Neighbouring counters share blocks. The compiler usually sees that they are neighbours, and drops the other case.
template <class Distribution, class T, int N>
void draw_pack(T (&result)[N], const i64 (&counter)[N], const i64 (&key)[N], const T (&parameter)[N]) {
  const u64 first = counter[0];
  bool neighbours = true;
#pragma unroll
  for (int i = 1; i < N; ++i) neighbours &= (static_cast<u64>(counter[i]) - first == i) & (key[i] == key[0]);
  constexpr int width = Distribution::per_block;
  constexpr u64 block_mask = ~0ULL / width;  // counters wrap around
  if (!neighbours) {
#pragma unroll
    for (int i = 0; i < N; ++i) result[i] = draw_apart<Distribution>(counter[i], key[i], parameter[i]);
    return;
  }

  constexpr int blocks = (N + width - 1) / width;
  const int skip = static_cast<int>(first % width);
  T values[(blocks + 1) * width] = {};
  const auto fill = [&](int at, int count) {
    const draws::Block block = draws::block_at((first / width + at) & block_mask, key[0], Distribution::purpose);
#pragma unroll
    for (int i = 0; i < width; i += 2) {
      // By pairs, which normal draws make together. Only theirs cost enough to be worth a test in the first block.
      const bool is_skipped = Distribution::purpose == draws::Purpose::Normal32 && at == 0 && i == 0 && skip >= 2;
      if (i >= count || is_skipped) continue;
      values[at * width + i] = Distribution::standard(block, i);
      values[at * width + i + 1] = Distribution::standard(block, i + 1);
    }
  };
#pragma unroll
  for (int at = 0; at < blocks; ++at) fill(at, width);
  // A pack that starts within a block may end in one more.
  if (skip != 0) {
    if (const int rest = skip + N - blocks * width; rest > 0) fill(blocks, rest);
    if constexpr (width == 4) {
#pragma unroll
      for (int i = 0; i <= N; ++i) values[i] = (skip & 2) != 0 ? values[i + 2] : values[i];
    }
#pragma unroll
    for (int i = 0; i < N; ++i) values[i] = (skip & 1) != 0 ? values[i + 1] : values[i];
  }
#pragma unroll
  for (int i = 0; i < N; ++i) result[i] = Distribution::finish(values[i], parameter[i], first + i, key[0]);
}

#define STRIDA_DRAW(name, Distribution)                                                                        \
  template <class T>                                                                                           \
  T op_random_##name(i64 counter, i64 key, T parameter) {                                                      \
    return draws::draw<draws::Distribution<T>>(counter, key, parameter);                                       \
  }                                                                                                            \
  template <class T, int N>                                                                                    \
  void pack_random_##name(T(&result)[N], const i64(&counter)[N], const i64(&key)[N], const T(&parameter)[N]) { \
    draw_pack<draws::Distribution<T>>(result, counter, key, parameter);                                        \
  }

STRIDA_DRAW(uniform, Uniform)
STRIDA_DRAW(normal, Normal)
STRIDA_DRAW(exponential, Exponential)
STRIDA_DRAW(integer, Integer)
