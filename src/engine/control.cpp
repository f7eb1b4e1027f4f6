// `eval`, `synchronize` and the counters.
#include "strida/control.hpp"

#include <algorithm>

#include "core/counters.hpp"
#include "engine/engine.hpp"
#include "engine/evaluate.hpp"
#include "engine/view.hpp"

namespace strida {
namespace {

using engine::graph;
using engine::Lock;
using engine::Ref;
using engine::Storage;

// `only` is null for every device.
void synchronize_backends(Backend* only) {
  Lock lock;
  std::vector<Ref> held;
  for (Storage* storage = graph().pending.oldest; storage != nullptr; storage = storage->newer) {
    const bool is_held = storage->handles > 0 && !storage->is_guard;
    if (is_held && (only == nullptr || storage->backend == only)) held.emplace_back(*storage);
  }
  engine::evaluate(lock, held);
  const std::vector<Backend*> backends = only != nullptr ? std::vector{only} : graph().gpus;
  lock.run_unlocked(
      [&] {
        for (Backend* backend : backends) backend->synchronize();
      },
      [](bool /*succeeded*/) {});
}

}  // namespace

void eval(std::span<const Array> arrays) {
  if (arrays.empty()) return;
  Lock lock;
  if (arrays.size() == 1) {
    engine::evaluate(lock, *engine::view_of(arrays[0]).storage);
    return;
  }
  std::vector<Ref> storages;
  for (const Array& array : arrays) {
    Storage& storage = *engine::view_of(array).storage;
    if (storage.is_pending()) storages.emplace_back(storage);
  }
  engine::evaluate(lock, storages);
}

void synchronize(Device device) { synchronize_backends(&engine::backend_for(device)); }

void synchronize() { synchronize_backends(nullptr); }

Stats stats() {
  const Lock lock;
  const engine::Counts& counts = graph().counts;
  return {.kernels_launched = counts.kernels_launched,
          .kernels_compiled = counters::kernels_compiled,
          .kernels_loaded = counters::kernels_loaded,
          .bytes_in_use = counts.bytes_in_use,
          .peak_bytes = counts.peak_bytes};
}

void reset_stats() {
  const Lock lock;
  engine::Counts& counts = graph().counts;
  counts.kernels_launched = 0;
  counts.peak_bytes = counts.bytes_in_use;
  counters::kernels_compiled = 0;
  counters::kernels_loaded = 0;
}

}  // namespace strida
