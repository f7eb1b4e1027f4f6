// Size classes, free lists, and the two sources of memory: malloc for small blocks and huge pages for large ones.
#include "cpu/allocator.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <new>

#include "core/address_sanitizer.hpp"
#include "core/fail.hpp"
#include "core/mapped_blocks.hpp"
#include "core/physical_memory.hpp"

namespace strida::cpu {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20U;
constexpr std::size_t largest_request = std::size_t{1} << 60U;
// Up to this size the classes are the multiples of the alignment.
constexpr std::size_t linear_limit = 4 * Allocator::alignment;

std::size_t class_of(std::size_t bytes) {
  const std::size_t last = std::max<std::size_t>(bytes, 1) - 1;
  if (last < linear_limit) return last / Allocator::alignment;
  const std::size_t doublings = std::bit_width(last / linear_limit) - 1;
  return 4 * doublings + (last >> doublings) / Allocator::alignment;
}

std::size_t class_bytes(std::size_t index) {
  if (index < 4) return (index + 1) * Allocator::alignment;
  return ((index % 4 + 5) * Allocator::alignment) << (index / 4 - 1);
}

// A kernel that overcommits grants any size, and kills the process when the pages are touched.
bool could_ever_fit(std::size_t bytes) {
  struct sysinfo machine{};
  return sysinfo(&machine) != 0 || bytes / machine.mem_unit <= machine.totalram + machine.totalswap;
}

// The sanitizer guards only what comes from malloc.
bool is_mapped(std::size_t bytes) { return bytes >= huge_page && !address_sanitizer::is_on; }

void* obtain(std::size_t bytes) {
  if (bytes >= huge_page && !could_ever_fit(bytes)) return nullptr;
  if (!is_mapped(bytes)) return std::aligned_alloc(Allocator::alignment, bytes);
  // Only an aligned range gets huge pages, so map more and cut off the ends.
  void* mapped = mmap(nullptr, bytes + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(mapped) % huge_page;
  std::byte* data = static_cast<std::byte*>(mapped) + lead;
  if (lead > 0) munmap(mapped, lead);
  munmap(data + bytes, huge_page - lead);
#ifdef MADV_HUGEPAGE
  madvise(data, bytes, MADV_HUGEPAGE);
#endif
  mapped_blocks::add(data, bytes);
  return data;
}

void return_to_system(void* data, std::size_t bytes) {
  if (is_mapped(bytes)) {
    mapped_blocks::remove(data);
    munmap(data, bytes);
  } else {
    std::free(data);
  }
}

std::size_t default_capacity() {
  // A cached block would hide a use after free.
  if (address_sanitizer::is_on) return 0;
  return std::clamp(physical_memory_bytes() / 16, std::size_t{64} << 20U, std::size_t{4} << 30U);
}

}  // namespace

void* Allocator::allocate(std::size_t bytes) {
  if (bytes <= largest_request) {
    const std::size_t index = class_of(bytes);
    const std::size_t rounded = class_bytes(index);
    std::unique_lock lock(mutex_);
    use_.check_room(rounded, Device::cpu());
    if (FreeBlock* block = classes_[index].first) {
      classes_[index].first = block->next;
      use_.cached_bytes -= rounded;
      --use_.cached_blocks;
      use_.add_used(rounded);
      address_sanitizer::limit(block, bytes, rounded);
      return block;
    }
    // Counted at once, so that two threads cannot pass the limit together.
    use_.used_bytes += rounded;
    const std::size_t room = use_.room_to_cache();
    const bool is_crowded = use_.cached_bytes > room;
    lock.unlock();
    if (is_crowded) trim(room);
    void* data = obtain(rounded);
    if (data == nullptr) {
      trim(0);
      data = obtain(rounded);
    }
    lock.lock();
    use_.used_bytes -= rounded;
    if (data != nullptr) {
      use_.add_used(rounded);
      address_sanitizer::limit(data, bytes, rounded);
      return data;
    }
  }
  fail<OutOfMemoryError>("allocate: cannot allocate {} bytes on cpu", bytes);
}

void Allocator::release(void* data, std::size_t bytes) noexcept {
  const std::size_t index = class_of(bytes);
  const std::size_t rounded = class_bytes(index);
  std::unique_lock lock(mutex_);
  use_.used_bytes -= rounded;
  const std::size_t room = std::min(capacity_, use_.room_to_cache());
  if (rounded > room) {
    lock.unlock();
    return return_to_system(data, rounded);
  }
  address_sanitizer::limit(data, sizeof(FreeBlock), rounded);
  classes_[index] = {new (data) FreeBlock{classes_[index].first}, ++clock_};
  use_.cached_bytes += rounded;
  ++use_.cached_blocks;
  if (use_.cached_bytes <= room) return;
  lock.unlock();
  trim(room);
}

MemoryUse Allocator::use() {
  const std::lock_guard lock(mutex_);
  return use_;
}

void Allocator::reset_peak() {
  const std::lock_guard lock(mutex_);
  use_.peak_bytes = use_.used_bytes;
}

void Allocator::set_limit(std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  use_.limit = bytes;
}

void Allocator::set_caching(bool caches) {
  const std::lock_guard lock(mutex_);
  use_.caches = caches;
}

void Allocator::trim(std::size_t bytes) noexcept {
  std::unique_lock lock(mutex_);
  while (use_.cached_bytes > bytes) {
    const auto oldest = std::ranges::min_element(
        classes_, {}, [](const SizeClass& sizes) { return sizes.first != nullptr ? sizes.last_use : UINT64_MAX; });
    const std::size_t rounded = class_bytes(oldest - classes_.begin());
    while (use_.cached_bytes > bytes && oldest->first != nullptr) {
      FreeBlock* block = oldest->first;
      oldest->first = block->next;
      use_.cached_bytes -= rounded;
      --use_.cached_blocks;
      // Unmapping is slow.
      lock.unlock();
      return_to_system(block, rounded);
      lock.lock();
    }
  }
}

// Taking the lock before the fork instead could deadlock with the handlers of those who allocate under their own.
void Allocator::recover_after_fork() noexcept {
  if (mutex_.try_lock()) return mutex_.unlock();
  // The lists may be half changed, so their blocks are abandoned.
  new (&mutex_) std::mutex;
  classes_ = {};
  use_.cached_bytes = use_.cached_blocks = 0;
}

Allocator& allocator() {
  static Allocator* const instance = [] {
    static auto* const made = new Allocator(default_capacity());
    pthread_atfork(nullptr, nullptr, [] { made->recover_after_fork(); });
    return made;
  }();
  return *instance;
}

}  // namespace strida::cpu
