// `explain` evaluates a copy of the graph on a back end that only takes notes, so it tells just what `eval` would do.
#include <map>
#include <stdexcept>

#include "engine/describe.hpp"
#include "engine/evaluate.hpp"
#include "engine/view.hpp"
#include "strida/control.hpp"

namespace strida {
namespace engine {
namespace {

class RecordingBackend final : public Backend {
 public:
  RecordingBackend(const Backend& real, Device device, std::vector<KernelInfo>& kernels)
      : real_(real), device_(device), kernels_(kernels) {}

  // The addresses are never used. They only need to be apart from each other and from real memory.
  void* allocate(std::size_t bytes) override {
    return reinterpret_cast<void*>(std::exchange(next_address_, next_address_ + bytes));  // NOLINT(*-int-to-ptr)
  }
  void release(void* /*data*/, std::size_t /*bytes*/) noexcept override {}

  void run(const Program& program) override { kernels_.push_back(describe(program, device_)); }
  bool run_if_quick(const Program& program) override {
    run(program);
    return true;
  }
  bool fuses_rows(const RowGeometry& rows) const override { return real_.fuses_rows(rows); }

  std::int64_t immediate_limit() const override { return 0; }
  bool multiplies(DType /*dtype*/) const override { return false; }
  void run_single(const SingleOperation& /*operation*/) override { unreachable(); }
  void multiply(const MatrixProduct& /*product*/) override { unreachable(); }
  const Routines& routines() override { unreachable(); }
  void upload(void* /*destination*/, const void* /*host*/, std::size_t /*bytes*/) override { unreachable(); }
  void download(void* /*host*/, const void* /*source*/, std::size_t /*bytes*/) override { unreachable(); }
  void synchronize() override { unreachable(); }

 private:
  [[noreturn]] static void unreachable() { throw std::logic_error("evaluation runs nothing but programs"); }

  const Backend& real_;
  Device device_;
  std::vector<KernelInfo>& kernels_;
  std::uintptr_t next_address_ = std::uintptr_t{1} << 60;
};

// Lives while the lock is held, and never releases it, so no other thread meets the copies in the graph's lists.
class Rehearsal {
 public:
  Rehearsal() : counts_(graph().counts) { graph().rehearsing = true; }
  Rehearsal(const Rehearsal&) = delete;
  Rehearsal& operator=(const Rehearsal&) = delete;
  ~Rehearsal() {
    holds_.clear();
    copies_.clear();
    graph().rehearsing = false;
    graph().counts = counts_;
  }

  std::vector<KernelInfo> run(Lock& lock, std::span<const Array> arrays) {
    std::vector<Ref> roots;
    for (const Array& array : arrays) {
      Storage& storage = *view_of(array).storage;
      if (storage.is_pending()) roots.emplace_back(copy(storage));
    }
    // A pending reduction of the same operand may join a kernel without being asked for.
    for (Storage* reduction : std::vector(graph().reductions)) {
      if (copies_.contains(reduction->node->edges()[0].source)) copy(*reduction);
    }
    for (auto& [original, twin] : copies_) {
      if (original->refs > twin->reader_count) holds_.push_back(std::move(twin));
    }
    copies_.clear();
    evaluate(lock, roots);
    return std::move(kernels_);
  }

 private:
  Storage& copy(Storage& original) {
    if (const auto found = copies_.find(&original); found != copies_.end()) return *found->second;
    Backend& backend =
        backends_.try_emplace(original.backend, *original.backend, original.device, kernels_).first->second;
    Storage& twin = *copies_.emplace(&original, make_storage(backend, original.device, original.bytes)).first->second;
    twin.handles = original.handles;
    twin.data = original.data;
    twin.foreign = original.is_shared();
    if (!original.is_pending()) return twin;

    Node& node = *original.node;
    Node& twin_node = make_node(twin, node.kind, node.dtype, node.shape, node.strides, 0);
    twin_node = node;
    for (Edge& edge : twin_node.edges()) edge.source = nullptr;
    for (std::size_t i = 0; i < node.edge_count; ++i) {
      if (Storage* source = node.edges()[i].source) connect(twin, twin_node.edges()[i], copy(*source));
    }
    return twin;
  }

  Counts counts_;
  std::vector<KernelInfo> kernels_;
  std::map<const Backend*, RecordingBackend> backends_;
  std::map<const Storage*, Ref> copies_;
  // Stand in for the handles and readers that were not copied.
  std::vector<Ref> holds_;
};

}  // namespace
}  // namespace engine

std::vector<KernelInfo> explain(std::span<const Array> arrays) {
  engine::Lock lock;
  const std::uint64_t clock = engine::graph().clock;
  std::vector<KernelInfo> kernels = engine::Rehearsal().run(lock, arrays);
  engine::graph().clock = clock;
  return kernels;
}

}  // namespace strida
