// NVTX ranges, by which NVIDIA's profilers name Strida's kernels.
#pragma once

#include <concepts>
#include <string>
#include <string_view>

namespace strida {

/// A range on this thread, in the domain "Strida", for as long as it lives. With no profiler it costs one test.
class ProfilerRange {
 public:
  explicit ProfilerRange(std::string_view name) : ProfilerRange([&] { return std::string(name); }) {}
  /// `name` is called only under a profiler.
  template <std::invocable Name>
  explicit ProfilerRange(const Name& name) {
    static const bool is_attached = attach();
    if (is_attached) open(name());
  }
  ProfilerRange(const ProfilerRange&) = delete;
  ProfilerRange& operator=(const ProfilerRange&) = delete;
  ~ProfilerRange() {
    if (is_open_) close();
  }

 private:
  /// Whether there is a profiler. Only the first call looks.
  static bool attach() noexcept;
  void open(const std::string& name) noexcept;
  static void close() noexcept;

  bool is_open_ = false;
};

}  // namespace strida
