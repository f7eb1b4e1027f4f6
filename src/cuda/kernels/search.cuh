// Binary search, for a few needles in each thread.
#pragma once

#include "cuda/prelude/types.cuh"
#include "program/sorting_rules.hpp"

template <rules::NumberKind Kind, class Bits, int Threads, int Lanes>
struct Search {
  using Parameters = rules::SearchParameters;

  static void run(const Parameters& p) {
    const i64 first = static_cast<i64>(blockIdx.x) * (Threads * Lanes) + threadIdx.x;
    if (first < p.count) rules::search_together<Kind, Bits, Lanes>(p, first, Threads);
  }
};
