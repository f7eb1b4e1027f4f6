#include "core/mapped_blocks.hpp"

#include <pthread.h>

#include <map>
#include <mutex>
#include <new>
#include <utility>

#include "core/physical_memory.hpp"

namespace strida::mapped_blocks {
namespace {

struct Block {
  std::size_t bytes = 0;
  /// What has been copied while it was not locked.
  std::size_t bytes_copied = 0;
  /// It is locked, or one thread is locking it, or that failed.
  bool is_tried = false;
  std::function<void()> unlock;
};

struct Blocks {
  std::mutex mutex;
  std::map<std::byte*, Block, std::less<>> by_address;
  std::size_t locked_bytes = 0;
};

Blocks& blocks() {
  static Blocks* const instance = [] {
    static auto* const made = new Blocks;
    // If another thread was using the list, it may be half changed, and is abandoned. None of it is locked.
    pthread_atfork(nullptr, nullptr, [] { made->mutex.try_lock() ? made->mutex.unlock() : void(new (made) Blocks); });
    return made;
  }();
  return *instance;
}

// The first use might otherwise be `unlock_all`. Before glibc 2.36, adding a fork handler from within one deadlocks.
[[maybe_unused]] const Blocks& made_at_load = blocks();

std::size_t most_locked_bytes() { return physical_memory_bytes() / 4; }

void unlock(Block& block) {
  if (block.unlock) {
    std::exchange(block.unlock, nullptr)();
    blocks().locked_bytes -= block.bytes;
  }
  block.bytes_copied = 0;
  block.is_tried = false;
}

}  // namespace

void add(void* data, std::size_t bytes) noexcept {
  try {
    const std::scoped_lock lock(blocks().mutex);
    blocks().by_address[static_cast<std::byte*>(data)].bytes = bytes;
  } catch (const std::bad_alloc&) {
    return;
  }
}

void remove(void* data) noexcept {
  const std::scoped_lock lock(blocks().mutex);
  if (auto entry = blocks().by_address.extract(static_cast<std::byte*>(data))) unlock(entry.mapped());
}

void note_copy(const void* data, std::size_t bytes, Locker lock_pages) {
  Blocks& all = blocks();
  std::unique_lock lock(all.mutex);
  const auto* first = static_cast<const std::byte*>(data);
  const auto after = all.by_address.upper_bound(first);
  if (after == all.by_address.begin()) return;
  auto& [start, block] = *std::prev(after);
  if (block.is_tried || !std::less<>()(first, start + block.bytes)) return;
  // A size class is at most a quarter larger than its array, so one whole copy passes this.
  const bool has_paid = block.bytes_copied >= block.bytes / 4 * 3;
  block.bytes_copied += bytes;
  if (!has_paid || all.locked_bytes + block.bytes > most_locked_bytes()) return;

  block.is_tried = true;
  all.locked_bytes += block.bytes;
  lock.unlock();
  std::function<void()> unlocker = lock_pages(start, block.bytes);
  lock.lock();
  block.unlock = std::move(unlocker);
  if (!block.unlock) all.locked_bytes -= block.bytes;
}

void unlock_all() noexcept {
  const std::scoped_lock lock(blocks().mutex);
  for (auto& [start, block] : blocks().by_address) unlock(block);
}

}  // namespace strida::mapped_blocks
