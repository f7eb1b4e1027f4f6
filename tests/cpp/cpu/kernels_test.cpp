// The kernels of every instruction set that this processor has.
#include "cpu/kernels.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <bit>
#include <cmath>
#include <complex>
#include <cstring>
#include <limits>
#include <random>
#include <vector>

#include "cpu/backend.hpp"
#include "program/scalar_rules.hpp"

namespace strida::cpu {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

std::vector<KernelTable> tables() {
  std::vector<KernelTable> result;
  for (std::int64_t targets = hwy::SupportedTargets(); targets != 0; targets &= targets - 1) {
    hwy::SetSupportedTargetsForTest(targets & -targets);
    result.push_back(make_kernel_table());
  }
  hwy::SetSupportedTargetsForTest(0);
  return result;
}

struct Elements {
  DType dtype;
  std::vector<std::byte> bytes;

  Elements(DType type, std::size_t count) : dtype(type), bytes(count * itemsize(type)) {}
  Rows from(std::size_t index) { return {&bytes[index * itemsize(dtype)], 0}; }
  Scalar operator[](std::size_t index) { return Scalar::from_bytes(dtype, from(index).data); }
};

// Ordinary and special values side by side, so that they share vectors.
Elements samples(DType dtype, std::size_t count, unsigned seed) {
  constexpr std::array special = {0.0,    -0.0,     1.0,       -1.0,         0.5,    2.0,           65.0,
                                  -90.0,  -200.0,   1e-40,     1e-310,       3e9,    1e19,          1e30,
                                  -1e300, infinity, -infinity, not_a_number, -128.0, -2147483648.0, 1.00048828125001};
  std::mt19937 random(seed);
  const auto draw = [&] {
    return random() % 3 == 0 ? special[random() % special.size()] : std::normal_distribution<double>(0, 4)(random);
  };
  Elements elements(dtype, count);
  for (std::size_t i = 0; i < count; ++i) {
    const double real = draw();
    const Scalar value = is_complex(dtype) ? Scalar(std::complex<double>(real, draw())) : Scalar(real);
    std::memcpy(elements.from(i).data, value.astype(dtype).data(), itemsize(dtype));
  }
  return elements;
}

// The same bits, except that any NaN is as good as another.
bool same(const Scalar& a, const Scalar& b) {
  if (!is_floating(a.dtype()) && !is_complex(a.dtype()))
    return std::memcmp(a.data(), b.data(), itemsize(a.dtype())) == 0;
  const auto same_part = [](double x, double y) {
    return (std::isnan(x) && std::isnan(y)) || std::bit_cast<std::uint64_t>(x) == std::bit_cast<std::uint64_t>(y);
  };
  const auto x = a.to<std::complex<double>>();
  const auto y = b.to<std::complex<double>>();
  return same_part(x.real(), y.real()) && same_part(x.imag(), y.imag());
}

void check_position_independence(Kernel kernel, Primitive primitive, DType dtype) {
  constexpr std::int64_t count = 203;
  const int arity = info(primitive).arity;
  std::array args = {samples(operand_dtype(primitive, 0, dtype), count, 1),
                     samples(operand_dtype(primitive, 1, dtype), count, 2), samples(dtype, count, 3)};
  Elements together(result_dtype(primitive, dtype), count);
  Elements alone(together.dtype, 1);
  for (unsigned repeated = 0; repeated + 1 < 1U << arity; ++repeated) {
    kernel({{args[0].from(0), args[1].from(0), args[2].from(0)}, together.from(0), 1, count, repeated});
    for (std::size_t i = 0; i < count; ++i) {
      const auto arg = [&](unsigned index) { return args[index].from(((repeated >> index) & 1U) != 0 ? 0 : i); };
      kernel({{arg(0), arg(1), arg(2)}, alone.from(0), 1, 1, 0});
      ASSERT_TRUE(same(together[i], alone[0])) << info(primitive).name << " of " << dtype << " at " << i;
    }
  }
}

TEST(Kernels, EveryPrimitiveGivesAnElementTheSameBitsWhereverItIs) {
  for (const KernelTable& table : tables()) {
    for (std::size_t index = 0; index < primitive_table.size(); ++index) {
      const auto primitive = static_cast<Primitive>(index);
      for (const DType dtype : all_dtypes) {
        if (!accepts(primitive, dtype) || (is_half(dtype) && primitive != Primitive::Where)) continue;
        const Kernel kernel = table.primitives[primitive][dtype].kernel;
        ASSERT_NE(kernel, nullptr) << info(primitive).name << " has no body for " << dtype;
        check_position_independence(kernel, primitive, dtype);
      }
    }
  }
}

TEST(Kernels, EveryCastAgreesWithScalars) {
  constexpr std::int64_t count = 1203;
  for (const KernelTable& table : tables()) {
    for (const DType from : all_dtypes) {
      Elements source = samples(from, count, 4);
      for (const DType to : all_dtypes) {
        Elements result(to, count);
        table.casts[from][to].kernel({{source.from(0)}, result.from(0), 1, count, 0});
        for (std::size_t i = 0; i < count; ++i) {
          ASSERT_TRUE(same(result[i], source[i].astype(to))) << from << " to " << to << ": " << source[i].to<double>();
        }
      }
    }
  }
}

TEST(Kernels, ExpTanhAndLogKeepTheirSpecialValues) {
  const auto check = [](Kernel kernel, DType dtype, double x, double expected) {
    Elements elements(dtype, 1);
    std::memcpy(elements.from(0).data, Scalar(x).astype(dtype).data(), itemsize(dtype));
    kernel({{elements.from(0)}, elements.from(0), 1, 1, 0});
    EXPECT_TRUE(same(elements[0], Scalar(expected).astype(dtype))) << dtype << " at " << x;
  };
  for (const KernelTable& table : tables()) {
    for (const DType dtype : {float32, float64}) {
      for (const double x : {-infinity, -1e9, -745.0, -0.0, 1e9, infinity, not_a_number}) {
        check(table.primitives[Primitive::Exp][dtype].kernel, dtype, x, std::exp(x));
        check(table.primitives[Primitive::Tanh][dtype].kernel, dtype, x, std::tanh(x));
      }
      for (const double x : {-infinity, -1.0, -0.0, 0.0, 1.0, infinity, not_a_number}) {
        check(table.primitives[Primitive::Log][dtype].kernel, dtype, x, std::log(x));
      }
    }
  }
}

// The greatest error over evenly spaced bit patterns of both signs, in units in the last place.
template <class T, class Pattern>
double worst_error(Kernel kernel, long double (*exact)(long double)) {
  using Limits = std::numeric_limits<T>;
  std::vector<T> x;
  const auto low = std::bit_cast<Pattern>(T{1e-9});
  const auto high = std::bit_cast<Pattern>(T{750});
  for (Pattern bits = low; bits < high; bits += (high - low) / 100003) {
    x.push_back(std::bit_cast<T>(bits));
    x.push_back(-std::bit_cast<T>(bits));
  }
  std::vector<T> y = x;
  const Rows results = {reinterpret_cast<std::byte*>(y.data()), 0};
  kernel({{results}, results, 1, std::ssize(y), 0});
  double worst = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const long double expected = exact(x[i]);
    const T rounded = std::abs(static_cast<T>(expected));
    if (y[i] == static_cast<T>(expected)) continue;
    const auto error =
        static_cast<double>(std::abs(y[i] - expected) / (std::nextafter(rounded, Limits::max()) - rounded));
    worst = std::isnan(error) ? infinity : std::max(worst, error);
  }
  return worst;
}

TEST(Kernels, ExpAndTanhAreWithinFourUnitsInTheLastPlace) {
  for (const KernelTable& table : tables()) {
    for (const auto& [primitive, exact] : {std::pair{Primitive::Exp, &expl}, std::pair{Primitive::Tanh, &tanhl}}) {
      EXPECT_LE((worst_error<float, std::uint32_t>(table.primitives[primitive][float32].kernel, exact)), 4);
      EXPECT_LE((worst_error<double, std::uint64_t>(table.primitives[primitive][float64].kernel, exact)), 4);
    }
  }
}

template <class T>
void check_division(const KernelTable& table) {
  using Limits = std::numeric_limits<T>;
  std::mt19937_64 random(5);
  std::vector<T> numbers = {0, 1, 2, 3, 7, 64, static_cast<T>(-1), static_cast<T>(-7), Limits::lowest(), Limits::max()};
  while (numbers.size() < 300) {
    const auto bits = static_cast<std::int64_t>(random()) >> (random() % 64);
    numbers.push_back(Limits::is_integer ? static_cast<T>(bits) : static_cast<T>(bits) / 10);
  }
  std::vector<T> results(numbers.size());
  const auto rows = [](T& first) { return Rows{reinterpret_cast<std::byte*>(&first), 0}; };
  const auto check = [&](Primitive primitive, T (*rule)(T, T)) {
    for (T& divisor : numbers) {
      table.primitives[primitive][dtype_of<T>].kernel({{rows(numbers[0]), rows(divisor)}, rows(results[0]), 1, 300, 2});
      for (std::size_t i = 0; i < numbers.size(); ++i) {
        ASSERT_TRUE(same(results[i], rule(numbers[i], divisor)))
            << info(primitive).name << +numbers[i] << ", " << +divisor;
      }
    }
  };
  check(Primitive::FloorDivide, rules::floor_divide<T>);
  check(Primitive::Remainder, rules::remainder<T>);
  check(Primitive::Fmod, rules::fmod<T>);
}

template <class... T>
void check_divisions(const KernelTable& table) {
  (check_division<T>(table), ...);
}

TEST(Kernels, DivisionByOneNumberFollowsTheRules) {
  for (const KernelTable& table : tables()) {
    check_divisions<std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t, std::uint16_t, std::uint32_t,
                    std::uint64_t, float, double>(table);
  }
}

TEST(SingleOperation, FillsWhenEveryArgumentIsRepeated) {
  const std::uint8_t two = 2;
  const std::uint8_t one = 1;
  std::vector<std::uint8_t> result(37);
  backend().run_single({.primitive = Primitive::BitwiseAnd,
                        .operand = bool_,
                        .result = bool_,
                        .args = {&two, &one},
                        .repeated = 3,
                        .output = result.data(),
                        .count = 37});
  EXPECT_EQ(result, std::vector<std::uint8_t>(37, 1));
}

}  // namespace
}  // namespace strida::cpu
