// The parts of the matrix product that BLAS's updates share with `matmul`.
#pragma once

#include <complex>
#include <optional>

#include "strida/array.hpp"

namespace strida::ops {

/// The shape of `matmul(x1, x2)`, after all its checks.
Shape product_shape(const Array& x1, const Array& x2);

// The rest take operands that have passed those checks, and have at least two axes.

/// False for bool and integers, for empty operands, and for dot products that gain more from fusing.
bool suits_blas(const Array& left, const Array& right);

struct Scaling {
  std::complex<double> alpha = 1;
  std::complex<double> beta = 0;
};

/// `alpha * left @ right + beta * out`, computed in `dtype`, and written to `out` if there is one.
Array multiply_by_blas(const Array& left, const Array& right, DType dtype, const Scaling& scaling = {},
                       const std::optional<Array>& out = std::nullopt);

}  // namespace strida::ops
