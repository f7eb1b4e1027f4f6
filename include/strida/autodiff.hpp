// Reverse-mode gradients, with JAX's names.
//
//   const auto loss = [](const Array& w, const Array& x) { return sum(square(matmul(x, w))); };
//   const Array slope = grad(loss)(w, x);
//   const auto [value, slopes] = value_and_grad<0, 1>(loss)(w, x);
//
// What is differentiated is a *tree*: a floating-point Array, or any nest of vectors, arrays, ordered maps, pairs,
// tuples and optionals of them. Its gradient is a tree of the same type. The function runs once, as ordinary code, on
// copies of those arrays. It is called as const.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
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

/// The outputs of `forward(arguments)`, whose gradients go through the rule that it returns. For the innermost `grad`
/// that they depend on, `forward` gets the arguments as constants. Outer ones differentiate it, and the rule, as code.
STRIDA_API Arrays custom_vjp(const std::function<CustomStep(std::span<const Array>)>& forward,
                             std::span<const Array> arguments);

}  // namespace flat

namespace detail {

template <class T>
inline constexpr bool is_optional = false;
template <class T>
inline constexpr bool is_optional<std::optional<T>> = true;

template <class T>
concept TupleLike = requires { std::tuple_size<T>::value; };

/// Whether `for_each_array` finds all the arrays in a T, in an order that its keys decide, and a copy of it has arrays
/// of its own. With `Plain`, it may also have values that cannot hold an array, such as numbers and strings.
template <class T, bool Plain = false>
consteval bool is_tree() {
  if constexpr (std::same_as<T, Array>) {
    return true;
  } else if constexpr (std::is_reference_v<T> || requires { typename T::hasher; }) {
    return false;
  } else if constexpr (is_optional<T>) {
    return is_tree<typename T::value_type, Plain>();
  } else if constexpr (requires { typename T::mapped_type; }) {
    return is_tree<typename T::mapped_type, Plain>();
  } else if constexpr (std::ranges::view<T>) {
    return Plain && std::is_trivially_copyable_v<std::ranges::range_value_t<T>>;
  } else if constexpr (std::ranges::range<T>) {
    return is_tree<std::ranges::range_value_t<T>, Plain>();
  } else if constexpr (TupleLike<T>) {
    return []<std::size_t... Index>(std::index_sequence<Index...>) {
      return (is_tree<std::tuple_element_t<Index, T>, Plain>() && ...);
    }(std::make_index_sequence<std::tuple_size_v<T>>());
  } else {
    return Plain && std::is_trivially_copyable_v<T>;
  }
}

/// Anything that is not an array or a container of them, such as a map's key, is passed over.
template <class Tree, class Visit>
void for_each_array(Tree& tree, const Visit& visit) {
  using Bare = std::remove_const_t<Tree>;
  if constexpr (std::same_as<Bare, Array>) {
    visit(tree);
  } else if constexpr (is_optional<Bare>) {
    if (tree) for_each_array(*tree, visit);
  } else if constexpr (std::ranges::range<Bare>) {
    for (auto&& branch : tree) for_each_array(branch, visit);
  } else if constexpr (TupleLike<Bare>) {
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
  constexpr std::array<std::size_t, sizeof...(Chosen)> chosen = {Chosen...};
  std::size_t place = 0;
  while (place < chosen.size() && chosen[place] != Position) ++place;
  return place;
}();

template <std::size_t... Chosen>
constexpr bool are_distinct = [] {
  constexpr std::array<std::size_t, sizeof...(Chosen)> places = {place_among<Chosen, Chosen...>...};
  for (std::size_t place = 0; place < places.size(); ++place) {
    if (places[place] != place) return false;
  }
  return true;
}();

/// Calls `function` with the arguments at `Chosen` taken from `trees`, and forwards the others.
template <std::size_t... Chosen, class Function, class Trees, class Arguments, std::size_t... Positions>
auto call_replacing(const Function& function, Trees& trees, Arguments& arguments,
                    std::index_sequence<Positions...> /*positions*/) {
  const auto pick = [&]<std::size_t Position>(std::integral_constant<std::size_t, Position>) -> decltype(auto) {
    if constexpr (constexpr std::size_t place = place_among<Position, Chosen...>; place < sizeof...(Chosen)) {
      return std::get<place>(trees);
    } else {
      return std::forward<std::tuple_element_t<Position, Arguments>>(std::get<Position>(arguments));
    }
  };
  return function(pick(std::integral_constant<std::size_t, Positions>())...);
}

template <class T>
concept PairWithArrayFirst =
    TupleLike<T> && std::tuple_size_v<T> == 2 && std::same_as<std::tuple_element_t<0, T>, Array>;

}  // namespace detail

/// Says that a function returns a pair: the value to differentiate, and anything else.
inline constexpr struct HasAux {
} has_aux;

/// A function that gives the pair of `function`'s value, a real 0-d array, and its gradient by the arguments at
/// `Argnums`: one tree for one argument, or else a tuple. With `has_aux` the value is the pair that `function` returns.
template <std::size_t First = 0, std::size_t... Argnums, class Function, std::same_as<HasAux>... Aux>
auto value_and_grad(Function function, Aux... /*aux*/) {
  static_assert(detail::are_distinct<First, Argnums...>, "an argument is chosen twice");
  return [function = std::move(function)]<class... Arguments>(Arguments&&... arguments) {
    auto all = std::forward_as_tuple(std::forward<Arguments>(arguments)...);
    auto chosen = std::make_tuple(std::get<First>(all), std::get<Argnums>(all)...);
    using Trees = decltype(chosen);
    static_assert(detail::is_tree<Trees>(), "differentiate by an Array, or by containers that own nothing but Arrays");
    const auto call = [&](Trees trees) {
      return detail::call_replacing<First, Argnums...>(function, trees, all, std::index_sequence_for<Arguments...>());
    };
    using Value = decltype(call(chosen));
    static_assert(sizeof...(Aux) == 0 ? std::same_as<Value, Array> : detail::PairWithArrayFirst<Value>,
                  "return an Array, or with has_aux a pair of one and anything else");
    std::unique_ptr<Value> value;
    const auto run = [&](std::span<const Array> arrays) {
      value = std::make_unique<Value>(call(detail::with_arrays(chosen, arrays)));
      if constexpr (sizeof...(Aux) == 0) {
        return flat::Arrays{*value};
      } else {
        return flat::Arrays{std::get<0>(*value)};
      }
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
    auto result = both(std::forward<decltype(arguments)>(arguments)...);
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
  using Value = std::remove_cvref_t<std::invoke_result_t<const Function&, Trees&...>>;
  static_assert(detail::is_tree<std::tuple<Value, Trees...>>(),
                "pass and return Arrays, or containers that own nothing but Arrays");
  const std::tuple<Trees...> trees(arguments...);
  std::unique_ptr<Value> value;
  const auto run = [&](std::span<const Array> arrays) {
    auto copies = detail::with_arrays(trees, arrays);
    value = std::make_unique<Value>(std::apply(function, copies));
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
/// Arguments and residuals are trees, which may also have numbers, strings and other plain values.
template <class Forward, class Backward>
auto custom_vjp(Forward forward, Backward backward) {
  // A tape may outlive the function, and keeps the rule.
  auto shared_backward = std::make_shared<const Backward>(std::move(backward));
  return [forward = std::move(forward), shared_backward]<class... Trees>(const Trees&... arguments) {
    using Result = std::remove_cvref_t<std::invoke_result_t<const Forward&, Trees&...>>;
    static_assert(detail::is_tree<std::tuple<Result, Trees...>, true>(),
                  "pass and return Arrays, plain values, or containers that own them");
    const std::tuple<Trees...> trees(arguments...);
    std::shared_ptr<Result> structure;
    const auto run = [&](std::span<const Array> arrays) {
      auto copies = detail::with_arrays(trees, arrays);
      const Result result = std::apply(forward, copies);
      structure = std::make_shared<Result>(detail::with_arrays(result));
      const auto rule = [shared_backward, structure](std::span<const Array> residuals,
                                                     std::span<const Array> gradients) {
        return detail::arrays_of((*shared_backward)(detail::with_arrays(std::get<1>(*structure), residuals),
                                                    detail::with_arrays(std::get<0>(*structure), gradients)));
      };
      return flat::CustomStep{detail::arrays_of(std::get<0>(result)), detail::arrays_of(std::get<1>(result)), rule};
    };
    const flat::Arrays outputs = flat::custom_vjp(run, detail::arrays_of(trees));
    return detail::with_arrays(std::get<0>(*structure), outputs);
  };
}

}  // namespace strida
