#include "engine/plan.hpp"

#include <algorithm>

#include "core/per_thread.hpp"

namespace strida::engine {

Plan& Plan::begin(Backend& backend, const Shape& loops, PlanMode mode, std::uint64_t evaluation) {
  Plan& plan = per_thread<Plan>();
  begin_traversal();
  plan.backend = &backend;
  plan.mode = mode;
  plan.evaluation = evaluation;
  plan.program.clear();
  plan.program.shape = loops;
  plan.reduced = 0;
  plan.stores_rows = false;
  plan.accesses.clear();
  plan.input_accesses.clear();
  plan.visits.clear();
  plan.nodes.clear();
  plan.leaves.clear();
  plan.widened.clear();
  plan.stores.clear();
  plan.met_busy = false;
  plan.blockers.clear();
  plan.split_loop.reset();
  plan.cuts.clear();
  return plan;
}

AccessId Plan::intern(const Access& access) {
  const auto index = static_cast<std::size_t>(std::ranges::find(accesses, access) - accesses.begin());
  if (index == accesses.size()) accesses.push_back(access);
  return static_cast<AccessId>(index);
}

void block(Plan& plan, Storage& storage) {
  if (!std::exchange(marks(storage).blocked, true)) plan.blockers.push_back(&storage);
}

void add_result(Plan& plan, Storage& storage, AccessId access, ValueId value) {
  marks(storage).replaced = true;
  plan.results.push_back({.storage = Ref(storage), .access = access, .value = value, .buffer = {}});
}

}  // namespace strida::engine
