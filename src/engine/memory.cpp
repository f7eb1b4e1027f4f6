// Work on whole buffers that is not a Program: copies to and from the host, and library kernels.
#include <algorithm>

#include "core/per_thread.hpp"
#include "core/profiler.hpp"
#include "cpu/backend.hpp"
#include "cuda/backend.hpp"
#include "engine/describe.hpp"
#include "engine/engine.hpp"
#include "engine/evaluate.hpp"
#include "engine/ordering.hpp"
#include "engine/sync_warning.hpp"
#include "engine/tracing.hpp"
#include "engine/view.hpp"
#include "strida/control.hpp"
#include "strida/interop.hpp"

namespace strida::engine {
namespace {

// The storage that has the array's elements: a pending plain copy is read through, and so need never be made.
Storage& holder_of(const Array& array) {
  Storage* storage = view_of(array).storage;
  while (storage->is_pending() && !storage->busy && storage->node->is_plain_copy()) {
    storage = storage->node->edges()[0].source;
  }
  return *storage;
}

// A call of a back end. Its results are new and in memory, and it is quick if it may keep the graph's lock.
struct Call {
  std::string_view name;
  Device device;
  std::span<const Array> inputs;
  std::span<const Array> results;
  bool quick = false;
};

// Reused from call to call. A body that calls the engine in turn, as only one on the CPU does, first copies what it
// needs.
struct CallLists {
  std::vector<Storage*> holders;
  std::vector<Storage*> written;
  std::vector<const void*> sources;
  std::vector<void*> destinations;
};

void bring_into_memory(Lock& lock, std::span<const Array> inputs, std::vector<Storage*>& holders) {
  for (;;) {
    holders.clear();
    for (const Array& input : inputs) holders.push_back(&holder_of(input));
    if (std::ranges::any_of(holders, &Storage::is_pending)) {
      std::vector<Ref> pending;
      for (Storage* holder : holders) {
        if (holder->is_pending()) pending.emplace_back(*holder);
      }
      evaluate(lock, pending);
    } else if (std::ranges::any_of(holders, &Storage::busy)) {
      lock.wait();
    } else {
      return;
    }
  }
}

// Runs `body` while the inputs are in memory and nothing writes or moves them.
void run(const Call& call, KernelBodyOfSeveral body) {
  Backend& backend = backend_for(call.device);
  auto& lists = per_thread<CallLists>();
  auto& holders = lists.holders;
  auto& written = lists.written;
  auto& sources = lists.sources;
  auto& destinations = lists.destinations;
  warning_of_waits(call.name, [&] {
    Lock lock;
    bring_into_memory(lock, call.inputs, holders);
    sources.clear();
    for (std::size_t i = 0; i < holders.size(); ++i) {
      const View& view = view_of(call.inputs[i]);
      sources.push_back(holders[i]->data + view.layout.offset * static_cast<std::int64_t>(itemsize(view.dtype)));
    }
    written.clear();
    destinations.clear();
    for (const Array& result : call.results) {
      destinations.push_back(view_of(result).data());
      if (result.device() == call.device) written.push_back(view_of(result).storage);
    }
    const ProfilerRange range(call.name);
    if (call.quick) return body(backend, sources, destinations);

    std::vector<Ref> held;
    held.reserve(holders.size());
    for (Storage* holder : holders) held.emplace_back(*holder);
    if (!call.device.is_cpu()) std::erase_if(holders, [](const Storage* holder) { return holder->device.is_cpu(); });
    const Work work{.backend = backend, .device = call.device, .read = holders, .written = written};
    work.order();
    for (const Ref& holder : held) ++holder->reading;
    lock.run_unlocked([&] { body(backend, sources, destinations); },
                      [&](bool /*succeeded*/) {
                        for (const Ref& holder : held) --holder->reading;
                        work.note();
                      });
  });
}

std::size_t bytes_of(const Array& array) { return static_cast<std::size_t>(array.nbytes()); }

Array upload(const void* data, const Shape& shape, const Strides& strides, DType dtype, Device device) {
  Array result = allocate(shape, strides_like(shape, strides), dtype, device);
  run({.name = "a copy from the host",
       .device = device,
       .inputs = {},
       .results = {&result, 1},
       .quick = device.is_cpu() && result.size() <= quick_cost},
      [&](Backend& backend, auto /*sources*/, auto results) { backend.upload(results[0], data, bytes_of(result)); });
  return result;
}

// `array` is dense, and `data` takes its bytes in the order they have.
void download(const Array& array, void* data) {
  run({.name = "reading an array's values",
       .device = array.device(),
       .inputs = {&array, 1},
       .results = {},
       .quick = array.device().is_cpu() && array.size() <= quick_cost},
      [&](Backend& backend, auto sources, auto /*results*/) { backend.download(data, sources[0], bytes_of(array)); });
}

// Strided host memory as an array. Kernels need aligned elements, so others are copied first, gaps and all.
Array as_host_array(const void* data, const Shape& shape, const Strides& strides, DType dtype) {
  if (reinterpret_cast<std::uintptr_t>(data) % itemsize(real_dtype(dtype)) == 0) {
    return wrap(const_cast<void*>(data), shape, dtype, {.strides = strides, .writable = false});
  }
  const Reach extent = reach(shape, strides);
  const auto* lowest = static_cast<const std::byte*>(data) + extent.lowest * static_cast<std::int64_t>(itemsize(dtype));
  const Array aligned = upload(lowest, extent.highest - extent.lowest + 1, 1, dtype, Device::cpu());
  return view(aligned, {.shape = shape, .strides = strides, .offset = -extent.lowest});
}

}  // namespace

Backend& backend_for(Device device) {
  return device.is_cpu() ? cpu::backend() : static_cast<Backend&>(cuda::backend(device.index()));
}

Array from_host(const void* data, const Shape& shape, const Strides& strides, DType dtype, Device device) {
  if (element_count(shape) == 0) return allocate(shape, c_strides(shape), dtype, device);
  if (is_dense(shape, strides)) return upload(data, shape, strides, dtype, device);
  const Array dense = cast(as_host_array(data, shape, strides, dtype), dtype, strides_like(shape, strides));
  return device.is_cpu() ? dense : transfer(dense, device);
}

void to_host(const Array& array, void* data) {
  if (array.size() == 0) return;
  if (auto* const tracer = tracing::tracer()) tracer->check_escape(array);
  download(array.is_c_contiguous() ? array : cast(array, array.dtype(), c_strides(array.shape())), data);
}

Array transfer(const Array& array, Device device) {
  if (auto* const tracer = tracing::tracer()) return tracer->transfer(array, device);
  const Strides strides = strides_like(array.shape(), array.strides());
  const bool is_between_gpus = !array.device().is_cpu() && !device.is_cpu();
  if (is_between_gpus) {
    const Lock lock;
    graph().has_several_streams = true;
  }
  Array result = allocate(array.shape(), strides, array.dtype(), device);
  if (array.size() == 0) return result;

  const Array dense = is_dense(array.shape(), array.strides()) ? array : cast(array, array.dtype(), strides);
  if (device.is_cpu()) {
    download(dense, view_of(result).data());
    return result;
  }
  run({.name = "to_device", .device = device, .inputs = {&dense, 1}, .results = {&result, 1}},
      [&](Backend& backend, auto sources, auto results) {
        if (!is_between_gpus) return backend.upload(results[0], sources[0], bytes_of(result));
        static_cast<cuda::Queue&>(backend).copy_from(results[0], cuda::default_queue(dense.device().index()),
                                                     sources[0], bytes_of(result));
      });
  return result;
}

void run_kernel(std::string_view name, std::span<const Array> inputs, const Array& result, std::int64_t cost,
                KernelBody body) {
  run_kernel(name, inputs, {&result, 1}, cost,
             [&](Backend& backend, std::span<const void* const> sources, std::span<void* const> results) {
               body(backend, sources, results[0]);
             });
}

void run_kernel(std::string_view name, std::span<const Array> inputs, std::span<const Array> results, std::int64_t cost,
                KernelBodyOfSeveral body) {
  if (tracing::tracer() != nullptr) {
    // A result that starts as a copy is read too.
    std::vector<Operand> operands(inputs.begin(), inputs.end());
    operands.insert(operands.end(), results.begin(), results.end());
    tracing::Step step(name, operands);
    run_kernel(name, inputs, results, cost, body);
    std::vector<Array> made(results.begin(), results.end());
    return step.finish(made, {}, false, nullptr);
  }
  eval(results);
  const View& first = view_of(results[0]);
  run({.name = name,
       .device = first.device,
       .inputs = inputs,
       .results = results,
       .quick = first.device.is_cpu() && cost <= quick_cost},
      body);
  const Lock lock;
  record_kernel(name, first.size, first.device);
}

}  // namespace strida::engine
