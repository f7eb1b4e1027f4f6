// Makes Ruby methods from lambdas:
//
//   define("take", [](const Array& x, const Array& indices, std::optional<std::int64_t> axis) { return take(...); });
//
// Parameters and results have the types of conversion.hpp. Arguments that are left off the end are nil. The lambda
// captures nothing, may throw, and calls Ruby only through `protect`.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include "collection.hpp"
#include "conversion.hpp"
#include "guard.hpp"
#include "strida/error.hpp"

namespace strida::ruby {

/// `Strida::Native`.
VALUE native_module() noexcept;

/// Runs `work`, whose only ValueError is about shapes: Numo has an exception of its own for that.
template <class Work>
auto check_shapes(const Work& work) {
  try {
    return work();
  } catch (const ValueError& error) {
    throw RubyError("Strida::NArray::ShapeError", error.what());
  }
}

namespace detail {

template <class Lambda, class Result, class... Parameters>
VALUE invoke_as(Result (Lambda::* /*signature*/)(Parameters...) const, std::span<const VALUE> arguments) {
  if (arguments.size() > sizeof...(Parameters)) {
    throw RubyError("ArgumentError", "too many arguments: " + std::to_string(arguments.size()));
  }
  std::tuple<std::remove_cvref_t<Parameters>...> values;
  [[maybe_unused]] std::size_t next = 0;
  std::apply([&](auto&... value) { (load(next < arguments.size() ? arguments[next++] : Qnil, value), ...); }, values);
  if constexpr (std::is_void_v<Result>) {
    std::apply(Lambda{}, std::move(values));
    return Qnil;
  } else {
    const Result result = std::apply(Lambda{}, std::move(values));
    return protect([&] { return to_ruby(result); });
  }
}

template <class Lambda>
VALUE invoke(std::span<const VALUE> arguments) {
  return invoke_as(&Lambda::operator(), arguments);
}

template <class Lambda>
VALUE function_entry(int count, const VALUE* arguments, VALUE /*self*/) {
  relieve_memory_pressure();
  return guard(invoke<Lambda>, {arguments, static_cast<std::size_t>(count)});
}

template <class Lambda>
VALUE query_entry(VALUE self) {
  return guard(invoke<Lambda>, {&self, 1});
}

}  // namespace detail

/// Defines `Strida::Native.name`.
template <class Lambda>
void define(const char* name, Lambda /*body*/) {
  rb_define_singleton_method(native_module(), name, detail::function_entry<Lambda>, -1);
}

/// Defines an instance method without arguments, whose receiver the lambda takes.
template <class Lambda>
void define_query(VALUE owner, const char* name, Lambda /*body*/) {
  rb_define_method(owner, name, detail::query_entry<Lambda>, 0);
}

}  // namespace strida::ruby
