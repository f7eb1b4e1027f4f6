// Store or recompute: decides which of a kernel's intermediates get a buffer.
#include <algorithm>

#include "engine/plan.hpp"

namespace strida::engine {
namespace {

constexpr std::size_t max_results = 16;
// An expression this long is stored at first sight, since computing it twice costs more than one store.
constexpr std::int64_t long_expression = 32;
// An array that broadcasting enlarged is stored only once it proves costly: a grid that a loop keeps reading.
constexpr int enlarged_uses = 3;
constexpr std::int64_t enlarged_weight = 4;
constexpr std::size_t enlarged_bytes = std::size_t{1} << 30;

// A visit through which the kernel meets each element of the node exactly once.
const Visit* storable_visit(const Plan& plan, Storage& storage) {
  if (plan.mode == PlanMode::Pieces) return nullptr;
  for (int i = marks(storage).last_visit; i >= 0; i = plan.visits[i].previous) {
    const Access& access = plan.accesses[plan.visits[i].access];
    const AxisMask still = still_loops(access, plan.program.shape);
    if ((still == 0 || still == plan.reduced) && covers(access, plan.program.shape, storage.node->size)) {
      return &plan.visits[i];
    }
  }
  return nullptr;
}

bool is_row_result(const Plan& plan, Storage& storage) {
  const Marks& notes = marks(storage);
  return notes.from_reduction &&
         still_loops(plan.accesses[plan.visits[notes.last_visit].access], plan.program.shape) == plan.reduced;
}

// A plain copy is read through, unless it is the only way to an expression, which it must then be stored for.
bool is_free_copy(const Node& node) {
  if (!node.is_plain_copy()) return false;
  Storage& source = *node.few_edges[0].source;
  return !source.is_pending() || source.refs > marks(source).inner_refs || is_free_copy(*source.node);
}

// Whether so much of the expression is held that a handle no longer hints at a later use. That is so when every step
// has a name, or when temporaries wait for a garbage collector.
bool handles_say_little(const Plan& plan) {
  const auto held = std::ranges::count_if(plan.nodes, [](const Storage* storage) { return storage->handles > 0; });
  return held >= 3 && 3 * held > 2 * std::ssize(plan.nodes);
}

// Whether the node has served, or is waiting to serve, anything besides its readers in this kernel.
bool has_other_uses(Storage& storage) {
  if (marks(storage).inner_refs < storage.reader_count) return true;
  for (const Edge* edge = storage.readers; edge != nullptr; edge = edge->next) {
    const Node& reader = *edge->reader->node;
    if (reader.times_computed < storage.node->times_computed) return true;
    if (reader.is_plain_copy() && has_other_uses(*edge->reader)) return true;
  }
  return false;
}

enum class Need : std::uint8_t {
  None,
  /// Worth a store in this kernel, but not a kernel of its own.
  Cheap,
  Firm,
};

Need need_to_store(const Plan& plan, Storage& storage, bool used_outside, bool trust_handles) {
  const Marks& notes = marks(storage);
  const Node& node = *storage.node;
  if (notes.wanted) return Need::Firm;
  if (node.is_generator() || is_free_copy(node)) return Need::None;
  const bool is_only_a_step = !trust_handles && !has_other_uses(storage);
  // A reduction may round differently in another kernel, so no later one may compute it again. A mere step after one
  // stays pending, which has the reduction itself stored.
  if (is_row_result(plan, storage)) return is_only_a_step && node.kind != NodeKind::Reduce ? Need::None : Need::Firm;
  if (!used_outside) return Need::None;
  const bool frees_an_input = notes.orphan_bytes >= storage.bytes / 2 + 1 && node.size <= node.largest_input;
  if (is_only_a_step) return frees_an_input ? Need::Cheap : Need::None;
  const bool is_long = node.weight >= long_expression;
  if (node.size > node.largest_input) {
    const bool keeps_being_read = storage.handles > 0 && node.times_computed >= enlarged_uses &&
                                  node.weight >= enlarged_weight && storage.bytes <= enlarged_bytes;
    return keeps_being_read || (notes.recomputed && is_long) ? Need::Firm : Need::None;
  }
  if (notes.recomputed) return Need::Firm;
  return is_long || frees_an_input ? Need::Cheap : Need::None;
}

}  // namespace

void choose_outputs(Plan& plan) {
  const bool trust_handles = !handles_say_little(plan);
  // Readers come before their operands, so each node knows by its turn whether anything will still need it.
  for (auto next = plan.nodes.rbegin(); next != plan.nodes.rend(); ++next) {
    Storage& storage = **next;
    const Marks& notes = marks(storage);
    const bool used_outside = storage.refs > notes.inner_refs;
    if (notes.replaced || (!used_outside && !notes.kept)) continue;

    if (const Need need = need_to_store(plan, storage, used_outside, trust_handles); need != Need::None) {
      const Visit* visit = storable_visit(plan, storage);
      if (visit != nullptr && (plan.results.size() < max_results || is_row_result(plan, storage))) {
        add_result(plan, storage, visit->access, visit->value);
        continue;
      }
      if (need == Need::Firm) {
        block(plan, storage);
        continue;
      }
    }
    for (const Edge& edge : storage.node->edges()) {
      if (edge.source != nullptr) marks(*edge.source).kept = true;
    }
  }
}

}  // namespace strida::engine
