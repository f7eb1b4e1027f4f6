// The C++ spelling of linear algebra. The Python tests compare the values with NumPy's.
#include "support.hpp"

namespace strida::test {
namespace {

STRIDA_DEVICE_SUITE(Linalg);

bool near(const Array& a, const Array& b) { return allclose(a, b, {.rtol = 0, .atol = 1e-12}); }

TEST_P(Linalg, SolvesAndFactorises) {
  const Array a = asarray({{4, 2}, {2, 10}});
  EXPECT_TRUE(near(linalg::solve(a, asarray({8, 22})), asarray({1, 2})));
  EXPECT_TRUE(near(linalg::det(a), asarray(36)));
  EXPECT_TRUE(near(linalg::cholesky(a, {.upper = true}), asarray({{2, 1}, {0, 3}})));
  const auto [q, r] = linalg::qr(a, {.mode = linalg::QrMode::Complete});
  EXPECT_TRUE(near(matmul(q, r), a));
  const auto [u, s, vh] = linalg::svd(a, {.full_matrices = false});
  EXPECT_TRUE(near(matmul(u * s, vh), a));
  EXPECT_TRUE(near(linalg::eigh(a).eigenvalues, flip(s)));
  EXPECT_TRUE(near(linalg::pinv(a, {.rtol = 1e-6}), linalg::inv(a)));
  EXPECT_TRUE(near(linalg::lstsq(asarray({{1, 1}}), asarray({2})).x, asarray({1, 1})));
  EXPECT_HOLDS(linalg::matrix_rank(a, {.tol = 5}), 1, int64);
  EXPECT_FAILS(LinAlgError, "inv: Singular matrix", linalg::inv(ones({2, 2})));
}

TEST_P(Linalg, Norms) {
  const Array a = asarray({{3, 0}, {-4, 0}});
  EXPECT_HOLDS(linalg::norm(a), 5, float64);
  EXPECT_HOLDS(linalg::norm(a, {.ord = 1}), 7, float64);
  EXPECT_SAME(linalg::vector_norm(a, {.axis = 0, .ord = infinity}), {4, 0}, float64);
  EXPECT_TRUE(near(linalg::matrix_norm(a, {.ord = linalg::MatrixNorm::Nuclear}), asarray(5)));
  EXPECT_HOLDS(linalg::cond(a, {.p = 1}), infinity, float64);
}

TEST_P(Linalg, UpdatesInPlace) {
  const Array a = ramp({2, 3}, float32);
  const Array c = ones({2, 2}, {float32});
  gemm(a, a.T(), {.out = c, .alpha = 2, .beta = -1});
  EXPECT_SAME(c, {{9, 27}, {27, 99}}, float32);
  scal(0.5, c[0]);
  axpy(-1, c[0], c[1]);
  EXPECT_SAME(c, {{4.5, 13.5}, {22.5, 85.5}}, float32);
  EXPECT_SAME(gemv(a, a[0], {.alpha = 3}), {15, 42}, float32);
  EXPECT_SAME(linalg::multi_dot({a[0], a.T(), a}), {42, 61, 80}, float32);
  EXPECT_SAME(cross(a[0], a[1]), {-3, 6, -3}, float32);
}

}  // namespace
}  // namespace strida::test
