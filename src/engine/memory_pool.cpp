// The public handle on a device's allocator.
#include "core/fail.hpp"
#include "cpu/allocator.hpp"
#include "cuda/backend.hpp"
#include "engine/graph.hpp"
#include "strida/cuda.hpp"
#include "strida/memory.hpp"
#include "strida/settings.hpp"

namespace strida {
namespace {

MemoryControls& controls(Device device) {
  return device.is_cpu() ? cpu::allocator() : cuda::memory_controls(device.index());
}

std::int64_t read(Device device, std::size_t MemoryUse::* figure) {
  return static_cast<std::int64_t>(controls(device).use().*figure);
}

}  // namespace

MemoryPool::MemoryPool(Device device) : device_(device) { controls(device); }

std::int64_t MemoryPool::used_bytes() const { return read(device_, &MemoryUse::used_bytes); }
std::int64_t MemoryPool::cached_bytes() const { return read(device_, &MemoryUse::cached_bytes); }
std::int64_t MemoryPool::cached_blocks() const { return read(device_, &MemoryUse::cached_blocks); }
std::int64_t MemoryPool::peak_bytes() const { return read(device_, &MemoryUse::peak_bytes); }
void MemoryPool::reset_peak() const { controls(device_).reset_peak(); }

void MemoryPool::release() const {
  engine::Lock lock;
  lock.run_unlocked([&] { controls(device_).give_back(); });
}

std::optional<std::int64_t> MemoryPool::limit() const {
  const std::size_t bytes = controls(device_).use().limit;
  return bytes != MemoryUse::no_limit ? std::optional(static_cast<std::int64_t>(bytes)) : std::nullopt;
}

void MemoryPool::set_limit(std::optional<std::int64_t> bytes) const {
  if (bytes && *bytes < 0) fail<ValueError>("set_limit: the limit is {} bytes, which is negative", *bytes);
  controls(device_).set_limit(bytes ? static_cast<std::size_t>(*bytes) : MemoryUse::no_limit);
  if (const MemoryUse use = controls(device_).use(); use.cached_bytes > use.room_to_cache()) release();
}

bool MemoryPool::enabled() const { return controls(device_).use().caches; }

void MemoryPool::set_enabled(bool enabled) const {
  controls(device_).set_caching(enabled);
  if (!enabled) release();
}

MemoryPool memory_pool(std::optional<Device> device) { return MemoryPool(device ? *device : default_device()); }

MemoryPool cuda::memory_pool(std::optional<Device> device) {
  return MemoryPool(Device::cuda(gpu_index("cuda.memory_pool", device)));
}

}  // namespace strida
