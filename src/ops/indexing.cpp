// Reading and writing through subscripts, and writes of whole arrays.
#include "strida/indexing.hpp"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "engine/engine.hpp"
#include "ops/checks.hpp"
#include "ops/promotion.hpp"
#include "ops/selecting.hpp"
#include "ops/subscripts.hpp"
#include "ops/views.hpp"
#include "strida/elementwise.hpp"
#include "strida/manipulation.hpp"

namespace strida {

using namespace ops;

namespace {

void store(std::string_view name, const Array& destination, const Operand& source) {
  check_writable(name, destination);
  if (!source.is_array()) {
    return engine::write(destination, convert_element(name, source.scalar(), destination.dtype()));
  }
  const Array& given = source.array();
  if (given.dtype() == destination.dtype() && given.device() == destination.device() &&
      broadcasts_to(given.shape(), destination.shape())) {
    return engine::write(destination, source);
  }
  engine::write(destination, assigned_values(name, destination, source, destination.shape()));
}

Array read(const Subscript& subscript, Device device) {
  if (!subscript.has_arrays()) return subscript.view();
  const Array* mask = subscript.lone_mask();
  if (mask != nullptr && mask->ndim() > 0 && mask->device() == device && subscript.first_indexed_axis() == 0) {
    return CountedMask(*mask).of(subscript.view());
  }
  return gather("index", subscript.picks("index"));
}

/// A value that is the same for all that a mask picks needs no count of them: it is one fused `where`.
/// False, with nothing done, for any other value.
bool write_where(const Subscript& subscript, const Array& mask, const Operand& value) {
  const Array part = subscript.view();
  const std::size_t first = subscript.first_indexed_axis();
  const std::size_t covered = std::max<std::size_t>(mask.shape().size(), 1);
  const std::size_t after = part.shape().size() - first - covered;

  Array spread;
  Operand source = spread;
  if (value.is_array()) {
    Shape shape = part.shape();
    for (std::size_t i = 0; i < covered; ++i) shape.erase(shape.begin() + first);
    shape.insert(shape.begin() + subscript.placement(), 1);
    if (!broadcasts_to(without_leading_ones(value.array(), shape.size()).shape(), shape)) return false;
    spread = assigned_values("assign", part, value, shape);
    spread = with_axes(spread, axis_bit(shape.size() - spread.shape().size()) - 1);
    spread = with_axes(without_axes(spread, axis_bit(subscript.placement())), (axis_bit(covered) - 1) << first);
  } else {
    source = convert_element("assign", value.scalar(), part.dtype());
  }
  const Array condition = with_axes(mask.to_device(part.device()), (axis_bit(after) - 1) << mask.shape().size());
  engine::write(part, where(condition, source, part));
  return true;
}

void write_picked(const Array& x, std::span<const Index> indices, const Subscript& subscript, const Operand& value) {
  check_writable("assign", x);
  if (const Array* mask = subscript.lone_mask()) {
    if (indices.size() == 1 && mask->ndim() == x.ndim() && value.is_array() && value.array().ndim() > 1) {
      fail<TypeError>("assign: a mask over every axis takes a value with at most one axis, but got shape {}",
                      value.array().shape());
    }
    if (write_where(subscript, *mask, value)) return;
  }
  Picks picks = subscript.picks("assign");
  const Array values = assigned_values("assign", x, value, picks.shape);
  scatter("assign", std::move(picks), values);
}

/// A subscript with arrays in it, and the array that it was applied to.
class KeptSubscript final : public engine::Origin {
 public:
  KeptSubscript(const Array& x, std::span<const Index> indices)
      : x_(fresh_view(x)), indices_(indices.begin(), indices.end()) {
    arrays_.reserve(indices.size());
    for (Index& entry : indices_) {
      if (entry.kind() == Index::Kind::Array) entry = arrays_.emplace_back(fresh_view(entry.array()));
    }
  }

  void assign(const Operand& value) const override { strida::assign(x_, indices_, value); }

 private:
  // It has no origin of its own, so origins form no chain that keeps every earlier array alive.
  static Array fresh_view(const Array& array) { return engine::view(array, engine::layout(array)); }

  Array x_;
  std::vector<Index> indices_;
  std::vector<Array> arrays_;
};

/// What `temporary = value` does. Afterwards the temporary shows what was assigned, for `a(i) = b(j) = value`.
void assign_temporary(Array& temporary, const Operand& value) {
  const engine::Origin* origin = engine::origin_of(temporary);
  if (origin == nullptr) return store("assign", temporary, value);
  Array assigned =
      broadcast_to(assigned_values("assign", temporary, value, temporary.shape()), temporary.shape()).copy();
  origin->assign(value);
  temporary = std::move(assigned);
}

/// The first byte that a non-empty array covers, and the one after its last, counted from the start of its storage.
std::pair<std::int64_t, std::int64_t> byte_range(const Array& x) {
  const Layout& layout = engine::layout(x);
  const auto [lowest, highest] = reach(layout.shape, layout.strides);
  const auto size = static_cast<std::int64_t>(itemsize(x.dtype()));
  return {(layout.offset + lowest) * size, (layout.offset + highest + 1) * size};
}

}  // namespace

Array index(const Array& x, std::span<const Index> indices) {
  if (const auto offset = element_offset(x, indices)) return engine::copy_element(x, *offset);
  return read(Subscript(x, indices), x.device());
}

Array Array::subscript(std::span<const Index> indices) const {
  if (const auto offset = element_offset(*this, indices)) {
    return engine::assignable_copy(engine::view(*this, {{}, {}, *offset}));
  }
  const Subscript subscript(*this, indices);
  if (!subscript.has_arrays()) return subscript.view();
  return engine::with_origin(read(subscript, device()), std::make_unique<KeptSubscript>(*this, indices));
}

void assign(const Array& x, std::span<const Index> indices, Operand value) {
  if (const auto offset = element_offset(x, indices)) {
    if (!value.is_array()) {
      check_writable("assign", x);
      return engine::write_element(x, *offset, convert_element("assign", value.scalar(), x.dtype()));
    }
    if (value.array().ndim() != 0) {
      fail<ValueError>("assign: cannot set one element to an array of shape {}", value.array().shape());
    }
  }
  const Subscript subscript(x, indices);
  if (subscript.has_arrays()) return write_picked(x, indices, subscript, value);
  store("assign", subscript.view(), value);
}

// NOLINTNEXTLINE(bugprone-unhandled-self-assignment): this writes elements, and a write allows any overlap
Array& Array::operator=(const Array& value) && {
  assign_temporary(target(), value);
  return *this;
}

Array& Array::operator=(const Scalar& value) && {
  assign_temporary(target(), value);
  return *this;
}

Array& Array::write_back() {
  if (const engine::Origin* origin = engine::origin_of(*this)) origin->assign(*this);
  return *this;
}

void copyto(const Array& destination, Operand source, const CopytoOptions& options) {
  const DType dtype = is_weak(source) ? common_dtype(std::array<Operand, 2>{destination, source}) : own_dtype(source);
  check_cast("copyto", dtype, destination.dtype(), options.casting);
  store("copyto", destination, source.is_array() ? source : convert("copyto", source.scalar(), dtype));
}

bool may_share_memory(const Array& a, const Array& b) {
  if (a.size() == 0 || b.size() == 0 || a.device() != b.device()) return false;
  std::int64_t distance = 0;
  if (!engine::same_storage(a, b)) {
    const std::intptr_t a_start = engine::shared_address(a);
    const std::intptr_t b_start = engine::shared_address(b);
    if (a_start == 0 || b_start == 0) return false;
    distance = b_start - a_start;
  }
  const auto [a_begin, a_end] = byte_range(a);
  const auto [b_begin, b_end] = byte_range(b);
  return a_begin < distance + b_end && distance + b_begin < a_end;
}

}  // namespace strida
