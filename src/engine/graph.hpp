// The engine's shared state, and the one lock that guards it.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <forward_list>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "core/function_ref.hpp"
#include "engine/borrowed.hpp"
#include "engine/storage.hpp"

namespace strida::engine {

struct Counts {
  std::int64_t kernels_launched = 0;
  std::int64_t bytes_in_use = 0;
  std::int64_t peak_bytes = 0;
};

struct Graph {
  std::mutex mutex;
  /// Signalled whenever work that ran without the lock ends.
  std::condition_variable work_ended;
  int unlocked_work = 0;
  std::uint64_t ended_work = 0;

  /// Counts operations.
  std::uint64_t clock = 0;
  /// Names the current traversal: see `Marks`.
  std::uint64_t epoch = 0;
  std::uint64_t evaluations = 0;
  std::uint64_t storages_made = 0;

  StorageList pending;
  StorageList small_orphans;
  StorageList large_orphans;
  /// The pending Reduce nodes, oldest first.
  std::vector<Storage*> reductions;
  BorrowedBuffers borrowed;
  /// The indices of the GPUs that have been used.
  std::vector<int> gpus;
  /// Until work may depend on another stream's, nothing needs to be ordered or noted.
  bool has_several_streams = false;
  /// The queue that was last given work.
  cuda::Queue* latest_queue = nullptr;

  /// Foreign deleters, which may do anything, wait here for the lock to be released.
  std::forward_list<std::function<void()>> due_releases;

  Counts counts;
  /// `explain` is running the planner on a copy of the graph.
  bool rehearsing = false;
};

Graph& create_graph();

/// Never destroyed, so arrays in static variables and on other threads may outlive `main`.
inline Graph& graph() {
  static Graph& instance = create_graph();
  return instance;
}

inline void begin_traversal() { ++graph().epoch; }

inline Marks& marks(Storage& storage) {
  const std::uint64_t epoch = graph().epoch;
  if (storage.marks.epoch != epoch) storage.marks = Marks{.epoch = epoch};
  return storage.marks;
}

/// Holds the graph's lock. A function that takes a `Lock&` may release it for a while, after which anything that the
/// caller holds no Ref to may be gone, and any storage may have been evaluated or written.
class Lock {
 public:
  Lock() { graph_.mutex.lock(); }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() {
    if (graph_.due_releases.empty()) {
      graph_.mutex.unlock();
    } else {
      unlock_and_release();
    }
  }

  /// Runs `work` without the lock, and then `finish(succeeded)` with it. Rethrows what `work` threw.
  void run_unlocked(FunctionRef<void()> work, FunctionRef<void(bool)> finish);
  void run_unlocked(FunctionRef<void()> work) {
    run_unlocked(work, [](bool /*succeeded*/) {});
  }
  /// Waits until some other thread's unlocked work has ended.
  void wait();

 private:
  void unlock_and_release() noexcept;
  void call_through_wrapper(FunctionRef<void()> work);

  Graph& graph_ = graph();
};

}  // namespace strida::engine
