// A pool whose caller never waits for a worker to wake: it starts on the tasks, and workers join if they are in time.
#include "core/thread_pool.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <exception>
#include <mutex>
#include <new>
#include <thread>

namespace strida {
namespace {

// Kernels tend to come in quick succession, and waking a thread takes about as long as a small one.
constexpr std::chrono::microseconds spin_time{200};

// Returns false if `ready` has not come true after `spin_time`.
template <class Ready>
bool spin_until(const Ready& ready) {
  const auto deadline = std::chrono::steady_clock::now() + spin_time;
  do {
    for (int i = 0; i < 64; ++i) {
      if (ready()) return true;
#ifdef __x86_64__
      __builtin_ia32_pause();
#endif
    }
    // The thread that is waited for may need this core.
    std::this_thread::yield();
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

// Lets threads wait for a condition on sequentially consistent atomics, at no cost to the notifier while they spin.
class Signal {
 public:
  template <class Ready>
  void wait(const Ready& ready, bool spin = true) {
    if (spin && spin_until(ready)) return;
    std::unique_lock lock(mutex_);
    ++sleepers_;
    changed_.wait(lock, ready);
    --sleepers_;
  }

  void notify() {
    if (sleepers_ == 0) return;
    // A sleeper that has not seen the change holds the mutex until it sleeps.
    mutex_.lock();
    mutex_.unlock();
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<int> sleepers_ = 0;
};

// Never destroyed: its threads run until the process ends.
class Pool {
 public:
  // Returns false, having done nothing, if another caller has the pool.
  bool run(std::int64_t count, int threads, const Task& task) {
    if (busy_.exchange(true, std::memory_order_acquire)) return false;
    start_workers(threads - 1);
    task_ = &task;
    count_ = count;
    next_.store(0, std::memory_order_relaxed);
    threads_ = threads;
    ++job_;
    posted_.notify();
    work(0);
    // A worker announces itself before it reads `threads_`, so after this it is either counted or kept out.
    threads_ = 0;
    left_.wait([&] { return inside_ == 0; });
    busy_.store(false, std::memory_order_release);
    return true;
  }

 private:
  void start_workers(int wanted) {
    if (workers_ >= wanted) return;
    // Signals are for the application's own threads.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&all, fault);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    try {
      for (; workers_ < wanted; ++workers_) std::thread(&Pool::serve, this, workers_ + 1, job_.load()).detach();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the threads that exist do the work
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    while (started_ < workers_) std::this_thread::yield();
  }

  [[noreturn]] void serve(int thread, std::uint64_t seen) {
    // A thread's first exception allocates the runtime's record of them, and the process ends if that fails. This
    // allocates it now, before a task can use up the memory.
    static_cast<void>(std::current_exception());
    ++started_;
    for (bool wanted = true;;) {
      posted_.wait([&] { return job_ != seen; }, wanted);
      seen = job_;
      ++inside_;
      const int threads = threads_;
      if (thread < threads) work(thread);
      if (threads > 0) wanted = thread < threads;
      if (--inside_ == 0) left_.notify();
    }
  }

  void work(int thread) {
    for (std::int64_t task = 0; (task = next_.fetch_add(1, std::memory_order_relaxed)) < count_;)
      (*task_)(task, thread);
  }

  std::atomic<bool> busy_ = false;
  int workers_ = 0;
  std::atomic<int> started_ = 0;
  const Task* task_ = nullptr;
  std::int64_t count_ = 0;
  /// How many threads the open job takes. 0 between jobs.
  std::atomic<int> threads_ = 0;
  std::atomic<std::uint64_t> job_ = 0;
  alignas(64) std::atomic<std::int64_t> next_ = 0;
  alignas(64) std::atomic<int> inside_ = 0;
  Signal posted_;
  Signal left_;
};

Pool& pool() {
  alignas(Pool) static std::byte storage[sizeof(Pool)];
  // A forked child has none of the workers, so it starts afresh.
  static const bool made = [] {
    new (storage) Pool;
    return pthread_atfork(nullptr, nullptr, [] { new (storage) Pool; }) == 0;
  }();
  static_cast<void>(made);
  return *std::launder(reinterpret_cast<Pool*>(storage));
}

}  // namespace

void parallel_for(std::int64_t count, int threads, Task task) noexcept {
  threads = static_cast<int>(std::min<std::int64_t>(threads, count));
  if (threads > 1 && pool().run(count, threads, task)) return;
  for (std::int64_t index = 0; index < count; ++index) task(index, 0);
}

}  // namespace strida
