// How sorting, sets and quantiles are spelled in C++. The Python tests compare their values with NumPy's in depth.
#include "support.hpp"

namespace strida::test {
namespace {

STRIDA_DEVICE_SUITE(Sorting);

TEST_P(Sorting, Sorts) {
  const Array x = asarray({{3.0, not_a_number, 1.0}, {2.0, 2.0, 5.0}});
  EXPECT_SAME(sort(x), {{1.0, 3.0, not_a_number}, {2.0, 2.0, 5.0}}, float64);
  EXPECT_SAME(argsort(x, {.descending = true}), {{0, 2, 1}, {2, 0, 1}}, int64);
  EXPECT_SAME(argsort(x, {.axis = std::nullopt}), {2, 3, 4, 0, 5, 1}, int64);
  EXPECT_SAME(lexsort({x[0], x[1]}), {0, 1, 2}, int64);
  EXPECT_SAME(sort(flip(ramp(large))), ramp(large));
  EXPECT_HOLDS(partition(flip(ramp(large)), 70)[70], 70, int64);
  EXPECT_HOLDS(argpartition(flip(ramp(large)), {0, -1})[-1], 0, int64);
  EXPECT_HOLDS(partition(ramp(large), 70, {.descending = true})[70], large - 71, int64);
  EXPECT_SAME(top_k(x, 1).values, {{3.0}, {5.0}}, float64);
  EXPECT_SAME(top_k(x[0], 3, {.mode = TopKMode::Smallest}).indices, {2, 0, 1}, int64);
  EXPECT_FAILS(ValueError, "partition: kth 3", partition(x, 3));
}

TEST_P(Sorting, Searches) {
  const Array x = asarray({1, 2, 2, 4});
  EXPECT_HOLDS(searchsorted(x, 2), 1, int64);
  EXPECT_SAME(searchsorted(x, x, {.side = Side::Right}), {1, 3, 3, 4}, int64);
  EXPECT_SAME(digitize(x, asarray({2, 3}), {.right = true}), {0, 0, 0, 2}, int64);
  EXPECT_SAME(interp(x, asarray({0, 2}), asarray({0, 10}), {.right = -1}), {5, 10, 10, -1}, float64);
}

TEST_P(Sorting, Sets) {
  const Array x = asarray({4, 1, 4, 2});
  const Array y = asarray({2, 3, 4});
  const auto [values, indices, inverse, counts] = unique_all(x);
  EXPECT_SAME(values, unique(x));
  EXPECT_SAME(indices, {1, 3, 0}, int64);
  EXPECT_SAME(inverse, {2, 0, 2, 1}, int64);
  EXPECT_SAME(counts, {1, 1, 2}, int64);
  EXPECT_SAME(unique_counts(x).counts, counts);
  EXPECT_SAME(unique_inverse(x).inverse_indices, inverse);
  EXPECT_SAME(isin(x, y, {.invert = true}), {false, true, false, false}, bool_);
  EXPECT_SAME(intersect1d_with_indices(x, y).second_indices, {0, 2}, int64);
  EXPECT_SAME(setxor1d(x, y), {1, 3}, int64);
}

TEST_P(Sorting, Quantiles) {
  const Array x = asarray({{1.0, 2.0, 6.0}, {4.0, not_a_number, 8.0}});
  EXPECT_SAME(median(x, {.axis = 1}), {2.0, not_a_number}, float64);
  EXPECT_HOLDS(nanmedian(x), 4.0, float64);
  EXPECT_SAME(quantile(x[0], asarray({0.25, 0.75})), {1.5, 4.0}, float64);
  EXPECT_SAME(nanpercentile(x, 75, {.axis = 1, .method = QuantileMethod::Lower}), {2.0, 4.0}, float64);
  EXPECT_FAILS(ValueError, "quantile: q must be from 0 to 1, but has 2", quantile(x, 2));
}

}  // namespace
}  // namespace strida::test
