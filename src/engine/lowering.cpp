// Turns pending expressions into a program's instructions, and finds the nodes that cannot be fused.
//
// The walk goes from a result towards its inputs, carrying the access through which each storage is read. A node
// that does not fit becomes a blocker: the caller evaluates it and plans again.
#include <algorithm>

#include "engine/plan.hpp"

namespace strida::engine {
namespace {

// Work is counted in cheap operations, such as an addition.
constexpr int costly_work = 4;
constexpr int draw_work = 32;
constexpr int reduction_work = 64;
// The most work that is done again for each further access to a node, as in `t[1:] - t[:-1]`.
constexpr int max_work_per_extra_access = 4;
// The most work that is done again for each repeat of a broadcast node, unless the kernel is small anyway.
constexpr int max_work_per_repeat = 1;
constexpr std::int64_t small_kernel_elements = 1 << 14;
// More inputs than this would not fit in a GPU's registers.
constexpr int max_inputs = 32;
constexpr int max_readers_searched = 8;

int work_of(const Node& node) {
  if (node.kind == NodeKind::Reduce) return reduction_work;
  if (node.kind != NodeKind::Apply) return 0;
  if (is_draw(node.primitive)) return draw_work;
  using enum Primitive;
  constexpr std::array cheap = {Negative, Abs,   Invert,   Add,  Subtract,  Multiply,   Maximum,   Minimum,
                                Equal,    Where, NotEqual, Less, LessEqual, BitwiseAnd, BitwiseOr, BitwiseXor};
  return std::ranges::find(cheap, node.primitive) != cheap.end() ? 1 : costly_work;
}

// Whether a Reduce node's operand is fastest along a reduced axis.
bool reduces_fastest_axis(Node& node) {
  const Strides& strides = node.edges()[0].strides;
  std::int64_t fastest = 0;
  bool reduced = true;
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    const std::int64_t stride = std::abs(strides[axis]);
    if (stride == 0 || (fastest != 0 && stride >= fastest)) continue;
    fastest = stride;
    reduced = node.shape[axis] == 1;
  }
  return reduced;
}

// The lengths of the axes that a Reduce node reduces.
Shape reduced_extents(const Node& node) {
  Shape extents;
  for (std::size_t axis = 0; axis < node.shape.size(); ++axis) {
    if (node.parameters[axis] != node.shape[axis]) extents.push_back(node.parameters[axis]);
  }
  return extents;
}

RowGeometry rows_of(Node& node) {
  return {.count = node.size,
          .length = element_count(node.parameters) / node.size,
          .contiguous = reduces_fastest_axis(node),
          .dtype = node.edges()[0].dtype};
}

Shape select(const Shape& shape, AxisMask mask) {
  Shape selected;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (has_axis(mask, axis)) selected.push_back(shape[axis]);
  }
  return selected;
}

bool reduces_alike(Node& a, Node& b) {
  const Edge& first = a.edges()[0];
  const Edge& second = b.edges()[0];
  return b.kind == NodeKind::Reduce && a.shape == b.shape && a.strides == b.strides && a.parameters == b.parameters &&
         first.dtype == second.dtype && first.offset == second.offset && first.strides == second.strides;
}

ValueId emit(Plan& plan, const Instruction& instruction) {
  for (int i = 0; i < instruction.arity(); ++i) {
    if (instruction.args[i] == no_value) return no_value;
  }
  plan.program.instructions.push_back(instruction);
  return static_cast<ValueId>(plan.program.instructions.size() - 1);
}

class Walk {
 public:
  explicit Walk(Plan& plan) : plan_(plan), first_visit_(plan.mode == PlanMode::Pieces ? plan.visits.size() : 0) {}

  ValueId visit(Storage& storage, DType dtype, AccessId access, bool repeats);

 private:
  const Shape& loops() const { return plan_.program.shape; }

  ValueId compute_if_worthwhile(Storage& storage, AccessId access, bool repeats, bool again);
  ValueId compute(Storage& storage, AccessId access);
  ValueId compute_elementwise(Storage& storage, AccessId access);
  ValueId compute_roll(Storage& storage, AccessId access);
  ValueId compute_concat(Storage& storage, AccessId access);
  ValueId compute_reduce(Storage& storage, AccessId access);
  bool join_rows(Node& node, AxisMask still);
  void add_sibling_reductions(Storage& storage, AccessId access);

  ValueId visit_edge(Edge& edge, AccessId access);
  ValueId read(Opcode opcode, Storage& storage, DType dtype, AccessId access);
  ValueId convert(ValueId value, DType dtype);
  ValueId widen(ValueId value);
  ValueId refuse(Storage& storage) {
    block(plan_, storage);
    return no_value;
  }

  Plan& plan_;
  // Each piece of a split kernel reads its own part of a node, so earlier pieces' visits are no repeated work.
  std::size_t first_visit_;
  int work_ = 0;
  int inputs_ = 0;
  // The reduction whose operand is being lowered, if any.
  Node* enclosing_reduction_ = nullptr;
  int depth_ = 0;
};

ValueId Walk::visit(Storage& storage, DType dtype, AccessId access, bool repeats) {
  if (storage.busy) {
    plan_.met_busy = true;
    return no_value;
  }
  Marks& notes = marks(storage);
  if (notes.blocked) return no_value;
  for (int i = notes.last_visit; i >= 0; i = plan_.visits[i].previous) {
    if (plan_.visits[i].access == access && plan_.visits[i].dtype == dtype) return plan_.visits[i].value;
  }

  ValueId value = no_value;
  if (!storage.is_pending()) {
    notes.orphan_bytes = storage.handles == 0 ? storage.bytes : 0;
    value = read(Opcode::Load, storage, dtype, access);
  } else if (storage.node->dtype != dtype) {
    return refuse(storage);
  } else {
    value = compute_if_worthwhile(storage, access, repeats, notes.last_visit >= static_cast<int>(first_visit_));
  }
  if (notes.last_visit < 0) (storage.is_pending() ? plan_.nodes : plan_.leaves).push_back(&storage);
  plan_.visits.push_back({.access = access, .dtype = dtype, .value = value, .previous = notes.last_visit});
  notes.last_visit = static_cast<int>(plan_.visits.size() - 1);
  return value;
}

// What a node costs is known only once it is lowered, so it is judged afterwards.
ValueId Walk::compute_if_worthwhile(Storage& storage, AccessId access, bool repeats, bool again) {
  const int work_before = work_;
  const int inputs_before = inputs_;
  const std::size_t blockers_before = plan_.blockers.size();
  ++depth_;
  const ValueId value = compute(storage, access);
  --depth_;
  const int work = work_ - work_before;

  bool refused = (again && work > max_work_per_extra_access) || (depth_ > 0 && inputs_ - inputs_before >= max_inputs);
  if (repeats && !refused) {
    // A reduction that cannot stay on the chip is best evaluated together with what is computed from it.
    const bool reduction_refused =
        std::any_of(plan_.blockers.begin() + static_cast<std::ptrdiff_t>(blockers_before), plan_.blockers.end(),
                    [](const Storage* blocker) { return blocker->node->kind == NodeKind::Reduce; });
    const bool repeats_work = value != no_value && !marks(storage).from_reduction && work > max_work_per_repeat &&
                              element_count(loops()) > small_kernel_elements;
    refused = reduction_refused || repeats_work;
  }
  if (!refused) return value;
  while (plan_.blockers.size() > blockers_before) {
    marks(*plan_.blockers.back()).blocked = false;
    plan_.blockers.pop_back();
  }
  work_ = work_before;
  inputs_ = inputs_before + 1;
  return refuse(storage);
}

ValueId Walk::compute(Storage& storage, AccessId access) {
  const Node& node = *storage.node;
  work_ += work_of(node);
  if (node.computed_in != 0 && node.computed_in != plan_.evaluation) marks(storage).recomputed = true;
  // A sampler costs far more than a store, so what is made from one is not left to be computed a second time.
  if (node.kind == NodeKind::Apply && is_sampler(node.primitive)) marks(storage).recomputed = true;
  switch (node.kind) {
    case NodeKind::Iota:
      return read(Opcode::Index, storage, int64, access);
    case NodeKind::Reduce:
      return compute_reduce(storage, access);
    case NodeKind::Roll:
      return compute_roll(storage, access);
    case NodeKind::Concat:
      return compute_concat(storage, access);
    case NodeKind::Cast:
    case NodeKind::Apply:
      break;
  }
  return compute_elementwise(storage, access);
}

ValueId Walk::compute_elementwise(Storage& storage, AccessId access) {
  Node& node = *storage.node;
  const std::span<Edge> edges = node.edges();
  // Accesses are worked out before any operand is lowered, since a reduction among them may add loops.
  std::array<AccessId, max_arity> accesses{};
  std::optional<Coordinates> coordinates;
  for (std::size_t i = 0; i < edges.size(); ++i) {
    accesses[i] = access;
    if (edges[i].source == nullptr || edges[i].aligned) continue;
    if (!coordinates) coordinates = locate(plan_.accesses[access], loops(), node);
    if (!coordinates) return refuse(storage);
    accesses[i] = plan_.intern(follow(plan_.accesses[access], *coordinates, edges[i]));
  }

  const bool widens = node.kind == NodeKind::Apply && node.primitive != Primitive::Where && is_half(edges[0].dtype);
  Instruction instruction{.opcode = Opcode::Apply, .dtype = node.dtype, .primitive = node.primitive};
  for (std::size_t i = 0; i < edges.size(); ++i) {
    if (edges[i].source == nullptr) {
      instruction.args[i] = lower_constant(plan_, widens ? edges[i].constant.astype(float32) : edges[i].constant);
    } else {
      const ValueId value = visit_edge(edges[i], accesses[i]);
      instruction.args[i] = widens ? widen(value) : value;
    }
  }
  if (node.kind == NodeKind::Cast) return convert(instruction.args[0], node.dtype);
  if (!widens) return emit(plan_, instruction);
  instruction.dtype = result_dtype(node.primitive, float32);
  return convert(emit(plan_, instruction), node.dtype);
}

ValueId Walk::compute_roll(Storage& storage, AccessId access) {
  Node& node = *storage.node;
  const auto coordinates = locate(plan_.accesses[access], loops(), node);
  if (!coordinates) return refuse(storage);
  Access rolled = follow(plan_.accesses[access], *coordinates, node.edges()[0]);
  if (!add_shifts(rolled, loops(), *coordinates, node)) return refuse(storage);
  return visit_edge(node.edges()[0], plan_.intern(rolled));
}

ValueId Walk::compute_concat(Storage& storage, AccessId access) {
  Node& node = *storage.node;
  const auto coordinates = locate(plan_.accesses[access], loops(), node);
  if (!coordinates) return refuse(storage);
  const Dims& ends = node.parameters;
  const auto* first = std::upper_bound(ends.begin(), ends.end(), coordinates->lowest[node.axis]);
  const auto* last = std::upper_bound(first, ends.end(), coordinates->highest[node.axis]);
  if (first == last) {
    Edge& piece = node.edges()[first - ends.begin()];
    return visit_edge(piece, plan_.intern(follow(plan_.accesses[access], *coordinates, piece)));
  }

  const auto loop = coordinates->unit_loop(node.axis);
  const bool splits = plan_.mode != PlanMode::Whole && plan_.reduced == 0 && loop &&
                      plan_.split_loop.value_or(*loop) == *loop && plan_.accesses[access].shifts.empty();
  if (!splits) return refuse(storage);
  plan_.split_loop = loop;
  for (const auto* end = first; end != last; ++end) plan_.cuts.push_back(*end - coordinates->start[node.axis]);
  return no_value;
}

// Makes the node's reduced axes the kernel's, or checks that they are. `still` are the loops that broadcast it.
bool Walk::join_rows(Node& node, AxisMask still) {
  const Shape extents = reduced_extents(node);
  const bool contiguous = reduces_fastest_axis(node);
  if (plan_.reduced == 0 && still == 0) {
    for (const std::int64_t extent : extents) {
      plan_.reduced |= axis_bit(loops().size());
      plan_.program.shape.push_back(extent);
    }
    for (Access& access : plan_.accesses) {
      access.strides.resize(loops().size());
      if (!access.shifts.empty()) access.shifts.resize(loops().size());
    }
    plan_.rows_contiguous = contiguous;
    return true;
  }

  if (plan_.reduced != 0 && (still != plan_.reduced || contiguous != plan_.rows_contiguous)) return false;
  if (select(loops(), still) != extents) return false;
  const bool feeds_rows = plan_.reduced == 0 || plan_.stores_rows || enclosing_reduction_ != nullptr;
  if (feeds_rows && !plan_.backend->fuses_rows(rows_of(node))) return false;
  // The inner of the two must give way, since the outer one cannot be evaluated first.
  if (enclosing_reduction_ != nullptr && !plan_.backend->fuses_rows(rows_of(*enclosing_reduction_))) return false;
  plan_.stores_rows = plan_.stores_rows || plan_.reduced == 0;
  plan_.reduced = still;
  plan_.rows_contiguous = contiguous;
  return true;
}

ValueId Walk::compute_reduce(Storage& storage, AccessId access) {
  Node& node = *storage.node;
  const bool fits = plan_.mode != PlanMode::Pieces && covers(plan_.accesses[access], loops(), node.size) &&
                    locate(plan_.accesses[access], loops(), node) &&
                    join_rows(node, still_loops(plan_.accesses[access], loops()));
  const auto coordinates = fits ? locate(plan_.accesses[access], loops(), node) : std::nullopt;
  if (!coordinates) return refuse(storage);

  Edge& edge = node.edges()[0];
  Access operand = follow(plan_.accesses[access], *coordinates, edge);
  std::size_t loop = 0;
  for (std::size_t axis = 0; axis < node.shape.size(); ++axis) {
    if (node.parameters[axis] == node.shape[axis]) continue;
    while (!has_axis(plan_.reduced, loop)) ++loop;
    operand.strides[loop++] = edge.strides[axis];
  }
  Node* const outer = std::exchange(enclosing_reduction_, &node);
  const ValueId value = visit_edge(edge, plan_.intern(operand));
  enclosing_reduction_ = outer;
  // The operand may use a reduction that joined the kernel earlier, when nothing made it a row program yet.
  if (marks(storage).from_reduction && !plan_.backend->fuses_rows(rows_of(node))) return refuse(storage);
  marks(storage).from_reduction = true;
  if (value != no_value) add_sibling_reductions(storage, access);
  return emit(plan_, {.opcode = Opcode::Reduce, .dtype = node.dtype, .reduction = node.reduction, .args = {value}});
}

// Other pending reductions of the same elements, as in `low, high = x.min(), x.max()`, come almost free.
void Walk::add_sibling_reductions(Storage& storage, AccessId access) {
  marks(storage).seen = true;
  Edge* edge = storage.node->edges()[0].source->readers;
  for (int searched = 0; edge != nullptr && searched < max_readers_searched; ++searched, edge = edge->next) {
    Storage& sibling = *edge->reader;
    if (sibling.busy || marks(sibling).seen || !reduces_alike(*storage.node, *sibling.node)) continue;
    visit(sibling, sibling.node->dtype, access, false);
  }
}

ValueId Walk::visit_edge(Edge& edge, AccessId access) {
  const ValueId value = visit(*edge.source, edge.dtype, access, edge.repeats);
  Marks& source = marks(*edge.source);
  if (std::exchange(edge.epoch, source.epoch) != source.epoch) ++source.inner_refs;
  Marks& reader = marks(*edge.reader);
  reader.orphan_bytes = std::max(reader.orphan_bytes, source.orphan_bytes);
  reader.recomputed = reader.recomputed || source.recomputed;
  reader.from_reduction = reader.from_reduction || source.from_reduction;
  return value;
}

ValueId Walk::read(Opcode opcode, Storage& storage, DType dtype, AccessId access) {
  const std::int64_t offset = plan_.accesses[access].offset;
  Stream& stream = plan_.program.inputs.emplace_back();
  stream.dtype = dtype;
  if (opcode == Opcode::Load) {
    stream.data = storage.data + offset * static_cast<std::int64_t>(itemsize(dtype));
  } else {
    stream.origin = offset;
  }
  plan_.input_accesses.push_back(access);
  ++inputs_;
  const auto slot = static_cast<std::uint16_t>(plan_.program.inputs.size() - 1);
  return emit(plan_, {.opcode = opcode, .dtype = dtype, .slot = slot});
}

ValueId Walk::convert(ValueId value, DType dtype) {
  if (value == no_value || plan_.program.instructions[value].dtype == dtype) return value;
  return emit(plan_, {.opcode = Opcode::Cast, .dtype = dtype, .args = {value}});
}

ValueId Walk::widen(ValueId value) {
  if (value == no_value) return value;
  if (plan_.widened.size() <= value) plan_.widened.resize(std::size_t{value} + 1, no_value);
  if (plan_.widened[value] == no_value) plan_.widened[value] = convert(value, float32);
  return plan_.widened[value];
}

}  // namespace

ValueId lower(Plan& plan, Storage& storage, DType dtype, AccessId access, bool repeats) {
  return Walk(plan).visit(storage, dtype, access, repeats);
}

ValueId lower_constant(Plan& plan, const Scalar& value) {
  plan.program.constants.push_back(value);
  const auto slot = static_cast<std::uint16_t>(plan.program.constants.size() - 1);
  return emit(plan, {.opcode = Opcode::Constant, .dtype = value.dtype(), .slot = slot});
}

}  // namespace strida::engine
