#include "engine/graph.hpp"

#include <pthread.h>

#include <atomic>
#include <exception>

#include "core/mapped_blocks.hpp"
#include "cpu/backend.hpp"
#include "engine/blocking.hpp"
#include "strida/interop.hpp"

namespace strida {
namespace {

std::atomic<LongWorkWrapper> long_work_wrapper = nullptr;

}  // namespace

void set_long_work_wrapper(LongWorkWrapper wrapper) noexcept { long_work_wrapper = wrapper; }

namespace engine {
namespace {

// A child inherits no threads, so it must inherit no half-finished kernel either.
void before_fork() {
  std::unique_lock lock(graph().mutex);
  graph().work_ended.wait(lock, [] { return graph().unlocked_work == 0; });
  mapped_blocks::unlock_all();
  static_cast<void>(lock.release());
}

void after_fork_in_parent() { graph().mutex.unlock(); }

void after_fork_in_child() {
  new (&graph().work_ended) std::condition_variable;  // the old one may list waiters that no longer exist
  graph().mutex.unlock();
}

}  // namespace

Graph& create_graph() {
  // The last handler registered runs first, and the graph's lock must be taken before the back end's.
  cpu::backend();
  auto* instance = new Graph;
  pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
  return *instance;
}

void run_blocking(FunctionRef<void()> work) {
  thread_local bool inside = false;
  const LongWorkWrapper wrapper = long_work_wrapper;
  if (wrapper == nullptr || inside) return work();
  std::exception_ptr error;
  auto guarded = [&] {
    inside = true;
    try {
      work();
    } catch (...) {
      error = std::current_exception();
    }
    inside = false;
  };
  wrapper([](void* context) { (*static_cast<decltype(guarded)*>(context))(); }, &guarded);
  if (error) std::rethrow_exception(error);
}

void Lock::unlock_and_release() noexcept {
  const auto releases = std::exchange(graph_.due_releases, {});
  graph_.mutex.unlock();
  for (const auto& release : releases) release();
}

// The wrapper takes an interpreter's lock on its way out, so the graph's lock must not be held then.
void Lock::call_through_wrapper(FunctionRef<void()> work) {
  graph_.mutex.unlock();
  try {
    if (const LongWorkWrapper wrapper = long_work_wrapper) {
      wrapper([](void* context) { (*static_cast<FunctionRef<void()>*>(context))(); }, &work);
    } else {
      work();
    }
  } catch (...) {  // an exiting interpreter unwinds its threads from inside the wrapper
    graph_.mutex.lock();
    throw;
  }
  graph_.mutex.lock();
}

void Lock::run_unlocked(FunctionRef<void()> work, FunctionRef<void(bool)> finish) {
  std::exception_ptr error;
  ++graph_.unlocked_work;
  call_through_wrapper([&] {
    try {
      work();
    } catch (...) {
      error = std::current_exception();
    }
    // Finishing inside the wrapper lets a thread that holds the interpreter's lock wait for this work, as fork does.
    const std::lock_guard lock(graph_.mutex);
    finish(error == nullptr);
    --graph_.unlocked_work;
    ++graph_.ended_work;
    graph_.work_ended.notify_all();
  });
  if (error) std::rethrow_exception(error);
}

void Lock::wait() {
  const std::uint64_t seen = graph_.ended_work;
  call_through_wrapper([&] {
    std::unique_lock lock(graph_.mutex);
    graph_.work_ended.wait(lock, [&] { return graph_.ended_work != seen; });
  });
}

}  // namespace engine
}  // namespace strida
