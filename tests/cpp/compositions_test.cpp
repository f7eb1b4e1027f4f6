// How the composed operations are spelled in C++. The Python tests compare their values with NumPy's in depth.
#include "support.hpp"

namespace strida::test {
namespace {

STRIDA_DEVICE_SUITE(Compositions);

TEST_P(Compositions, StackAndSplit) {
  const Array x = ramp(4);
  EXPECT_SAME(vstack({x, x}), {{0, 1, 2, 3}, {0, 1, 2, 3}}, int64);
  EXPECT_SAME(split(x, 2)[0], {0, 1}, int64);
  EXPECT_SAME(split(x, {3})[0], {0, 1, 2}, int64);
  EXPECT_SAME(split(x, {1, 3})[1], {1, 2}, int64);
  EXPECT_FAILS(ValueError, "hstack: shapes may differ", hstack({x, ramp({2, 2})}));
  EXPECT_FAILS(AxisError, "append: axis 1", append(x, x, {.axis = 1}));
}

TEST_P(Compositions, Functions) {
  const Array x = fromfunction([](auto at) { return 10 * at[0] + at[1]; }, {2, 3}, {.dtype = int64});
  EXPECT_SAME(x, {{0, 1, 2}, {10, 11, 12}}, int64);
  EXPECT_SAME(apply_along_axis([](const Array& column) { return flip(column); }, 0, x), {{10, 11, 12}, {0, 1, 2}},
              int64);
  EXPECT_SAME(apply_along_axis([](const Array& row) { return sum(row); }, -1, x), {3, 33}, int64);
}

TEST_P(Compositions, Pad) {
  const Array x = asarray({1, 2, 4});
  EXPECT_SAME(pad(x, 1), {0, 1, 2, 4, 0}, int64);
  EXPECT_SAME(pad(x, {{2, 0}}, {.mode = PadMode::Reflect}), {4, 2, 1, 2, 4}, int64);
  EXPECT_SAME(pad(ramp({1, 1}), {{1, 0}, {0, 1}}, {.constant_values = {{7, 8}}}), {{7, 8}, {0, 8}}, int64);
  EXPECT_FAILS(ValueError, "pad: 2 pairs of widths", pad(x, {{1, 1}, {1, 1}}));
  EXPECT_FAILS(OverflowError, "pad: 300", pad(x.astype(int8), 1, {.constant_values = {{300, 0}}}));
}

TEST_P(Compositions, Activations) {
  const Array x = asarray({{-2.0, -2.0}, {8.0, 8.0}});
  EXPECT_SAME(nn::relu6(x), {{0, 0}, {6, 6}}, float64);
  EXPECT_SAME(nn::leaky_relu(x, {.negative_slope = 2}), {{-4, -4}, {8, 8}}, float64);
  EXPECT_SAME(nn::softmax(x), {{0.5, 0.5}, {0.5, 0.5}}, float64);
  EXPECT_FAILS(AxisError, "softmax: axis 2", nn::softmax(x, {.axis = 2}));
}

TEST_P(Compositions, Distances) {
  const Array x = asarray({{0, 0}, {3, 4}});
  EXPECT_SAME(distance::cityblock(x, x[0], {.axis = 0}), {3, 4}, float64);
  EXPECT_SAME(distance::cdist(x, x), {{0, 5}, {5, 0}}, float64);
  EXPECT_SAME(distance::cdist(x, x, {.metric = distance::Metric::Dot}), {{0, 0}, {0, 25}}, float64);
}

TEST_P(Compositions, DiagonalsAndGrids) {
  EXPECT_SAME(diag(asarray({5}), {.k = 1}), {{0, 5}, {0, 0}}, int64);
  EXPECT_SAME(rot90(ramp({2, 2}), {.axes = {1, 0}}), {{2, 0}, {3, 1}}, int64);
  EXPECT_EQ(meshgrid({ramp(2), ramp(3)})[0].shape(), Shape(3, 2));
  EXPECT_SAME(diff(asarray({1, 2, 4}), {.prepend = asarray(0)}), {1, 1, 2}, int64);
}

TEST_P(Compositions, Statistics) {
  const Array x = asarray({1.0, not_a_number, 3.0});
  EXPECT_HOLDS(nanvar(x, {.correction = 1}), 2, float64);
  EXPECT_TRUE(allclose(x, x + 1e-9, {.equal_nan = true}));
  const auto [value, weight] = average_with_weight(asarray({1, 5}), {.weights = asarray({3, 1})});
  EXPECT_HOLDS(value, 2, float64);
  EXPECT_HOLDS(weight, 4, float64);
  EXPECT_FAILS(ZeroDivisionError, "average: ", average(x, {.weights = zeros(3)}));
}

TEST_P(Compositions, Contractions) {
  const Array x = ramp({2, 2});
  EXPECT_SAME(einsum("ij,jk->ki", {x, x}), {{2, 6}, {3, 11}}, int64);
  EXPECT_SAME(tensordot(x, x, 1, 0), {{2, 3}, {6, 11}}, int64);
  EXPECT_HOLDS(tensordot(x, x, {0, 1}, {1, 0}), 13, int64);
  EXPECT_HOLDS(tensordot(x, x), 14, int64);
}

TEST_P(Compositions, CovarianceAndGradient) {
  const Array x = asarray({1, 3, 5});
  EXPECT_SAME(cov(x, {.y = -x}), {{4, -4}, {-4, 4}}, float64);
  EXPECT_SAME(gradient(x)[0], {2, 2, 2}, float64);
  EXPECT_SAME(gradient(x, {0.5})[0], {4, 4, 4}, float64);
  EXPECT_SAME(gradient(x, {x}, {.edge_order = 2})[0], {1, 1, 1}, float64);
}

}  // namespace
}  // namespace strida::test
