#include "engine/bounds.hpp"

#include <algorithm>

#include "engine/evaluate.hpp"
#include "engine/settle.hpp"

namespace strida::engine {
namespace {

// Longer expressions save few launches, and take longer to compile.
constexpr std::int64_t max_operations = 128;
constexpr std::size_t max_pending_reductions = 12;
// Each piece of a Concat is planned by itself, and nested ones multiply.
constexpr std::int64_t max_pieces = 16;
constexpr std::int64_t max_nested_pieces = 4;
// The planner will not compute a longer expression twice for two neighbouring views of it.
constexpr std::int64_t max_shifted_weight = 5;
constexpr int max_readers_searched = 4;

// An orphan is usually a temporary in the middle of an expression, so it gets some time, counted in operations.
struct OrphanLimits {
  int count;
  std::uint64_t age;
};
constexpr OrphanLimits large_orphan_limits{.count = 6, .age = 64};
constexpr OrphanLimits small_orphan_limits{.count = 64, .age = 1024};
// Beyond two orphans, fusing saves few passes, and large ones could exhaust the host before any allocation fails.
constexpr int orphans_of_any_size = 2;
constexpr std::size_t max_orphan_bytes = std::size_t{256} << 20;
// A result this many times smaller than an orphan is not left to hold it.
constexpr std::size_t much_smaller = 16;

// Two cheap upper bounds: the count as if nothing were shared, and the number of operations since the oldest node.
void estimate_weight(Node& node) {
  node.weight = 1;
  node.oldest = node.made_at;
  for (const Edge& edge : node.edges()) {
    if (edge.source == nullptr || !edge.source->is_pending()) continue;
    node.weight += edge.source->node->weight;
    node.oldest = std::min(node.oldest, edge.source->node->oldest);
  }
  if (node.oldest <= node.made_at) {
    node.weight = std::min(node.weight, static_cast<std::int64_t>(node.made_at - node.oldest + 1));
  }
}

// Counts the expression exactly. Estimates go stale as operands are evaluated, so it renews those it passes.
std::int64_t count_nodes(Storage& storage) {
  if (!storage.is_pending() || std::exchange(marks(storage).seen, true)) return 0;
  std::int64_t count = 1;
  for (const Edge& edge : storage.node->edges()) {
    if (edge.source != nullptr) count += count_nodes(*edge.source);
  }
  estimate_weight(*storage.node);
  return count;
}

bool is_too_long(Storage& storage) {
  if (!storage.is_pending() || storage.node->weight <= max_operations) return false;
  begin_traversal();
  storage.node->weight = count_nodes(storage);
  return storage.node->weight > max_operations;
}

std::int64_t pieces_of(const Storage& storage) { return storage.is_pending() ? storage.node->pieces : 1; }

// Whether another edge reads the same source rolled or offset against this one, as the terms of a stencil do.
bool has_shifted_sibling(const Edge& edge) {
  const auto is_rolled = [](const Edge& one) { return one.reader->node->kind == NodeKind::Roll; };
  const Edge* other = edge.source->readers;
  for (int searched = 0; other != nullptr && searched < max_readers_searched; ++searched, other = other->next) {
    if (other != &edge && (is_rolled(edge) || is_rolled(*other) || other->offset != edge.offset)) return true;
  }
  return false;
}

// The Concat that cuts a pending expression into several pieces.
Storage& outermost_concat(Storage& storage) {
  if (storage.node->kind == NodeKind::Concat) return storage;
  for (const Edge& edge : storage.node->edges()) {
    if (edge.source != nullptr && pieces_of(*edge.source) > 1) return outermost_concat(*edge.source);
  }
  return storage;
}

// Counts of pieces go stale as operands are evaluated.
void recount_pieces(Storage& storage) {
  if (pieces_of(storage) == 1 || std::exchange(marks(storage).seen, true)) return;
  for (const Edge& edge : storage.node->edges()) {
    if (edge.source != nullptr) recount_pieces(*edge.source);
  }
  summarize(*storage.node);
}

// An operand that will need a kernel of its own anyway. Evaluating it now cuts a loop between its steps, so that every
// step is the same kernel; the limit on operations would cut each time at another place.
Storage* operand_to_cut_at(Storage& storage) {
  Node& node = *storage.node;
  if (node.kind == NodeKind::Concat && node.pieces > max_nested_pieces) {
    begin_traversal();
    recount_pieces(storage);
  }
  for (const Edge& edge : node.edges()) {
    if (edge.source == nullptr || !edge.source->is_pending()) continue;
    const Node& operand = *edge.source->node;
    if (node.kind == NodeKind::Concat && node.pieces > max_nested_pieces && operand.pieces > 1) {
      return &outermost_concat(*edge.source);
    }
    if (operand.weight > max_shifted_weight && operand.size <= operand.largest_input && has_shifted_sibling(edge)) {
      return edge.source;
    }
  }
  return nullptr;
}

void cut_operands(Lock& lock, Storage& newest) {
  while (Storage* operand = newest.is_pending() ? operand_to_cut_at(newest) : nullptr) {
    const Ref hold(*operand);
    evaluate(lock, *operand);
    if (newest.is_pending()) summarize(*newest.node);
  }
  if (pieces_of(newest) > max_pieces) evaluate(lock, newest);
}

// Nobody asked for these arrays, so one that does not fit in memory is no error of the operation at hand.
bool evaluate_if_it_fits(Lock& lock, std::span<Ref> storages) {
  try {
    evaluate(lock, storages);
    return true;
  } catch (const OutOfMemoryError&) {
    return false;
  }
}

// The last of the nodes that only go on computing with a reduction's result, such as the division of a mean.
Storage& end_of_epilogue(Storage& reduction) {
  Storage* last = &reduction;
  while (last->refs == 1 && last->reader_count == 1 && last->readers->reader->node->size <= last->node->size) {
    last = last->readers->reader;
  }
  return *last;
}

// Evaluates the oldest pending reduction that `qualifies`. False if there is none.
template <class Predicate>
bool evaluate_a_reduction(Lock& lock, const Predicate& qualifies) {
  for (Storage* reduction : graph().reductions) {
    Storage& result = end_of_epilogue(*reduction);
    if (reduction->busy || result.busy || !qualifies(result)) continue;
    Ref hold(result);
    if (!evaluate_if_it_fits(lock, {&hold, 1})) std::erase(graph().reductions, reduction);
    return true;
  }
  return false;
}

enum class Release : std::uint8_t { Declined, Done, NoRoom };

void move_to_back(Storage& orphan) {
  StorageList& orphans = *orphan.list;
  StorageList::remove(orphan);
  orphans.append(orphan);
}

// Evaluates the orphan's dependents, if they take at most `max_bytes`. It stays listed until it dies or has none, so
// that it is tried again if they do not fit now.
Release release_orphan(Lock& lock, Storage& orphan, std::size_t max_bytes) {
  if (orphan.reading > 0 || orphan.busy) return Release::Declined;
  Dependents dependents = find_dependents(orphan);
  if (dependents.bytes > max_bytes) return Release::Declined;
  dependents.storages.empty() ? StorageList::remove(orphan) : move_to_back(orphan);
  return evaluate_if_it_fits(lock, dependents.storages) ? Release::Done : Release::NoRoom;
}

bool are_too_many(const StorageList& orphans, OrphanLimits limits) {
  if (orphans.count > limits.count) return true;
  if (orphans.count <= orphans_of_any_size || &orphans != &graph().large_orphans) return false;
  std::size_t bytes = 0;
  for (const Storage* orphan = orphans.oldest; orphan != nullptr; orphan = orphan->newer) bytes += orphan->bytes;
  return bytes > max_orphan_bytes;
}

void limit_orphans(Lock& lock, StorageList& orphans, OrphanLimits limits) {
  while (Storage* orphan = orphans.oldest) {
    if (!are_too_many(orphans, limits) && graph().clock - orphan->listed_at <= limits.age) return;
    if (orphan->reading > 0 || orphan->busy) return;
    const Release outcome = release_orphan(lock, *orphan, 4 * orphan->bytes);
    if (outcome == Release::NoRoom) return;
    // An orphan far smaller than its dependents is the cheaper way to hold them, and is left alone for good.
    if (outcome == Release::Declined) StorageList::remove(*orphan);
  }
}

void release_orphans_of_small_results(Lock& lock, const Storage& newest) {
  Storage* orphan = graph().large_orphans.oldest;
  while (orphan != nullptr) {
    // The newest reduction may yet be joined by more work.
    const bool feeds_newest = std::ranges::any_of(find_dependents(*orphan).storages,
                                                  [&](const Ref& dependent) { return &*dependent == &newest; });
    const Release outcome =
        feeds_newest ? Release::Declined : release_orphan(lock, *orphan, orphan->bytes / much_smaller);
    if (outcome == Release::NoRoom) return;
    orphan = outcome == Release::Done ? graph().large_orphans.oldest : orphan->newer;
  }
}

}  // namespace

void summarize(Node& node) {
  estimate_weight(node);
  node.reduces = node.kind == NodeKind::Reduce;
  node.largest_input = 0;
  node.pieces = node.kind == NodeKind::Concat ? 0 : 1;
  for (const Edge& edge : node.edges()) {
    if (edge.source == nullptr) continue;
    std::int64_t elements = edge.aligned ? node.size : distinct_count(node.shape, edge.strides);
    if (const Node* operand = edge.source->node) {
      elements = std::min(elements, operand->largest_input);
      node.reduces = node.reduces || operand->reduces;
    }
    node.largest_input = std::max(node.largest_input, elements);
    const std::int64_t pieces = pieces_of(*edge.source);
    node.pieces = node.kind == NodeKind::Concat ? node.pieces + pieces : std::max(node.pieces, pieces);
  }
  const bool enlarges = node.kind == NodeKind::Apply || node.kind == NodeKind::Cast || node.kind == NodeKind::Roll;
  if (!enlarges || node.largest_input == 0) node.largest_input = node.size;
}

void enforce_bounds(Lock& lock, Storage& newest) {
  Graph& state = graph();
  cut_operands(lock, newest);
  if (newest.is_pending() && newest.node->kind == NodeKind::Reduce) {
    release_orphans_of_small_results(lock, newest);
    while (state.reductions.size() > max_pending_reductions &&
           evaluate_a_reduction(lock, [](const Storage&) { return true; })) {
    }
  }
  // Finished reductions go first: each would otherwise make the long expression store the step that it reads.
  while (is_too_long(newest)) {
    const auto is_finished = [&](const Storage& result) { return result.reader_count == 0 && &result != &newest; };
    if (!evaluate_a_reduction(lock, is_finished)) evaluate(lock, newest);
  }
  limit_orphans(lock, state.large_orphans, large_orphan_limits);
  limit_orphans(lock, state.small_orphans, small_orphan_limits);
}

bool reclaim_memory(Lock& lock) {
  thread_local bool reclaiming = false;
  if (std::exchange(reclaiming, true)) return false;
  const std::unique_ptr<bool, void (*)(bool*)> reset(&reclaiming, [](bool* flag) { *flag = false; });

  const std::int64_t bytes_before = graph().counts.bytes_in_use;
  for (StorageList* orphans : {&graph().large_orphans, &graph().small_orphans}) {
    for (int remaining = orphans->count; remaining > 0 && orphans->oldest != nullptr; --remaining) {
      Storage& orphan = *orphans->oldest;
      move_to_back(orphan);
      release_orphan(lock, orphan, orphan.bytes);
    }
  }
  return graph().counts.bytes_in_use < bytes_before;
}

}  // namespace strida::engine
