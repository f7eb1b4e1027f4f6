// asarray in its several forms, astype and copy.
#include "strida/conversion.hpp"

#include <cstring>
#include <vector>

#include "engine/engine.hpp"
#include "ops/checks.hpp"
#include "ops/promotion.hpp"
#include "ops/views.hpp"
#include "strida/interop.hpp"
#include "strida/manipulation.hpp"

namespace strida {

using namespace ops;

namespace {

bool has_order(const Array& x, Order order) {
  if (order == Order::K) return true;
  return resolve_order(order, x) == Order::F ? x.is_f_contiguous() : x.is_c_contiguous();
}

/// `x` with this dtype, device and order. It is `x` itself only if that has all three and `must_copy` is false.
Array conform(std::string_view name, const Array& x, DType dtype, Device device, Order order, bool must_copy) {
  check_shape(name, x.shape(), dtype);
  if (device != x.device()) {
    return conform(name, engine::transfer(x, device), dtype, device, resolve_order(order, x), false);
  }
  if (!must_copy && dtype == x.dtype() && has_order(x, order)) return x;
  return engine::cast(x, dtype, strides_for(order, x));
}

void check_may_copy(const AsarrayOptions& options) {
  if (options.copy == false) fail<ValueError>("asarray: only an array can be taken without a copy");
}

/// The shape that the first entry at each depth implies.
Shape nested_shape(Nested entry) {
  Shape shape;
  while (entry.is_list()) {
    shape.push_back(static_cast<std::int64_t>(entry.entries().size()));
    if (shape.back() == 0) break;
    entry = *entry.entries().begin();
  }
  return shape;
}

// Recurses as deep as the braces.
void flatten(const Nested& entry, const Shape& shape, std::size_t depth, std::vector<const Scalar*>& numbers) {
  if (entry.is_list() != (depth < shape.size()) || (entry.is_list() && std::ssize(entry.entries()) != shape[depth])) {
    fail<ValueError>("asarray: the braces are ragged at depth {}; their first entries give shape {}", depth, shape);
  }
  if (!entry.is_list()) numbers.push_back(&entry.number());
  for (const Nested& inner : entry.entries()) flatten(inner, shape, depth + 1, numbers);
}

}  // namespace

Array asarray(Operand value, const AsarrayOptions& options) {
  const DType dtype = options.dtype.value_or(own_dtype(value));
  if (!value.is_array()) {
    check_may_copy(options);
    return engine::fill({}, {}, convert_element("asarray", value.scalar(), dtype), device_or_default(options.device));
  }
  const Array& x = value.array();
  const Device device = options.device.value_or(x.device());
  const bool changes = dtype != x.dtype() || device != x.device();
  // Unlike in `astype`, order A lays out a copy but is never the reason for one.
  const Order order = options.order == Order::A && !changes && options.copy != true ? Order::K : options.order;
  if (options.copy == false && (changes || !has_order(x, order))) {
    fail<ValueError>("asarray: {} on {} with strides {} cannot become {} on {} in the order asked for without a copy",
                     x.dtype(), x.device(), x.strides(), dtype, device);
  }
  return conform("asarray", x, dtype, device, order, options.copy == true);
}

Array asarray(std::initializer_list<Nested> values, const AsarrayOptions& options) {
  check_may_copy(options);
  const Nested root(values);
  const Shape shape = nested_shape(root);
  std::vector<const Scalar*> numbers;
  flatten(root, shape, 0, numbers);

  DType dtype = numbers.empty() ? float64 : bool_;
  for (const Scalar* number : numbers) dtype = promote_types(dtype, own_dtype(*number));
  dtype = options.dtype.value_or(dtype);
  const std::size_t size = itemsize(dtype);
  std::vector<std::byte> bytes(numbers.size() * size);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    std::memcpy(&bytes[i * size], convert_element("asarray", *numbers[i], dtype).data(), size);
  }
  return asarray(bytes.data(), shape, dtype, {.device = options.device, .order = options.order});
}

Array asarray(const void* data, const Shape& shape, DType dtype, const HostOptions& options) {
  check_shape("asarray", shape, dtype);
  const Strides strides = options.strides ? *options.strides : c_strides(shape);
  if (strides.size() != shape.size()) fail<ValueError>("asarray: strides {} do not match shape {}", strides, shape);
  const Device device = device_or_default(options.device);
  const DType wanted = options.dtype.value_or(dtype);
  if (element_count(shape) == 0) {
    check_shape("asarray", shape, wanted);
    return engine::allocate(shape, c_strides(shape), wanted, device);
  }
  if (data == nullptr) fail<ValueError>("asarray: the pointer to elements of shape {} is null", shape);

  if (const Strides dense = strides_like(shape, strides); same_strides(shape, strides, dense)) {
    return conform("asarray", engine::from_host(data, shape, dense, dtype, device), wanted, device, options.order,
                   false);
  }
  // Nothing that reads foreign memory is deferred, so the copy is complete before the caller can change it.
  const Array source = wrap(const_cast<void*>(data), shape, dtype, {.strides = strides, .writable = false});
  return conform("asarray", source, wanted, device, options.order, true);
}

Array detail::copy_range(const void* data, std::size_t count, DType dtype, const AsarrayOptions& options) {
  check_may_copy(options);
  return asarray(data, count, dtype, {.dtype = options.dtype, .device = options.device});
}

Array astype(const Array& x, DType dtype, const AstypeOptions& options) {
  check_cast("astype", x.dtype(), dtype, options.casting);
  return conform("astype", x, dtype, options.device.value_or(x.device()), options.order, options.copy);
}

Array copy(const Array& x, const CopyOptions& options) {
  return engine::cast(x, x.dtype(), strides_for(options.order, x));
}

Array ascontiguousarray(const Array& x) { return x.ndim() == 0 ? reshape(x, 1) : asarray(x, {.order = Order::C}); }

}  // namespace strida
