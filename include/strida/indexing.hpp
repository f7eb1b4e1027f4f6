// Reading and writing through subscripts that are built at run time, and writing whole arrays.
#pragma once

#include <initializer_list>
#include <span>

#include "strida/api.hpp"
#include "strida/array.hpp"

namespace strida {

/// Python's `x[indices]`: a view, but a copy when there is an index array or a mask, or an integer for every axis.
STRIDA_API Array index(const Array& x, std::span<const Index> indices);
inline Array index(const Array& x, std::initializer_list<Index> indices) {
  return index(x, std::span<const Index>(indices));
}

/// Python's `x[indices] = value`, which broadcasts `value` and casts it to the dtype of `x`.
STRIDA_API void assign(const Array& x, std::span<const Index> indices, Operand value);
inline void assign(const Array& x, std::initializer_list<Index> indices, Operand value) {
  assign(x, std::span<const Index>(indices), value);
}

struct CopytoOptions {
  Casting casting = Casting::SameKind;
};

/// Writes `source`, broadcast and cast, to the elements of `destination`. The two may overlap in any way.
STRIDA_API void copyto(const Array& destination, Operand source, const CopytoOptions& options = {});

/// Whether the spans of memory that the two arrays cover overlap. False means that they share no element.
STRIDA_API bool may_share_memory(const Array& a, const Array& b);

}  // namespace strida
