// The C++ spelling of gradients. The rules are checked from Python.
#include <gtest/gtest.h>

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <strida/strida.hpp>
#include <string>
#include <unordered_map>
#include <vector>

namespace strida {
namespace {

using Values = std::vector<double>;

Array number(double value) { return full({}, value); }

TEST(Autodiff, GradientsOfAnyOrder) {
  const auto cube = [](const Array& x) { return x * x * x; };
  EXPECT_EQ(grad(cube)(number(2)).item<double>(), 12);
  EXPECT_EQ(grad(grad(grad(cube)))(number(2)).item<double>(), 6);
}

TEST(Autodiff, ChosenArgumentsAndAux) {
  const auto function = [](const Array& a, int scale, const Array& b) {
    return std::pair(sum(a * b * scale), std::string("aux"));
  };
  const Array a = arange(1.0, 3.0);
  const auto [value, gradients] = value_and_grad<2, 0>(function, has_aux)(a, 2, a + 2);
  EXPECT_EQ(value.first.item<double>(), 22);
  EXPECT_EQ(std::get<0>(gradients).to_vector<double>(), (Values{2, 4}));
  EXPECT_EQ(std::get<1>(gradients).to_vector<double>(), (Values{6, 8}));
  const auto [gradient, aux] = grad(function, has_aux)(a, 1, a);
  EXPECT_EQ(gradient.to_vector<double>(), (Values{1, 2}));
  EXPECT_EQ(aux, "aux");
}

TEST(Autodiff, Trees) {
  using Tree = std::map<std::string, std::vector<std::pair<Array, Array>>>;
  const Tree tree = {{"layers", {{number(2), number(3)}, {number(5), number(7)}}}};
  const Tree gradient = grad([](const Tree& nest) {
    const auto& layers = nest.at("layers");
    return layers[0].first * layers[1].second;
  })(tree);
  EXPECT_EQ(gradient.at("layers")[0].first.item<double>(), 7);
  EXPECT_EQ(gradient.at("layers")[0].second.item<double>(), 0);
  EXPECT_EQ(gradient.at("layers")[1].second.item<double>(), 2);
  EXPECT_EQ(tree.at("layers")[0].first.item<double>(), 2);
}

// A gradient of any of the last five would be the argument itself, overwrite the caller's arrays, or be out of order.
struct Model {
  Array weights;
};
static_assert(detail::is_tree<std::tuple<std::map<int, Array>, std::vector<std::optional<Array>>>>());
static_assert(detail::is_tree<std::tuple<Array, int, std::string, Shape>, true>());
static_assert(!detail::is_tree<double>());
static_assert(!detail::is_tree<Model, true>());
static_assert(!detail::is_tree<std::span<Array>, true>());
static_assert(!detail::is_tree<std::tuple<Array&>, true>());
static_assert(!detail::is_tree<std::unordered_map<int, Array>, true>());
static_assert(detail::are_distinct<2, 0, 1> && !detail::are_distinct<0, 1, 0>);

TEST(Autodiff, OptionalArrays) {
  using Tree = std::vector<std::optional<Array>>;
  const Tree gradient = grad([](const Tree& tree) { return square(tree[1].value()); })(Tree{std::nullopt, number(3)});
  EXPECT_FALSE(gradient[0]);
  EXPECT_EQ(gradient[1].value().item<double>(), 6);
}

TEST(Autodiff, ArgumentsOfEveryKind) {
  const auto slope = grad(
      [scale = std::make_unique<int>(2)](Array& x, std::unique_ptr<int> power, int& calls) {
        ++calls;
        x *= *scale;
        return std::pair(pow(x, *power), std::move(power));
      },
      has_aux);
  const Array x = number(3);
  int calls = 0;
  const auto [gradient, power] = slope(x, std::make_unique<int>(2), calls);
  EXPECT_EQ(gradient.item<double>(), 24);
  EXPECT_EQ(x.item<double>(), 3);
  EXPECT_EQ(std::pair(*power, calls), std::pair(2, 1));

  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): such a function is what is tested
  const auto itself = [](const Array& y) -> const Array& { return y; };
  EXPECT_EQ(grad(itself)(x).item<double>(), 1);
  EXPECT_EQ(std::get<0>(vjp(itself, x).second(x)).item<double>(), 3);
}

TEST(Autodiff, ARuleOutlivesItsFunction) {
  const auto [value, pullback] =
      vjp(custom_vjp([one = std::make_unique<int>(1)](const Array& x) { return std::pair(x * *one, x.item<double>()); },
                     [two = std::make_unique<int>(2)](double x, const Array& gradient) { return gradient * x * *two; }),
          number(3));
  EXPECT_EQ(std::get<0>(pullback(value)).item<double>(), 18);
}

TEST(Autodiff, Vjp) {
  const auto [value, pullback] =
      vjp([](const Array& a, const Array& b) { return std::pair(a * b, a); }, number(2), number(3));
  EXPECT_EQ(value.first.item<double>(), 6);
  const auto [by_a, by_b] = pullback({number(10), number(1)});
  EXPECT_EQ(by_a.item<double>(), 31);
  EXPECT_EQ(by_b.item<double>(), 20);
}

TEST(Autodiff, CustomVjp) {
  const auto rounded = custom_vjp([](const Array& x) { return std::pair(round(x), 2 * x); },
                                  [](const Array& residual, const Array& gradient) { return gradient * residual; });
  EXPECT_EQ(rounded(number(1.25)).item<double>(), 1);
  EXPECT_EQ(grad(rounded)(number(1.25)).item<double>(), 2.5);
  EXPECT_EQ(grad(grad(rounded))(number(1.25)).item<double>(), 2);
}

TEST(Autodiff, ValuesLeaveOnlyAsConstants) {
  EXPECT_THROW(grad([](const Array& x) { return x * x.item<double>(); })(number(3)), TypeError);
  const auto function = [](const Array& x) {
    EXPECT_TRUE(is_differentiated(x));
    return x > 0 ? x * stop_gradient(x).item<double>() : -x;
  };
  EXPECT_EQ(grad(function)(number(3)).item<double>(), 3);
}

}  // namespace
}  // namespace strida
