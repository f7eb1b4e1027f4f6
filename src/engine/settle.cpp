#include "engine/settle.hpp"

#include <utility>

#include "engine/engine.hpp"
#include "engine/evaluate.hpp"
#include "engine/ordering.hpp"
#include "engine/plan.hpp"

namespace strida::engine {
namespace {

void collect_dependents(Storage& storage, Dependents& dependents) {
  for (const Edge* edge = storage.readers; edge != nullptr; edge = edge->next) {
    Storage& reader = *edge->reader;
    if (std::exchange(marks(reader).seen, true)) continue;
    if (reader.refs > reader.reader_count) {
      dependents.storages.emplace_back(reader);
      dependents.bytes += reader.bytes;
    } else {
      collect_dependents(reader, dependents);
    }
  }
}

void give_readers_a_copy(Lock& lock, Storage& storage) {
  Backend& backend = backend_for(storage.device);
  const Ref copy = make_storage(backend, storage.device, storage.bytes);
  Buffer buffer(backend, storage.bytes);
  const std::size_t alignment = storage.bytes | reinterpret_cast<std::uintptr_t>(storage.data);
  const DType unit = alignment % itemsize(uint32) == 0 ? uint32 : uint8;
  const Loops loops = loops_over(storage.bytes / itemsize(unit), 1);

  Plan& plan = Plan::begin(backend, loops.shape, PlanMode::Whole, ++graph().evaluations);
  const AccessId access = plan.intern(loops.access);
  plan.stores.push_back({.base = buffer.data(), .access = access, .value = lower(plan, storage, unit, access)});
  execute(lock, plan, &*copy, [&] {
    // A kernel that started meanwhile counts on its inputs staying alive, so then the readers stay for another round.
    if (storage.reading > 0) return;
    copy->data = buffer.take();
    move_readers(storage, *copy);
  });
}

}  // namespace

Dependents find_dependents(Storage& storage) {
  Dependents dependents;
  begin_traversal();
  collect_dependents(storage, dependents);
  return dependents;
}

void settle_readers(Lock& lock, Storage& storage) {
  while (storage.busy || storage.reading > 0 || storage.reader_count > 0) {
    if (storage.busy || storage.reading > 0) {
      lock.wait();
      continue;
    }
    Dependents dependents = find_dependents(storage);
    if (dependents.bytes > 2 * storage.bytes) {
      dependents.storages.clear();
      give_readers_a_copy(lock, storage);
    } else {
      evaluate(lock, dependents.storages);
    }
  }
}

void settle_borrowed_aliases(Lock& lock, const Storage& target) {
  while (target.is_shared()) {
    Storage* const alias = graph().borrowed.find_read_alias(target);
    if (alias == nullptr) return;
    const Ref hold(*alias);
    settle_readers(lock, *hold);
    order_after_uses(*hold);
  }
}

}  // namespace strida::engine
