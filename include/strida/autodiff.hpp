// Reverse-mode gradients, with JAX's names.
//
//   const auto loss = [](const Array& w, const Array& x) { return sum(square(matmul(x, w))); };
//   const Array slope = grad(loss)(w, x);
//   const auto [value, slopes] = value_and_grad<0, 1>(loss)(w, x);
//
// What is differentiated is a *tree*: a floating-point Array, or any nest of vectors, arrays, maps, pairs and tuples of
// them. Its gradient is a tree of the same type. The function runs once, as ordinary code, on copies of those arrays.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <ranges>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "strida/api.hpp"
#include "strida/array.hpp"

namespace strida {

/// The same values, as a constant: no gradient flows back through the result.
STRIDA_API Array stop_gradient(const Array& x);
/// Whether `x` depends on the arguments of a function that is being differentiated now. Its values then cannot be
/// copied to the host or exported, except through `stop_gradient`.
STRIDA_API bool is_differentiated(const Array& x);

/// Gradients of functions of plain lists of arrays, for front ends that take their own containers apart.
namespace flat {

using Arrays = std::vector<Array>;
using Function = std::function<Arrays(std::span<const Array>)>;

struct Linearization {
  Arrays outputs;
  /// Turns a gradient for each output into one for each argument, any number of times.
  Function pullback;
};

STRIDA_API Linearization vjp(const Function& function, std::span<const Array> arguments);
/// `function` gives one real 0-d array, and then any others. The result has those, and each argument's gradient.
STRIDA_API std::pair<Arrays, Arrays> value_and_grad(const Function& function, std::span<const Array> arguments);

/// One run of a function that has its own gradient rule.
struct CustomStep {
  Arrays outputs;
  /// What `backward` needs. It must capture no array itself, or a later write or a second derivative would miss it.
  Arrays residuals;
  /// Gives a gradient for each argument.
  std::function<Arrays(std::span<const Array> residuals, std::span<const Array> gradients)> backward;
};

/// The outputs of `forward(arguments)`, whose gradients go through the rule that it returns.
STRIDA_API Arrays custom_vjp(const std::function<CustomStep(std::span<const Array>)>& forward,
                             std::span<const Array> arguments);

}  // namespace flat

namespace detail {

/// Anything that is not an array or a container of them, such as a map's key, is passed over.
template <class Tree, class Visit>
void for_each_array(Tree& tree, const Visit& visit) {
  using Plain = std::remove_const_t<Tree>;
  if constexpr (std::same_as<Plain, Array>) {
    visit(tree);
  } else if constexpr (std::ranges::range<Plain>) {
    for (auto&& branch : tree) for_each_array(branch, visit);
  } else if constexpr (requires { std::tuple_size<Plain>::value; }) {
    std::apply([&](auto&... branches) { (for_each_array(branches, visit), ...); }, tree);
  }
}

template <class Tree>
flat::Arrays arrays_of(const Tree& tree) {
  flat::Arrays arrays;
  for_each_array(tree, [&](const Array& array) { arrays.push_back(array); });
  return arrays;
}

/// `tree` with these arrays in place of its own, or with empty ones if there are none.
template <class Tree>
Tree with_arrays(Tree tree, std::span<const Array> arrays = {}) {
  std::size_t next = 0;
  for_each_array(tree, [&](Array& array) { array = arrays.empty() ? Array() : arrays[next++]; });
  return tree;
}

template <std::size_t Position, std::size_t... Chosen>
constexpr std::size_t place_among = [] {
  std::size_t place = 0;
  static_cast<void>(((Chosen != Position && ++place > 0) && ...));
  return place;
}();

/// Calls `function` with the arguments at `Chosen` taken from `trees`.
template <std::size_t... Chosen, class Function, class Trees, class Arguments, std::size_t... Positions>
auto call_replacing(const Function& function, Trees& trees, const Arguments& arguments,
                    std::index_sequence<Positions...> /*positions*/) {
  const auto pick = [&]<std::size_t Position>(std::integral_constant<std::size_t, Position>) -> decltype(auto) {
    if constexpr (constexpr std::size_t place = place_among<Position, Chosen...>; place < sizeof...(Chosen)) {
      return std::get<place>(trees);
    } else {
      return std::get<Position>(arguments);
    }
  };
  return function(pick(std::integral_constant<std::size_t, Positions>())...);
}

}  // namespace detail

/// Says that a function returns a pair: the value to differentiate, and anything else.
inline constexpr struct HasAux {
} has_aux;

/// A function that gives the pair of `function`'s value, a real 0-d array, and its gradient by the arguments at
/// `Argnums`: one tree for one argument, or else a tuple. With `has_aux` the value is the pair that `function` returns.
template <std::size_t First = 0, std::size_t... Argnums, class Function, std::same_as<HasAux>... Aux>
auto value_and_grad(Function function, Aux... /*aux*/) {
  return [function]<class... Arguments>(Arguments&&... arguments) {
    const std::tuple<Arguments&...> all(arguments...);
    const auto chosen = std::make_tuple(std::get<First>(all), std::get<Argnums>(all)...);
    using Value = std::invoke_result_t<const Function&, Arguments&...>;
    static_assert(std::same_as<Value, Array> == (sizeof...(Aux) == 0), "return an Array, or with has_aux a pair");
    std::unique_ptr<Value> value;
    const auto run = [&](std::span<const Array> arrays) {
      auto trees = detail::with_arrays(chosen, arrays);
      value = std::make_unique<Value>(
          detail::call_replacing<First, Argnums...>(function, trees, all, std::index_sequence_for<Arguments...>()));
      return detail::arrays_of(*value);
    };
    auto gradients = detail::with_arrays(chosen, flat::value_and_grad(run, detail::arrays_of(chosen)).second);
    if constexpr (sizeof...(Argnums) == 0) {
      return std::pair(std::move(*value), std::get<0>(std::move(gradients)));
    } else {
      return std::pair(std::move(*value), std::move(gradients));
    }
  };
}

/// The same without the value. With `has_aux` it gives the pair of the gradient and the rest.
template <std::size_t First = 0, std::size_t... Argnums, class Function, std::same_as<HasAux>... Aux>
auto grad(Function function, Aux... aux) {
  return [both = value_and_grad<First, Argnums...>(std::move(function), aux...)](auto&&... arguments) {
    auto result = both(arguments...);
    if constexpr (sizeof...(Aux) == 0) {
      return std::move(result.second);
    } else {
      return std::pair(std::move(result.second), std::get<1>(std::move(result.first)));
    }
  };
}

/// The pair of the tree `function(arguments...)`, and a function from its gradient to the tuple of the arguments'.
template <class Function, class... Trees>
auto vjp(const Function& function, const Trees&... arguments) {
  using Value = std::invoke_result_t<const Function&, const Trees&...>;
  const std::tuple<Trees...> trees(arguments...);
  std::unique_ptr<Value> value;
  const auto run = [&](std::span<const Array> arrays) {
    value = std::make_unique<Value>(std::apply(function, detail::with_arrays(trees, arrays)));
    return detail::arrays_of(*value);
  };
  auto pullback = [backward = flat::vjp(run, detail::arrays_of(trees)).pullback,
                   structure = detail::with_arrays(trees)](const Value& gradient) {
    return detail::with_arrays(structure, backward(detail::arrays_of(gradient)));
  };
  return std::pair(std::move(*value), std::move(pullback));
}

/// A function with its own gradient rule. `forward(arguments...)` gives the pair of its value and any residuals, and
/// `backward(residuals, gradient)` gives the arguments' gradients: a tree with one array for each of theirs.
template <class Forward, class Backward>
auto custom_vjp(Forward forward, Backward backward) {
  return [forward, backward]<class... Trees>(const Trees&... arguments) {
    using Result = std::invoke_result_t<const Forward&, const Trees&...>;
    const std::tuple<Trees...> trees(arguments...);
    std::shared_ptr<Result> structure;
    const auto run = [&](std::span<const Array> arrays) {
      const Result result = std::apply(forward, detail::with_arrays(trees, arrays));
      structure = std::make_shared<Result>(detail::with_arrays(result));
      const auto rule = [backward, structure](std::span<const Array> residuals, std::span<const Array> gradients) {
        return detail::arrays_of(backward(detail::with_arrays(std::get<1>(*structure), residuals),
                                          detail::with_arrays(std::get<0>(*structure), gradients)));
      };
      return flat::CustomStep{detail::arrays_of(std::get<0>(result)), detail::arrays_of(std::get<1>(result)), rule};
    };
    const flat::Arrays outputs = flat::custom_vjp(run, detail::arrays_of(trees));
    return detail::with_arrays(std::get<0>(*structure), outputs);
  };
}

}  // namespace strida
