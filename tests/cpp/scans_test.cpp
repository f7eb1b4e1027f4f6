// The C++ spelling of scans, selection, histograms and packed bits. The Python tests compare them with NumPy.
#include <gtest/gtest.h>

#include <cmath>

#include "strida/strida.hpp"

namespace strida {
namespace {

using Integers = std::vector<std::int64_t>;

Integers integers(const Array& x) { return x.to_vector<std::int64_t>(); }

TEST(Scans, RunAlongAnAxis) {
  const Array x = asarray({{1, 2, 3}, {4, 5, 6}}, {.dtype = int8});
  EXPECT_EQ(cumsum(x).dtype(), int64);
  EXPECT_EQ(integers(cumsum(x)), (Integers{1, 3, 6, 10, 15, 21}));
  EXPECT_EQ(integers(cumprod(x, {.axis = 0})), (Integers{1, 2, 3, 4, 10, 18}));
  EXPECT_EQ(integers(cumulative_sum(x, {.axis = 1, .include_initial = true})), (Integers{0, 1, 3, 6, 0, 4, 9, 15}));
  EXPECT_EQ(integers(nancumsum(asarray({1.0, std::nan(""), 2.0}))), (Integers{1, 1, 3}));
  EXPECT_THROW(cumulative_prod(x), ValueError);
}

TEST(Scans, AccumulateAnyFunctionOfTwoOperands) {
  const Array x = asarray({100, 7, 300, 3});
  EXPECT_EQ(integers(accumulate(*find_ufunc("maximum"), x)), (Integers{100, 100, 300, 300}));
  EXPECT_EQ(integers(accumulate(*find_ufunc("subtract"), x)), (Integers{100, 93, -207, -210}));
  EXPECT_EQ(integers(accumulate(*find_ufunc("remainder"), x)), (Integers{100, 2, 2, 2}));
  EXPECT_THROW(accumulate(*find_ufunc("less"), x), TypeError);
  EXPECT_THROW(accumulate(*find_ufunc("sin"), x), ValueError);
}

TEST(Selection, FindsAndKeepsWhatIsNotZero) {
  const Array x = asarray({{0, 5, 0}, {7, 8, 0}});
  EXPECT_EQ(integers(flatnonzero(x)), (Integers{1, 3, 4}));
  EXPECT_EQ(integers(nonzero(x)[1]), (Integers{1, 0, 1}));
  EXPECT_EQ(integers(extract(x > 5, x)), (Integers{7, 8}));
  EXPECT_EQ(integers(compress(asarray({false, true}), x, {.axis = 1})), (Integers{5, 8}));
  EXPECT_EQ(integers(trim_zeros(x[0], {.front = false})), (Integers{0, 5}));
}

TEST(Histograms, TakeBinsByNumberEdgesOrRule) {
  const Array x = asarray({0, 1, 1, 4});
  EXPECT_EQ(integers(bincount(x, {.weights = x, .minlength = 6})), (Integers{0, 2, 0, 0, 4, 0}));
  const auto [counts, edges] = histogram(x, {.bins = 2, .range = BinRange(0, 8)});
  EXPECT_EQ(integers(counts), (Integers{3, 1}));
  EXPECT_EQ(integers(edges), (Integers{0, 4, 8}));
  EXPECT_EQ(integers(histogram(x, {.bins = asarray({0, 1, 4})}).counts), (Integers{1, 3}));
  EXPECT_EQ(integers(histogram_bin_edges(x, {.bins = BinEstimator::Sqrt})), (Integers{0, 2, 4}));
  EXPECT_EQ(histogram2d(x, x).counts.shape(), Shape(10, 10));
  EXPECT_EQ(integers(histogram2d(x, flip(x), {.bins = {2, asarray({0, 1, 4})}}).counts), (Integers{0, 3, 1, 0}));
}

TEST(Bits, PackAndUnpack) {
  const Array bytes = packbits(asarray({1, 0, 1}), {.bitorder = BitOrder::Little});
  EXPECT_EQ(integers(bytes), (Integers{5}));
  EXPECT_EQ(integers(unpackbits(bytes, {.count = -1})), (Integers{0, 0, 0, 0, 0, 1, 0}));
}

}  // namespace
}  // namespace strida
