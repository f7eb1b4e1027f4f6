// `eval`, `synchronize`, the warning of other waits, and the counters.
#include "strida/control.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cstdio>

#include "core/counters.hpp"
#include "cuda/backend.hpp"
#include "engine/engine.hpp"
#include "engine/evaluate.hpp"
#include "engine/sync_warning.hpp"
#include "engine/view.hpp"
#include "strida/cuda.hpp"

namespace strida {
namespace {

using engine::graph;
using engine::Lock;
using engine::Ref;
using engine::Storage;

void synchronize_devices(std::optional<Device> only) {
  if (only) engine::backend_for(*only);
  Lock lock;
  engine::evaluate_held(lock, [&](const Storage& storage) { return !only || storage.device == *only; });
  if (only && only->is_cpu()) return;
  const std::vector<int> gpus = only ? std::vector{only->index()} : graph().gpus;
  lock.run_unlocked([&] { std::ranges::for_each(gpus, cuda::synchronize_device); });
}

std::atomic<void (*)(const char*)> sync_warning_handler = nullptr;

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

void synchronize(Device device) { synchronize_devices(device); }

void synchronize() { synchronize_devices(std::nullopt); }

void cuda::set_sync_warning_handler(void (*handler)(const char*)) noexcept { sync_warning_handler = handler; }

void engine::warn_of_wait(std::string_view operation) {
  if (!cuda::sync_warnings_enabled()) return;
  const std::string message = fmt::format("the host waited for the GPU, for {}", operation);
  if (auto* const handler = sync_warning_handler.load()) return handler(message.c_str());
  fmt::print(stderr, "strida: {}\n", message);
}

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
