// One GPU: what all its streams share.
#pragma once

#include <vector>

#include "cuda/driver.hpp"
#include "cuda/loaded_kernels.hpp"
#include "cuda/memory_pool.hpp"
#include "cuda/queue.hpp"
#include "strida/cuda.hpp"

namespace strida::cuda {

/// Never destroyed: arrays may outlive every static object, and the driver cleans up at exit.
struct Gpu {
  explicit Gpu(int gpu_index);

  const int index;
  const Properties properties;
  const PrimaryContext context;
  DeviceMemory memory;
  LoadedKernels generated_kernels;
  LoadedKernels handwritten_kernels;
  Queue& default_queue;

  /// The rest is guarded by the graph's lock.
  Queue* cleanup_queue = nullptr;
  struct Spare {
    Queue* queue;
    /// The caller's stream that it last stood for, if any.
    Handle last_foreign;
  };
  /// Oldest first.
  std::vector<Spare> spare_queues;
};

/// Opens the GPU at its first use.
Gpu& gpu_at(int index);

enum class QueueKind : std::uint8_t { Default, Own, Cleanup };
Queue& make_queue(Gpu& gpu, QueueKind kind);

/// These need no context on the GPU.
int visible_count();
int device_handle(int index);
Properties describe(int index);
/// Also throws unless kernels can be built for the GPU.
Properties describe_usable(int index);

}  // namespace strida::cuda
