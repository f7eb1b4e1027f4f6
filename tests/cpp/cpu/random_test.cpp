// Philox, the ends of the distributions' ranges, and the vector kernels of every instruction set.
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <array>
#include <cmath>
#include <numeric>

#include "cpu/kernels.hpp"
#include "program/random_rules.hpp"

namespace strida::rules::random {
namespace {

constexpr Word ones = 0xFFFFFFFF;

std::array<Word, 4> words(const Block& block) { return {block.w0, block.w1, block.w2, block.w3}; }

// From the known-answer tests of its authors' Random123 library.
TEST(Philox, GivesThePublishedVectors) {
  EXPECT_EQ(words(philox({0, 0, 0, 0}, 0)), words({0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8}));
  EXPECT_EQ(words(philox({ones, ones, ones, ones}, ~0ULL)), words({0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD}));
  EXPECT_EQ(words(philox({0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344}, 0x299F31D0A4093822)),
            words({0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1}));
}

template <class T>
double radius(const Block& block) {
  return std::hypot(Normal<T>::standard(block, 0), Normal<T>::standard(block, 1));
}

TEST(Distributions, ExtremeBitsGiveFiniteValuesAndLongTails) {
  constexpr Block least = {0, 0, 0, 0};
  constexpr Block most = {ones, ones, ones, ones};
  EXPECT_NEAR(radius<float>(least), 7.63, 0.01);
  EXPECT_NEAR(radius<double>(least), 9.35, 0.01);
  EXPECT_LT(radius<float>(most), 1e-3);
  EXPECT_LT(radius<double>(most), 1e-7);
  EXPECT_NEAR(Exponential<float>::standard(least, 0), 43.67, 0.01);
  EXPECT_FALSE(std::signbit(Exponential<float>::standard(most, 0)));
  EXPECT_FALSE(std::signbit(Exponential<double>::standard(most, 0)));
  EXPECT_EQ(Uniform<float>::standard(most, 0), std::nextafter(1.0F, 0.0F));
  EXPECT_EQ(Uniform<double>::standard(most, 0), std::nextafter(1.0, 0.0));
}

template <class Distribution>
void check_kernel(const cpu::KernelTable& table, Primitive primitive) {
  using T = typename Distribution::Value;
  constexpr std::int64_t count = 1100;
  std::array<Wide, count> counters{};
  std::iota(counters.begin(), counters.end(), ~0ULL - 602);
  Wide key = 0xFEDCBA9876543210;
  T parameter = 3;
  std::array<T, count> results{};
  const auto row = [](auto* data) { return cpu::Rows{reinterpret_cast<std::byte*>(data), 0}; };
  table.primitives[primitive][dtype_of<T>].kernel(
      {{row(counters.data()), row(&key), row(&parameter)}, row(results.data()), 1, count, 6});
  for (std::size_t i = 0; i < count; ++i) ASSERT_EQ(results[i], draw<Distribution>(counters[i], key, parameter)) << i;
}

TEST(Distributions, EveryInstructionSetGivesTheSameBits) {
  for (std::int64_t targets = hwy::SupportedTargets(); targets != 0; targets &= targets - 1) {
    hwy::SetSupportedTargetsForTest(targets & -targets);
    const cpu::KernelTable table = cpu::make_kernel_table();
    check_kernel<Uniform<float>>(table, Primitive::RandomUniform);
    check_kernel<Normal<float>>(table, Primitive::RandomNormal);
    check_kernel<Normal<double>>(table, Primitive::RandomNormal);
    check_kernel<Exponential<double>>(table, Primitive::RandomExponential);
    check_kernel<Integer<Word>>(table, Primitive::RandomInteger);
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace strida::rules::random
