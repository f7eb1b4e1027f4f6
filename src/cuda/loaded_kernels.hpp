// The kernels that one GPU has loaded, which all its streams share.
#pragma once

#include <mutex>
#include <string>
#include <unordered_map>

#include "cuda/context.hpp"

namespace strida::cuda {

class LoadedKernels {
 public:
  /// Its handle is null if there is none.
  Function find(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = kernels_.find(key);
    return found != kernels_.end() ? found->second : Function{};
  }

  /// `load` runs without the lock, since it may compile.
  Function find_or_load(const std::string& key, FunctionRef<Function()> load) {
    if (const Function known = find(key); known.handle != nullptr) return known;
    const Function loaded = load();
    const std::scoped_lock lock(mutex_);
    return kernels_.emplace(key, loaded).first->second;
  }

 private:
  std::mutex mutex_;
  std::unordered_map<std::string, Function> kernels_;
};

}  // namespace strida::cuda
