// Operations as data: listed with their signatures, found by name, and run on arguments that are known at run time.
//
// The C interface is a thin layer over this. Results are deferred and fused as those of direct calls are.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "strida/api.hpp"
#include "strida/array.hpp"
#include "strida/options.hpp"
#include "strida/random.hpp"

namespace strida::executor {

/// An input or a parameter: nothing, which asks for the default, or an array, number, list, dtype or word.
class Value : public std::variant<std::monostate, Array, Scalar, Dims, DType, std::string_view> {
 public:
  Value() noexcept = default;
  Value(Array array) noexcept : variant(std::move(array)) {}
  Value(const Scalar& number) noexcept : variant(number) {}
  template <Element T>
  Value(T number) noexcept : variant(Scalar(number)) {}
  Value(Dims list) noexcept : variant(std::move(list)) {}
  Value(DType dtype) noexcept : variant(dtype) {}
  Value(std::string_view word) noexcept : variant(word) {}
  Value(const char* word) noexcept : variant(std::string_view(word)) {}
};

/// The values that an input or a parameter takes.
enum class Accepts : std::uint8_t {
  Array,
  /// An array or a number.
  Operand,
  Number,
  /// A bool, or the integer 0 or 1.
  Bool,
  Integer,
  /// Any number that is not complex.
  Real,
  /// A list of integers, or one integer.
  Integers,
  DType,
  /// One of the parameter's words, or its position among them.
  Word,
};

/// One input or parameter of an operation. A null character follows each text.
struct Parameter {
  std::string_view name;
  Accepts accepts = Accepts::Array;
  bool is_required = false;
  /// Absent if the parameter is required, or if no number stands for its default.
  std::optional<Scalar> default_value = std::nullopt;
  /// Separated by "|".
  std::string_view words = "";
};

/// What an operation does with a list of axes.
enum class AxesUse : std::uint8_t {
  None,
  /// An input of lower rank lies along these axes of the input of highest rank. Without them, inputs broadcast.
  Broadcast,
  /// It works along any set of axes.
  Set,
  /// It works along one axis.
  One,
};

/// The description of an operation. Those that `operations` lists live as long as the process.
struct Operation {
  /// Python's, without "strida.": "add", "nn.relu", "random.normal".
  std::string name;
  /// "elementwise", "reduction", "index_reduction", "statistic", "pair_reduction", "random", "creation" or "other".
  std::string family;
  /// One line, such as "var(x; axes; keepdims=false, correction=0, dtype=none)".
  std::string signature;
  std::string doc;
  std::vector<Parameter> inputs;
  std::vector<Parameter> parameters;
  AxesUse axes = AxesUse::None;
  /// Whether the last input may be given any number of times more.
  bool is_variadic = false;
  bool takes_generator = false;
  int result_count = 1;
};

/// Every operation, in the order of their names.
STRIDA_API std::span<const Operation> operations();
/// The operation with this name, or null.
STRIDA_API const Operation* find_operation(std::string_view name);

/// A parameter's value. With an empty name, its position says which parameter it is for.
struct NamedValue {
  std::string_view name;
  Value value;
};

/// All that one call is given.
struct Arguments {
  std::vector<Value> inputs = {};
  /// None, or for each result the array to write it to or `std::nullopt`. The result must cast to it within its kind.
  std::vector<std::optional<Array>> outputs = {};
  Axes axes = std::nullopt;
  std::vector<NamedValue> parameters = {};
  random::Generator* generator = nullptr;
  /// Where all the arrays are, and where new ones go. If absent, that of the arrays, or else the default one.
  std::optional<Device> device = std::nullopt;
};

/// Runs one of `operations()`, and gives each result, or the output that it was written to.
STRIDA_API std::vector<Array> execute(const Operation& operation, const Arguments& arguments);

}  // namespace strida::executor
