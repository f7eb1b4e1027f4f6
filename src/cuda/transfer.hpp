// Copies between the host and one GPU, in order with one queue's work.
//
// A large copy goes straight over the bus if the host's memory is page-locked: see core/mapped_blocks.hpp. All else
// passes through pinned buffers of our own. So a small upload need not wait for the GPU, and a large one is shared
// among threads, since one core moves memory at a fraction of the bus's speed.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "core/function_ref.hpp"
#include "cuda/driver.hpp"

namespace strida::cuda {

class Transfers {
 public:
  explicit Transfers(const PrimaryContext& context);
  Transfers(const Transfers&) = delete;
  Transfers& operator=(const Transfers&) = delete;
  ~Transfers();

  /// On return the host's memory may change, although the copy may still be under way.
  void upload(Handle stream, void* destination, const void* host, std::size_t bytes);
  void download(Handle stream, void* host, const void* source, std::size_t bytes);

 private:
  class Lane;
  using CopyPart = FunctionRef<void(Lane& lane, std::size_t offset, std::size_t bytes, int threads)>;

  /// Makes the copy with `start`, and waits for it, if it is large and the host's memory is page-locked.
  bool copy_directly(Handle stream, const void* host, std::size_t bytes, FunctionRef<Status()> start) const;
  void copy_in_parts(std::size_t bytes, CopyPart copy);
  void copy_on_idle_lane(std::size_t offset, std::size_t bytes, int threads, CopyPart copy);

  const PrimaryContext& context_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Lane>> idle_lanes_;
};

}  // namespace strida::cuda
