// Work that is not a Program, and that changes existing arrays.
#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "core/per_thread.hpp"
#include "core/profiler.hpp"
#include "engine/bounds.hpp"
#include "engine/describe.hpp"
#include "engine/evaluate.hpp"
#include "engine/ordering.hpp"
#include "engine/settle.hpp"
#include "engine/sync_warning.hpp"
#include "engine/tracing.hpp"
#include "engine/user_kernel.hpp"
#include "engine/view.hpp"
#include "strida/control.hpp"

namespace strida::engine {
namespace {

// Returns once the targets are free and no kernel is writing an input. Each step may let other threads run.
void make_free(Lock& lock, std::span<Storage* const> targets, std::span<Storage* const> inputs) {
  while (true) {
    for (const Storage* target : targets) settle_borrowed_aliases(lock, *target);
    const auto taken = std::ranges::find_if(targets, [](const Storage* target) { return !is_free(*target); });
    if (taken != targets.end()) {
      (*taken)->is_pending() ? evaluate(lock, **taken) : settle_readers(lock, **taken);
    } else if (std::ranges::any_of(inputs, &Storage::busy)) {
      lock.wait();
    } else {
      return;
    }
  }
}

std::vector<Storage*> storages_of(std::span<const Array> arrays) {
  std::vector<Storage*> storages;
  storages.reserve(arrays.size());
  for (const Array& array : arrays) storages.push_back(view_of(array).storage);
  return storages;
}

void run_untraced(std::string_view name, std::span<const Array> inputs, std::span<const Array> targets,
                  std::int64_t cost, KernelBodyOfSeveral body) {
  const Device device = (targets.empty() ? inputs : targets).front().device();
  const std::vector<Storage*> read = storages_of(inputs);
  const std::vector<Storage*> written = storages_of(targets);
  const Work work{.backend = backend_for(device), .device = device, .read = read, .written = written};
  const auto run = [&] {
    struct Addresses {
      std::vector<const void*> sources;
      std::vector<void*> destinations;
    };
    auto& [sources, destinations] = per_thread<Addresses>();
    sources.clear();
    destinations.clear();
    for (const Array& input : inputs) sources.push_back(view_of(input).data());
    for (const Array& target : targets) destinations.push_back(view_of(target).data());
    body(work.backend, sources, destinations);
  };
  const auto mark_in_flight = [&](bool in_flight) {
    for (Storage* target : written) target->busy = in_flight;
    for (Storage* input : read) input->reading += in_flight ? 1 : -1;
  };

  eval(inputs);
  warning_of_waits(name, [&] {
    Lock lock;
    retry_after_reclaiming(lock, [&] { make_free(lock, written, read); });
    record_kernel(name, cost, device);
    const ProfilerRange range(name);
    if (device.is_cpu() && cost <= quick_cost) return run();
    work.order();
    mark_in_flight(true);
    lock.run_unlocked(run, [&](bool /*succeeded*/) {
      mark_in_flight(false);
      work.note();
    });
  });
}

// A tape keeps the names of its steps, and a user's kernel may die first.
std::string_view lasting(std::string_view name) {
  static auto& names = *new std::set<std::string, std::less<>>;
  const Lock lock;
  return *names.emplace(name).first;
}

std::vector<Operand> written_first(const Array& target, std::span<const Array> inputs, std::span<const Array> others) {
  std::vector<Operand> operands = {target};
  operands.insert(operands.end(), inputs.begin(), inputs.end());
  operands.insert(operands.end(), others.begin(), others.end());
  return operands;
}

}  // namespace

void run_kernel_in_place(std::string_view name, std::span<const Array> inputs, const Array& destination,
                         std::int64_t cost, KernelBody body) {
  if (tracing::tracer() != nullptr) {
    const std::vector<Operand> operands = written_first(destination, inputs, {});
    tracing::Step step(name, operands);
    step.check_write();
    run_kernel_in_place(name, inputs, destination, cost, body);
    return step.record_write({}, nullptr);
  }
  run_untraced(name, inputs, {&destination, 1}, cost,
               [&](Backend& backend, std::span<const void* const> sources, std::span<void* const> targets) {
                 body(backend, sources, targets[0]);
               });
}

void run_kernel_on(std::string_view name, std::span<const Array> inputs, std::span<const Array> targets,
                   std::int64_t cost, KernelBodyOfSeveral body) {
  if (tracing::tracer() == nullptr) return run_untraced(name, inputs, targets, cost, body);
  name = lasting(name);
  for (const Array& target : targets) tracing::Step(name, written_first(target, inputs, targets)).check_write();
  {
    const tracing::Pause pause;
    run_untraced(name, inputs, targets, cost, body);
  }
  for (const Array& target : targets) {
    tracing::Step(name, written_first(target, inputs, targets)).record_write({}, nullptr);
  }
}

}  // namespace strida::engine
