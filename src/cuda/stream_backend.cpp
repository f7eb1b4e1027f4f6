// The back end that runs on one stream. It has its own library handles and scratch state, so streams never share them.
#include "core/fail.hpp"
#include "cuda/backend.hpp"
#include "cuda/blas.hpp"
#include "cuda/compiler.hpp"
#include "cuda/context.hpp"
#include "cuda/gpu.hpp"
#include "cuda/handwritten.hpp"
#include "cuda/launcher.hpp"
#include "cuda/routines.hpp"
#include "cuda/transfer.hpp"

namespace strida::cuda {
namespace {

Handle create_stream(const PrimaryContext& context) {
  const ContextScope scope(context);
  Handle stream = nullptr;
  check(context.api, context.api.create_stream(&stream, constants::stream_non_blocking), "create a stream");
  return stream;
}

class StreamBackend final : public Queue, public Context {
 public:
  StreamBackend(Gpu& gpu, QueueKind kind)
      : gpu_(gpu),
        context_(gpu.context),
        api_(context_.api),
        own_stream_(kind == QueueKind::Default ? nullptr : create_stream(context_)),
        arena_(gpu.memory.add_arena(own_stream_, kind != QueueKind::Cleanup)),
        transfers_(context_),
        launcher_(*this, gpu.generated_kernels) {
    blas_.use(own_stream_);
  }

  Device device() const override { return Device::cuda(gpu_.index); }
  const Properties& properties() const override { return gpu_.properties; }
  const PrimaryContext& primary_context() const override { return context_; }
  void* stream() const override { return arena_.stream(); }
  bool is_foreign() const override { return stream() != own_stream_; }

  bool is_idle() const override {
    const ContextScope scope(context_);
    return is_ready(api_, api_.query_stream(stream()));
  }

  void redirect(void* foreign_stream) override {
    Handle next = foreign_stream != nullptr ? foreign_stream : own_stream_;
    order(stream(), next);
    gpu_.memory.move(arena_, next);
    blas_.use(next);
  }

  void* allocate(std::size_t bytes) override { return gpu_.memory.allocate(arena_, bytes); }
  void release(void* data, std::size_t bytes) noexcept override { gpu_.memory.release(arena_, data, bytes); }

  void copy_from(void* destination, const Queue& peer, const void* source, std::size_t bytes) override {
    const ContextScope scope(context_);
    check(
        api_,
        api_.copy_between_devices(destination, context_.handle, source, peer.primary_context().handle, bytes, stream()),
        "copy between GPUs");
  }

  void set_to_zero(void* data, std::size_t bytes) override {
    const ContextScope scope(context_);
    check(api_, api_.fill(data, 0, bytes, stream()), "clear memory");
  }

  void copy(void* destination, const void* source, std::size_t bytes) override {
    const ContextScope scope(context_);
    check(api_, api_.copy_on_device(destination, source, bytes, stream()), "copy memory");
  }

  void call_library(FunctionRef<void()> call) override {
    const ContextScope scope(context_);
    gpu_.memory.retrying(call);
  }

  Function find(const Handwritten& kernel) override {
    refuse_forked_child();
    const std::string key = fmt::format("{} {} {}", kernel.type, kernel.threads, kernel.resident_blocks);
    return gpu_.handwritten_kernels.find_or_load(
        key, [&] { return load(compile(source_of(kernel), properties().architecture), name_of(kernel)); });
  }

  Function load(const std::vector<char>& cubin, const std::string& name) override {
    const ContextScope scope(context_);
    return gpu_.memory.retrying([&] {
      Handle module = nullptr;
      check(api_, api_.load_module(&module, cubin.data()), "load a kernel");
      Function function;
      check(api_, api_.get_function(&function.handle, module, name.c_str()), "load a kernel");
      return function;
    });
  }

  void launch(Function function, const LaunchShape& shape, const void* parameters) override {
    const ContextScope scope(context_);
    // The driver only reads the arguments.
    void* argument = const_cast<void*>(parameters);
    if (shape.shared_bytes > constants::shared_bytes_without_asking) {
      check(api_,
            api_.set_function_attribute(function.handle, constants::function_dynamic_shared_bytes,
                                        static_cast<int>(shape.shared_bytes)),
            "give a kernel its shared memory");
    }
    // See `wait_for_earlier_kernels` in the prelude.
    OverlapAttribute overlap;
    const LaunchConfig config{.blocks = {shape.blocks, 1, 1},
                              .threads = {shape.threads, 1, 1},
                              .shared_bytes = shape.shared_bytes,
                              .stream = stream(),
                              .attributes = &overlap,
                              .attribute_count = shape.overlaps && properties().capability_major >= 9 ? 1U : 0U};
    // A launch takes memory when its kernel needs more stack than any before it.
    gpu_.memory.retrying(
        [&] { check(api_, api_.launch(&config, function.handle, &argument, nullptr), "launch a kernel"); });
  }

  void run(const Program& program) override {
    refuse_forked_child();
    launcher_.launch(program);
  }

  bool run_if_quick(const Program& program) override {
    refuse_forked_child();
    return launcher_.launch_if_loaded(program);
  }

  bool fuses_rows(const RowGeometry& rows) const override { return launcher_.fuses_rows(rows); }

  std::int64_t immediate_limit() const override { return 0; }

  void run_single(const SingleOperation& operation) override {
    // With a limit of zero, the operation can only be empty.
    if (operation.count != 0) fail<DeviceError>("cuda: an operation on {} elements needs a kernel", operation.count);
  }

  bool multiplies(DType dtype) const override {
    return dtype == bfloat16 ? properties().capability_major >= 8 : is_floating(dtype) || is_complex(dtype);
  }

  void multiply(const MatrixProduct& product) override {
    call_library([&] { blas_.multiply(cublas(), product); });
  }

  const Routines& routines() override { return routines_; }

  void upload(void* destination, const void* host, std::size_t bytes) override {
    transfers_.upload(stream(), destination, host, bytes);
  }

  void download(void* host, const void* source, std::size_t bytes) override {
    transfers_.download(stream(), host, source, bytes);
  }

  void synchronize() override {
    const ContextScope scope(context_);
    check(api_, api_.wait_for_stream(stream()), "finish the GPU's work");
  }

 private:
  Gpu& gpu_;
  const PrimaryContext& context_;
  const DriverApi& api_;
  Handle own_stream_;
  DeviceMemory::Arena& arena_;
  Transfers transfers_;
  Blas blas_;
  const Routines routines_ = {make_distances(*this), make_indexing(*this), make_linear_algebra(*this, blas_),
                              make_scanning(*this),  make_sorting(*this),  make_convolutions(*this, blas_),
                              make_pooling(*this)};
  /// Last, since it may use the rest as it starts.
  Launcher launcher_;
};

}  // namespace

Queue& make_queue(Gpu& gpu, QueueKind kind) { return *new StreamBackend(gpu, kind); }

Context& context_of(Backend& backend) { return static_cast<StreamBackend&>(backend); }

}  // namespace strida::cuda
