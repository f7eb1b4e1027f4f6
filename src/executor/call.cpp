// Matches arguments to a signature.
#include "executor/call.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "executor/subarrays.hpp"
#include "ops/checks.hpp"
#include "ops/promotion.hpp"
#include "strida/conversion.hpp"
#include "strida/print.hpp"

namespace strida::executor {
namespace {

using std::get_if;

std::string describe(const Value& value) {
  if (const auto* array = get_if<Array>(&value)) return fmt::format("an array of shape {}", array->shape());
  if (const auto* number = get_if<Scalar>(&value)) return to_string(*number);
  if (const auto* list = get_if<Dims>(&value)) return to_string(*list);
  if (const auto* dtype = get_if<DType>(&value)) return fmt::format("the dtype {}", *dtype);
  if (const auto* text = get_if<std::string_view>(&value)) return fmt::format("'{}'", *text);
  return "nothing";
}

[[noreturn]] void refuse(std::string_view name, const Parameter& parameter, const Value& value) {
  constexpr std::array wanted = {"an array",      "an array or a number", "a number", "true or false", "an integer",
                                 "a real number", "a list of integers",   "a dtype",  "a word"};
  fail<TypeError>("{}: {} must be {}, but got {}", name, parameter.name,
                  wanted.at(static_cast<std::size_t>(parameter.accepts)), describe(value));
}

std::optional<std::int64_t> as_integer(std::string_view name, const Value& value) {
  const auto* number = get_if<Scalar>(&value);
  if (number == nullptr || !is_integer(number->dtype())) return std::nullopt;
  if (number->dtype() == uint64 && number->to<std::int64_t>() < 0) {
    fail<OverflowError>("{}: {} is out of range for int64", name, describe(value));
  }
  return number->to<std::int64_t>();
}

Value word_position(std::string_view name, const Parameter& parameter, const Value& value) {
  const std::vector<std::string_view> words = words_of(parameter);
  std::optional<std::int64_t> position = as_integer(name, value);
  if (const auto* text = get_if<std::string_view>(&value)) position = std::ranges::find(words, *text) - words.begin();
  if (!position) refuse(name, parameter, value);
  if (*position < 0 || *position >= std::ssize(words)) {
    fail<ValueError>("{}: {} must be one of {}, but got {}", name, parameter.name, parameter.words, describe(value));
  }
  return *position;
}

/// `value` in the one form that bodies read: a word as its position, and a lone integer of a list as a list.
Value conform(std::string_view name, const Parameter& parameter, const Value& value) {
  if (std::holds_alternative<std::monostate>(value)) {
    if (parameter.is_required) refuse(name, parameter, value);
    if (!parameter.default_value) return value;
    if (parameter.accepts == Accepts::Integers) return Dims(parameter.default_value->to<std::int64_t>());
    return *parameter.default_value;
  }
  const bool is_array = std::holds_alternative<Array>(value);
  const auto* number = get_if<Scalar>(&value);
  bool is_accepted = false;
  switch (parameter.accepts) {
    case Accepts::Array:
      is_accepted = is_array;
      break;
    case Accepts::Operand:
      is_accepted = is_array || number != nullptr;
      break;
    case Accepts::Number:
      is_accepted = number != nullptr;
      break;
    case Accepts::Bool:
      is_accepted = number != nullptr && ops::is_exact(number->dtype()) && number->to<std::uint64_t>() <= 1;
      break;
    case Accepts::Integer:
      is_accepted = as_integer(name, value).has_value();
      break;
    case Accepts::Real:
      is_accepted = number != nullptr && !is_complex(number->dtype());
      break;
    case Accepts::Integers:
      if (const auto integer = as_integer(name, value)) return Dims(*integer);
      is_accepted = std::holds_alternative<Dims>(value);
      break;
    case Accepts::DType:
      is_accepted = std::holds_alternative<DType>(value);
      break;
    case Accepts::Word:
      return word_position(name, parameter, value);
  }
  if (!is_accepted) refuse(name, parameter, value);
  return value;
}

std::size_t position_of(const Operation& operation, std::string_view parameter) {
  const auto found = std::ranges::find(operation.parameters, parameter, &Parameter::name);
  if (found == operation.parameters.end()) {
    fail<TypeError>("{}: no parameter is called '{}' in {}", operation.name, parameter, operation.signature);
  }
  return found - operation.parameters.begin();
}

}  // namespace

Call::Call(const Operation& operation, const Body& body, const Arguments& arguments)
    : operation_(operation), body_(body), arguments_(arguments), device_(arguments.device) {
  take_inputs();
  take_parameters();
  check_others();
  device_ = ops::device_or_default(device_);
  if (operation.family == forms::elementwise.family) prepare_elementwise();
}

void Call::note_device(const Array& array) {
  if (device_ && *device_ != array.device()) {
    fail<DeviceError>("{}: runs on {}, but got an array on {}", name(), *device_, array.device());
  }
  device_ = array.device();
}

void Call::take_inputs() {
  const std::vector<Parameter>& wanted = operation_.inputs;
  const std::vector<Value>& given = arguments_.inputs;
  const bool has_too_few = given.size() < wanted.size() && wanted[given.size()].is_required;
  if (has_too_few || (given.size() > wanted.size() && !operation_.is_variadic)) {
    fail<TypeError>("{}: got {} inputs for {}", name(), given.size(), operation_.signature);
  }
  const std::size_t count = std::max(given.size(), wanted.size());
  const Value nothing;
  inputs_.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    inputs_.push_back(conform(name(), wanted[std::min(i, wanted.size() - 1)], i < given.size() ? given[i] : nothing));
    if (const auto* input = get_if<Array>(&inputs_.back())) note_device(*input);
  }
}

void Call::take_parameters() {
  const std::vector<Parameter>& wanted = operation_.parameters;
  const std::vector<NamedValue>& given = arguments_.parameters;
  if (given.size() > wanted.size()) {
    fail<TypeError>("{}: got {} parameters for {}", name(), given.size(), operation_.signature);
  }
  std::vector<const Value*> matched(wanted.size());
  for (std::size_t i = 0; i < given.size(); ++i) {
    const std::size_t position = given[i].name.empty() ? i : position_of(operation_, given[i].name);
    if (matched[position] != nullptr) fail<TypeError>("{}: {} is given twice", name(), wanted[position].name);
    matched[position] = &given[i].value;
  }
  const Value nothing;
  parameters_.reserve(wanted.size());
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    parameters_.push_back(conform(name(), wanted[i], matched[i] != nullptr ? *matched[i] : nothing));
  }
}

void Call::check_others() {
  if (axes().has_value() && operation_.axes == AxesUse::None) {
    fail<TypeError>("{}: takes no axes, but got {}", name(), *axes());
  }
  if (axes().has_value() && operation_.axes == AxesUse::One && (*axes()).size() != 1) {
    fail<TypeError>("{}: takes one axis, but got {}", name(), *axes());
  }
  if (operation_.takes_generator != (arguments_.generator != nullptr)) {
    fail<TypeError>("{}: {} generator", name(), operation_.takes_generator ? "needs a" : "takes no");
  }
  if (!arguments_.outputs.empty() && std::ssize(arguments_.outputs) != operation_.result_count) {
    fail<TypeError>("{}: got {} outputs for {} results", name(), arguments_.outputs.size(), operation_.result_count);
  }
  for (const std::optional<Array>& destination : arguments_.outputs) {
    if (!destination) continue;
    note_device(*destination);
    ops::check_writable(name(), *destination);
  }
}

void Call::prepare_elementwise() {
  const Array* largest = nullptr;
  for (const Value& input : inputs_) {
    const auto* candidate = get_if<Array>(&input);
    if (candidate != nullptr && (largest == nullptr || candidate->ndim() > largest->ndim())) largest = candidate;
  }
  if (largest == nullptr) {
    // Numbers alone would give a result on the default device.
    inputs_[0] = asarray(operand(0), {.device = device_});
    largest = &array(0);
  }
  if (!axes().has_value()) return;
  const Shape shape = largest->shape();
  const Dims positions = ops::checked_axes(name(), *axes(), shape.size());
  bool is_used = positions.size() == shape.size() && std::ranges::is_sorted(positions);
  for (Value& input : inputs_) {
    auto* small = get_if<Array>(&input);
    if (small == nullptr || small->shape().size() == shape.size()) continue;
    if (small->ndim() == 0 && !positions.empty()) continue;
    *small = laid_along(name(), *small, shape, positions);
    is_used = true;
  }
  if (!is_used) {
    fail<ValueError>("{}: no input of lower rank can lie along axes {} of shape {}", name(), *axes(), shape);
  }
}

const Array* Call::output() const {
  return arguments_.outputs.empty() || !arguments_.outputs[0] ? nullptr : &*arguments_.outputs[0];
}

const Array& Call::array(std::size_t position) const { return std::get<Array>(inputs_[position]); }

std::optional<Array> Call::optional_array(std::size_t position) const {
  if (const auto* input = get_if<Array>(&inputs_[position])) return *input;
  return std::nullopt;
}

Operand Call::operand(std::size_t position) const {
  if (const auto* input = get_if<Array>(&inputs_[position])) return *input;
  return std::get<Scalar>(inputs_[position]);
}

Array Call::converted(std::size_t position, DType dtype) const {
  return asarray(operand(position), {.dtype = dtype, .device = device_});
}

std::optional<std::int64_t> Call::axis() const {
  return axes().has_value() ? std::optional((*axes())[0]) : std::nullopt;
}

const Value& Call::value_of(std::string_view parameter) const {
  return parameters_[position_of(operation_, parameter)];
}

const Scalar& Call::number(std::string_view parameter) const { return std::get<Scalar>(value_of(parameter)); }
bool Call::flag(std::string_view parameter) const { return number(parameter).to<bool>(); }
std::int64_t Call::integer(std::string_view parameter) const { return number(parameter).to<std::int64_t>(); }
double Call::real(std::string_view parameter) const { return number(parameter).to<double>(); }

std::optional<double> Call::optional_real(std::string_view parameter) const {
  if (const auto* given = get_if<Scalar>(&value_of(parameter))) return given->to<double>();
  return std::nullopt;
}

std::optional<Dims> Call::integers(std::string_view parameter) const {
  if (const auto* given = get_if<Dims>(&value_of(parameter))) return *given;
  return std::nullopt;
}

std::optional<DType> Call::dtype() const {
  if (const auto* given = get_if<DType>(&value_of("dtype"))) return *given;
  return std::nullopt;
}

}  // namespace strida::executor
