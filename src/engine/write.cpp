// Writes to existing arrays. A write runs at its call, fused with its right-hand side, and no pending array sees it.
#include <algorithm>
#include <vector>

#include "engine/bounds.hpp"
#include "engine/describe.hpp"
#include "engine/engine.hpp"
#include "engine/evaluate.hpp"
#include "engine/overlap.hpp"
#include "engine/settle.hpp"
#include "engine/tracing.hpp"
#include "engine/view.hpp"
#include "strida/control.hpp"

namespace strida::engine {
namespace {

bool same_elements(const View& a, const View& b) {
  return a.storage == b.storage && a.layout.offset == b.layout.offset && a.layout.shape == b.layout.shape &&
         a.layout.strides == b.layout.strides;
}

bool buffers_meet(const Storage& a, const Storage& b) {
  return a.device == b.device && a.data < b.data + b.bytes && b.data < a.data + a.bytes;
}

/// Whether it is in memory, and no pending array or running kernel uses it.
bool is_free(const Storage& storage) {
  return !storage.is_pending() && !storage.busy && storage.reading == 0 && storage.reader_count == 0;
}

// Shared memory may also be known under another storage, whose pending readers a write would disturb.
void settle_borrowed_aliases(Lock& lock, const Storage& target) {
  while (target.is_shared()) {
    const auto alias = std::ranges::find_if(graph().borrowed, [&](const Storage* other) {
      return other != &target && other->reader_count > 0 && !other->is_pending() && buffers_meet(*other, target);
    });
    if (alias == graph().borrowed.end()) return;
    const Ref hold(**alias);
    settle_readers(lock, *hold);
  }
}

// Returns once the target is free and no kernel is writing an input. Each step may let other threads run.
void make_free(Lock& lock, Storage& target, std::span<const Array> inputs) {
  const auto is_ready = [](const Array& input) { return is_in_memory(view_of(input)); };
  while (true) {
    settle_borrowed_aliases(lock, target);
    if (target.is_pending()) {
      evaluate(lock, target);
    } else if (!is_free(target)) {
      settle_readers(lock, target);
    } else if (!std::ranges::all_of(inputs, is_ready)) {
      lock.wait();
    } else {
      return;
    }
  }
}

class Write {
 public:
  Write(Lock& lock, const View& destination, const Operand& source)
      : lock_(lock),
        destination_(destination),
        target_(*destination.storage),
        source_(source),
        source_view_(source.is_array() ? &view_of(source.array()) : nullptr) {}

  /// False, with nothing written, if the source overlaps the destination and must be copied first.
  bool run();

 private:
  enum class Outcome : std::uint8_t { Done, Retry, SettleReaders, EvaluateSource };

  bool run_immediately();
  Outcome attempt(const Loops& loops, bool replaces_all, Obstacles& obstacles);
  ValueId lower_source(Plan& plan);
  bool reads_destination_out_of_step(const Plan& plan, const Access& stored) const;
  bool can_redefine_source() const;
  void redefine_source() noexcept;
  void adopt(Buffer& buffer, Storage& former);

  Lock& lock_;
  const View& destination_;
  Storage& target_;
  const Operand& source_;
  const View* source_view_;
};

bool Write::run_immediately() {
  if (!is_free(target_) || !destination_.c_contiguous || destination_.size > target_.backend->immediate_limit())
    return false;
  SingleOperation copy{.opcode = Opcode::Cast,
                       .operand = destination_.dtype,
                       .result = destination_.dtype,
                       .args = {source_.scalar().data()},
                       .repeated = 1,
                       .output = destination_.data(),
                       .count = destination_.size};
  if (source_view_ != nullptr) {
    if (!is_in_memory(*source_view_) || buffers_meet(*source_view_->storage, target_)) return false;
    if (source_view_->size != 1 && (source_view_->size != copy.count || !source_view_->c_contiguous)) return false;
    copy.args[0] = source_view_->data();
    copy.repeated = source_view_->size == 1 ? 1 : 0;
  }
  target_.backend->run_single(copy);
  record_kernel("copy", copy.count, target_.device);
  return true;
}

bool Write::run() {
  settle_borrowed_aliases(lock_, target_);
  if (run_immediately()) return true;

  const Layout& layout = destination_.layout;
  const Loops loops = loops_over(layout.shape, layout.strides, layout.offset);
  const bool covers_target =
      static_cast<std::size_t>(destination_.size) * itemsize(destination_.dtype) == target_.bytes;
  while (true) {
    const bool replaces_all = covers_target && !target_.is_shared();
    if (target_.busy || target_.reading > 0) {
      lock_.wait();
      continue;
    }
    if (target_.is_pending() && (!replaces_all || target_.reader_count > 0)) {
      evaluate(lock_, target_);
      continue;
    }
    Obstacles obstacles;
    switch (attempt(loops, replaces_all, obstacles)) {
      case Outcome::Done:
        return true;
      case Outcome::Retry:
        obstacles.clear(lock_);
        break;
      case Outcome::SettleReaders:
        settle_readers(lock_, target_);
        break;
      case Outcome::EvaluateSource:
        if (!source_view_->storage->is_pending()) return false;
        evaluate(lock_, *source_view_->storage);
        break;
    }
  }
}

ValueId Write::lower_source(Plan& plan) {
  if (source_view_ == nullptr) return lower_constant(plan, source_.scalar());
  const Shape& shape = destination_.layout.shape;
  const Loops read = loops_over(shape, broadcast_strides(source_view_->layout, shape), source_view_->layout.offset);
  const bool repeats = repeats_often(distinct_count(read.shape, read.access.strides), destination_.size);
  return lower(plan, *source_view_->storage, source_view_->dtype, plan.intern(read.access), repeats);
}

Write::Outcome Write::attempt(const Loops& loops, bool replaces_all, Obstacles& obstacles) {
  if (source_view_ != nullptr && source_view_->storage == &target_ && target_.is_pending()) {
    return Outcome::EvaluateSource;
  }
  Plan& plan = Plan::begin(*target_.backend, loops.shape, PlanMode::Whole, ++graph().evaluations);
  const PlanScope scope(plan);
  const AccessId access = plan.intern(loops.access);
  const ValueId value = lower_source(plan);

  // The source's handle is most often a temporary, but nothing can tell. Rather than store it, or keep the old
  // elements for it, it becomes a pending copy of what was written.
  const bool redefines = plan.is_ready() && can_redefine_source();
  if (redefines) marks(*source_view_->storage).replaced = true;
  if (plan.is_ready()) choose_outputs(plan);
  if (!plan.is_ready()) {
    obstacles = Obstacles(plan);
    return Outcome::Retry;
  }

  const Marks& notes = marks(target_);
  const bool old_elements_needed = notes.kept || target_.reader_count > notes.inner_refs;
  const bool out_of_step = !target_.is_pending() && reads_destination_out_of_step(plan, plan.accesses[access]);
  const bool in_place = !target_.is_pending() && !old_elements_needed && !out_of_step;
  if (!in_place && !replaces_all) return old_elements_needed ? Outcome::SettleReaders : Outcome::EvaluateSource;

  // When every element is replaced, a new buffer leaves the old one to its readers at no cost.
  Buffer buffer = in_place ? Buffer() : Buffer(*target_.backend, target_.bytes);
  const Ref former = in_place ? Ref() : make_storage(*target_.backend, target_.device, target_.bytes);
  plan.stores.push_back({.base = in_place ? target_.data : buffer.data(), .access = access, .value = value});
  execute(lock_, plan, &target_, [&] {
    if (!in_place) adopt(buffer, *former);
    if (redefines) redefine_source();
  });
  return Outcome::Done;
}

void Write::adopt(Buffer& buffer, Storage& former) {
  if (target_.is_pending()) {
    install(target_, buffer.take());
    return;
  }
  former.data = std::exchange(target_.data, buffer.take());
  move_readers(target_, former);
}

// In place is safe only if whatever reads the destination reads just the element being stored.
bool Write::reads_destination_out_of_step(const Plan& plan, const Access& stored) const {
  const auto item_bytes = static_cast<std::int64_t>(itemsize(destination_.dtype));
  const Footprint written{.first = destination_.data(), .item_bytes = item_bytes, .strides = &stored.strides};
  for (std::size_t i = 0; i < plan.program.inputs.size(); ++i) {
    const Stream& input = plan.program.inputs[i];
    if (input.data == nullptr) continue;
    const Access& access = plan.accesses[plan.input_accesses[i]];
    const Footprint read{.first = input.data,
                         .item_bytes = static_cast<std::int64_t>(itemsize(input.dtype)),
                         .strides = &access.strides};
    const bool in_step = plan.reduced == 0 && read.first == written.first && read.item_bytes == item_bytes &&
                         access.shifts.empty() && access.strides == stored.strides;
    if (!in_step && may_overlap(plan.program.shape, written, read)) return true;
  }
  return false;
}

bool Write::can_redefine_source() const {
  if (source_view_ == nullptr || !source_view_->storage->is_pending() || target_.is_volatile()) return false;
  Storage& storage = *source_view_->storage;
  const Marks& notes = marks(storage);
  const bool needed = marks(target_).inner_refs > 0 || notes.from_reduction || notes.recomputed ||
                      notes.orphan_bytes > 0 || storage.node->weight > 1;
  // The written view must show each of the node's elements once, on the node's own axes.
  const Loops own = loops_over(storage.node->shape, storage.node->strides);
  const Loops read = loops_over(source_view_->layout.shape, source_view_->layout.strides, source_view_->layout.offset);
  return needed && source_view_->size == destination_.size && own.shape == read.shape && own.access == read.access;
}

void Write::redefine_source() noexcept {
  Storage& storage = *source_view_->storage;
  const Shape shape = storage.node->shape;
  const Strides strides = storage.node->strides;
  const std::uint64_t made_at = storage.node->made_at;
  drop_node(storage);
  Node& node = make_node(storage, NodeKind::Cast, destination_.dtype, shape, strides, 1);
  node.made_at = made_at;  // an operand is never newer than its readers

  const Loops written = loops_over(destination_.layout.shape, destination_.layout.strides);
  Edge& edge = node.edges()[0];
  edge.dtype = destination_.dtype;
  edge.offset = destination_.layout.offset;
  std::size_t loop = 0;
  for (const std::int64_t extent : shape) edge.strides.push_back(extent == 1 ? 0 : written.access.strides[loop++]);
  connect(storage, edge, target_);
  summarize(node);
}

}  // namespace

void write(const Array& destination, const Operand& source) {
  const View& view = view_of(destination);
  if (view.size == 0 || (source.is_array() && same_elements(view, view_of(source.array())))) return;
  if (auto* const tracer = tracing::tracer()) return tracer->write(destination, source);
  bool written = false;
  {
    Lock lock;
    retry_after_reclaiming(lock, [&] { written = Write(lock, view, source).run(); });
  }
  if (written) return;
  // This pending copy overlaps too, so the write evaluates it first.
  write(destination, copy_like(source.array()));
}

void write_element(const Array& base, std::int64_t offset, const Scalar& value) {
  Storage& target = *view_of(base).storage;
  if (target.backend->immediate_limit() > 0 && tracing::tracer() == nullptr) {
    const Lock lock;
    if (is_free(target) && !target.is_shared()) {
      const std::size_t bytes = itemsize(value.dtype());
      target.backend->upload(target.data + offset * static_cast<std::int64_t>(bytes), value.data(), bytes);
      record_kernel("copy", 1, target.device);
      return;
    }
  }
  write(view(base, {{}, {}, offset}), value);
}

void run_kernel_in_place(std::string_view name, std::span<const Array> inputs, const Array& destination,
                         std::int64_t cost, KernelBody body) {
  if (tracing::tracer() != nullptr) {
    std::vector<Operand> operands = {destination};
    operands.insert(operands.end(), inputs.begin(), inputs.end());
    tracing::Step step(name, operands);
    step.check_write();
    run_kernel_in_place(name, inputs, destination, cost, body);
    return step.record_write({}, nullptr);
  }
  const View& written = view_of(destination);
  Storage& target = *written.storage;
  const auto work = [&] {
    thread_local std::vector<const void*> sources;
    sources.clear();
    for (const Array& input : inputs) sources.push_back(view_of(input).data());
    body(*target.backend, sources, written.data());
  };
  const auto mark_in_flight = [&](bool in_flight) {
    target.busy = in_flight;
    for (const Array& input : inputs) view_of(input).storage->reading += in_flight ? 1 : -1;
  };

  eval(inputs);
  Lock lock;
  retry_after_reclaiming(lock, [&] { make_free(lock, target, inputs); });
  record_kernel(name, cost, written.device);
  if (written.device.is_cpu() && cost <= quick_cost) return work();
  mark_in_flight(true);
  lock.run_unlocked(work, [&](bool /*succeeded*/) { mark_in_flight(false); });
}

}  // namespace strida::engine
