// Size classes and the bound on cached memory.
#include "cuda/memory_pool.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <exception>
#include <utility>

#include "core/fail.hpp"

namespace strida::cuda {
namespace {

bool is_under_compute_sanitizer() { return dlopen("libsanitizer-collection.so", RTLD_LAZY | RTLD_NOLOAD) != nullptr; }

}  // namespace

DeviceMemory::DeviceMemory(const PrimaryContext& context, std::size_t capacity)
    : context_(context), capacity_(capacity), is_checked_(is_under_compute_sanitizer()) {
  const ContextScope scope(context_);
  // A pool of our own, so that its settings do not touch other libraries.
  const PoolProperties properties{.device = context_.device};
  if (context_.api.create_pool(&pool_, &properties) != 0) pool_ = nullptr;
  set_release_threshold(MemoryUse::no_limit);
}

DeviceMemory::Arena& DeviceMemory::add_arena(Handle stream, bool keeps_blocks) {
  const std::scoped_lock lock(mutex_);
  Arena& arena = arenas_.emplace_back();
  arena.stream_ = stream;
  arena.keeps_blocks_ = keeps_blocks && !is_checked_;
  return arena;
}

void DeviceMemory::move(Arena& arena, Handle stream) {
  const std::scoped_lock lock(mutex_);
  arena.stream_ = stream;
}

void* DeviceMemory::allocate(Arena& arena, std::size_t bytes) {
  refuse_forked_child();
  if (bytes <= capacity_) {
    const std::size_t size = size_class(bytes);
    if (void* data = take_listed(arena, size)) return data;
    if (void* data = allocate_from_driver(arena, size)) return data;
    give_back();
    if (void* data = allocate_from_driver(arena, size)) return data;
  }
  fail<OutOfMemoryError>("allocate: out of memory on {}: cannot get {} more bytes, of {} in all",
                         Device::cuda(context_.device), bytes, capacity_);
}

void DeviceMemory::release(Arena& arena, void* data, std::size_t bytes) noexcept {
  // The memory is the parent's, and the mutex may have been copied while locked.
  if (driver_lost_in_fork.load(std::memory_order_relaxed)) return;
  const std::size_t size = size_class(bytes);
  try {
    std::unique_lock lock(mutex_);
    use_.used_bytes -= size;
    const std::size_t room = std::min(capacity_ / 16, use_.room_to_cache());
    if (size > room / 2 || !arena.keeps_blocks_) {
      const bool caches = use_.caches;
      lock.unlock();
      free_to_driver(arena, data);
      if (!caches) give_back();
      return;
    }
    // Starting afresh drops the sizes that the program no longer uses. The driver's pool refills the rest quickly.
    if (use_.cached_bytes + size > room) empty_free_lists();
    arena.free_lists_[size].push_back(data);
    use_.cached_bytes += size;
    ++use_.cached_blocks;
  } catch (const std::exception&) {
    // The driver has failed or is shutting down, or the host has no memory. Losing the block is all that is left.
    return;
  }
}

// Eight classes to each doubling, but never finer than the driver's alignment or coarser than its pages.
std::size_t DeviceMemory::size_class(std::size_t bytes) const {
  // Kernels read whole aligned blocks of this size: see `load` in prelude/memory.cuh.
  constexpr std::size_t widest_load = 16;
  const std::size_t step =
      is_checked_ ? widest_load : std::clamp<std::size_t>(std::bit_floor(bytes) / 8, 512, 2U << 20U);
  return (std::max<std::size_t>(bytes, 1) + step - 1) & ~(step - 1);
}

void* DeviceMemory::take_listed(Arena& arena, std::size_t size) {
  const std::scoped_lock lock(mutex_);
  use_.check_room(size, Device::cuda(context_.device));
  const auto list = arena.free_lists_.find(size);
  if (list == arena.free_lists_.end() || list->second.empty()) return nullptr;
  void* data = list->second.back();
  list->second.pop_back();
  use_.cached_bytes -= size;
  --use_.cached_blocks;
  use_.add_used(size);
  return data;
}

// The mutex is held throughout, so that two threads cannot pass the limit together.
void* DeviceMemory::allocate_from_driver(const Arena& arena, std::size_t size) {
  const ContextScope scope(context_);
  const DriverApi& api = context_.api;
  const std::scoped_lock lock(mutex_);
  use_.check_room(size, Device::cuda(context_.device));
  if (use_.cached_bytes + size > use_.room_to_cache()) empty_free_lists();
  void* data = nullptr;
  const Status status =
      pool_ != nullptr ? api.allocate_from_pool(&data, size, pool_, arena.stream()) : api.allocate(&data, size);
  if (status == constants::out_of_memory) return nullptr;
  check(api, status, "allocate memory");
  use_.add_used(size);
  return data;
}

void DeviceMemory::free_to_driver(const Arena& arena, void* data) const {
  const ContextScope scope(context_);
  const DriverApi& api = context_.api;
  check(api, pool_ != nullptr ? api.free_to_pool(data, arena.stream()) : api.free(data), "free memory");
}

void DeviceMemory::empty_free_lists() {
  use_.cached_bytes = use_.cached_blocks = 0;
  for (Arena& arena : arenas_) {
    for (const auto& [size, blocks] : std::exchange(arena.free_lists_, {})) {
      for (void* data : blocks) free_to_driver(arena, data);
    }
  }
}

// Every wait for the GPU unmaps the unused memory above this, and mapping it again takes milliseconds.
void DeviceMemory::set_release_threshold(std::size_t bytes) const {
  if (pool_ == nullptr) return;
  const ContextScope scope(context_);
  const DriverApi& api = context_.api;
  std::uint64_t threshold = bytes;
  check(api, api.set_pool_attribute(pool_, constants::pool_release_threshold, &threshold), "set up the memory pool");
}

MemoryUse DeviceMemory::use() {
  const ContextScope scope(context_);
  const DriverApi& api = context_.api;
  const std::scoped_lock lock(mutex_);
  MemoryUse use = use_;
  if (pool_ != nullptr) {
    std::uint64_t reserved = 0;
    check(api, api.get_pool_attribute(pool_, constants::pool_reserved_bytes, &reserved), "query the memory pool");
    use.cached_bytes = reserved - std::min<std::size_t>(reserved, use.used_bytes);
  }
  return use;
}

void DeviceMemory::reset_peak() {
  refuse_forked_child();
  const std::scoped_lock lock(mutex_);
  use_.peak_bytes = use_.used_bytes;
}

void DeviceMemory::set_limit(std::size_t bytes) {
  set_release_threshold(bytes);
  const std::scoped_lock lock(mutex_);
  use_.limit = bytes;
}

void DeviceMemory::set_caching(bool caches) {
  refuse_forked_child();
  const std::scoped_lock lock(mutex_);
  use_.caches = caches;
}

void DeviceMemory::give_back() {
  const ContextScope scope(context_);
  {
    const std::scoped_lock lock(mutex_);
    empty_free_lists();
  }
  if (pool_ == nullptr) return;
  const DriverApi& api = context_.api;
  check(api, api.wait_for_context(), "finish the GPU's work");
  check(api, api.trim_pool(pool_, 0), "give back cached memory");
}

}  // namespace strida::cuda
