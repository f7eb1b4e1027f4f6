// The primitives whose bodies are in special_rules.hpp. Only the kernels that use one get these two files.
//
// They are long, so a kernel calls one copy of each. float32 goes through double precision and is rounded at the end.
#pragma once

#include "cuda/prelude/types.cuh"
#include "program/special_rules.hpp"

#define STRIDA_SPECIAL(name, body)                  \
  template <class T>                                \
  __noinline__ T op_##name(T a, T b = 0, T c = 0) { \
    return static_cast<T>(body);                    \
  }

STRIDA_SPECIAL(digamma, rules::special::digamma(a))
STRIDA_SPECIAL(bessel_i0, rules::special::bessel_i0(a))
STRIDA_SPECIAL(betaln, rules::special::betaln(a, b))
STRIDA_SPECIAL(gammainc, rules::special::gamma_tails(a, b).lower)
STRIDA_SPECIAL(gammaincc, rules::special::gamma_tails(a, b).upper)
STRIDA_SPECIAL(betainc, rules::special::betainc(a, b, c))
