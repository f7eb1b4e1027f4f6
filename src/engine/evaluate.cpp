// Plans kernels until what was asked for is in memory: groups results, clears blockers, and splits over a Concat.
#include "engine/evaluate.hpp"

#include <algorithm>
#include <stdexcept>

#include "engine/bounds.hpp"
#include "engine/ordering.hpp"

namespace strida::engine {
namespace {

// How many of the arrays still to be evaluated are considered for each kernel.
constexpr std::size_t lookahead = 24;
constexpr std::size_t max_group = 8;
constexpr std::int64_t max_group_weight = 256;
constexpr std::size_t max_pieces_per_kernel = 16;
constexpr std::size_t max_piece_instructions = 256;
constexpr std::size_t max_piece_inputs = 24;

// Arrays with the same loops that are planned as one kernel. The first is the one that must come out of it.
struct Group {
  std::array<Storage*, max_group> members{};
  std::size_t count = 0;

  std::span<Storage* const> all() const { return {members.data(), count}; }
  bool contains(const Storage* storage) const { return std::ranges::find(all(), storage) != all().end(); }
};

void mark_expression(Storage& storage) {
  if (std::exchange(marks(storage).kept, true) || !storage.is_pending()) return;
  for (const Edge& edge : storage.node->edges()) {
    if (edge.source != nullptr) mark_expression(*edge.source);
  }
}

bool reaches_marked(Storage& storage) {
  Marks& notes = marks(storage);
  if (notes.kept) return true;
  if (notes.seen || !storage.is_pending()) return false;
  const bool reaches = std::ranges::any_of(
      storage.node->edges(), [](const Edge& edge) { return edge.source != nullptr && reaches_marked(*edge.source); });
  notes.seen = !reaches;
  return reaches;
}

// Only arrays that share an input or an intermediate are grouped: others would save nothing, and every new
// combination is a kernel to compile.
Group gather_group(Storage& first, const Loops& loops, std::span<const Ref> others) {
  Group group{.members = {&first}, .count = 1};
  std::int64_t weight = first.node->weight;
  begin_traversal();
  for (const Ref& other : others) {
    if (!other->is_pending() || other->backend != first.backend || other->node->size != first.node->size) continue;
    if (group.count == max_group || weight + other->node->weight > max_group_weight) break;
    const Loops other_loops = loops_over(other->node->shape, other->node->strides);
    if (other_loops.shape != loops.shape || other_loops.access != loops.access) continue;
    mark_expression(*group.members[group.count - 1]);
    if (marks(*other).kept || !reaches_marked(*other)) continue;
    group.members[group.count++] = &*other;
    weight += other->node->weight;
  }
  return group;
}

// Computes an array that is built on a Concat, in parts that each read one piece.
class PiecewiseEvaluation {
 public:
  PiecewiseEvaluation(Storage& root, Loops loops, std::size_t split_loop, const std::vector<std::int64_t>& cuts,
                      std::uint64_t evaluation)
      : root_(root), loops_(std::move(loops)), loop_(split_loop), evaluation_(evaluation) {
    bounds_ = {0, loops_.shape[loop_]};
    add_cuts(cuts, 0);
  }

  void run(Lock& lock) {
    buffer_ = Buffer(*root_.backend, root_.bytes);
    // Whenever the lock was released, another thread may have evaluated the root.
    while (root_.is_pending() && next_ + 1 < bounds_.size()) run_next_parts(lock).clear(lock);
    while (root_.is_pending() && root_.busy) lock.wait();
    if (!root_.is_pending()) return;
    note_written(*root_.backend, root_);
    install(root_, buffer_.take());
  }

 private:
  std::int64_t length(std::size_t part) const { return bounds_[part + 1] - bounds_[part]; }

  void add_cuts(const std::vector<std::int64_t>& cuts, std::int64_t start) {
    for (const std::int64_t cut : cuts) bounds_.push_back(start + cut);
    std::ranges::sort(bounds_);
    bounds_.erase(std::unique(bounds_.begin(), bounds_.end()), bounds_.end());
  }

  // Neighbouring parts of one length share a kernel, which can then write interleaved pieces whole.
  Obstacles run_next_parts(Lock& lock) {
    Shape shape = loops_.shape;
    shape[loop_] = length(next_);
    Plan& plan = Plan::begin(*root_.backend, shape, PlanMode::Pieces, evaluation_);
    plan.split_loop = loop_;
    marks(root_).replaced = true;

    std::size_t part = next_;
    do {
      Access access = loops_.access;
      access.offset = bounds_[part] * access.strides[loop_];
      if (shape[loop_] == 1) access.strides[loop_] = 0;
      const AccessId id = plan.intern(access);
      plan.stores.push_back({.base = buffer_.data(), .access = id, .value = lower(plan, root_, root_.node->dtype, id)});
      if (!plan.cuts.empty()) {
        add_cuts(plan.cuts, bounds_[part]);
        return {};
      }
      ++part;
    } while (part + 1 < bounds_.size() && length(part) == shape[loop_] && part - next_ < max_pieces_per_kernel &&
             plan.program.instructions.size() < max_piece_instructions &&
             plan.program.inputs.size() < max_piece_inputs);

    if (plan.is_ready()) choose_outputs(plan);
    if (!plan.is_ready()) return Obstacles(plan);
    execute(lock, plan, nullptr, [&] { next_ = part; });
    return {};
  }

  Storage& root_;
  Loops loops_;
  std::size_t loop_;
  std::uint64_t evaluation_;
  Buffer buffer_;
  std::vector<std::int64_t> bounds_;
  std::size_t next_ = 0;
};

// Makes one attempt at the group's first member. If the others are in the way, it drops them from the group.
Obstacles attempt(Lock& lock, Group& group, const Loops& loops, std::span<const Ref> wanted, std::uint64_t evaluation) {
  Storage& root = *group.members[0];
  Plan& plan = Plan::begin(*root.backend, loops.shape, PlanMode::Splittable, evaluation);
  const PlanScope scope(plan);
  for (const Ref& storage : wanted) marks(*storage).wanted = true;
  const AccessId access = plan.intern(loops.access);
  for (Storage* member : group.all()) {
    if (member->is_pending()) add_result(plan, *member, access, lower(plan, *member, member->node->dtype, access));
  }
  if (plan.is_ready()) choose_outputs(plan);
  if (plan.is_ready()) {
    execute(lock, plan, nullptr, [] {});
    return {};
  }

  const bool member_blocked = std::ranges::any_of(plan.blockers, [&](Storage* one) { return group.contains(one); });
  if (group.count > 1 && (member_blocked || !plan.cuts.empty())) {
    group.count = 1;
    return {};
  }
  if (member_blocked && !plan.met_busy) throw std::logic_error("strida: an array's evaluation waits on itself");
  plan.results.clear();
  if (plan.met_busy || !plan.blockers.empty()) return Obstacles(plan);
  PiecewiseEvaluation(root, loops, plan.split_loop.value_or(0), plan.cuts, evaluation).run(lock);
  return {};
}

void evaluate_first(Lock& lock, Storage& storage, std::span<const Ref> others, std::span<const Ref> wanted) {
  if (!storage.is_pending()) return;
  const Loops loops = loops_over(storage.node->shape, storage.node->strides);
  const std::uint64_t evaluation = ++graph().evaluations;
  Group group = gather_group(storage, loops, others);
  while (storage.is_pending()) attempt(lock, group, loops, wanted, evaluation).clear(lock);
}

std::span<const Ref> following(std::span<const Ref> storages, std::size_t index) {
  return storages.subspan(index + 1, std::min(lookahead, storages.size() - index - 1));
}

std::uint64_t made_at(const Ref& storage) { return storage->is_pending() ? storage->node->made_at : 0; }

}  // namespace

Loops loops_over(const Shape& shape, const Strides& strides, std::int64_t offset) {
  Loops loops;
  loops.access.offset = offset;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    loops.shape.push_back(shape[axis]);
    loops.access.strides.push_back(strides[axis]);
  }
  return loops;
}

Obstacles::Obstacles(const Plan& plan) : busy_(plan.met_busy) {
  if (busy_) return;
  for (Storage* blocker : plan.blockers) blockers_.emplace_back(*blocker);
}

void Obstacles::clear(Lock& lock) {
  if (busy_) lock.wait();
  // Oldest first, letting go of each when done, so that a chain of steps never holds more than a few buffers.
  std::ranges::sort(blockers_, {}, made_at);
  for (std::size_t i = 0; i < blockers_.size(); ++i) {
    Storage& blocker = *blockers_[i];
    const bool is_reduced = blocker.is_pending() && blocker.node->reduces;
    evaluate_first(lock, blocker, is_reduced ? following(blockers_, i) : std::span<const Ref>(), {});
    blockers_[i].reset();
  }
}

void evaluate(Lock& lock, Storage& storage) {
  retry_after_reclaiming(lock, [&] { evaluate_first(lock, storage, {}, {}); });
}

void evaluate(Lock& lock, std::span<Ref> storages) {
  // Newest first, since an older array is often an intermediate of a newer one and can be stored on the way.
  std::ranges::sort(storages, std::greater{}, made_at);
  for (std::size_t i = 0; i < storages.size(); ++i) {
    const std::span<const Ref> others = following(storages, i);
    retry_after_reclaiming(lock, [&] { evaluate_first(lock, *storages[i], others, others); });
    storages[i].reset();
  }
}

void evaluate_held(Lock& lock, FunctionRef<bool(const Storage&)> is_chosen) {
  std::vector<Ref> held;
  for (Storage* storage = graph().pending.oldest; storage != nullptr; storage = storage->newer) {
    if (storage->handles > 0 && !storage->is_guard && is_chosen(*storage)) held.emplace_back(*storage);
  }
  evaluate(lock, held);
}

}  // namespace strida::engine
