#include "ops/composing.hpp"

#include <array>
#include <vector>

#include "core/fail.hpp"
#include "engine/engine.hpp"
#include "strida/conversion.hpp"
#include "strida/indexing.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"
#include "strida/reductions.hpp"

namespace strida::ops {

namespace {

template <class Exception>
[[noreturn]] void fail_as(std::string_view name, const Exception& error) {
  std::string_view message = error.what();
  const std::size_t end = message.find(' ');
  if (end != std::string_view::npos && message.substr(0, end).ends_with(':')) message.remove_prefix(end + 1);
  fail<Exception>("{}: {}", name, message);
}

[[noreturn]] void fail_length(std::string_view name, std::int64_t a, char symbol, std::int64_t b) {
  fail<ValueError>("{}: a length of {} {} {} is too big", name, a, symbol, b);
}

}  // namespace

void rethrow_as(std::string_view name) {
  try {
    throw;
  } catch (const AxisError& error) {
    fail_as(name, error);
  } catch (const LinAlgError& error) {
    fail_as(name, error);
  } catch (const ValueError& error) {
    fail_as(name, error);
  } catch (const TypeError& error) {
    fail_as(name, error);
  } catch (const OverflowError& error) {
    fail_as(name, error);
  } catch (const DeviceError& error) {
    fail_as(name, error);
  }
}

Array sliced(const Array& x, std::size_t axis, std::int64_t start, std::int64_t stop) {
  std::vector<Index> subscript(axis + 1, whole);
  subscript.back() = Slice{start, stop};
  return index(x, subscript);
}

Array stretched(const Array& x, const Shape& shape, std::size_t axis) {
  Shape target;
  for (std::size_t position = 0; position < shape.size(); ++position) {
    target.push_back(position == axis ? shape[axis] : 1);
  }
  target = broadcast_shapes(target, x.shape());
  return target == x.shape() ? x : broadcast_to(x, target);
}

Array flattened(const Array& x) { return reshape(x, x.size()); }

Array in_c_order(const Array& x, DType dtype) { return asarray(x, {.dtype = dtype, .order = Order::C}); }

Array conjugated(const Array& x) { return is_complex(x.dtype()) ? conj(x) : x; }

Array adjoint(const Array& x) { return matrix_transpose(conjugated(x)); }

std::int64_t add_lengths(std::string_view name, std::int64_t a, std::int64_t b) {
  std::int64_t total = 0;
  if (__builtin_add_overflow(a, b, &total)) fail_length(name, a, '+', b);
  return total;
}

std::int64_t multiply_lengths(std::string_view name, std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) fail_length(name, a, '*', b);
  return product;
}

Array deferred_component(Primitive part, const Array& x) {
  return engine::apply(part, std::array<Operand, 1>{x}, x.shape(), x.device());
}

Array nan_as(const Array& x, const Scalar& value) { return is_exact(x.dtype()) ? x : where(isnan(x), value, x); }

Array sum_of_products(const Array& a, const Array& b, const Axes& axes) {
  const DType dtype = promote_types(a.dtype(), b.dtype());
  const AsarrayOptions widened = {.dtype = accumulator(dtype)};
  return asarray(sum(asarray(a, widened) * asarray(b, widened), {axes, widened.dtype}), {.dtype = dtype});
}

}  // namespace strida::ops
