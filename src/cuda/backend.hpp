// The CUDA back end, as the engine sees it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/function_ref.hpp"
#include "cuda/queue.hpp"
#include "program/backend.hpp"

namespace strida {
class MemoryControls;
}

namespace strida::cuda {

class Context;

/// The queue of the calling thread's current stream on a GPU. Loads CUDA on first use: a DeviceError says what is
/// missing and how to get it.
Queue& backend(int index);
/// Null stands for the default stream.
void set_current_queue(int index, Queue* queue);
/// That queue, or a GPU's `backend`, as the code that launches kernels sees it.
Context& context(int index);
Context& context_of(Backend& backend);

Queue& default_queue(int index);
/// Runs no kernels. It waits for all the streams that used a block before it frees it, so none of them has to.
Queue& cleanup_queue(int index);
/// A queue on a stream of its own, or on a caller's. These two are called with the graph's lock held. `is_in_use` tells
/// whether another thread is computing an array that a retired queue still has.
Queue& acquire_queue(int index, void* foreign_stream, FunctionRef<bool(const Queue&)> is_in_use);
void retire_queue(Queue& queue);

/// Waits for all the work that has been started on the GPU, on any stream.
void synchronize_device(int index);
MemoryControls& memory_controls(int index);

/// The index of `device`, or of the current GPU. Throws ValueError for the CPU.
int gpu_index(const char* operation, std::optional<Device> device);

/// Compiles the kernel that a GPU of `architecture` would run for `program` into the disk cache. Needs no GPU.
void precompile(const Program& program, const std::string& architecture);

}  // namespace strida::cuda
