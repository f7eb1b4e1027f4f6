// What NumPy's ufuncs do besides a plain call. `accumulate` is in scans.hpp.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>

#include "strida/api.hpp"
#include "strida/array.hpp"
#include "strida/options.hpp"
#include "strida/ufunc.hpp"

namespace strida {

struct CallOptions {
  /// The array to write the result to.
  std::optional<Array> out = std::nullopt;
  /// A bool array. Where it is false, `out` keeps its elements; with no `out`, they have no particular value.
  std::optional<Array> where = std::nullopt;
  /// Which conversions of the operands and of the result are allowed.
  Casting casting = Casting::SameKind;
  /// That of a new result.
  Order order = Order::K;
  /// The dtype of the result, in whose precision the function computes.
  std::optional<DType> dtype = std::nullopt;
};

/// Applies `function` with NumPy's keywords, and gives the result or `out`.
STRIDA_API Array call_with(const Ufunc& function, std::span<const Operand> operands, const CallOptions& options);
inline Array call_with(const Ufunc& function, std::initializer_list<Operand> operands, const CallOptions& options) {
  return call_with(function, std::span<const Operand>(operands), options);
}

/// The result of reducing no elements with `function`, if there is one.
STRIDA_API std::optional<Scalar> identity_of(const Ufunc& function);

struct UfuncReduceOptions {
  /// More than one needs a function for which the order of the elements does not matter.
  Axes axis = 0;
  std::optional<DType> dtype = std::nullopt;
  bool keepdims = false;
  /// A value that comes before the first element.
  std::optional<Scalar> initial = std::nullopt;
  /// A bool array that says which elements take part. It needs an identity or `initial`.
  std::optional<Array> where = std::nullopt;
};

/// The elements along some axes, combined from first to last by a function of two operands.
STRIDA_API Array reduce(const Ufunc& function, const Array& x, const UfuncReduceOptions& options = {});

struct ReduceatOptions {
  std::int64_t axis = 0;
  std::optional<DType> dtype = std::nullopt;
};

/// `reduce` from each of `indices` up to the next or the end, or where that is nothing, the element at the index.
STRIDA_API Array reduceat(const Ufunc& function, const Array& x, const Array& indices,
                          const ReduceatOptions& options = {});

/// `function` of each element of `a` with each of `b`, in the shape of `a` followed by that of `b`.
STRIDA_API Array outer(const Ufunc& function, const Array& a, const Array& b, const CallOptions& options = {});

}  // namespace strida
