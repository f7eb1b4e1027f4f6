// Building matrices from parts, multiplying them and factorising them.
#include "define.hpp"
#include "parts.hpp"
#include "strida/arranging.hpp"
#include "strida/blas.hpp"
#include "strida/diagonals.hpp"
#include "strida/editing.hpp"
#include "strida/linalg.hpp"

namespace strida::ruby {
namespace {

void define_building() {
  define("concat", [](const std::vector<Array>& arrays, std::int64_t axis) {
    return check_shapes([&] { return concat(arrays, {.axis = axis}); });
  });
  define("tile", [](const Array& x, const Dims& repetitions) { return tile(x, repetitions); });
  define("repeat", [](const Array& x, Object counts, std::int64_t axis) {
    const Array* each = find_array(counts.value);
    return each != nullptr ? repeat(x, Array(*each), {.axis = axis})
                           : repeat(x, from_ruby<std::int64_t>(counts.value), {.axis = axis});
  });
  define("insert", [](const Array& x, Object places, const Array& values, std::int64_t axis) {
    return check_shapes([&] {
      const Array* list = find_array(places.value);
      return list != nullptr ? insert(x, Array(*list), values, {.axis = axis})
                             : insert(x, from_ruby<std::int64_t>(places.value), values, {.axis = axis});
    });
  });
  define("delete",
         [](const Array& x, const Array& places, std::int64_t axis) { return delete_(x, places, {.axis = axis}); });
  define("triu", [](const Array& x, std::int64_t k) { return triu(x, {.k = k}); });
  define("tril", [](const Array& x, std::int64_t k) { return tril(x, {.k = k}); });
  define("diag_embed", [](const Array& x, std::int64_t k) { return diag_embed(x, {.offset = k}); });
}

void define_products() {
  define("matmul", [](const Array& a, const Array& b) { return check_shapes([&] { return matmul(a, b); }); });
  define("gemm", [](const Array& a, const Array& b, std::optional<Array> out, const Scalar& alpha, const Scalar& beta) {
    return check_shapes([&] { return gemm(a, b, {.out = out, .alpha = alpha, .beta = beta}); });
  });
  define("matrix_power", [](const Array& a, std::int64_t n) { return linalg::matrix_power(a, n); });
}

void define_factorisations() {
  define("cholesky", [](const Array& a, bool upper) { return linalg::cholesky(a, {.upper = upper}); });
  define("qr", [](const Array& a, const std::string& name) {
    using enum linalg::QrMode;
    const linalg::QrMode mode = name == "complete" ? Complete : name == "r" ? R : name == "raw" ? Raw : Reduced;
    const linalg::QrResult result = linalg::qr(a, {.mode = mode});
    return std::vector{result.Q, result.R};
  });
  define("svd", [](const Array& a, bool full_matrices) {
    const linalg::SvdResult result = linalg::svd(a, {.full_matrices = full_matrices});
    return std::vector{result.S, result.U, result.Vh};
  });
  define("svdvals", [](const Array& a) { return linalg::svdvals(a); });
  define("eigh", [](const Array& a, bool upper) {
    const linalg::EigResult result = linalg::eigh(a, {.upper = upper});
    return std::vector{result.eigenvalues, result.eigenvectors};
  });
  define("eigvalsh", [](const Array& a, bool upper) { return linalg::eigvalsh(a, {.upper = upper}); });
  define("eig", [](const Array& a) {
    const linalg::EigResult result = linalg::eig(a);
    return std::vector{result.eigenvalues, result.eigenvectors};
  });
  define("eigvals", [](const Array& a) { return linalg::eigvals(a); });
}

void define_solutions() {
  define("solve", [](const Array& a, const Array& b) { return check_shapes([&] { return linalg::solve(a, b); }); });
  define("inv", [](const Array& a) { return linalg::inv(a); });
  define("pinv", [](const Array& a, double rtol) { return linalg::pinv(a, {.rtol = rtol}); });
  define("lstsq", [](const Array& a, const Array& b, double rcond) {
    const linalg::LstsqResult result = linalg::lstsq(a, b, {.rcond = rcond});
    return std::vector{result.x, result.residuals, result.rank, result.singular_values};
  });
}

void define_measures() {
  define("det", [](const Array& a) { return linalg::det(a); });
  define("slogdet", [](const Array& a) {
    const linalg::SlogdetResult result = linalg::slogdet(a);
    return std::vector{result.sign, result.logabsdet};
  });
  define("matrix_rank", [](const Array& a, std::optional<double> tol) {
    return tol ? linalg::matrix_rank(a, {.tol = *tol}) : linalg::matrix_rank(a);
  });
  // An order of nil is the root of the sum of squares.
  define("norm", [](const Array& x, std::optional<double> order, const Axes& axes, bool keepdims) {
    return linalg::norm(x, {.ord = order, .axis = axes, .keepdims = keepdims});
  });
  define("cond", [](const Array& a, std::optional<double> order) {
    return linalg::cond(a, {.p = order ? linalg::NormOrder(*order) : linalg::MatrixNorm::Frobenius});
  });
}

}  // namespace

void define_matrices() {
  define_building();
  define_products();
  define_factorisations();
  define_solutions();
  define_measures();
}

}  // namespace strida::ruby
