// Writes to existing arrays. A write runs at its call, fused with its right-hand side, and no pending array sees it.
#include <algorithm>

#include "engine/bounds.hpp"
#include "engine/describe.hpp"
#include "engine/engine.hpp"
#include "engine/evaluate.hpp"
#include "engine/overlap.hpp"
#include "engine/settle.hpp"
#include "engine/tracing.hpp"
#include "engine/view.hpp"

namespace strida::engine {
namespace {

bool is_same_view(const View& a, const View& b) { return a.storage == b.storage && same_elements(a.layout, b.layout); }

class Write {
 public:
  Write(Lock& lock, const View& destination, const Operand& source)
      : lock_(lock),
        destination_(destination),
        target_(*destination.storage),
        backend_(backend_for(destination.device)),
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
  Backend& backend_;
  const Operand& source_;
  const View* source_view_;
};

bool Write::run_immediately() {
  if (!is_free(target_) || !destination_.c_contiguous || destination_.size > backend_.immediate_limit()) return false;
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
  backend_.run_single(copy);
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
  Plan& plan = Plan::begin(backend_, loops.shape, PlanMode::Whole, ++graph().evaluations);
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
  Buffer buffer = in_place ? Buffer() : Buffer(backend_, target_.bytes);
  const Ref former = in_place ? Ref() : make_storage(backend_, target_.device, target_.bytes);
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
  former.uses.write = target_.uses.write;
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
  if (view.size == 0 || (source.is_array() && is_same_view(view, view_of(source.array())))) return;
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

}  // namespace strida::engine
