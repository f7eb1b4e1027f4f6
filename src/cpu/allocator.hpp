// Host memory, kept for reuse when it is released: the kernel takes longer to supply fresh pages than to fill them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>

#include "program/memory_controls.hpp"

namespace strida::cpu {

/// Sizes are rounded up to one of four classes for each power of two, and each class has a list of free blocks.
class Allocator final : public MemoryControls {
 public:
  static constexpr std::size_t alignment = 64;

  /// Keeps at most `capacity` bytes of free blocks.
  explicit Allocator(std::size_t capacity) : capacity_(capacity) {}
  Allocator(const Allocator&) = delete;
  Allocator& operator=(const Allocator&) = delete;
  ~Allocator() override { trim(0); }

  /// Throws OutOfMemoryError, after giving up the free blocks.
  void* allocate(std::size_t bytes);
  /// `bytes` is what was asked for.
  void release(void* data, std::size_t bytes) noexcept;

  MemoryUse use() override;
  void reset_peak() override;
  void set_limit(std::size_t bytes) override;
  void set_caching(bool caches) override;
  void give_back() override { trim(0); }

  /// Returns free blocks to the system, from the classes used longest ago, until at most `bytes` are left.
  void trim(std::size_t bytes) noexcept;

  /// To be called in a forked child, whose parent may have been using the allocator on another thread.
  void recover_after_fork() noexcept;

 private:
  struct FreeBlock {
    FreeBlock* next;
  };
  struct SizeClass {
    FreeBlock* first = nullptr;
    std::uint64_t last_use = 0;
  };

  std::size_t capacity_;
  std::mutex mutex_;
  std::array<SizeClass, 256> classes_{};
  MemoryUse use_;
  std::uint64_t clock_ = 0;
};

/// The one that arrays and scratch memory come from. It is never destroyed.
Allocator& allocator();

/// Memory for one kernel, which may be none.
class Scratch {
 public:
  explicit Scratch(std::int64_t bytes) : bytes_(bytes), data_(bytes > 0 ? allocator().allocate(bytes_) : nullptr) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (data_ != nullptr) allocator().release(data_, bytes_);
  }

  template <class T>
  T* data() const {
    return static_cast<T*>(data_);
  }
  std::byte* at(std::int64_t offset) const { return data<std::byte>() + offset; }

 private:
  std::size_t bytes_;
  void* data_;
};

}  // namespace strida::cpu
