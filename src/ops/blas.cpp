// BLAS's updates and the products of vectors, on top of the scaled matrix product.
#include "strida/blas.hpp"

#include <array>
#include <complex>

#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/gradients/recording.hpp"
#include "ops/products.hpp"
#include "strida/creation.hpp"
#include "strida/indexing.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"
#include "strida/products.hpp"

namespace strida {

using namespace ops;

namespace {

/// A factor takes the precision of the arrays, as in BLAS, whatever its own type.
Scalar weakened(const Scalar& factor) {
  if (factor.is_weak()) return factor;
  if (is_complex(factor.dtype())) return factor.to<std::complex<double>>();
  if (is_floating(factor.dtype())) return factor.to<double>();
  return factor.dtype() == uint64 ? Scalar(factor.to<std::uint64_t>()) : Scalar(factor.to<std::int64_t>());
}

void check_output(const Array& out, DType dtype, Device device) {
  check_same_device("blas", out.device(), device);
  check_writable("blas", out);
  check_cast("blas", dtype, out.dtype(), Casting::SameKind);
}

void check_output_shape(const GemmOptions& options, const Shape& shape) {
  if (options.out && options.out->shape() != shape) {
    fail<ValueError>("blas: out has shape {}, but the product has shape {}", options.out->shape(), shape);
  }
}

/// The operands have at least two axes, and `options.out` has the product's shape.
Array scaled_product(const Array& a, const Array& b, const GemmOptions& options) {
  const std::optional<Array>& out = options.out;
  const Scalar alpha = weakened(options.alpha);
  const Scalar beta = weakened(options.beta);
  const Scaling scaling = {alpha.to<std::complex<double>>(), beta.to<std::complex<double>>()};
  if (!out && scaling.beta != 0.0) fail<ValueError>("blas: beta must be zero if there is no out to scale");
  const DType own = promote_types(a.dtype(), b.dtype());
  const Scalar widest = Scalar(0).astype(out ? promote_types(own, out->dtype()) : own);
  const DType dtype = common_dtype(std::array<Operand, 3>{widest, alpha, beta});
  if (out) check_output(*out, dtype, a.device());

  const bool is_traced = gradients::is_traced(a, b, out.value_or(a));
  if (scaling.alpha != 0.0 && suits_blas(a, b) && !is_traced) return multiply_by_blas(a, b, dtype, scaling, out);
  // As in BLAS, a term whose factor is zero is not computed.
  Array result = scaling.alpha == 0.0 ? zeros(product_shape(a, b), {dtype, a.device()})
                                      : convert("blas", matmul(a, b), dtype) * alpha;
  if (!out) return result;
  if (scaling.beta != 0.0) result = result + convert("blas", *out, dtype) * beta;
  copyto(*out, result);
  return *out;
}

/// The shape of `matvec(a, x)`.
Shape matvec_shape(const Array& a, const Array& x) {
  if (a.ndim() < 2 || x.ndim() < 1) {
    fail<ValueError>("blas: needs matrices and vectors, but got shapes {} and {}", a.shape(), x.shape());
  }
  Shape shape = product_shape(a, x(ellipsis, newaxis));
  shape.pop_back();
  return shape;
}

}  // namespace

Array gemm(const Array& a, const Array& b, const GemmOptions& options) try {
  if (a.ndim() < 2 || b.ndim() < 2) {
    fail<ValueError>("gemm: needs matrices, but got shapes {} and {}", a.shape(), b.shape());
  }
  check_output_shape(options, product_shape(a, b));
  return scaled_product(a, b, options);
} catch (...) {
  rethrow_as("gemm");
}

// The vectors are taken as rows, so that a batch of them that shares a matrix folds into one product.
Array gemv(const Array& a, const Array& x, const GemmOptions& options) try {
  check_output_shape(options, matvec_shape(a, x));
  GemmOptions rows = options;
  if (options.out) rows.out.emplace((*options.out)(ellipsis, newaxis, whole));
  const Array result = scaled_product(x(ellipsis, newaxis, whole), matrix_transpose(a), rows);
  return options.out ? *options.out : squeeze(result, {.axis = -2});
} catch (...) {
  rethrow_as("gemv");
}

void axpy(const Scalar& alpha, const Array& x, const Array& y) try {
  if (!broadcasts_to(x.shape(), y.shape())) {
    fail<ValueError>("axpy: x has shape {}, which does not broadcast to y's {}", x.shape(), y.shape());
  }
  const Array total = y + convert("axpy", x, promote_types(x.dtype(), y.dtype())) * weakened(alpha);
  copyto(y, total);
} catch (...) {
  rethrow_as("axpy");
}

void scal(const Scalar& alpha, const Array& x) try { copyto(x, x * weakened(alpha)); } catch (...) {
  rethrow_as("scal");
}

Array matvec(const Array& x1, const Array& x2) try {
  matvec_shape(x1, x2);
  return squeeze(matmul(x2(ellipsis, newaxis, whole), matrix_transpose(x1)), {.axis = -2});
} catch (...) {
  rethrow_as("matvec");
}

Array vecmat(const Array& x1, const Array& x2) try {
  if (x1.ndim() < 1 || x2.ndim() < 2) {
    fail<ValueError>("vecmat: needs vectors and matrices, but got shapes {} and {}", x1.shape(), x2.shape());
  }
  return squeeze(matmul(conjugated(x1)(ellipsis, newaxis, whole), x2), {.axis = -2});
} catch (...) {
  rethrow_as("vecmat");
}

Array cross(const Array& x1, const Array& x2, const CrossOptions& options) try {
  const Array a = moveaxis(x1, options.axisa.value_or(options.axis), -1);
  const Array b = moveaxis(x2, options.axisb.value_or(options.axis), -1);
  if (a.shape(-1) != 3 || b.shape(-1) != 3) {
    fail<ValueError>("cross: needs vectors of length 3, but got lengths {} and {}", a.shape(-1), b.shape(-1));
  }
  const auto next = [](const Array& x, int steps) { return roll(x, -steps, {.axis = -1}); };
  return moveaxis(next(a, 1) * next(b, 2) - next(a, 2) * next(b, 1), -1, options.axisc.value_or(options.axis));
} catch (...) {
  rethrow_as("cross");
}

}  // namespace strida
