// The bodies of the random primitives that loop. Each is long, so a kernel has one copy of it.
#pragma once

#include "cuda/prelude/random.cuh"
#include "program/sampling_rules.hpp"

#define STRIDA_SAMPLER(name, ...)                                       \
  template <class T>                                                    \
  __noinline__ T op_random_##name(i64 first, i64 second, T parameter) { \
    return draws::name(__VA_ARGS__, parameter);                         \
  }

STRIDA_SAMPLER(gamma, draws::Substream(first, second))
STRIDA_SAMPLER(poisson, draws::Substream(first, second))
STRIDA_SAMPLER(zipf, draws::Substream(first, second))
STRIDA_SAMPLER(von_mises, draws::Substream(first, second))
STRIDA_SAMPLER(binomial, draws::Substream(first, 0), second)
STRIDA_SAMPLER(hypergeometric, draws::Substream(first, 0), second)
