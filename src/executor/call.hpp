// The arguments of one call, checked against the operation's signature, with defaults in place of those left out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "executor/table.hpp"

namespace strida::executor {

/// Inputs are read by position and parameters by name, each only as what its row says that it accepts.
class Call {
 public:
  Call(const Operation& operation, const Body& body, const Arguments& arguments);

  std::string_view name() const { return operation_.name; }
  const Body& body() const { return body_; }
  Device device() const { return *device_; }
  random::Generator& generator() const { return *arguments_.generator; }
  /// The array that the first result goes to, or null.
  const Array* output() const;

  std::size_t input_count() const { return inputs_.size(); }
  const Array& array(std::size_t position) const;
  /// An array that may have been left out.
  std::optional<Array> optional_array(std::size_t position) const;
  Operand operand(std::size_t position) const;
  /// An operand as an array of `dtype`.
  Array converted(std::size_t position, DType dtype) const;

  const Axes& axes() const { return arguments_.axes; }
  Axes axes_or(const Axes& fallback) const { return axes().has_value() ? axes() : fallback; }
  /// For an operation that works along one axis.
  std::optional<std::int64_t> axis() const;

  const Scalar& number(std::string_view parameter) const;
  bool flag(std::string_view parameter) const;
  std::int64_t integer(std::string_view parameter) const;
  double real(std::string_view parameter) const;
  /// The enumerator at the position of the parameter's word.
  template <class Choice>
  Choice choice(std::string_view parameter) const {
    return static_cast<Choice>(integer(parameter));
  }
  bool keepdims() const { return flag("keepdims"); }

  // These are absent if the parameter was left out and has no default.
  std::optional<double> optional_real(std::string_view parameter) const;
  std::optional<Dims> integers(std::string_view parameter) const;
  std::optional<DType> dtype() const;

 private:
  void take_inputs();
  void take_parameters();
  void check_others();
  void note_device(const Array& array);
  void prepare_elementwise();
  const Value& value_of(std::string_view parameter) const;

  const Operation& operation_;
  const Body& body_;
  const Arguments& arguments_;
  std::optional<Device> device_;
  std::vector<Value> inputs_;
  std::vector<Value> parameters_;
};

}  // namespace strida::executor
