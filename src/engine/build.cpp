// Makes new arrays: pending ones, or computed at once when they are small or read memory that may change.
#include <algorithm>
#include <array>
#include <optional>

#include "engine/bounds.hpp"
#include "engine/describe.hpp"
#include "engine/engine.hpp"
#include "engine/evaluate.hpp"
#include "engine/ordering.hpp"
#include "engine/tracing.hpp"
#include "engine/view.hpp"
#include "strida/settings.hpp"

namespace strida::engine {
namespace {

std::size_t byte_size(const Shape& shape, DType dtype) {
  return static_cast<std::size_t>(element_count(shape)) * itemsize(dtype);
}

// Builds one pending array. It holds the lock throughout.
class NodeBuilder {
 public:
  NodeBuilder(Lock& lock, Backend& backend, Device device, NodeKind kind, DType dtype, const Shape& shape,
              const Strides& strides, std::size_t edge_count)
      : lock_(lock),
        storage_(make_storage(backend, device, byte_size(shape, dtype))),
        node_(make_node(*storage_, kind, dtype, shape, strides, edge_count)) {}

  Node& node() { return node_; }

  /// Adds an operand that is broadcast to the node's shape.
  void add_elementwise(const Operand& operand) {
    if (!operand.is_array()) {
      Edge& edge = node_.edges()[next_edge_++];
      edge.constant = operand.scalar();
      edge.dtype = edge.constant.dtype();
      return;
    }
    const View& view = view_of(operand.array());
    if (view.layout.offset == 0 && view.layout.shape == node_.shape && view.layout.strides == node_.strides) {
      attach(view).aligned = true;
    } else {
      add_strided(view, node_.shape);
    }
  }

  /// Adds an operand that is broadcast to `shape`, which has the node's rank.
  Edge& add_strided(const View& view, const Shape& shape) {
    Edge& edge = attach(view);
    edge.strides = broadcast_strides(view.layout, shape);
    edge.offset = view.layout.offset;
    edge.repeats = repeats_often(distinct_count(shape, edge.strides), element_count(shape));
    return edge;
  }

  /// `elements` is how many the operation loops over. The result is the node's buffer, seen as `shape`.
  Array finish(std::int64_t elements, const Shape& shape, const Strides& strides) {
    const DType dtype = node_.dtype;
    summarize(node_);
    const bool is_small = !reads_pending_ && elements <= storage_->backend->immediate_limit();
    if (is_small || reads_volatile_ || !fusion_enabled()) {
      evaluate(lock_, *storage_);
    }
    enforce_bounds(lock_, *storage_);
    return make_array(*storage_, shape, strides, 0, dtype);
  }

 private:
  Edge& attach(const View& view) {
    Edge& edge = node_.edges()[next_edge_++];
    edge.dtype = view.dtype;
    connect(*storage_, edge, *view.storage);
    reads_pending_ = reads_pending_ || view.storage->is_pending();
    reads_volatile_ = reads_volatile_ || view.storage->is_volatile();
    return edge;
  }

  Lock& lock_;
  Ref storage_;
  Node& node_;
  std::size_t next_edge_ = 0;
  bool reads_pending_ = false;
  bool reads_volatile_ = false;
};

Ref allocate_storage(Lock& lock, Backend& backend, Device device, std::size_t bytes) {
  Ref storage = make_storage(backend, device, bytes);
  retry_after_reclaiming(lock, [&] { storage->data = Buffer(backend, bytes).take(); });
  note_written(backend, *storage);
  return storage;
}

// A small array that `compute` fills, with no node and no plan. The lock is held.
// Reclaiming memory could release the lock, and with it the operands that `compute` points to. So with no room this
// gives nothing, and the caller makes a node, whose evaluation does reclaim.
template <class Compute>
std::optional<Array> compute_at_once(std::string_view name, Backend& backend, Device device, const Shape& shape,
                                     const Strides& strides, DType dtype, const Compute& compute) {
  const Ref storage = make_storage(backend, device, byte_size(shape, dtype));
  try {
    storage->data = Buffer(backend, storage->bytes).take();
  } catch (const OutOfMemoryError&) {
    return std::nullopt;
  }
  compute(storage->data);
  record_kernel(name, element_count(shape), device);
  return make_array(*storage, shape, strides, 0, dtype);
}

// Fills in the operation's arguments. False unless each is one element, or laid out in memory as the result is.
bool gather_arguments(SingleOperation& operation, std::span<const Operand> operands, const Shape& shape,
                      const Strides& strides) {
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (!operands[i].is_array()) {
      operation.args[i] = operands[i].scalar().data();
      operation.repeated |= 1U << i;
      continue;
    }
    const View& view = view_of(operands[i].array());
    if (!is_in_memory(view)) return false;
    if (view.size != 1 && (view.layout.shape != shape || view.layout.strides != strides)) return false;
    operation.args[i] = view.data();
    if (view.size == 1) operation.repeated |= 1U << i;
  }
  return true;
}

DType dtype_of_operand(const Operand& operand) {
  return operand.is_array() ? view_of(operand.array()).dtype : operand.scalar().dtype();
}

Array elementwise(Opcode opcode, Primitive primitive, std::span<const Operand> operands, const Shape& shape,
                  const Strides& strides, DType dtype, Device device) {
  const std::int64_t count = element_count(shape);
  if (count == 0) return allocate(shape, strides, dtype, device);
  Backend& backend = backend_for(device);
  Lock lock;

  if (count <= backend.immediate_limit()) {
    SingleOperation operation{.opcode = opcode,
                              .primitive = primitive,
                              .operand = dtype_of_operand(operands.back()),
                              .result = dtype,
                              .count = count};
    if ((opcode == Opcode::Cast || !is_half(operation.operand)) &&
        gather_arguments(operation, operands, shape, strides)) {
      const std::string_view name = opcode == Opcode::Cast ? "copy" : info(primitive).name;
      auto computed = compute_at_once(name, backend, device, shape, strides, dtype, [&](std::byte* data) {
        operation.output = data;
        backend.run_single(operation);
      });
      if (computed) return *std::move(computed);
    }
  }

  const NodeKind kind = opcode == Opcode::Cast ? NodeKind::Cast : NodeKind::Apply;
  NodeBuilder builder(lock, backend, device, kind, dtype, shape, strides, operands.size());
  builder.node().primitive = primitive;
  for (const Operand& operand : operands) builder.add_elementwise(operand);
  return builder.finish(count, shape, strides);
}

Strides result_strides(std::span<const Operand> operands, const Shape& shape) {
  const auto is_c_ordered = [](const Operand& operand) {
    return !operand.is_array() || view_of(operand.array()).c_contiguous;
  };
  if (shape.size() <= 1 || std::ranges::all_of(operands, is_c_ordered)) return c_strides(shape);
  std::array<Strides, max_arity> strides;
  std::array<const Strides*, max_arity> voters{};
  std::size_t count = 0;
  for (const Operand& operand : operands) {
    if (!operand.is_array()) continue;
    strides[count] = broadcast_strides(layout(operand.array()), shape);
    voters[count] = &strides[count];
    ++count;
  }
  return dense_strides(shape, axis_order(shape, {voters.data(), count}));
}

// A snapshot of a small operand that may change costs less than computing the broadcast result at once.
bool needs_snapshot(const Operand& operand, std::int64_t count) {
  if (!operand.is_array()) return false;
  const View& view = view_of(operand.array());
  if (view.size * 2 > count || count <= view.storage->backend->immediate_limit()) return false;
  const Lock lock;
  return view.storage->is_volatile();
}

// A reduction of one element at a time.
Array reduce_singly(Reduction reduction, const Array& elements) {
  if (gives_position(reduction)) {
    return fill(elements.shape(), strides_like(elements.shape(), elements.strides()), Scalar::typed<std::int64_t>(0),
                elements.device());
  }
  if (reduction != Reduction::SquaredDeviations) return copy_like(elements);
  const std::array<Operand, 2> itself = {elements, elements};  // zero, or NaN for what is not finite
  return apply(Primitive::Subtract, itself, elements.shape(), elements.device());
}

// A reshape that merges the axes of a pending array would have to store it. This gives the view of it with its own
// axes, and the ones among them to reduce, if `operand` is such a reshape.
std::optional<std::pair<Shape, AxisMask>> unmerged(const View& operand, AxisMask axes) {
  const Lock lock;
  const Node* node = operand.storage->node;
  if (node == nullptr || !operand.c_contiguous || node->size != operand.size || node->dtype != operand.dtype ||
      !is_c_contiguous(node->shape, node->strides)) {
    return std::nullopt;
  }
  const Shape fine = loops_over(node->shape, node->strides).shape;
  const Shape& coarse = operand.layout.shape;
  if (fine.size() <= loops_over(coarse, operand.layout.strides).shape.size()) return std::nullopt;
  AxisMask fine_axes = 0;
  std::size_t next = 0;
  for (std::size_t axis = 0; axis < coarse.size(); ++axis) {
    std::int64_t extent = 1;
    for (; extent < coarse[axis]; ++next) {
      extent *= fine[next];
      if (has_axis(axes, axis)) fine_axes |= axis_bit(next);
    }
    if (extent != coarse[axis]) return std::nullopt;
  }
  return std::pair(fine, fine_axes);
}

Layout without_axes(const Layout& layout, AxisMask axes) {
  Layout result;
  result.offset = layout.offset;
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    if (has_axis(axes, axis)) continue;
    result.shape.push_back(layout.shape[axis]);
    result.strides.push_back(layout.strides[axis]);
  }
  return result;
}

}  // namespace

Array allocate(const Shape& shape, const Strides& strides, DType dtype, Device device) {
  Backend& backend = backend_for(device);
  Lock lock;
  const Ref storage = allocate_storage(lock, backend, device, byte_size(shape, dtype));
  return make_array(*storage, shape, strides, 0, dtype);
}

Array fill(const Shape& shape, const Strides& strides, const Scalar& value, Device device) {
  const Operand operand(value);
  return elementwise(Opcode::Cast, {}, {&operand, 1}, shape, strides, value.dtype(), device);
}

Array iota(std::int64_t count, Device device) {
  if (count == 0) return allocate(count, 1, int64, device);
  Backend& backend = backend_for(device);
  Lock lock;
  return NodeBuilder(lock, backend, device, NodeKind::Iota, int64, count, 1, 0).finish(count, count, 1);
}

Array cast(const Array& array, DType dtype, const Strides& strides) {
  if (auto* const tracer = tracing::tracer()) return tracer->cast(array, dtype, strides);
  const Operand operand(array);
  return elementwise(Opcode::Cast, {}, {&operand, 1}, array.shape(), strides, dtype, array.device());
}

Array copy_like(const Array& array) { return cast(array, array.dtype(), strides_like(array.shape(), array.strides())); }

Array copy_element(const Array& base, std::int64_t offset) {
  const View& from = view_of(base);
  Backend& backend = *from.storage->backend;
  if (backend.immediate_limit() > 0 && tracing::tracer() == nullptr) {
    const Lock lock;
    if (is_in_memory(from)) {
      auto computed = compute_at_once("copy", backend, from.device, {}, {}, from.dtype, [&](std::byte* data) {
        const std::size_t bytes = itemsize(from.dtype);
        backend.download(data, from.storage->data + offset * static_cast<std::int64_t>(bytes), bytes);
      });
      if (computed) return *std::move(computed);
    }
  }
  return cast(view(base, {{}, {}, offset}), from.dtype, {});
}

Array apply(Primitive primitive, std::span<const Operand> operands, const Shape& shape, Device device) {
  if (auto* const tracer = tracing::tracer()) return tracer->apply(primitive, operands, shape, device);
  const std::int64_t count = element_count(shape);
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (!needs_snapshot(operands[i], count)) continue;
    const Array snapshot = copy_like(operands[i].array());
    std::vector<Operand> replaced(operands.begin(), operands.end());
    replaced[i] = snapshot;
    return apply(primitive, replaced, shape, device);
  }
  const DType dtype = result_dtype(primitive, dtype_of_operand(operands.back()));
  return elementwise(Opcode::Apply, primitive, operands, shape, result_strides(operands, shape), dtype, device);
}

Array reduce(Reduction reduction, const Array& array, AxisMask axes, bool keepdims) {
  if (auto* const tracer = tracing::tracer()) return tracer->reduce(reduction, array, axes, keepdims);
  const View& operand = view_of(array);
  Layout kept{.shape = operand.layout.shape, .strides = {}};
  for (std::size_t axis = 0; axis < kept.shape.size(); ++axis) {
    if (has_axis(axes, axis)) kept.shape[axis] = 1;
  }
  kept.strides = strides_like(kept.shape, operand.layout.strides);
  const Layout result = keepdims ? kept : without_axes(kept, axes);
  const DType dtype = gives_position(reduction) ? int64 : operand.dtype;
  if (element_count(kept.shape) == 0) return allocate(result.shape, result.strides, dtype, operand.device);
  if (kept.shape == operand.layout.shape) {
    return reduce_singly(reduction, keepdims ? array : view(array, without_axes(operand.layout, axes)));
  }

  Backend& backend = backend_for(operand.device);
  if (operand.size > backend.immediate_limit()) {
    if (const auto fine = unmerged(operand, axes)) {
      const auto& [shape, fine_axes] = *fine;
      return view(reduce(reduction, view(array, {.shape = shape, .strides = c_strides(shape)}), fine_axes, false),
                  result);
    }
  }

  Lock lock;
  const bool is_single = element_count(kept.shape) == 1 && operand.size <= backend.immediate_limit() &&
                         byte_size(operand.layout.shape, operand.dtype) <= SingleOperation::max_reduced_bytes;
  // `any` and `all` are the largest and smallest byte.
  const bool is_test = dtype == bool_;
  if (is_single && operand.c_contiguous && (operand.dtype != bool_ || is_test) && is_in_memory(operand)) {
    auto computed = compute_at_once(name(reduction), backend, operand.device, result.shape, result.strides, dtype,
                                    [&](std::byte* data) {
                                      backend.run_single({.opcode = Opcode::Reduce,
                                                          .reduction = reduction,
                                                          .operand = is_test ? uint8 : operand.dtype,
                                                          .result = is_test ? uint8 : dtype,
                                                          .args = {operand.data()},
                                                          .output = data,
                                                          .count = operand.size});
                                      if (is_test && *data != std::byte{0}) *data = std::byte{1};
                                    });
    if (computed) return *std::move(computed);
  }
  NodeBuilder builder(lock, backend, operand.device, NodeKind::Reduce, dtype, kept.shape, kept.strides, 1);
  builder.node().reduction = reduction;
  builder.node().parameters = operand.layout.shape;
  builder.add_strided(operand, operand.layout.shape);
  return builder.finish(operand.size, result.shape, result.strides);
}

Array roll(const Array& array, const Dims& shifts) {
  if (auto* const tracer = tracing::tracer()) return tracer->roll(array, shifts);
  const View& operand = view_of(array);
  if (operand.size == 0) return copy_like(array);
  const Shape& shape = operand.layout.shape;
  const Strides strides = dense_strides(shape, copy_order(shape, operand.layout.strides));

  Lock lock;
  NodeBuilder builder(lock, backend_for(operand.device), operand.device, NodeKind::Roll, operand.dtype, shape, strides,
                      1);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    builder.node().parameters.push_back((shape[axis] - shifts[axis] % shape[axis]) % shape[axis]);
  }
  builder.add_strided(operand, shape);
  return builder.finish(operand.size, shape, strides);
}

Array concat(std::span<const Array> arrays, std::size_t axis, const Shape& shape, const Strides& strides) {
  if (auto* const tracer = tracing::tracer()) return tracer->concat(arrays, axis, shape, strides);
  const View& first = view_of(arrays[0]);
  const auto pieces = std::ranges::count_if(arrays, [](const Array& array) { return array.size() > 0; });
  if (pieces == 0) return allocate(shape, strides, first.dtype, first.device);

  Lock lock;
  Backend& backend = backend_for(first.device);
  const auto is_one_run = [](const Array& array) {
    return view_of(array).c_contiguous && is_in_memory(view_of(array));
  };
  if (axis == 0 && element_count(shape) <= backend.immediate_limit() && is_c_contiguous(shape, strides) &&
      std::ranges::all_of(arrays, is_one_run)) {
    auto computed = compute_at_once("concat", backend, first.device, shape, strides, first.dtype, [&](std::byte* data) {
      for (const Array& array : arrays) {
        backend.run_single({.opcode = Opcode::Cast,
                            .operand = first.dtype,
                            .result = first.dtype,
                            .args = {view_of(array).data()},
                            .output = data,
                            .count = array.size()});
        data += array.nbytes();
      }
    });
    if (computed) return *std::move(computed);
  }
  NodeBuilder builder(lock, backend, first.device, NodeKind::Concat, first.dtype, shape, strides,
                      static_cast<std::size_t>(pieces));
  builder.node().axis = axis;
  std::int64_t end = 0;
  for (const Array& array : arrays) {
    const View& piece = view_of(array);
    if (piece.size == 0) continue;
    Edge& edge = builder.add_strided(piece, piece.layout.shape);
    edge.offset -= end * edge.strides[axis];
    end += piece.layout.shape[axis];
    builder.node().parameters.push_back(end);
  }
  return builder.finish(element_count(shape), shape, strides);
}

}  // namespace strida::engine
