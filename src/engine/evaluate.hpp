// Puts pending storages in memory.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "engine/graph.hpp"
#include "engine/plan.hpp"

namespace strida::engine {

/// CPU work up to this many element operations takes microseconds, less than handing over an interpreter's lock.
inline constexpr std::int64_t quick_cost = std::int64_t{1} << 16;

/// The caller keeps `storage` alive. If memory runs out, it frees what it can and tries once more.
void evaluate(Lock& lock, Storage& storage);
/// Evaluates them together, sharing kernels where that saves work. It empties each Ref when done with it.
void evaluate(Lock& lock, std::span<Ref> storages);

/// Evaluates the pending arrays that the program holds and `is_chosen` accepts.
void evaluate_held(Lock& lock, FunctionRef<bool(const Storage&)> is_chosen);

/// Why a plan could not run, in a form that outlives the plan.
class Obstacles {
 public:
  Obstacles() = default;
  explicit Obstacles(const Plan& plan);

  bool empty() const { return !busy_ && blockers_.empty(); }
  /// Waits for the other thread, or evaluates the blockers.
  void clear(Lock& lock);

 private:
  bool busy_ = false;
  std::vector<Ref> blockers_;
};

/// The loops that run over `shape`, and the access that walks `strides` with them.
struct Loops {
  Shape shape;
  Access access;
};
Loops loops_over(const Shape& shape, const Strides& strides, std::int64_t offset = 0);

}  // namespace strida::engine
