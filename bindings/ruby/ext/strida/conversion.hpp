// Ruby values as C++ arguments, and C++ results as Ruby values.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "guard.hpp"
#include "strida/array.hpp"
#include "strida/options.hpp"

namespace strida::ruby {

/// Any Ruby object, unconverted.
struct Object {
  VALUE value = Qnil;
};

/// A Ruby String whose encoding is binary.
struct Bytes {
  std::string text;
};

/// An array or a weak number.
class Value {
 public:
  Value() = default;
  explicit Value(Array array) : array_(std::move(array)) {}
  explicit Value(const Scalar& number) : number_(number) {}

  operator Operand() const noexcept { return array_ ? Operand(*array_) : Operand(number_); }

 private:
  std::optional<Array> array_;
  Scalar number_;
};

/// A Symbol that is never collected or moved, so that C++ may keep it. Call it only as the extension loads.
VALUE lasting_symbol(std::string_view name);
/// Defines `Strida::NativeArray`, whose frozen instances each hold an Array, and returns it.
VALUE define_array_class(VALUE strida_module);
/// The Array in a `Strida::NativeArray`, or null for any other object.
Array* find_array(VALUE object) noexcept;
/// A number as an element of `dtype`, by Numo's rules: integers wrap, and nil is NaN.
Scalar to_element(VALUE number, DType dtype);
[[noreturn]] void fail_to_convert(VALUE object, const char* expected);

// Each `load` converts one argument. It throws on failure, and never raises.

inline void load(VALUE object, Object& result) { result.value = object; }
inline void load(VALUE object, bool& result) { result = RTEST(object); }
void load(VALUE object, int& result);
void load(VALUE object, std::int64_t& result);
void load(VALUE object, std::uint64_t& result);
void load(VALUE object, double& result);
/// From a String or a Symbol.
void load(VALUE object, std::string& result);
void load(VALUE object, Scalar& result);
void load(VALUE object, Array& result);
void load(VALUE object, Value& result);
/// From a Symbol such as `:float32`.
void load(VALUE object, DType& result);
/// From a String such as `"cuda:0"`.
void load(VALUE object, Device& result);
/// From an Integer or an Array of them.
void load(VALUE object, Dims& result);
/// The same, or nil.
void load(VALUE object, Axes& result);
template <class T>
void load(VALUE object, std::optional<T>& result);
template <class T>
void load(VALUE object, std::vector<T>& result);

template <class T>
T from_ruby(VALUE object) {
  T result{};
  load(object, result);
  return result;
}

template <class T>
void load(VALUE object, std::optional<T>& result) {
  if (!NIL_P(object)) result = from_ruby<T>(object);
}

template <class T>
void load(VALUE object, std::vector<T>& result) {
  if (!RB_TYPE_P(object, T_ARRAY)) fail_to_convert(object, "an Array");
  for (long i = 0; i < RARRAY_LEN(object); ++i) result.push_back(from_ruby<T>(rb_ary_entry(object, i)));
}

// Each `to_ruby` converts one result. It may raise, and so belongs inside `protect`.

inline VALUE to_ruby(Object object) { return object.value; }
template <std::integral T>
VALUE to_ruby(T number) {
  if constexpr (std::same_as<T, bool>) {
    return number ? Qtrue : Qfalse;
  } else if constexpr (std::signed_integral<T>) {
    return LL2NUM(number);
  } else {
    return ULL2NUM(number);
  }
}
inline VALUE to_ruby(double number) { return DBL2NUM(number); }
VALUE to_ruby(const std::string& text);
VALUE to_ruby(const Bytes& bytes);
/// An Integer, a Float or a Complex. A bool element is 0 or 1.
VALUE to_ruby(const Scalar& number);
VALUE to_ruby(const Array& array);
VALUE to_ruby(DType dtype);
VALUE to_ruby(const Dims& dims);
template <class T>
VALUE to_ruby(const std::optional<T>& result);
template <class T>
VALUE to_ruby(const std::vector<T>& results);

template <class T>
VALUE to_ruby(const std::optional<T>& result) {
  return result ? to_ruby(*result) : Qnil;
}

template <class T>
VALUE to_ruby(const std::vector<T>& results) {
  const VALUE list = rb_ary_new_capa(static_cast<long>(results.size()));
  for (const T& result : results) rb_ary_push(list, to_ruby(result));
  return list;
}

}  // namespace strida::ruby
