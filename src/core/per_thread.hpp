// Objects of which each thread has its own.
#pragma once

#include <cxxabi.h>

#include <utility>

namespace strida {

/// This thread's `T`, made at first use and destroyed when the thread ends.
///
/// A plain `thread_local` may be dead when a caller's own thread-local destructor runs an operation, and is always dead
/// in an exit handler or a static object's destructor. Such a late use gets a new `T` here. So each one is registered
/// for destruction by the call that the compiler would make only once.
template <class T>
T& per_thread() {
  static constinit thread_local T* instance = nullptr;
  if (instance != nullptr) [[likely]] {
    return *instance;
  }
  // Its address names this library, which then stays loaded until the thread has ended.
  static char in_this_library = 0;
  instance = new T;
  abi::__cxa_thread_atexit([](void*) { delete std::exchange(instance, nullptr); }, nullptr, &in_this_library);
  return *instance;
}

}  // namespace strida
