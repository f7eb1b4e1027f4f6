// The list of operations, and the call that runs one.
#include <algorithm>
#include <complex>
#include <memory>
#include <string_view>
#include <vector>

#include "handles.hpp"
#include "strida/executor.hpp"

namespace strida::c {
namespace {

using executor::Accepts;
using executor::AxesUse;
using executor::Operation;
using executor::Value;
using std::to_string;

// The C constants are fixed for good.
static_assert(static_cast<int>(AxesUse::Broadcast) == STRIDA_AXES_BROADCAST &&
              static_cast<int>(AxesUse::One) == STRIDA_AXES_ONE);
static_assert(static_cast<int>(Accepts::Array) + 1 == STRIDA_ACCEPTS_ARRAY &&
              static_cast<int>(Accepts::Word) + 1 == STRIDA_ACCEPTS_WORD);

const Operation& operation_with(strida_operation_id id) {
  const std::span<const Operation> all = executor::operations();
  if (id < 1 || id > std::ssize(all)) {
    refuse("no operation has the id " + to_string(id) + "; they run from 1 to " + to_string(all.size()),
           STRIDA_ERROR_NOT_FOUND);
  }
  return all[id - 1];
}

/// The operations whose name, without its module, is `name` or else starts it.
std::string near_misses(std::string_view name) {
  std::string found;
  for (const Operation& operation : executor::operations()) {
    const std::string_view last = std::string_view(operation.name).substr(operation.name.find('.') + 1);
    if (last == name || (last.size() > 2 && name.starts_with(last))) {
      found += (found.empty() ? "; try " : " or ") + operation.name;
    }
  }
  return found;
}

const Operation& operation_called(const char* name) {
  check_pointer(name, "name");
  if (const Operation* found = executor::find_operation(name)) return *found;
  refuse("no operation is called '" + std::string(name) + "'" + near_misses(name), STRIDA_ERROR_NOT_FOUND);
}

Value to_value(const strida_value& value) {
  if (value.reserved != 0) refuse("a value's reserved member is " + to_string(value.reserved) + ", and not 0");
  switch (value.kind) {
    case STRIDA_VALUE_NONE:
      return {};
    case STRIDA_VALUE_ARRAY:
      return checked(static_cast<const strida_array*>(value.pointer), "a value's array").array;
    case STRIDA_VALUE_BOOL:
      if (value.integer != 0 && value.integer != 1) refuse("a bool is 0 or 1, and not " + to_string(value.integer));
      return value.integer == 1;
    case STRIDA_VALUE_INTEGER:
      return value.integer;
    case STRIDA_VALUE_UNSIGNED:
      return static_cast<std::uint64_t>(value.integer);
    case STRIDA_VALUE_REAL:
      return value.real;
    case STRIDA_VALUE_COMPLEX:
      return std::complex(value.real, value.imaginary);
    case STRIDA_VALUE_INTEGERS:
      return to_dims(static_cast<const std::int64_t*>(value.pointer), value.integer, "a value's list");
    case STRIDA_VALUE_DTYPE:
      return to_dtype(value.integer);
    case STRIDA_VALUE_WORD:
      check_pointer(value.pointer, "a value's word");
      return static_cast<const char*>(value.pointer);
    default:
      refuse(to_string(value.kind) + " is not a kind of value");
  }
}

strida_value from_number(const Scalar& number) {
  if (number.dtype() == bool_) return strida_bool_value(number.to<int>());
  if (is_integer(number.dtype())) return strida_integer_value(number.to<std::int64_t>());
  return strida_real_value(number.to<double>());
}

/// Refuses a count that is too high before the list is read, since the list may well be shorter than it says.
template <class T>
std::span<T> at_most(std::size_t limit, T* first, std::int64_t count, const char* name, const Operation& operation) {
  const std::span<T> list = list_of(first, count, name);
  if (list.size() > limit) {
    refuse("got " + to_string(count) + " " + name + " for " + operation.signature, STRIDA_ERROR_TYPE);
  }
  return list;
}

executor::Arguments to_arguments(const strida_call& call, const Operation& operation, Device device) {
  executor::Arguments arguments = {.device = device};
  const std::size_t most_inputs = operation.is_variadic ? SIZE_MAX : operation.inputs.size();
  arguments.inputs.reserve(operation.inputs.size());
  for (const strida_value& input : at_most(most_inputs, call.inputs, call.input_count, "inputs", operation)) {
    if (input.name != nullptr) refuse("inputs go by position, but one is called '" + std::string(input.name) + "'");
    arguments.inputs.push_back(to_value(input));
  }
  for (const strida_array* output :
       at_most(operation.result_count, call.outputs, call.output_count, "outputs", operation)) {
    std::optional<Array>& destination = arguments.outputs.emplace_back();
    if (output != nullptr) destination = checked(output, "an output").array;
  }
  if (const Dims axes = to_dims(call.axes, call.axis_count, "axes"); call.axes != nullptr) arguments.axes = axes;
  for (const strida_value& parameter :
       at_most(operation.parameters.size(), call.parameters, call.parameter_count, "parameters", operation)) {
    arguments.parameters.push_back({parameter.name != nullptr ? parameter.name : "", to_value(parameter)});
  }
  if (call.generator != nullptr) arguments.generator = &checked(call.generator, "generator").generator;
  return arguments;
}

void execute(const strida_context* context, const strida_call& call, std::span<strida_array*> results) {
  if (call.name != nullptr && call.id != 0) refuse("the call has both a name and an id");
  if (call.name == nullptr && call.id == 0) refuse("the call has neither a name nor an id");
  const Operation& operation = call.name != nullptr ? operation_called(call.name) : operation_with(call.id);
  const Scope scope(context);
  const executor::Arguments arguments = to_arguments(call, operation, scope.device());
  const bool has_outputs = !arguments.outputs.empty() && std::ranges::all_of(arguments.outputs, [](const auto& output) {
    return output.has_value();
  });
  if (std::ssize(results) != operation.result_count && !(results.empty() && has_outputs)) {
    refuse("has room for " + to_string(results.size()) + " results, but " + operation.name + " gives " +
               to_string(operation.result_count),
           STRIDA_ERROR_TYPE);
  }
  // Made first, so that nothing fails once an output has been written.
  std::vector<std::unique_ptr<strida_array>> handles(results.size());
  for (auto& handle : handles) handle = std::make_unique<strida_array>(Array());
  std::vector<Array> arrays = executor::execute(operation, arguments);
  for (std::size_t i = 0; i < results.size(); ++i) {
    handles[i]->array = std::move(arrays[i]);
    results[i] = handles[i].release();
  }
}

strida_status describe_argument(const char* function, strida_operation_id id,
                                std::vector<executor::Parameter> Operation::* list, std::int64_t position,
                                strida_argument_info* info) {
  return guarded(function, [&] {
    const Operation& operation = operation_with(id);
    if (position < 0 || position >= std::ssize(operation.*list)) {
      refuse("position " + to_string(position) + " is out of range for " + operation.signature, STRIDA_ERROR_INDEX);
    }
    const executor::Parameter& parameter = (operation.*list)[position];
    // NOLINTBEGIN(bugprone-suspicious-stringview-data-usage): a null character follows a parameter's texts
    write_struct(info,
                 {.struct_size = 0,
                  .name = parameter.name.data(),
                  .words = parameter.words.data(),
                  .accepts = static_cast<strida_accepts>(parameter.accepts) + 1,
                  .is_required = parameter.is_required ? 1 : 0,
                  .default_value = parameter.default_value ? from_number(*parameter.default_value) : strida_value{}},
                 "info");
    // NOLINTEND(bugprone-suspicious-stringview-data-usage)
  });
}

}  // namespace
}  // namespace strida::c

using namespace strida;
using namespace strida::c;

strida_status strida_operation_count(int64_t* count) {
  return guarded(__func__, [&] { pointee(count, "count") = std::ssize(executor::operations()); });
}

strida_status strida_operation_find(const char* name, strida_operation_id* id) {
  return guarded(__func__, [&] {
    pointee(id, "id") = 0;
    *id = &operation_called(name) - executor::operations().data() + 1;
  });
}

strida_status strida_operation_describe(strida_operation_id id, strida_operation_info* info) {
  return guarded(__func__, [&] {
    const Operation& operation = operation_with(id);
    std::uint32_t flags = 0;
    if (operation.takes_generator) flags |= STRIDA_OPERATION_TAKES_GENERATOR;
    if (operation.is_variadic) flags |= STRIDA_OPERATION_VARIADIC;
    write_struct(info,
                 {.struct_size = 0,
                  .name = operation.name.c_str(),
                  .family = operation.family.c_str(),
                  .signature = operation.signature.c_str(),
                  .doc = operation.doc.c_str(),
                  .input_count = std::ssize(operation.inputs),
                  .parameter_count = std::ssize(operation.parameters),
                  .result_count = operation.result_count,
                  .axes = static_cast<strida_axes_use>(operation.axes),
                  .flags = flags},
                 "info");
  });
}

strida_status strida_operation_input(strida_operation_id id, int64_t position, strida_argument_info* info) {
  return describe_argument(__func__, id, &Operation::inputs, position, info);
}

strida_status strida_operation_parameter(strida_operation_id id, int64_t position, strida_argument_info* info) {
  return describe_argument(__func__, id, &Operation::parameters, position, info);
}

strida_status strida_execute(const strida_context* context, const strida_call* call, strida_array** results,
                             int64_t result_count) {
  return guarded(__func__, [&] {
    // No operation has this many results, so a larger count is not the length of any list.
    constexpr std::int64_t most_results = 16;
    if (result_count > most_results) refuse("no operation has " + std::to_string(result_count) + " results");
    const std::span<strida_array*> destinations = list_of(results, result_count, "results");
    try {
      execute(context, read_struct(call, "call"), destinations);
    } catch (...) {
      // Not done beforehand, since the caller may use one list for the outputs and the results.
      std::ranges::fill(destinations, nullptr);
      throw;
    }
  });
}
