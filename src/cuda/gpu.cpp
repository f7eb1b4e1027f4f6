// Chooses and opens GPUs, and hands out their queues.
#include "cuda/gpu.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <optional>
#include <utility>

#include "core/fail.hpp"
#include "core/thread_device.hpp"
#include "cuda/backend.hpp"

namespace strida::cuda {
namespace {

constexpr std::size_t most_gpus = 64;
/// With this many spare queues a new stream takes a busy one, and so runs after what that still has to do.
constexpr std::size_t most_spare_queues = 32;

/// By GPU. Trivially destructible, since operations may run in a thread's last destructors.
constinit thread_local std::array<Queue*, most_gpus> current_queues{};

PrimaryContext retain_context(int device) {
  const DriverApi& api = driver();
  Handle handle = nullptr;
  check(api, api.retain_primary_context(&handle, device), "open the GPU");
  return {api, handle, device};
}

void check_belongs(const Gpu& gpu, Handle stream) {
  const ContextScope scope(gpu.context);
  const DriverApi& api = gpu.context.api;
  Handle owner = nullptr;
  check(api, api.stream_context(stream, &owner), "use the caller's stream");
  if (owner != gpu.context.handle) {
    fail<ValueError>("Stream.wrap: stream {} does not belong to the primary context of {}", stream,
                     Device::cuda(gpu.index));
  }
}

Queue& take_spare_or_new(Gpu& gpu, Handle foreign_stream, FunctionRef<bool(const Queue&)> is_in_use) {
  auto& spares = gpu.spare_queues;
  auto spare = std::ranges::find_if(spares, [&](const Gpu::Spare& candidate) {
    return foreign_stream != nullptr && candidate.last_foreign == foreign_stream;
  });
  // Of the idle ones, the newest is the likeliest to have its library handles and cached blocks.
  for (auto idle = spares.end(); spare == spares.end() && idle != spares.begin();) {
    if ((--idle)->queue->is_idle()) spare = idle;
  }
  if (spare == spares.end() && spares.size() >= most_spare_queues) spare = spares.begin();
  // A kernel that is being launched would miss the move to the caller's stream.
  if (spare == spares.end() || (foreign_stream != nullptr && is_in_use(*spare->queue)))
    return make_queue(gpu, QueueKind::Own);
  Queue& queue = *spare->queue;
  spares.erase(spare);
  return queue;
}

}  // namespace

Gpu::Gpu(int gpu_index)
    : index(gpu_index),
      properties(describe_usable(index)),
      context(retain_context(device_handle(index))),
      memory(context, static_cast<std::size_t>(properties.memory_bytes)),
      default_queue(make_queue(*this, QueueKind::Default)) {}

Gpu& gpu_at(int index) {
  static constinit std::array<std::atomic<Gpu*>, most_gpus> gpus{};
  const auto position = static_cast<std::size_t>(index);
  if (position >= gpus.size()) {
    device_handle(index);
    fail<DeviceError>("cuda: a process can use {} GPUs. Choose them with CUDA_VISIBLE_DEVICES", gpus.size());
  }
  if (Gpu* gpu = gpus[position].load(std::memory_order_acquire)) return *gpu;
  refuse_forked_child();
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (gpus[position] == nullptr) gpus[position] = new Gpu(index);
  return *gpus[position];
}

std::optional<Device> set_current_device(std::optional<Device> device) {
  // The driver is asked once, so leaving a scope cannot fail: not at exit, and not in a forked child.
  static constinit std::atomic<int> known_count = 0;
  if (device && !device->is_cpu() && (device->index() < 0 || device->index() >= known_count)) {
    device_handle(device->index());
    known_count = visible_count();
  }
  return std::exchange(thread_device, device);
}

Queue& backend(int index) {
  const Gpu& gpu = gpu_at(index);
  Queue* current = current_queues[static_cast<std::size_t>(index)];
  return current != nullptr ? *current : gpu.default_queue;
}

void set_current_queue(int index, Queue* queue) { current_queues[static_cast<std::size_t>(index)] = queue; }

Context& context(int index) { return context_of(backend(index)); }

Queue& default_queue(int index) { return gpu_at(index).default_queue; }

Queue& cleanup_queue(int index) {
  Gpu& gpu = gpu_at(index);
  if (gpu.cleanup_queue == nullptr) gpu.cleanup_queue = &make_queue(gpu, QueueKind::Cleanup);
  return *gpu.cleanup_queue;
}

Queue& acquire_queue(int index, void* foreign_stream, FunctionRef<bool(const Queue&)> is_in_use) {
  Gpu& gpu = gpu_at(index);
  if (foreign_stream != nullptr) check_belongs(gpu, foreign_stream);
  Queue& queue = take_spare_or_new(gpu, foreign_stream, is_in_use);
  if (foreign_stream != nullptr) queue.redirect(foreign_stream);
  return queue;
}

void retire_queue(Queue& queue) {
  Handle foreign = queue.is_foreign() ? queue.stream() : nullptr;
  if (foreign != nullptr) queue.redirect(nullptr);
  gpu_at(queue.device().index()).spare_queues.push_back({&queue, foreign});
}

void synchronize_device(int index) {
  // A forked child has started nothing here, and must still be able to wait for all its devices.
  if (driver_lost_in_fork) return;
  const PrimaryContext& context = gpu_at(index).context;
  const ContextScope scope(context);
  check(context.api, context.api.wait_for_context(), "finish the GPU's work");
}

MemoryControls& memory_controls(int index) { return gpu_at(index).memory; }

}  // namespace strida::cuda
