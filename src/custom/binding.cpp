// Arrays must have exactly their parameters' dtypes, and numbers are converted.
#include "custom/binding.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>

#include "core/identifiers.hpp"
#include "cuda/backend.hpp"
#include "engine/user_kernel.hpp"
#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "strida/indexing.hpp"
#include "strida/striding.hpp"

namespace strida::custom {
namespace {

using cuda::CustomParameter;

bool is_identifier(std::string_view name) {
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
         std::ranges::all_of(name, is_in_identifier);
}

std::optional<DType> dtype_named(std::string_view name) {
  // NumPy's other names, in which `float` is Python's.
  constexpr std::array<std::pair<std::string_view, DType>, 8> others = {{{"bool_", bool_},
                                                                         {"int", int64},
                                                                         {"intp", int64},
                                                                         {"half", float16},
                                                                         {"single", float32},
                                                                         {"float", float64},
                                                                         {"double", float64},
                                                                         {"complex", complex128}}};
  for (const DType dtype : all_dtypes) {
    if (to_string(dtype) == name) return dtype;
  }
  for (const auto& [other, dtype] : others) {
    if (other == name) return dtype;
  }
  return std::nullopt;
}

CustomParameter parse_parameter(std::string_view kind, const std::string& text, bool is_output) {
  std::vector<std::string> words;
  std::istringstream stream(text);
  for (std::string word; stream >> word;) words.push_back(word);
  const bool is_raw = words.size() == 3 && words[0] == "raw";
  if (words.size() != (is_raw ? 3 : 2) || !is_identifier(words.back())) {
    fail<ValueError>("{}: expected a parameter such as 'float32 x' or 'raw T y', but got '{}'", kind, text);
  }
  const std::string& type = words[words.size() - 2];
  if (words.back().starts_with('_')) {
    fail<ValueError>("{}: names that start with '_' are reserved, so '{}' cannot be a parameter", kind, words.back());
  }
  const bool is_placeholder = type.size() == 1 && std::isalpha(static_cast<unsigned char>(type[0])) != 0;
  const std::optional<DType> dtype = dtype_named(type);
  if (!dtype && !is_placeholder) {
    fail<TypeError>("{}: '{}' in '{}' is neither a dtype nor a one-letter placeholder", kind, type, text);
  }
  return {words.back(), dtype, is_placeholder ? type[0] : '\0', is_raw, is_output};
}

void parse_list(std::string_view kind, const std::string& list, bool are_outputs,
                std::vector<CustomParameter>& parsed) {
  if (list.find_first_not_of(" \t\r\n") == std::string::npos) return;
  std::istringstream stream(list);
  for (std::string text; std::getline(stream, text, ',');) {
    CustomParameter parameter = parse_parameter(kind, text, are_outputs);
    if (std::ranges::find(parsed, parameter.name, &CustomParameter::name) != parsed.end()) {
      fail<ValueError>("{}: two parameters are named '{}'", kind, parameter.name);
    }
    parsed.push_back(std::move(parameter));
  }
}

bool is_same_view(const Array& a, const Array& b) {
  const Layout& first = engine::layout(a);
  const Layout& second = engine::layout(b);
  return engine::same_storage(a, b) && itemsize(a.dtype()) == itemsize(b.dtype()) && first.offset == second.offset &&
         first.shape == second.shape && first.strides == second.strides;
}

/// The axis along which neighbours in memory lie, if it is long enough to matter.
std::optional<int> adjacent_axis_from_end(const Array& array) {
  for (int axis = 0; axis < array.ndim(); ++axis) {
    if (std::abs(array.strides()[axis]) == 1 && array.shape()[axis] >= 32) return array.ndim() - axis;
  }
  return std::nullopt;
}

}  // namespace

cuda::CustomDefinition define(std::string_view kind, std::string name, const std::string& in_params,
                              const std::string& out_params, std::string preamble, std::vector<std::string> options) {
  if (!is_identifier(name)) fail<ValueError>("{}: the name '{}' is not a C identifier", kind, name);
  std::vector<CustomParameter> parameters;
  parse_list(kind, in_params, false, parameters);
  parse_list(kind, out_params, true, parameters);
  return {std::move(name), std::move(parameters), std::move(preamble), std::move(options)};
}

std::size_t input_count(const cuda::CustomDefinition& definition) {
  return static_cast<std::size_t>(std::ranges::count(definition.parameters, false, &CustomParameter::is_output));
}

void join_device(std::string_view name, const Array& array, std::optional<Device>& device) {
  if (array.device().is_cpu()) {
    fail<DeviceError>("{}: a CUDA kernel got an array of shape {} on the CPU; move it with to_device", name,
                      array.shape());
  }
  if (device) ops::check_same_device(name, *device, array.device());
  device = array.device();
}

Scalar converted_number(std::string_view name, const Scalar& number, DType dtype,
                        FunctionRef<std::string()> parameter) {
  const bool has_fraction = is_floating(number.dtype()) && number.to<double>() != std::trunc(number.to<double>());
  if ((ops::is_exact(dtype) && has_fraction) || (is_complex(number.dtype()) && !is_complex(dtype))) {
    fail<TypeError>("{}: {} is {}, which would lose part of the {} number that it got", name, parameter(), dtype,
                    number.dtype());
  }
  if (number.is_weak() || !is_integer(dtype)) return ops::convert_element(name, number, dtype);
  // Only a weak number is checked for its range.
  if (is_signed_integer(number.dtype())) return ops::convert_element(name, number.to<std::int64_t>(), dtype);
  if (is_integer(number.dtype())) return ops::convert_element(name, number.to<std::uint64_t>(), dtype);
  return ops::convert_element(name, number.to<double>(), dtype);
}

Binding::Binding(const cuda::CustomDefinition& definition, std::span<const Operand> inputs,
                 std::span<const Array> outputs)
    : definition_(definition),
      outputs_(outputs.begin(), outputs.end()),
      outputs_were_given_(!outputs.empty()),
      arguments_(definition.parameters.size()) {
  const std::size_t nin = input_count(definition);
  const std::size_t nout = definition.parameters.size() - nin;
  if (inputs.size() != nin || (outputs_were_given_ && outputs.size() != nout)) {
    fail<TypeError>("{}: expected {} inputs, and {} outputs or none, but got {} and {}", definition.name, nin, nout,
                    inputs.size(), outputs.size());
  }
  inputs_.reserve(nin);
  positions_.reserve(nin);
  for (std::size_t i = 0; i < nin; ++i) {
    if (!inputs[i].is_array()) continue;
    inputs_.push_back(inputs[i].array());
    positions_.push_back(i);
  }
  std::optional<Device> device;
  for (const Array& input : inputs_) join_device(definition.name, input, device);
  for (const Array& output : outputs_) {
    join_device(definition.name, output, device);
    ops::check_writable(definition.name, output);
  }
  device_ = device ? *device : cuda::current_device();
  choose_dtypes(inputs);
}

const CustomParameter& Binding::output_parameter(std::size_t index) const {
  return definition_.parameters[input_count(definition_) + index];
}

void Binding::choose_dtypes(std::span<const Operand> inputs) {
  const std::vector<CustomParameter>& parameters = definition_.parameters;
  std::array<std::optional<DType>, 128> chosen{};
  const auto wanted_by = [&](const CustomParameter& parameter) {
    return parameter.dtype ? parameter.dtype : chosen[static_cast<std::size_t>(parameter.placeholder)];
  };
  const auto match = [&](const CustomParameter& parameter, DType dtype) {
    const std::optional<DType> wanted = wanted_by(parameter);
    if (!wanted) chosen[static_cast<std::size_t>(parameter.placeholder)] = dtype;
    if (!wanted || wanted == dtype) return;
    fail<TypeError>(
        "{}: '{}' must be {}{}, but is {}; convert it with astype", definition_.name, parameter.name, *wanted,
        parameter.dtype ? "" : fmt::format(" like the other arrays of type {}", parameter.placeholder), dtype);
  };
  for (std::size_t i = 0; i < outputs_.size(); ++i) match(output_parameter(i), outputs_[i].dtype());
  for (std::size_t i = 0; i < inputs_.size(); ++i) match(parameters[positions_[i]], inputs_[i].dtype());

  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (!wanted_by(parameters[i])) {
      // No array has this placeholder, so its numbers decide.
      std::vector<Operand> numbers;
      for (std::size_t other = 0; other < inputs.size(); ++other) {
        if (parameters[other].placeholder == parameters[i].placeholder) numbers.push_back(inputs[other]);
      }
      if (numbers.empty()) {
        fail<TypeError>("{}: no input has the type {} of '{}', so the outputs must be given", definition_.name,
                        parameters[i].placeholder, parameters[i].name);
      }
      match(parameters[i], ops::common_dtype(numbers));
    }
    arguments_[i].dtype = *wanted_by(parameters[i]);
    if (i >= inputs.size() || inputs[i].is_array()) continue;
    arguments_[i].number = converted_number(definition_.name, inputs[i].scalar(), arguments_[i].dtype,
                                            [&] { return "'" + parameters[i].name + "'"; });
  }
}

std::optional<Shape> Binding::broadcast_shape(bool with_outputs) const {
  std::optional<Shape> shape;
  const auto add = [&](const CustomParameter& parameter, const Array& array) {
    if (parameter.is_raw) return;
    if (!shape) shape = array.shape();
    if (ops::broadcast_with(*shape, array.shape())) return;
    fail<ValueError>("{}: '{}' has shape {}, which does not broadcast with {}", definition_.name, parameter.name,
                     array.shape(), *shape);
  };
  for (std::size_t i = 0; i < inputs_.size(); ++i) add(definition_.parameters[positions_[i]], inputs_[i]);
  for (std::size_t i = 0; with_outputs && i < outputs_.size(); ++i) add(output_parameter(i), outputs_[i]);
  if (shape) ops::check_shape(definition_.name, *shape, bool_);
  return shape;
}

void Binding::prepare_outputs(const Shape& shape, bool makes_raw) {
  const std::size_t nin = input_count(definition_);
  for (std::size_t i = 0; nin + i < arguments_.size(); ++i) {
    const CustomParameter& parameter = output_parameter(i);
    if (!outputs_were_given_) {
      if (parameter.is_raw && !makes_raw) {
        fail<ValueError>("{}: '{}' is raw, so its shape is unknown and the outputs must be given", definition_.name,
                         parameter.name);
      }
      ops::check_shape(definition_.name, shape, arguments_[nin + i].dtype);
      outputs_.push_back(engine::allocate(shape, c_strides(shape), arguments_[nin + i].dtype, device_));
      continue;
    }
    if (!parameter.is_raw && outputs_[i].shape() != shape) {
      fail<ValueError>("{}: the output '{}' has shape {}, but the result has shape {}", definition_.name,
                       parameter.name, outputs_[i].shape(), shape);
    }
    for (std::size_t other = 0; other < i; ++other) {
      if ((parameter.is_raw && output_parameter(other).is_raw) || !shares_memory(outputs_[other], outputs_[i]))
        continue;
      fail<ValueError>("{}: the outputs '{}' and '{}' share memory", definition_.name, output_parameter(other).name,
                       parameter.name);
    }
  }
}

void Binding::separate_inputs(bool in_step) {
  for (std::size_t i = 0; outputs_were_given_ && i < inputs_.size(); ++i) {
    const bool is_raw = definition_.parameters[positions_[i]].is_raw;
    for (std::size_t output = 0; output < outputs_.size(); ++output) {
      if (!may_share_memory(inputs_[i], outputs_[output])) continue;
      // Code that indexes one array under two raw names means to see its own writes.
      const bool is_alike = is_raw == output_parameter(output).is_raw && (is_raw || in_step);
      if (!is_alike || !is_same_view(inputs_[i], outputs_[output])) inputs_[i] = inputs_[i].copy();
    }
  }
}

void Binding::turn_crossing_inputs() {
  constexpr std::int64_t large = 1 << 20;
  if (outputs_.empty() || output_parameter(0).is_raw || adjacent_axis_from_end(outputs_[0]) != 1) return;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const Array& input = inputs_[i];
    if (definition_.parameters[positions_[i]].is_raw || input.size() < large || input.shape().back() == 1) continue;
    const bool crosses = adjacent_axis_from_end(input).value_or(1) != 1 && std::abs(input.strides().back()) > 1;
    if (crosses && distinct_count(input.shape(), input.strides()) == input.size()) inputs_[i] = ops::in_c_order(input);
  }
}

void Binding::run(std::int64_t cost, FunctionRef<void(cuda::Context&, std::span<const cuda::CustomArgument>)> launch) {
  // The engine takes the GPU from an array, and a kernel may have none.
  if (inputs_.empty() && outputs_.empty()) inputs_.push_back(engine::allocate({}, {}, bool_, device_));
  const auto body = [&](Backend& backend, std::span<const void* const> inputs, std::span<void* const> outputs) {
    const auto place = [&](std::size_t position, const Array& array, const void* data) {
      arguments_[position].layout = &engine::layout(array);
      arguments_[position].data = data;
    };
    for (std::size_t i = 0; i < positions_.size(); ++i) place(positions_[i], inputs_[i], inputs[i]);
    for (std::size_t i = 0; i < outputs_.size(); ++i)
      place(arguments_.size() - outputs_.size() + i, outputs_[i], outputs[i]);
    launch(cuda::context_of(backend), arguments_);
  };
  engine::run_kernel_on(definition_.name, inputs_, outputs_, cost, body);
}

}  // namespace strida::custom
