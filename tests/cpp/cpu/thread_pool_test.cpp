// The pool under several callers, and across fork.
#include "core/thread_pool.hpp"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

#include "cpu/allocator.hpp"

namespace strida::cpu {
namespace {

// Whether each task ran once, and never beside another with its thread number.
bool runs_each_task_once(std::int64_t count, int threads) {
  std::vector<int> runs(count);
  std::vector<std::atomic<bool>> working(threads);
  std::atomic<bool> shared = false;
  parallel_for(count, threads, [&](std::int64_t task, int thread) {
    if (working.at(thread).exchange(true)) shared = true;
    allocator().release(allocator().allocate(100), 100);
    ++runs[task];
    working[thread] = false;
  });
  return !shared && std::ranges::count(runs, 1) == count;
}

// Returns only if two threads really run at once.
void meet() {
  std::atomic<int> arrived = 0;
  parallel_for(2, 2, [&](std::int64_t /*task*/, int /*thread*/) {
    ++arrived;
    while (arrived < 2) std::this_thread::yield();
  });
}

TEST(ThreadPool, ServesSeveralCallersWithChangingThreadCounts) {
  std::vector<std::jthread> callers;
  callers.reserve(3);
  for (int caller = 0; caller < 3; ++caller) {
    callers.emplace_back([] {
      for (int round = 0; round < 2000; ++round) ASSERT_TRUE(runs_each_task_once(round % 50, 1 + round % 5));
    });
  }
}

TEST(ThreadPool, WorksInAChildForkedWhileItIsBusy) {
  meet();
  const std::jthread busy([](const std::stop_token& stop) {
    while (!stop.stop_requested()) runs_each_task_once(1000, 3);
  });
  for (int round = 0; round < 20; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      // A child that hangs is ended, and so fails.
      alarm(60);
      meet();
      _exit(runs_each_task_once(100, 3) ? 0 : 1);
    }
    int status = -1;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    ASSERT_EQ(status, 0);
  }
}

}  // namespace
}  // namespace strida::cpu
