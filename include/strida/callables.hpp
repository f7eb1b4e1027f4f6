// Loops over CPU arrays with the caller's own function of elements. They run at the call, on several threads.
//
// The function's parameter types say which dtypes it takes, and arrays are cast to those within their kind. For a
// generic function, name the type: `map<float>(f, x)`. If it throws, the caller gets the exception.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

#include "strida/api.hpp"
#include "strida/array.hpp"
#include "strida/options.hpp"

namespace strida {

struct CallableReduceOptions {
  Axes axis = std::nullopt;
  bool keepdims = false;
  /// What each result starts from. An empty axis needs it.
  std::optional<Scalar> initial = std::nullopt;
};

namespace detail {

/// `count` elements of each input, with strides in elements, and the adjacent results.
struct MapRun {
  const void* const* inputs;
  const std::int64_t* strides;
  void* results;
  std::int64_t count;
};

STRIDA_API Array map_runs(std::span<const Operand> operands, std::span<const DType> dtypes, DType result,
                          const std::function<void(const MapRun&)>& run);

struct ReduceSteps {
  DType dtype;
  /// Sets `*total` to what at least one element combine to.
  std::function<void(void* total, const void* elements, std::int64_t stride, std::int64_t count)> fold;
  /// Combines each of `count` adjacent totals with one element.
  std::function<void(void* totals, const void* elements, std::int64_t stride, std::int64_t count)> update;
};

STRIDA_API Array reduce_runs(const Array& x, const CallableReduceOptions& options, const ReduceSteps& steps);

template <class Result, class... Parameters>
std::tuple<std::remove_cvref_t<Parameters>...> parameters_of(const std::function<Result(Parameters...)>&);

template <class T, class Ignored>
using Same = T;

/// A tuple of the element types that the function takes: `T` for each argument, or its own if `T` is void.
template <class T, class Function, class... Arguments>
struct ElementsOf {
  using Types = std::tuple<Same<T, Arguments>...>;
};
template <class Function, class... Arguments>
struct ElementsOf<void, Function, Arguments...> {
  using Types = decltype(parameters_of(std::function(std::declval<const Function&>())));
};

template <class Function>
concept HasOneSignature = requires(const Function& function) { std::function(function); };

template <class Types, class Function, std::size_t... I>
Array map_with(const Function& function, std::span<const Operand> operands, std::index_sequence<I...> /*indices*/) {
  using Result = std::remove_cvref_t<std::invoke_result_t<const Function&, std::tuple_element_t<I, Types>...>>;
  static_assert(Element<Result>, "map: the function must return a number");
  constexpr std::array dtypes = {dtype_of<std::tuple_element_t<I, Types>>...};
  return map_runs(operands, dtypes, dtype_of<Result>, [&](const MapRun& run) {
    const std::tuple inputs = {static_cast<const std::tuple_element_t<I, Types>*>(run.inputs[I])...};
    const std::array strides = {run.strides[I]...};
    const std::int64_t count = run.count;
    auto* const results = static_cast<Result*>(run.results);
    // The compiler can vectorise the first of these.
    if (((strides[I] == 1) && ...)) {
      for (std::int64_t k = 0; k < count; ++k) results[k] = function(std::get<I>(inputs)[k]...);
    } else {
      for (std::int64_t k = 0; k < count; ++k) results[k] = function(std::get<I>(inputs)[k * strides[I]]...);
    }
  });
}

}  // namespace detail

/// A new array with `function` of each element of the broadcast arrays and numbers, in the dtype that it returns.
template <class T = void, class Function, std::convertible_to<Operand>... Arguments>
  requires(sizeof...(Arguments) > 0 && (Element<T> || detail::HasOneSignature<Function>))
Array map(const Function& function, const Arguments&... arguments) {
  using Types = typename detail::ElementsOf<T, Function, Arguments...>::Types;
  static_assert(std::tuple_size_v<Types> == sizeof...(Arguments), "map: give one argument for each parameter");
  const std::array<Operand, sizeof...(Arguments)> operands = {Operand(arguments)...};
  return detail::map_with<Types>(function, operands, std::index_sequence_for<Arguments...>());
}

/// Combines the elements along any axes, in C order, with an associative `function` of two of them. They are grouped
/// pairwise, in a way that does not depend on the number of threads.
template <class T = void, class Function>
  requires(Element<T> || detail::HasOneSignature<Function>)
Array reduce(const Function& function, const Array& x, const CallableReduceOptions& options = {}) {
  using Types = typename detail::ElementsOf<T, Function, Array, Array>::Types;
  using Value = std::tuple_element_t<0, Types>;
  static_assert(std::same_as<Types, std::tuple<Value, Value>>, "reduce: the function takes two values of one type");
  const auto join = [&](const Value& a, const Value& b) { return static_cast<Value>(function(a, b)); };
  const auto fold = [&](void* result, const void* elements, std::int64_t stride, std::int64_t count) {
    const auto at = [&](std::int64_t k) { return static_cast<const Value*>(elements)[k * stride]; };
    const auto four = [&](std::int64_t k) { return join(join(at(k), at(k + 1)), join(at(k + 2), at(k + 3))); };
    Value total = at(0);
    std::int64_t k = 1;
    for (; k + 8 <= count; k += 8) total = join(total, join(four(k), four(k + 4)));
    for (; k < count; ++k) total = join(total, at(k));
    *static_cast<Value*>(result) = total;
  };
  const auto update = [&](void* results, const void* elements, std::int64_t stride, std::int64_t count) {
    auto* const totals = static_cast<Value*>(results);
    for (std::int64_t k = 0; k < count; ++k)
      totals[k] = join(totals[k], static_cast<const Value*>(elements)[k * stride]);
  };
  return detail::reduce_runs(x, options, {dtype_of<Value>, fold, update});
}

}  // namespace strida
