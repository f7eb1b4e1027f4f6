// What the operations that are written with other operations share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "ops/promotion.hpp"
#include "program/primitive.hpp"
#include "strida/array.hpp"
#include "strida/options.hpp"

namespace strida::ops {

/// Throws the exception being handled again, as an error of the operation `name`. A composition calls it from a
/// function-try-block, and so can leave checks to its parts without the user reading of functions they never called.
[[noreturn]] void rethrow_as(std::string_view name);

/// The view that slices one axis of `x`, as Python's `start:stop` does.
Array sliced(const Array& x, std::size_t axis, std::int64_t start, std::int64_t stop);

/// `x` with the rank of `shape` and its length along `axis`. Other axes stay short, so no norm is computed twice.
Array stretched(const Array& x, const Shape& shape, std::size_t axis);

/// The elements as a vector, which is a view where possible.
Array flattened(const Array& x);

/// `x` itself if it is contiguous in C order and has `dtype`, and otherwise a deferred copy that is and has.
Array in_c_order(const Array& x, DType dtype);
inline Array in_c_order(const Array& x) { return in_c_order(x, x.dtype()); }

/// `conj(x)`, but `x` itself if it is not complex.
Array conjugated(const Array& x);
/// The conjugate transpose of each matrix.
Array adjoint(const Array& x);

/// Sum and product of lengths, which throw ValueError if they overflow.
std::int64_t add_lengths(std::string_view name, std::int64_t a, std::int64_t b);
std::int64_t multiply_lengths(std::string_view name, std::int64_t a, std::int64_t b);

/// The `Real` or `Imag` part of complex elements. Unlike the views that `real` and `imag` give, it leaves a pending
/// `x` pending.
Array deferred_component(Primitive part, const Array& x);

/// `x` with `value` in place of NaN, deferred.
Array nan_as(const Array& x, const Scalar& value);

/// The sum over `axes` of the broadcast product, deferred, in the dtype that the two promote to and rounded to it once.
Array sum_of_products(const Array& a, const Array& b, const Axes& axes);

/// Half types accumulate in float32.
constexpr DType accumulator(DType dtype) { return is_half(dtype) ? float32 : dtype; }
/// The dtype of a sum or product: bool and integers widen to 64 bits.
constexpr DType total_dtype(DType dtype) {
  return is_unsigned_integer(dtype) ? uint64 : is_exact(dtype) ? int64 : dtype;
}
constexpr DType inexact(DType dtype) { return is_exact(dtype) ? float64 : dtype; }

}  // namespace strida::ops
