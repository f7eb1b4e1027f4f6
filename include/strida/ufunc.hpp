// The elementwise functions as data, for bindings and tests, and the promotion rule that they share.
#pragma once

#include <array>
#include <concepts>
#include <initializer_list>
#include <span>
#include <string_view>

#include "strida/api.hpp"
#include "strida/array.hpp"

namespace strida {

namespace detail {
struct UfuncRow;
}  // namespace detail

struct CallIntoOptions {
  /// Which conversions of the result to the dtype of `out` are allowed.
  Casting casting = Casting::SameKind;
};

/// One function of elementwise.hpp. Every Ufunc lives as long as the process.
class STRIDA_API Ufunc {
 public:
  constexpr explicit Ufunc(const detail::UfuncRow& row) noexcept : row_(&row) {}

  /// The function's name. A null character follows it.
  std::string_view name() const noexcept;
  /// One sentence that says what it computes. A null character follows it.
  std::string_view doc() const noexcept;
  /// The number of operands.
  int arity() const noexcept;

  /// Applies the function to `arity()` operands.
  Array call(std::span<const Operand> operands) const;
  /// Applies the function and writes the result to `out`, as NumPy's `out=` and in-place operators do.
  void call_into(const Array& out, std::span<const Operand> operands, const CallIntoOptions& options = {}) const;

  /// NumPy's `ufunc.at`: updates `x[indices]` in place, once for each time that an element is picked.
  void at(const Array& x, std::span<const Index> indices, Operand value) const;
  void at(const Array& x, std::initializer_list<Index> indices, Operand value) const {
    at(x, std::span<const Index>(indices), value);
  }
  /// The same for a function of one operand.
  void at(const Array& x, std::span<const Index> indices) const;
  void at(const Array& x, std::initializer_list<Index> indices) const { at(x, std::span<const Index>(indices)); }

  /// Applies the function: `(*find_ufunc("add"))(x, 1)`.
  template <std::convertible_to<Operand>... Operands>
  Array operator()(const Operands&... operands) const {
    return call(std::array<Operand, sizeof...(Operands)>{Operand(operands)...});
  }

 private:
  const detail::UfuncRow* row_;
};

/// Every elementwise function.
STRIDA_API std::span<const Ufunc> ufuncs() noexcept;
/// The elementwise function with this name, or null.
STRIDA_API const Ufunc* find_ufunc(std::string_view name) noexcept;

/// An argument of `result_type`: a dtype, an array or a number.
class DTypeLike {
 public:
  DTypeLike(DType dtype) noexcept : sample_(Scalar().astype(dtype)) {}
  DTypeLike(const Array& array) noexcept : DTypeLike(array.dtype()) {}
  DTypeLike(const Scalar& number) noexcept : sample_(number) {}
  DTypeLike(const Operand& operand) noexcept
      : sample_(operand.is_array() ? Scalar().astype(operand.array().dtype()) : operand.scalar()) {}
  template <Element T>
  DTypeLike(T number) noexcept : sample_(number) {}

  /// A number that promotes as the argument does.
  const Scalar& sample() const noexcept { return sample_; }

 private:
  Scalar sample_;
};

/// The dtype that one or more dtypes, arrays and numbers promote to.
STRIDA_API DType result_type(std::span<const DTypeLike> arguments);

template <std::convertible_to<DTypeLike>... Arguments>
DType result_type(const Arguments&... arguments) {
  return result_type(std::array<DTypeLike, sizeof...(Arguments)>{DTypeLike(arguments)...});
}

}  // namespace strida
