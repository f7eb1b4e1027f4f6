// Work on whole buffers that is not a Program: copies to and from the host, and library kernels.
#include <algorithm>

#include "cpu/backend.hpp"
#include "cuda/backend.hpp"
#include "engine/describe.hpp"
#include "engine/engine.hpp"
#include "engine/evaluate.hpp"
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

// Gives `work` the first element of each input, while those are in memory and nothing writes or moves them.
void with_inputs(std::span<const Array> inputs, bool quick, FunctionRef<void(std::span<const void* const>)> work) {
  Lock lock;
  const auto is_pending = [](const Array& input) { return holder_of(input).is_pending(); };
  const auto is_busy = [](const Array& input) { return holder_of(input).busy; };
  std::vector<Ref> holders;
  for (;;) {
    if (std::ranges::any_of(inputs, is_pending)) {
      for (const Array& input : inputs) {
        if (is_pending(input)) holders.emplace_back(holder_of(input));
      }
      evaluate(lock, holders);
      holders.clear();
    } else if (std::ranges::any_of(inputs, is_busy)) {
      lock.wait();
    } else {
      break;
    }
  }
  thread_local std::vector<const void*> sources;
  sources.clear();
  for (const Array& input : inputs) {
    const View& view = view_of(input);
    sources.push_back(holder_of(input).data + view.layout.offset * static_cast<std::int64_t>(itemsize(view.dtype)));
  }
  if (quick) return work(sources);
  for (const Array& input : inputs) ++holders.emplace_back(holder_of(input))->reading;
  lock.run_unlocked([&] { work(sources); },
                    [&](bool /*succeeded*/) {
                      for (const Ref& holder : holders) --holder->reading;
                    });
}

bool is_dense(const Shape& shape, const Strides& strides) {
  return loops_over(shape, strides).access == loops_over(shape, strides_like(shape, strides)).access;
}

Array upload(const void* data, const Shape& shape, const Strides& strides, DType dtype, Device device) {
  Array result = allocate(shape, strides_like(shape, strides), dtype, device);
  const View& view = view_of(result);
  with_inputs({}, device.is_cpu() && view.size <= quick_cost,
              [&](auto /*sources*/) { view.storage->backend->upload(view.data(), data, view.storage->bytes); });
  return result;
}

// `array` is dense, and `data` takes its bytes in the order they have.
void download(const Array& array, void* data) {
  const View& view = view_of(array);
  with_inputs({&array, 1}, view.device.is_cpu() && view.size <= quick_cost, [&](auto sources) {
    view.storage->backend->download(data, sources[0], static_cast<std::size_t>(array.nbytes()));
  });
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

Backend& backend_for(Device device) { return device.is_cpu() ? cpu::backend() : cuda::backend(device.index()); }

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
  if (!array.device().is_cpu() && !device.is_cpu()) return transfer(transfer(array, Device::cpu()), device);
  Array result = allocate(array.shape(), strides, array.dtype(), device);
  if (array.size() == 0) return result;

  const Array dense = is_dense(array.shape(), array.strides()) ? array : cast(array, array.dtype(), strides);
  const View& destination = view_of(result);
  if (device.is_cpu()) {
    download(dense, destination.data());
  } else {
    with_inputs({&dense, 1}, false, [&](auto sources) {
      destination.storage->backend->upload(destination.data(), sources[0], destination.storage->bytes);
    });
  }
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
  with_inputs(inputs, first.device.is_cpu() && cost <= quick_cost, [&](std::span<const void* const> sources) {
    thread_local std::vector<void*> destinations;
    destinations.clear();
    for (const Array& result : results) destinations.push_back(view_of(result).data());
    body(*first.storage->backend, sources, destinations);
  });
  const Lock lock;
  record_kernel(name, first.size, first.device);
}

}  // namespace strida::engine
