// One GPU, as the engine and the launcher see it, and the public questions about GPUs.
#include <array>
#include <exception>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "core/fail.hpp"
#include "cuda/backend.hpp"
#include "cuda/blas.hpp"
#include "cuda/compiler.hpp"
#include "cuda/context.hpp"
#include "cuda/driver.hpp"
#include "cuda/handwritten.hpp"
#include "cuda/launcher.hpp"
#include "cuda/memory_pool.hpp"
#include "cuda/routines.hpp"
#include "cuda/transfer.hpp"
#include "strida/cuda.hpp"

namespace strida::cuda {
namespace {

/// What the driver tells about a GPU without making a context on it.
struct Description {
  int device = 0;
  int capability_major = 0;
  std::size_t memory = 0;
  DeviceProperties properties;
};

int visible_count() {
  const DriverApi& api = driver();
  int count = 0;
  check(api, api.device_count(&count), "count the GPUs");
  return count;
}

Description describe(int index) {
  const DriverApi& api = driver();
  if (const int count = visible_count(); index < 0 || index >= count) {
    fail<DeviceError>("cuda: there is no device cuda:{}: the number of visible GPUs is {}", index, count);
  }
  constexpr const char* action = "query the GPU";
  Description gpu;
  check(api, api.device_at(&gpu.device, index), action);
  const auto attribute = [&](int which) {
    int value = 0;
    check(api, api.device_attribute(&value, which, gpu.device), action);
    return value;
  };
  std::array<char, 256> name{};
  check(api, api.device_name(name.data(), name.size() - 1, gpu.device), action);
  check(api, api.device_memory(&gpu.memory, gpu.device), action);
  gpu.capability_major = attribute(constants::attribute_capability_major);
  gpu.properties.name = name.data();
  gpu.properties.architecture =
      fmt::format("sm_{}{}", gpu.capability_major, attribute(constants::attribute_capability_minor));
  gpu.properties.multiprocessors = attribute(constants::attribute_multiprocessors);
  gpu.properties.max_shared_bytes = attribute(constants::attribute_max_shared_bytes);
  return gpu;
}

/// Throws unless kernels can be built for the GPU.
Description describe_usable(int index) {
  Description gpu = describe(index);
  require_compiler(gpu.properties.architecture);
  return gpu;
}

PrimaryContext retain_context(int device) {
  const DriverApi& api = driver();
  Handle handle = nullptr;
  check(api, api.retain_primary_context(&handle, device), "open the GPU");
  return {api, handle, device};
}

class Gpu final : public Backend, public Context {
 public:
  explicit Gpu(int index)
      : description_(describe_usable(index)),
        context_(retain_context(description_.device)),
        api_(context_.api),
        memory_(context_, description_.memory),
        transfers_(context_),
        launcher_(*this) {}

  const DeviceProperties& properties() const override { return description_.properties; }

  void* allocate(std::size_t bytes) override { return memory_.allocate(bytes); }
  void release(void* data, std::size_t bytes) noexcept override { memory_.release(data, bytes); }

  void set_to_zero(void* data, std::size_t bytes) override {
    const ContextScope scope(context_);
    check(api_, api_.fill(data, 0, bytes, default_stream), "clear memory");
  }

  void copy(void* destination, const void* source, std::size_t bytes) override {
    const ContextScope scope(context_);
    check(api_, api_.copy_on_device(destination, source, bytes, default_stream), "copy memory");
  }

  void call_library(FunctionRef<void()> call) override {
    const ContextScope scope(context_);
    memory_.retrying(call);
  }

  Function find(const Handwritten& kernel) override {
    refuse_forked_child();
    const std::string key = fmt::format("{} {} {}", kernel.type, kernel.threads, kernel.resident_blocks);
    {
      const std::scoped_lock lock(handwritten_mutex_);
      if (const auto found = handwritten_.find(key); found != handwritten_.end()) return found->second;
    }
    const Function function = load(compile(source_of(kernel), properties().architecture), name_of(kernel));
    const std::scoped_lock lock(handwritten_mutex_);
    return handwritten_.emplace(key, function).first->second;
  }

  Function load(const std::vector<char>& cubin, const std::string& name) override {
    const ContextScope scope(context_);
    return memory_.retrying([&] {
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
                              .attributes = &overlap,
                              .attribute_count = shape.overlaps && description_.capability_major >= 9 ? 1U : 0U};
    // A launch takes memory when its kernel needs more stack than any before it.
    memory_.retrying(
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
    return dtype == bfloat16 ? description_.capability_major >= 8 : is_floating(dtype) || is_complex(dtype);
  }

  void multiply(const MatrixProduct& product) override {
    call_library([&] { blas_.multiply(cublas(), product); });
  }

  const Routines& routines() override { return routines_; }

  void upload(void* destination, const void* host, std::size_t bytes) override {
    transfers_.upload(destination, host, bytes);
  }

  void download(void* host, const void* source, std::size_t bytes) override {
    transfers_.download(host, source, bytes);
  }

  void synchronize() override {
    // A forked child has started nothing here, and must still be able to wait for all its devices.
    if (driver_lost_in_fork) return;
    const ContextScope scope(context_);
    check(api_, api_.wait_for_stream(default_stream), "finish the GPU's work");
  }

  void order_after(Handle stream) {
    const ContextScope scope(context_);
    Handle event = nullptr;
    check(api_, api_.create_event(&event, constants::event_without_timing), "create an event");
    Status status = api_.record_event(event, default_stream);
    if (status == 0) status = api_.order_stream_after_event(stream, event, 0);
    // The driver keeps the event until it is reached.
    api_.destroy_event(event);
    check(api_, status, "order a stream after Strida's work");
  }

 private:
  const Description description_;
  const PrimaryContext context_;
  const DriverApi& api_;
  MemoryPool memory_;
  Transfers transfers_;
  Blas blas_;
  std::mutex handwritten_mutex_;
  std::unordered_map<std::string, Function> handwritten_;
  const Routines routines_ = {make_distances(*this), make_indexing(*this), make_linear_algebra(*this, blas_),
                              make_scanning(*this),  make_sorting(*this),  make_convolutions(*this, blas_),
                              make_pooling(*this)};
  /// Last, since it may use the rest as it starts.
  Launcher launcher_;
};

/// GPUs are never destroyed: arrays may outlive every static object, and the driver cleans up at exit.
Gpu& gpu_at(int index) {
  static auto* const gpus = new std::vector<std::atomic<Gpu*>>(static_cast<std::size_t>(visible_count()));
  const auto position = static_cast<std::size_t>(index);
  if (position < gpus->size()) {
    if (Gpu* gpu = (*gpus)[position].load(std::memory_order_acquire)) return *gpu;
  }
  refuse_forked_child();
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  // The constructor rejects an index that is out of range.
  Gpu* gpu = position < gpus->size() ? (*gpus)[position].load() : nullptr;
  if (gpu == nullptr) gpu = new Gpu(index);
  (*gpus)[position].store(gpu, std::memory_order_release);
  return *gpu;
}

int gpu_index(const char* operation, Device device) {
  if (device.is_cpu()) fail<ValueError>("{}: expected a CUDA device, got {}", operation, device);
  return device.index();
}

}  // namespace

Backend& backend(int index) { return gpu_at(index); }

bool is_available() noexcept { return device_count() > 0; }

std::string unavailable_reason() {
  try {
    describe_usable(0);
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

int device_count() noexcept {
  try {
    describe_usable(0);
    return visible_count();
  } catch (const std::exception&) {
    return 0;
  }
}

std::string device_name(Device device) { return describe(gpu_index("device_name", device)).properties.name; }

void order_stream_after(Device device, std::uintptr_t stream) {
  Gpu& gpu = gpu_at(gpu_index("order_stream_after", device));
  if (stream == 0 || stream == constants::legacy_stream) return;
  gpu.order_after(reinterpret_cast<Handle>(stream));  // NOLINT(performance-no-int-to-ptr): it is a handle
}

}  // namespace strida::cuda
