// The C++ spelling of strida::random. The Python tests check the distributions.
#include "support.hpp"

namespace strida::test {
namespace {

STRIDA_DEVICE_SUITE(Random);

TEST_P(Random, TakesOptions) {
  random::Generator rng = random::default_rng(1);
  const Array noise = rng.normal(ramp(3), 0.5, {.size = {large, 3}, .dtype = float32});
  EXPECT_EQ(noise.shape(), Shape(large, 3));
  EXPECT_EQ(noise.dtype(), float32);
  EXPECT_TRUE(allclose(mean(noise, {.axis = 0}), ramp(3), {.atol = 0.05}));
  EXPECT_EQ(rng.random().ndim(), 0);
  EXPECT_HOLDS(max(rng.integers(1, 6, {.size = large, .dtype = int8, .endpoint = true})), 6, int8);
  EXPECT_SAME(sort(rng.choice(ramp(9), {.size = 9, .replace = false})), ramp(9));
  EXPECT_FAILS(ValueError, "poisson: lam must be", rng.poisson(-1));
}

TEST_P(Random, IsTheSameStreamAsInPython) {
  EXPECT_SAME(random::default_rng(42).integers(0, 1000, {.size = 3}), {890, 738, 768}, int64);
  const std::array<std::uint32_t, 2> words = {5, 1};
  EXPECT_EQ(random::Generator(words).state(), random::Generator((std::uint64_t{1} << 32) + 5).state());
}

TEST_P(Random, ACopyContinuesByItself) {
  random::Generator rng;
  random::Generator twin = rng;
  EXPECT_SAME(rng.standard_normal({.size = large}), twin.standard_normal({.size = large}));
  EXPECT_NE(rng.spawn(1)[0].state().key, rng.state().key);
}

}  // namespace
}  // namespace strida::test
