// BLAS's updates, and the products of vectors.
#include "strida/blas.hpp"

#include "define.hpp"
#include "parts.hpp"
#include "strida/products.hpp"

namespace strida::python {
namespace {

using std::optional;

template <Array (*function)(const Array&, const Array&, const GemmOptions&)>
Boxed scaled(const Array& a, const Array& b, const optional<Held>& out, const Scalar& alpha, const Scalar& beta) {
  if (!out) return computed(function(a, b, {.alpha = alpha, .beta = beta}));
  function(a, b, {out->array(), alpha, beta});
  return {nb::borrow(out->object)};
}

template <Array (*function)(const Array&, const Array&)>
Boxed into(const Array& x1, const Array& x2, const optional<Held>& out) {
  return computed(function(x1, x2), out, Casting::SameKind);
}

}  // namespace

void bind_blas(nb::module_& module) {
  define(module, "gemm", "`alpha * a @ b + beta * out`, written to `out`, which is not read if `beta` is zero.",
         scaled<gemm>, "a"_a, "b"_a, "out"_a = nb::none(), nb::kw_only(), "alpha"_a = 1, "beta"_a = 0);
  define(module, "gemv", "`alpha * matvec(a, x) + beta * out`, written to `out`, which is not read if `beta` is zero.",
         scaled<gemv>, "a"_a, "x"_a, "out"_a = nb::none(), nb::kw_only(), "alpha"_a = 1, "beta"_a = 0);
  define(
      module, "axpy", "Adds `alpha * x` to `y`, in one pass, and returns `y`.",
      [](const Scalar& alpha, const Array& x, const Held& y) {
        axpy(alpha, x, y.array());
        return Boxed{nb::borrow(y.object)};
      },
      "alpha"_a, "x"_a, "y"_a);
  define(
      module, "scal", "Multiplies `x` by `alpha` in place, and returns `x`.",
      [](const Scalar& alpha, const Held& x) {
        scal(alpha, x.array());
        return Boxed{nb::borrow(x.object)};
      },
      "alpha"_a, "x"_a);
  define(module, "matvec", "Each matrix of `x1` times the vector along the last axis of `x2`.", into<matvec>, "x1"_a,
         "x2"_a, "out"_a = nb::none());
  define(module, "vecmat", "The conjugate of each vector along the last axis of `x1` times the matrix of `x2`.",
         into<vecmat>, "x1"_a, "x2"_a, "out"_a = nb::none());
  define(
      module, "cross", "The cross products of vectors of length three; `axis`, if given, stands for the other three.",
      [](const Array& a, const Array& b, std::int64_t axisa, std::int64_t axisb, std::int64_t axisc,
         const optional<std::int64_t>& axis) {
        return axis ? cross(a, b, {*axis}) : cross(a, b, {.axisa = axisa, .axisb = axisb, .axisc = axisc});
      },
      "a"_a, "b"_a, "axisa"_a = -1, "axisb"_a = -1, "axisc"_a = -1, "axis"_a = nb::none());
}

}  // namespace strida::python
