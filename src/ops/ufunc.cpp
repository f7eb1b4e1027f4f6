#include "ops/ufunc.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "ops/checks.hpp"
#include "ops/promotion.hpp"

namespace strida {

namespace ops {

namespace {

using detail::UfuncRow;

DType operand_dtype(const UfuncRow& row, std::span<const Operand> operands, DType common) {
  if (row.promotion == Promotion::Truth) return bool_;
  if (!is_exact(common)) return row.promotion == Promotion::Single && is_half(common) ? float32 : common;
  switch (row.promotion) {
    case Promotion::NotBool:
      if (common == bool_) fail<TypeError>("{}: not defined for bool; use the logical functions or astype", row.name);
      return common;
    case Promotion::Numeric:
      return common == bool_ ? int8 : common;
    case Promotion::Division:
      return float64;
    case Promotion::Inexact:
    case Promotion::Single: {
      DType dtype = row.promotion == Promotion::Single ? float32 : float16;
      for (const Operand& operand : operands) {
        dtype = promote_types(dtype, is_weak(operand) ? common : own_dtype(operand));
      }
      return dtype;
    }
    default:
      return common;
  }
}

[[noreturn]] void fail_to_broadcast(std::string_view name, std::span<const Operand> operands) {
  std::string shapes;
  for (const Operand& operand : operands) {
    if (operand.is_array()) shapes += (shapes.empty() ? "" : " and ") + to_string(operand.array().shape());
  }
  fail<ValueError>("{}: operands could not be broadcast together with shapes {}", name, shapes);
}

[[gnu::noinline]] Array evaluate_mixed(const UfuncRow& row, std::span<const Operand> given, const Device* fallback) {
  Shape shape;
  std::optional<Device> device;
  for (const Operand& operand : given) {
    if (!operand.is_array()) continue;
    if (device) check_same_device(row.name, *device, operand.array().device());
    device = operand.array().device();
    if (!broadcast_with(shape, operand.array().shape())) fail_to_broadcast(row.name, given);
  }
  if (!device) device = fallback != nullptr ? *fallback : default_device();
  const DType dtype = operand_dtype(row, given, common_dtype(given));
  check_shape(row.name, shape, dtype);
  if (row.promotion == Promotion::Own) return row.body({row.name, given, given, dtype, shape, *device});

  std::array<Array, max_arity> holders;
  std::array<Operand, max_arity> converted = {0, 0, 0};
  for (std::size_t i = 0; i < given.size(); ++i) converted[i] = convert(row.name, given[i], dtype, holders[i]);
  return row.body({row.name, {converted.data(), given.size()}, given, dtype, shape, *device});
}

}  // namespace

// Handles the usual call itself: one array, two alike, or one and a weak number, and no array to convert.
Array evaluate(const UfuncRow& row, std::span<const Operand> operands, const Device* fallback) {
  const std::size_t first = operands[0].is_array() ? 0 : operands.size() - 1;
  if (operands.size() > 2 || !operands[first].is_array()) return evaluate_mixed(row, operands, fallback);
  const Array& array = operands[first].array();
  const DType dtype = array.dtype();
  const Shape& shape = array.shape();
  const Device device = array.device();
  const auto keeps_dtype = [&] { return operand_dtype(row, operands, dtype) == dtype; };

  const Operand& other = operands[operands.size() - 1 - first];
  if (other.is_array()) {
    const Array& second = other.array();
    const bool alike =
        &second == &array || (second.dtype() == dtype && second.device() == device && second.shape() == shape);
    if (alike && keeps_dtype()) return row.body({row.name, operands, operands, dtype, shape, device});
  } else if (is_weak(other) && kind_bit(own_dtype(other)) <= kind_bit(dtype) && keeps_dtype()) {
    if (row.promotion == Promotion::Own) return row.body({row.name, operands, operands, dtype, shape, device});
    std::array<Operand, 2> converted = {array, array};
    converted[1 - first] = convert(row.name, other.scalar(), dtype);
    return row.body({row.name, converted, operands, dtype, shape, device});
  }
  return evaluate_mixed(row, operands, fallback);
}

Array Call::fill(const Scalar& value) const {
  const auto model = std::ranges::find_if(given, &Operand::is_array);
  if (model == given.end()) return engine::fill(shape, {}, value, device);
  const Strides strides = broadcast_strides(engine::layout(model->array()), shape);
  return engine::fill(shape, strides_like(shape, strides), value, device);
}

}  // namespace ops

namespace {

void check_arity(const detail::UfuncRow& row, std::size_t count) {
  if (count != static_cast<std::size_t>(row.arity)) {
    fail<TypeError>("{}: expected {} operand{}, got {}", row.name, row.arity, row.arity == 1 ? "" : "s", count);
  }
}

}  // namespace

std::string_view Ufunc::name() const noexcept { return row_->name; }
std::string_view Ufunc::doc() const noexcept { return row_->doc; }
int Ufunc::arity() const noexcept { return row_->arity; }

Array Ufunc::call(std::span<const Operand> operands) const {
  check_arity(*row_, operands.size());
  return ops::evaluate(*row_, operands);
}

void Ufunc::call_into(const Array& out, std::span<const Operand> operands, const CallIntoOptions& options) const {
  check_arity(*row_, operands.size());
  ops::check_writable(name(), out);
  const Device device = out.device();
  Array result = ops::evaluate(*row_, operands, &device);
  ops::check_same_device(name(), result.device(), device);
  ops::check_cast(name(), result.dtype(), out.dtype(), options.casting);
  if (!ops::broadcasts_to(result.shape(), out.shape())) {
    fail<ValueError>("{}: a result of shape {} does not fit an output of shape {}", name(), result.shape(),
                     out.shape());
  }
  result = ops::convert(name(), std::move(result), out.dtype());
  engine::write(out, result);
}

}  // namespace strida
