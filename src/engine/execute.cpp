// Gives a plan its memory, runs it, and puts the results into the graph.
//
// The graph changes only after the kernel has run or been queued, so a failure leaves every array as it was.
#include <algorithm>

#include "core/per_thread.hpp"
#include "core/precompile.hpp"
#include "core/profiler.hpp"
#include "cuda/backend.hpp"
#include "engine/describe.hpp"
#include "engine/ordering.hpp"
#include "engine/plan.hpp"
#include "strida/settings.hpp"

namespace strida::engine {
namespace {

// An input that dies with this kernel, and of which each element is read only where `result` stores its own.
Storage* find_donor(const Plan& plan, const Result& result) {
  const auto donor = std::ranges::find_if(plan.leaves, [&](Storage* leaf) {
    const Marks& notes = marks(*leaf);
    if (leaf->refs != notes.inner_refs || notes.kept || notes.replaced) return false;
    const Visit& visit = plan.visits[notes.last_visit];
    return leaf->bytes == result.storage->bytes && !leaf->is_shared() && leaf->reading == 0 && visit.previous < 0 &&
           visit.access == result.access && itemsize(visit.dtype) == itemsize(result.storage->node->dtype);
  });
  return donor == plan.leaves.end() ? nullptr : *donor;
}

void add_output(Plan& plan, std::byte* base, AccessId access, ValueId value) {
  Stream& stream = plan.program.outputs.emplace_back();
  stream.dtype = plan.program.instructions[value].dtype;
  stream.data = base + plan.accesses[access].offset * static_cast<std::int64_t>(itemsize(stream.dtype));
  stream.strides = plan.accesses[access].strides;
  stream.value = value;
}

void complete_program(Plan& plan) {
  for (std::size_t i = 0; i < plan.program.inputs.size(); ++i) {
    const Access& access = plan.accesses[plan.input_accesses[i]];
    plan.program.inputs[i].strides = access.strides;
    plan.program.inputs[i].shifts = access.shifts;
  }
  for (const Store& store : plan.stores) add_output(plan, store.base, store.access, store.value);
  for (Result& result : plan.results) {
    if (plan.reduced == 0) result.donor = find_donor(plan, result);
    if (result.donor != nullptr) {
      marks(*result.donor).replaced = true;
    } else {
      result.buffer = Buffer(*plan.backend, result.storage->bytes);
    }
    add_output(plan, result.donor != nullptr ? result.donor->data : result.buffer.data(), result.access, result.value);
  }
  normalize(plan.program, plan.reduced);
}

// Other threads wait for, or leave alone, whatever is marked.
void mark_in_flight(Plan& plan, Storage* written, bool in_flight) {
  for (Storage* node : plan.nodes) node->busy = in_flight;
  for (Storage* leaf : plan.leaves) leaf->reading += in_flight ? 1 : -1;
  for (const Result& result : plan.results) {
    if (result.donor != nullptr) result.donor->busy = in_flight;
  }
  if (written != nullptr) written->busy = in_flight;
}

// Donors are among the written, since the kernel overwrites what other streams may still be reading.
void for_streams(Plan& plan, Device device, Storage* written, void (Work::*step)() const) {
  if (!needs_ordering(device)) return;
  struct Stored : std::vector<Storage*> {};
  auto& stored = per_thread<Stored>();
  stored.clear();
  if (written != nullptr) stored.push_back(written);
  for (const Result& result : plan.results) {
    stored.push_back(&*result.storage);
    if (result.donor != nullptr) stored.push_back(result.donor);
  }
  (Work{.backend = *plan.backend, .device = device, .read = plan.leaves, .written = stored}.*step)();
}

void install_results(Plan& plan) noexcept {
  for (Storage* storage : plan.nodes) {
    Node& node = *storage->node;
    if (node.is_generator()) continue;
    if (node.computed_in == 0 && !node.is_plain_copy()) node.computed_in = plan.evaluation;
    ++node.times_computed;
  }
  // Installing one result may free another's donor, so every buffer changes hands first.
  for (Result& result : plan.results) {
    result.storage->data = result.donor != nullptr ? std::exchange(result.donor->data, nullptr) : result.buffer.take();
  }
  for (const Result& result : plan.results) install(*result.storage, result.storage->data);
  plan.results.clear();
}

}  // namespace

void execute(Lock& lock, Plan& plan, Storage* written, FunctionRef<void()> commit) {
  complete_program(plan);
  const Device device = (written != nullptr ? written : plan.nodes.back())->device;
  record_kernel(plan.program, device);
  for_streams(plan, device, written, &Work::order);
  const ProfilerRange range([&] { return graph().rehearsing ? "explain" : profiler_name(plan.program); });

  const bool precompiles = precompile_enabled() && device.is_cpu() && !graph().rehearsing;
  if (!precompiles && plan.backend->run_if_quick(plan.program)) {
    for_streams(plan, device, written, &Work::note);
    install_results(plan);
    commit();
    return;
  }
  mark_in_flight(plan, written, true);
  lock.run_unlocked(
      [&] {
        if (precompiles) cuda::precompile(plan.program, precompile_architecture());
        plan.backend->run(plan.program);
      },
      [&](bool succeeded) {
        mark_in_flight(plan, written, false);
        if (!succeeded) return;
        for_streams(plan, device, written, &Work::note);
        install_results(plan);
        commit();
      });
}

}  // namespace strida::engine
