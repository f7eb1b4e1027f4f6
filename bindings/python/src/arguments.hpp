// Python objects as the library's arguments, and the library's values as Python objects.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "array_object.hpp"
#include "strida/conversion.hpp"

namespace strida::python {

/// The call whose arguments are being converted.
struct Call {
  /// The operation's name, which starts every message.
  const char* name;
  std::span<PyObject* const> arguments = {};

  /// Where lists and NumPy arrays go: with the first Strida array among the arguments, if there is one.
  std::optional<Device> device() const;
};

/// A Python number, which is weak, or a NumPy scalar, which is typed.
std::optional<Scalar> as_number(nb::handle object);
/// Also takes the value of a 0-d array.
Scalar to_scalar(const Call& call, nb::handle object);
std::int64_t to_integer(const Call& call, nb::handle object);
std::int64_t to_clamped_integer(const Call& call, nb::handle object);
/// One integer or a sequence of them.
Dims to_dims(const Call& call, nb::handle object);
std::string to_text(const Call& call, nb::handle object);
Device to_device(const Call& call, nb::handle object);
Order to_order(const Call& call, nb::handle object);
Casting to_casting(const Call& call, nb::handle object);

/// `asarray` for any object: an array of any library, a number, a buffer, or nested sequences of those.
Array to_array(const Call& call, nb::handle object, const AsarrayOptions& options);
/// The entries of a sequence, as arrays on one device.
std::vector<Array> to_arrays(const Call& call, nb::handle object);

/// Whether an operator should take this object, instead of answering NotImplemented.
bool is_operand(nb::handle object);

/// An array argument. A Strida array is not copied, since the planner reads meaning into the number of handles.
class ArrayArgument {
 public:
  ArrayArgument(const Call& call, nb::handle object) : array_(is_array(object) ? &unbox(object) : &converted_) {
    if (!is_array(object)) converted_ = to_array(call, object, {.device = call.device()});
  }
  ArrayArgument(const ArrayArgument&) = delete;
  ArrayArgument& operator=(const ArrayArgument&) = delete;

  operator const Array&() const noexcept { return *array_; }

 private:
  Array converted_;
  const Array* array_;
};

/// The operand for `object`. If that is a list or a foreign array, it refers to a copy that is left in `converted`.
inline Operand to_operand(const Call& call, nb::handle object, Array& converted) {
  if (is_array(object)) return unbox(object);
  if (PyFloat_CheckExact(object.ptr())) return PyFloat_AS_DOUBLE(object.ptr());
  if (const auto number = as_number(object)) return *number;
  converted = to_array(call, object, {.device = call.device()});
  return converted;
}

/// An argument that is an array or a number.
class OperandArgument {
 public:
  OperandArgument(const Call& call, nb::handle object) : operand_(to_operand(call, object, converted_)) {}
  OperandArgument(const OperandArgument&) = delete;
  OperandArgument& operator=(const OperandArgument&) = delete;

  operator Operand() const noexcept { return operand_; }

 private:
  Array converted_;
  Operand operand_;
};

/// A bool, int, float or complex.
nb::object to_python_number(const Scalar& number);
nb::tuple to_tuple(const Dims& dims);

}  // namespace strida::python
