// Objects of which each thread has its own.
#pragma once

#include <utility>

namespace strida {

/// This thread's `T`, made at first use and destroyed when the thread ends.
///
/// A plain `thread_local` may be dead when a caller's own thread-local destructor runs an operation, and is always dead
/// in an exit handler or a static object's destructor. Such a late use gets a new `T` here, which is never destroyed.
template <class T>
T& per_thread() {
  static constinit thread_local T* instance = nullptr;
  static constinit thread_local bool has_ended = false;
  if (instance != nullptr) [[likely]] {
    return *instance;
  }
  struct Owner {
    Owner() = default;
    Owner(const Owner&) = delete;
    Owner& operator=(const Owner&) = delete;
    ~Owner() {
      has_ended = true;
      delete std::exchange(instance, nullptr);
    }
  };
  instance = new T;
  if (!has_ended) thread_local const Owner owner;
  return *instance;
}

}  // namespace strida
