// The functions that `strida.linalg` exports. Those with several results give tuples, which linalg.py names.
#include "strida/linalg.hpp"

#include "define.hpp"
#include "parts.hpp"

namespace strida::python {

template <>
struct Parameter<linalg::NormOrder> {
  static constexpr auto name = const_name("float | str");
  static linalg::NormOrder convert(const Call& call, nb::handle object) {
    if (!PyUnicode_Check(object.ptr())) return to_real(call, object);
    const std::string text = to_text(call, object);
    if (text == "fro" || text == "f") return linalg::MatrixNorm::Frobenius;
    if (text == "nuc") return linalg::MatrixNorm::Nuclear;
    fail<ValueError>(call.name, "the order is a number, 'fro' or 'nuc', not " + describe(object));
  }
};

namespace {

using linalg::NormOrder;
using std::optional;

/// NumPy's default, where the Array API's is None.
constexpr double pinv_tolerance = 1e-15;

linalg::TriangleOptions to_triangle(const char* name, const std::string& letter) {
  if (letter == "U" || letter == "u") return {.upper = true};
  if (letter != "L" && letter != "l") fail<ValueError>(name, "UPLO is 'L' or 'U', not '" + letter + "'");
  return {};
}

linalg::QrMode to_qr_mode(const std::string& mode) {
  if (mode == "reduced") return linalg::QrMode::Reduced;
  if (mode == "complete") return linalg::QrMode::Complete;
  if (mode == "r") return linalg::QrMode::R;
  if (mode == "raw") return linalg::QrMode::Raw;
  fail<ValueError>("qr", "mode is 'reduced', 'complete', 'r' or 'raw', not '" + mode + "'");
}

/// A number stays on the host.
optional<Operand> to_tolerance(const char* name, const Array& a, nb::handle object, Array& holder) {
  if (object.is_none()) return std::nullopt;
  if (const auto number = as_number(object)) return *number;
  holder = is_array(object) ? unbox(object) : to_array({name}, object, {.device = a.device()});
  return holder;
}

Array pinv(const Array& a, nb::handle rcond, bool hermitian, nb::handle rtol) {
  const bool is_default = PyFloat_CheckExact(rtol.ptr()) && PyFloat_AS_DOUBLE(rtol.ptr()) == pinv_tolerance;
  if (!rcond.is_none() && !is_default) fail<ValueError>("pinv", "give only one of rcond and rtol");
  Array holder;
  return linalg::pinv(a, {to_tolerance("pinv", a, rcond.is_none() ? rtol : rcond, holder), hermitian});
}

Boxed matrix_rank(const Array& a, nb::handle tol, bool hermitian, nb::handle rtol) {
  std::array<Array, 2> holders;
  return computed(linalg::matrix_rank(a, {to_tolerance("matrix_rank", a, tol, holders[0]), hermitian,
                                          to_tolerance("matrix_rank", a, rtol, holders[1])}));
}

void bind_factorisations(nb::module_& module) {
  define(
      module, "solve", "The `x` for which `a @ x` is `b`, which is one vector if it has one axis, or else matrices.",
      [](const Array& a, const Array& b) { return linalg::solve(a, b); }, "a"_a, "b"_a);
  define(module, "inv", "The inverse of each matrix.", [](const Array& a) { return linalg::inv(a); }, "a"_a);
  define(
      module, "det", "The determinant of each matrix.", [](const Array& a) { return computed(linalg::det(a)); }, "a"_a);
  define(
      module, "tensorsolve", "The `x` for which `tensordot(a, x, x.ndim)` is `b`, after moving `axes` of `a` last.",
      [](const Array& a, const Array& b, const optional<Dims>& axes) {
        return linalg::tensorsolve(a, b, {axes.value_or(Dims())});
      },
      "a"_a, "b"_a, "axes"_a = nb::none());
  define(
      module, "tensorinv", "The array whose `tensordot` with the first `ind` axes of `a` is the identity.",
      [](const Array& a, std::int64_t ind) { return linalg::tensorinv(a, {ind}); }, "a"_a, "ind"_a = 2);
  define(
      module, "cholesky", "The lower triangular `L` for which `L @ conj(L).T` is `a`, or if `upper`, `conj(L).T`.",
      [](const Array& a, bool upper) { return linalg::cholesky(a, {upper}); }, "a"_a, nb::kw_only(), "upper"_a = false);
  define(
      module, "eigvalsh", "The ascending eigenvalues of the Hermitian matrices that have triangle `UPLO` of `a`.",
      [](const Array& a, const std::string& uplo) { return linalg::eigvalsh(a, to_triangle("eigvalsh", uplo)); }, "a"_a,
      "UPLO"_a = "L");
  define(
      module, "eigvals", "The eigenvalues of square matrices, in no particular order and always as complex numbers.",
      [](const Array& a) { return linalg::eigvals(a); }, "a"_a);
  define(
      module, "svdvals", "The singular values of each matrix, in descending order.",
      [](const Array& x) { return linalg::svdvals(x); }, "x"_a);
  define(module, "pinv", "The pseudo-inverse, in which singular values up to `rtol` times the largest count as zero.",
         pinv, "a"_a, "rcond"_a = nb::none(), "hermitian"_a = false, nb::kw_only(), "rtol"_a.none() = pinv_tolerance);
  define(module, "matrix_rank", "The number of singular values above `tol`, or above `rtol` times the largest.",
         matrix_rank, "A"_a, "tol"_a = nb::none(), "hermitian"_a = false, nb::kw_only(), "rtol"_a = nb::none());
}

void bind_tuple_results(nb::module_& module) {
  define(
      module, "slogdet", "",
      [](const Array& a) {
        const auto [sign, logabsdet] = linalg::slogdet(a);
        return nb::make_tuple(computed(sign), computed(logabsdet));
      },
      "a"_a);
  define(
      module, "qr", "",
      [](const Array& a, const std::string& mode) {
        const auto [q, r] = linalg::qr(a, {to_qr_mode(mode)});
        return nb::make_tuple(q, r);
      },
      "a"_a, "mode"_a);
  define(
      module, "eigh", "",
      [](const Array& a, const std::string& uplo) {
        const auto [values, vectors] = linalg::eigh(a, to_triangle("eigh", uplo));
        return nb::make_tuple(values, vectors);
      },
      "a"_a, "UPLO"_a);
  define(
      module, "eig", "",
      [](const Array& a) {
        const auto [values, vectors] = linalg::eig(a);
        return nb::make_tuple(values, vectors);
      },
      "a"_a);
  define(
      module, "svd", "",
      [](const Array& a, bool full_matrices, bool compute_uv, bool hermitian) {
        if (!compute_uv) return nb::make_tuple(linalg::svdvals(a, {hermitian}));
        const auto [u, s, vh] = linalg::svd(a, {full_matrices, hermitian});
        return nb::make_tuple(u, s, vh);
      },
      "a"_a, "full_matrices"_a, "compute_uv"_a, "hermitian"_a);
  define(
      module, "lstsq", "",
      [](const Array& a, const Array& b, const optional<double>& rcond) {
        const auto [x, residuals, rank, values] = linalg::lstsq(a, b, {rcond});
        return nb::make_tuple(x, residuals, computed(rank), values);
      },
      "a"_a, "b"_a, "rcond"_a.none());
}

void bind_norms(nb::module_& module) {
  define(
      module, "norm",
      "`vector_norm` over one axis or `matrix_norm` over two; by default the root of the sum of squares.",
      [](const Array& x, const optional<NormOrder>& ord, const optional<Dims>& axis, bool keepdims) {
        return computed(linalg::norm(x, {ord, axis, keepdims}));
      },
      "x"_a, "ord"_a = nb::none(), "axis"_a = nb::none(), "keepdims"_a = false);
  define(
      module, "vector_norm", "`sum(abs(x) ** ord) ** (1 / ord)`; 0 counts non-zeros, and infinities take an extreme.",
      [](const Array& x, const optional<Dims>& axis, bool keepdims, const optional<double>& ord) {
        return computed(linalg::vector_norm(x, {axis, keepdims, ord.value_or(2)}));
      },
      "x"_a, nb::kw_only(), "axis"_a = nb::none(), "keepdims"_a = false, "ord"_a.none() = 2);
  define(
      module, "matrix_norm", "Each matrix's norm: 'fro', 'nuc', or of either sign 1 (columns), 2 or inf (rows).",
      [](const Array& x, bool keepdims, const optional<NormOrder>& ord) {
        return computed(linalg::matrix_norm(x, {keepdims, ord.value_or(linalg::MatrixNorm::Frobenius)}));
      },
      "x"_a, nb::kw_only(), "keepdims"_a = false, "ord"_a.none() = "fro");
  define(
      module, "cond", "The `p`-norm of each matrix times that of its inverse; by default `p` is 2.",
      [](const Array& x, const optional<NormOrder>& p) { return computed(linalg::cond(x, {p.value_or(2)})); }, "x"_a,
      "p"_a = nb::none());
}

void bind_products(nb::module_& module) {
  define(
      module, "matrix_power", "The product of `n` copies of each square matrix, or for a negative `n`, of its inverse.",
      [](const Array& a, std::int64_t n) { return linalg::matrix_power(a, n); }, "a"_a, "n"_a);
  define(
      module, "multi_dot", "The product of matrices, between optional vectors, in the order that takes least work.",
      [](const std::vector<Array>& arrays, const optional<Held>& out) {
        return computed(linalg::multi_dot(arrays), out, Casting::No);
      },
      "arrays"_a, nb::kw_only(), "out"_a = nb::none());
  define(
      module, "cross", "The cross products of vectors of length three along `axis`, with the other axes broadcast.",
      [](const Array& x1, const Array& x2, std::int64_t axis) { return cross(x1, x2, {axis}); }, "x1"_a, "x2"_a,
      nb::kw_only(), "axis"_a = -1);
  define(
      module, "outer", "The matrix of each element of the vector `x1` times each of the vector `x2`.",
      [](const Array& x1, const Array& x2) { return linalg::outer(x1, x2); }, "x1"_a, "x2"_a);
  define(
      module, "diagonal", "A read-only view of one diagonal of each matrix.",
      [](const Array& x, std::int64_t offset) { return linalg::diagonal(x, {offset}); }, "x"_a, nb::kw_only(),
      "offset"_a = 0);
  define(
      module, "trace", "The sum along one diagonal of each matrix.",
      [](const Array& x, std::int64_t offset, const optional<DType>& dtype) {
        return computed(linalg::trace(x, {offset, dtype}));
      },
      "x"_a, nb::kw_only(), "offset"_a = 0, "dtype"_a = nb::none());
}

}  // namespace

void bind_linalg(nb::module_& parent) {
  nb::module_ module = parent.def_submodule("_linalg");
  nb::module_ tuples = module.def_submodule("_tuples");
  bind_factorisations(module);
  bind_tuple_results(tuples);
  bind_norms(module);
  bind_products(module);
}

}  // namespace strida::python
