#include "engine/tracing.hpp"

#include <vector>

#include "engine/graph.hpp"
#include "engine/view.hpp"

namespace strida::tracing {

using engine::view_of;

namespace {

constexpr int max_operands_searched = 12;

// A tape holds a pending copy of each array that it saves.
bool has_held_copy(const engine::Storage& storage) {
  int searched = 0;
  for (const engine::Edge* edge = storage.readers; edge != nullptr; edge = edge->next) {
    if (edge->reader->handles > 0 && edge->reader->node->is_plain_copy()) return true;
    if (++searched == max_operands_searched) break;
  }
  return false;
}

bool reads_only_saved(const engine::Storage& storage, int& budget) {
  if (!storage.is_pending()) return false;
  for (const engine::Edge& edge : storage.node->edges()) {
    if (edge.source == nullptr || edge.repeats) continue;
    --budget;
    if (budget < 0 || (!has_held_copy(*edge.source) && !reads_only_saved(*edge.source, budget))) return false;
  }
  return true;
}

}  // namespace

int& Pause::depth() noexcept {
  thread_local int count = 0;
  return count;
}

Step::Step(std::string_view name, std::span<const Array> inputs)
    : Step(tracer(), name,
           tracer() != nullptr ? std::vector<Operand>(inputs.begin(), inputs.end()) : std::vector<Operand>()) {}

std::uint64_t storage_serial(const Array& array) noexcept { return view_of(array).storage->serial; }

std::int64_t storage_size(const Array& array) noexcept {
  return static_cast<std::int64_t>(view_of(array).storage->bytes / itemsize(array.dtype()));
}

bool is_only_handle(const Array& array) {
  const engine::View& view = view_of(array);
  const engine::Lock lock;
  return view.storage->handles == 1 && view.refs == 1;
}

bool is_free_to_save(const Array& array) {
  const engine::Lock lock;
  int budget = max_operands_searched;
  return reads_only_saved(*view_of(array).storage, budget);
}

bool keep_pending(const Array& copy) {
  engine::Storage& storage = *view_of(copy).storage;
  const engine::Lock lock;
  storage.is_guard = true;
  return storage.is_pending();
}

bool is_unsettled_copy(const Array& copy, const Array& original) {
  const engine::Lock lock;
  engine::Node* const node = view_of(copy).storage->node;
  return node != nullptr && node->edges()[0].source == view_of(original).storage;
}

}  // namespace strida::tracing
