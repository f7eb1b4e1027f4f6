// Foreign memory: imports, exports and borrows.
#include "strida/interop.hpp"

#include <algorithm>
#include <exception>

#include "core/fail.hpp"
#include "engine/bounds.hpp"
#include "engine/engine.hpp"
#include "engine/evaluate.hpp"
#include "engine/ordering.hpp"
#include "engine/settle.hpp"
#include "engine/tracing.hpp"
#include "engine/view.hpp"

namespace strida {
namespace {

using engine::Lock;
using engine::Storage;

Storage& storage_of(const Array& array) { return *engine::view_of(array).storage; }

// Also makes sure that the element count and every offset fit in 64 bits, in bytes.
void check_geometry(const Shape& shape, const Strides* strides, DType dtype) {
  if (shape.size() > max_ndim) fail<ValueError>("wrap: {} axes are more than the limit of {}", shape.size(), max_ndim);
  if (strides != nullptr && strides->size() != shape.size()) {
    fail<ValueError>("wrap: strides {} do not match shape {}", *strides, shape);
  }
  const auto item_bytes = static_cast<std::int64_t>(itemsize(dtype));
  std::int64_t bytes = item_bytes;
  std::int64_t span = item_bytes;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] < 0) fail<ValueError>("wrap: shape {} has a negative length", shape);
    bool overflows = __builtin_mul_overflow(bytes, std::max<std::int64_t>(shape[axis], 1), &bytes);
    if (strides != nullptr && shape[axis] > 1) {
      std::int64_t step = 0;
      overflows = overflows || __builtin_mul_overflow((*strides)[axis], shape[axis] - 1, &step) ||
                  __builtin_mul_overflow(step, step < 0 ? -item_bytes : item_bytes, &step) ||
                  __builtin_add_overflow(span, step, &span);
    }
    if (overflows) fail<ValueError>("wrap: an array of shape {} and dtype {} is too big", shape, dtype);
  }
}

// What the holder of an export does with the memory, on the stream that was current when it began.
engine::Work holders_work(Backend& backend, Storage* const& storage, bool writable) {
  const std::span<Storage* const> one(&storage, 1);
  return {.backend = backend, .device = storage->device, .read = one, .written = one.first(writable ? 1 : 0)};
}

// Gives a pending array a buffer without computing it, if the view will replace all of it and nothing reads it.
void discard_expression(const Array& array, Backend& backend) {
  Storage& storage = storage_of(array);
  if (!storage.is_pending() || storage.busy || storage.reader_count > 0) return;
  if (static_cast<std::size_t>(array.nbytes()) != storage.bytes) return;
  engine::install(storage, engine::Buffer(backend, storage.bytes).take());
  engine::note_written(backend, storage);
}

}  // namespace

Array wrap(void* data, const Shape& shape, DType dtype, WrapOptions options) {
  check_geometry(shape, options.strides ? &*options.strides : nullptr, dtype);
  const Strides strides = options.strides ? *options.strides : c_strides(shape);
  const bool is_empty = element_count(shape) == 0;
  if (!is_empty && data == nullptr) fail<ValueError>("wrap: the data pointer is null, but the shape is {}", shape);
  if (!is_empty && reinterpret_cast<std::uintptr_t>(data) % itemsize(real_dtype(dtype)) != 0) {
    fail<BufferError>("wrap: address {} is not aligned for {}; make a copy instead", static_cast<const void*>(data),
                      dtype);
  }
  Backend& backend = engine::backend_for(options.device);
  const Reach extent = is_empty ? Reach{.lowest = 0, .highest = -1} : reach(shape, strides);
  const auto item_bytes = static_cast<std::int64_t>(itemsize(dtype));
  // If two positions were one element, a write would have no defined result.
  const bool writable = options.writable && (is_empty || !overlapping_axis(shape, strides));
  std::forward_list<std::function<void()>> release;
  if (options.release) release.push_front(std::move(options.release));

  const Lock lock;
  const engine::Ref storage = engine::make_storage(
      backend, options.device, static_cast<std::size_t>((extent.highest - extent.lowest + 1) * item_bytes));
  storage->foreign = true;
  storage->data = static_cast<std::byte*>(data) + extent.lowest * item_bytes;
  Array array = engine::make_array(*storage, shape, strides, -extent.lowest, dtype, writable);
  storage->release_foreign = std::move(release);
  engine::note_imported(*storage);
  return array;
}

Export::Export(Array array, ExportOptions options) : array_(std::move(array)), writable_(options.writable) {
  if (writable_ && !array_.is_writable()) fail<BufferError>("export: the array is read-only");
  if (auto* const tracer = tracing::tracer()) tracer->check_escape(array_);
  Storage& storage = storage_of(array_);
  Backend& backend = engine::backend_for(array_.device());
  stream_ = &backend;
  Lock lock;
  if (writable_ && !options.readable) {
    engine::retry_after_reclaiming(lock, [&] { discard_expression(array_, backend); });
  }
  engine::evaluate(lock, storage);
  if (writable_) engine::settle_readers(lock, storage);
  while (storage.busy) lock.wait();
  Storage* const held = &storage;
  const engine::Work work = holders_work(backend, held, writable_);
  work.order();
  work.note();
  ++storage.exports;
  if (writable_) ++storage.writable_exports;
  data_ = engine::view_of(array_).data();
}

Export::Export(Export&& other) noexcept
    : array_(std::move(other.array_)),
      data_(other.data_),
      stream_(other.stream_),
      writable_(other.writable_),
      active_(std::exchange(other.active_, false)) {}

Export::~Export() {
  if (!active_) return;
  Storage& storage = storage_of(array_);
  const Lock lock;
  Storage* const held = &storage;
  const engine::Work work = holders_work(*static_cast<Backend*>(stream_), held, writable_);
  try {
    work.order();
    work.note();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): nothing more runs on that GPU
  }
  --storage.exports;
  if (writable_) --storage.writable_exports;
  storage.borrowed_exports = std::min(storage.borrowed_exports, storage.writable_exports);
}

Borrow::Borrow(Array array) : array_(std::move(array)) {
  Storage& storage = storage_of(array_);
  const Lock lock;
  engine::graph().borrowed.add(storage);
  ++storage.borrows;
  storage.borrowed_exports = storage.writable_exports;
}

Borrow::~Borrow() noexcept(false) {
  const bool unwinding = std::uncaught_exceptions() > 0;
  try {
    end();
  } catch (...) {
    if (!unwinding) throw;
  }
}

void Borrow::end() {
  if (!std::exchange(active_, false)) return;
  Storage& storage = storage_of(array_);
  Lock lock;
  engine::graph().borrowed.remove(storage);
  --storage.borrows;
  if (!storage.is_volatile()) return;
  engine::settle_readers(lock, storage);
  engine::order_hand_back(storage);
}

}  // namespace strida
