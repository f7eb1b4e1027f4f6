// A GPU's memory: free lists by size class, in front of the driver's stream-ordered pool.
//
// Each stream has its own lists, so a released block can be handed out again at once: whatever uses it next is ordered
// after whatever still uses it now.
#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "cuda/driver.hpp"
#include "program/memory_controls.hpp"

namespace strida::cuda {

class DeviceMemory final : public MemoryControls {
 public:
  /// One stream's share of the pool.
  class Arena {
   public:
    Handle stream() const { return stream_.load(std::memory_order_relaxed); }

   private:
    friend DeviceMemory;
    std::atomic<Handle> stream_ = nullptr;
    bool keeps_blocks_ = true;
    std::unordered_map<std::size_t, std::vector<void*>> free_lists_;
  };

  /// `capacity` is the GPU's whole memory in bytes. The free lists hold at most a sixteenth of it.
  DeviceMemory(const PrimaryContext& context, std::size_t capacity);

  /// An arena that keeps no blocks passes them to the driver, which lends them to any stream once that is safe.
  Arena& add_arena(Handle stream, bool keeps_blocks = true);
  /// `stream` is already ordered after the arena's present one.
  void move(Arena& arena, Handle stream);

  /// Throws OutOfMemoryError, after giving back everything cached.
  void* allocate(Arena& arena, std::size_t bytes);
  /// The block may come from any arena. This one's stream is ordered after its last use.
  void release(Arena& arena, void* data, std::size_t bytes) noexcept;

  MemoryUse use() override;
  void reset_peak() override;
  void set_limit(std::size_t bytes) override;
  void set_caching(bool caches) override;
  /// Waits for the GPU first.
  void give_back() override;

  /// Runs `attempt`, which takes memory from the driver. If there is none, gives back what is cached and tries again.
  template <class Attempt>
  auto retrying(Attempt attempt) {
    try {
      return attempt();
    } catch (const OutOfMemoryError&) {
      give_back();
      return attempt();
    }
  }

 private:
  std::size_t size_class(std::size_t bytes) const;
  void* take_listed(Arena& arena, std::size_t size);
  void* allocate_from_driver(const Arena& arena, std::size_t size);
  void free_to_driver(const Arena& arena, void* data) const;
  /// The mutex is held.
  void empty_free_lists();
  void set_release_threshold(std::size_t bytes) const;

  const PrimaryContext& context_;
  const std::size_t capacity_;
  /// Under compute-sanitizer there are no size classes or free lists, which would hide overruns and stale uses.
  const bool is_checked_;
  /// Null on the few GPUs without stream-ordered pools, where plain allocations stand in.
  Handle pool_ = nullptr;

  std::mutex mutex_;
  std::deque<Arena> arenas_;
  /// Its cached bytes are those in the free lists.
  MemoryUse use_;
};

}  // namespace strida::cuda
