// Index arrays and masks as C++ spells them. The Python tests compare their meaning with NumPy's.
#include "support.hpp"

namespace strida::test {
namespace {

STRIDA_DEVICE_SUITE(IndexArrays);

TEST_P(IndexArrays, Read) {
  const Array x = ramp({3, 4});
  const Array rows = asarray({2, 0});
  EXPECT_SAME(x(rows, 1), {9, 1}, int64);
  EXPECT_SAME(x(Slice{1}, rows), {{6, 4}, {10, 8}}, int64);
  EXPECT_SAME(x[x > 9], {10, 11}, int64);
  EXPECT_SAME(index(x, {rows, rows}), {10, 0}, int64);
  EXPECT_FAILS(IndexError, "index 3 is out of bounds for axis 0", x[rows + 1]);
}

TEST_P(IndexArrays, AssigningToATemporaryWrites) {
  const Array x = ramp(4);
  const Array y = ramp(4);
  x[asarray({0, 3})] = asarray({7, 8});
  x[x < 3] += 10;
  x(asarray(1)) *= 2;
  EXPECT_SAME(x, {7, 22, 12, 8}, int64);
  y[asarray({2, 1})] = x[x > 10] = -1;
  assign(y, {y == 3}, 5);
  EXPECT_SAME(x, {7, -1, -1, 8}, int64);
  EXPECT_SAME(y, {0, -1, -1, 5}, int64);
  EXPECT_FAILS(ValueError, "read-only", broadcast_to(x, 4)[asarray({0})] += 1);
  EXPECT_FAILS(ValueError, "(4,) into shape (1,)", x[asarray({0})] = y);
}

TEST_P(IndexArrays, AVariableIsACopy) {
  const Array x = ramp(4);
  auto picked = x[asarray({1, 2})];
  picked += 10;
  picked[0] = 0;
  picked[asarray({1})] += 1;
  EXPECT_SAME(picked, {0, 13}, int64);
  EXPECT_SAME(x, {0, 1, 2, 3}, int64);
}

TEST_P(IndexArrays, RebindingKeepsNoEarlierArray) {
  Array x = ramp(large);
  const Array order = flip(ramp(large));
  const auto before = stats().bytes_in_use;
  for (int i = 0; i < 5; ++i) x = x[order];
  EXPECT_EQ(stats().bytes_in_use, before);
  EXPECT_SAME(x, order);
}

TEST_P(IndexArrays, Functions) {
  const Array x = ramp({2, 3});
  const Array i = asarray({2, 2, 0});
  EXPECT_SAME(take(x, i + 2, {.axis = 1, .mode = IndexMode::Wrap}), {{1, 1, 2}, {4, 4, 5}}, int64);
  EXPECT_SAME(choose(i, {x, 0, -1}), {{-1, -1, 2}, {-1, -1, 5}}, int64);
  EXPECT_SAME(select({x < 1, x > 3}, {9, x}, -1), {{9, -1, -1}, {-1, 4, 5}}, int64);
  EXPECT_SAME(repeat(x[0], i), {0, 0, 1, 1}, int64);
  EXPECT_SAME(insert(x[0], i, 9), {9, 0, 1, 9, 9, 2}, int64);
  EXPECT_SAME(delete_(x, Slice{.step = 2}, {.axis = 1}), {{1}, {4}}, int64);
  EXPECT_SAME(ravel_multi_index(unravel_index(x, {3, 2}), {3, 2}), x);
  find_ufunc("add")->at(x, {1, i}, 10);
  find_ufunc("negative")->at(x, {whole, i});
  EXPECT_SAME(x, {{0, 1, 2}, {-13, 4, 25}}, int64);
}

}  // namespace
}  // namespace strida::test
