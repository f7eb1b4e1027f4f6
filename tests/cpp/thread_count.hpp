// Sets the number of CPU threads for a scope.
#pragma once

#include <strida/settings.hpp>

namespace strida {

class ThreadCount {
 public:
  explicit ThreadCount(int count) { set_num_threads(count); }
  ThreadCount(const ThreadCount&) = delete;
  ThreadCount& operator=(const ThreadCount&) = delete;
  ~ThreadCount() { set_num_threads(before_); }

 private:
  int before_ = num_threads();
};

}  // namespace strida
