// A call of a ufunc with NumPy's keywords: `out`, `where`, `dtype`, `casting` and `order`.
#include <algorithm>
#include <vector>

#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/masking.hpp"
#include "strida/conversion.hpp"
#include "strida/indexing.hpp"
#include "strida/manipulation.hpp"
#include "strida/masked.hpp"
#include "strida/ufunc_methods.hpp"

namespace strida {

using namespace ops;

namespace {

/// The dtype that operand `position` takes for a result of `dtype`, or none if that has no bearing on it.
std::optional<DType> operand_dtype_for(std::string_view name, std::size_t position, DType given, DType dtype) {
  if ((name == "where" && position == 0) || (name == "ldexp" && position == 1)) return std::nullopt;
  return name == "abs" && is_complex(given) && is_floating(dtype) ? promote_types(dtype, complex64) : dtype;
}

Array call_in_dtype(const Ufunc& function, std::span<const Operand> given, DType dtype, Casting casting) {
  const std::string_view name = function.name();
  if (dtype == bool_) {
    // A test gives bool whatever it takes.
    if (Array result = function.call(given); result.dtype() == bool_) return result;
  }
  std::vector<Array> holders(given.size());
  std::vector<Operand> operands(given.begin(), given.end());
  for (std::size_t i = 0; i < given.size(); ++i) {
    const auto wanted = operand_dtype_for(name, i, own_dtype(given[i]), dtype);
    if (!wanted) continue;
    check_cast(name, is_weak(given[i]) ? result_type(*wanted, given[i]) : own_dtype(given[i]), *wanted, casting);
    operands[i] = convert(name, given[i], *wanted, holders[i]);
  }
  Array result = function.call(operands);
  if (result.dtype() != dtype) fail<TypeError>("{}: cannot give a result of dtype {}", name, dtype);
  return result;
}

void check_no_operand_is_cast(std::string_view name, std::span<const Operand> operands, Casting casting) {
  const DType common = common_dtype(operands);
  for (const Operand& operand : operands) {
    if (!is_weak(operand)) check_cast(name, own_dtype(operand), common, casting);
  }
}

Order order_of_result(Order order, std::span<const Operand> operands) {
  const auto is_fortran = [](const Operand& operand) {
    return !operand.is_array() || operand.array().is_f_contiguous();
  };
  return order != Order::A ? order : std::ranges::all_of(operands, is_fortran) ? Order::F : Order::C;
}

}  // namespace

Array call_with(const Ufunc& function, std::span<const Operand> given, const CallOptions& options) try {
  const std::string_view name = function.name();
  std::vector<Operand> operands(given.begin(), given.end());
  // Numbers alone would go to the default device. A typed one changes no promotion.
  Array anchor;
  const std::optional<Array>& beside = options.out ? options.out : options.where;
  if (beside && !operands.empty() && std::ranges::none_of(operands, &Operand::is_array)) {
    anchor = asarray(operands[0], {.dtype = common_dtype(operands), .device = beside->device()});
    operands[0] = anchor;
  }
  Array result =
      options.dtype ? call_in_dtype(function, operands, *options.dtype, options.casting) : function.call(operands);
  if (!options.dtype && options.casting < Casting::Safe) check_no_operand_is_cast(name, operands, options.casting);

  if (!options.out) {
    if (options.where) {
      const Array spread = broadcast_to(result, broadcast_shapes(result.shape(), options.where->shape()));
      check_where(name, *options.where, spread);
      if (spread.shape() != result.shape()) result = spread.copy();
    }
    return asarray(result, {.order = order_of_result(options.order, operands)});
  }
  const Array& out = *options.out;
  if (!broadcasts_to(result.shape(), out.shape())) {
    fail<ValueError>("{}: a result of shape {} does not fit an output of shape {}", name, result.shape(), out.shape());
  }
  if (options.where) {
    copyto_where(out, result, *options.where, {options.casting});
  } else {
    copyto(out, result, {options.casting});
  }
  return out;
} catch (...) {
  rethrow_as(function.name());
}

}  // namespace strida
