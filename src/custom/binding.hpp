// Matches the arguments of the caller's elementwise and reduction kernels to their parameters.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cuda/custom_arguments.hpp"
#include "strida/array.hpp"

namespace strida::custom {

/// Parses lists such as "T x, raw float32 table". `kind` is the class that messages name.
cuda::CustomDefinition define(std::string_view kind, std::string name, const std::string& in_params,
                              const std::string& out_params, std::string preamble, std::vector<std::string> options);

std::size_t input_count(const cuda::CustomDefinition& definition);

/// Takes `array`'s GPU as `device`. Throws if it is on the CPU, or `device` is another already.
void join_device(std::string_view name, const Array& array, std::optional<Device>& device);

/// `number` as `dtype`, which may round it, but not drop a fraction or an imaginary part, nor overflow an integer.
Scalar converted_number(std::string_view name, const Scalar& number, DType dtype, FunctionRef<std::string()> parameter);

/// One call. Its constructor checks the counts, the devices and the dtypes.
class Binding {
 public:
  Binding(const cuda::CustomDefinition& definition, std::span<const Operand> inputs, std::span<const Array> outputs);

  /// What the inputs that are not raw broadcast to, with such outputs or without. Nothing if there is no such array.
  std::optional<Shape> broadcast_shape(bool with_outputs) const;
  /// Makes the outputs, or checks those that were given. A raw one is made only if `makes_raw`.
  void prepare_outputs(const Shape& shape, bool makes_raw);
  /// Copies the inputs that a write could change before they are read. Unless `in_step`, that is any that overlaps.
  void separate_inputs(bool in_step);
  /// Copies large inputs that run across the output, since a transposing copy beats reading them element by element.
  void turn_crossing_inputs();

  void run(std::int64_t cost, FunctionRef<void(cuda::Context&, std::span<const cuda::CustomArgument>)> launch);

  std::vector<Array> take_outputs() { return std::move(outputs_); }

 private:
  const cuda::CustomParameter& output_parameter(std::size_t index) const;
  void choose_dtypes(std::span<const Operand> inputs);

  const cuda::CustomDefinition& definition_;
  Device device_;
  /// The inputs that are arrays, and the parameter of each.
  std::vector<Array> inputs_;
  std::vector<std::size_t> positions_;
  std::vector<Array> outputs_;
  bool outputs_were_given_;
  std::vector<cuda::CustomArgument> arguments_;
};

}  // namespace strida::custom
