// What an Array handle points to.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "core/layout.hpp"
#include "engine/engine.hpp"
#include "engine/storage.hpp"
#include "strida/array.hpp"

namespace strida::detail {

/// A storage seen through a layout. It never changes once made, so it can be read without the lock.
struct View {
  std::atomic<int> refs = 1;
  engine::Storage* storage = nullptr;
  Layout layout;
  std::int64_t size = 0;
  DType dtype = float64;
  Device device;
  bool writable = true;
  bool c_contiguous = true;
  /// For the copy that an integer subscript makes: the element that an assignment to it writes.
  View* origin = nullptr;
  /// The same for a copy that index arrays made. It holds arrays, and so must go while the lock is not held.
  std::unique_ptr<const engine::Origin> picked_from;

  /// The first element. The storage must be in memory.
  std::byte* data() const { return storage->data + layout.offset * static_cast<std::int64_t>(itemsize(dtype)); }
};

struct ArrayAccess {
  static View* pointer(const Array& array) { return array.view_; }
  static Array adopt(View* view) {
    Array array;
    array.view_ = view;
    return array;
  }
};

}  // namespace strida::detail

namespace strida::engine {

using detail::View;

/// The view behind default-constructed and moved-from arrays. It does not take the lock.
const View& empty_view() noexcept;

inline const View& view_of(const Array& array) noexcept {
  const View* view = detail::ArrayAccess::pointer(array);
  return view != nullptr ? *view : empty_view();
}

/// Whether its elements can be read now. The lock must be held.
inline bool is_in_memory(const View& view) { return !view.storage->is_pending() && !view.storage->busy; }

/// A handle on `storage`. The lock must be held, and so the result must not be dropped until it is released.
Array make_array(Storage& storage, const Shape& shape, const Strides& strides, std::int64_t offset, DType dtype,
                 bool writable = true);

}  // namespace strida::engine
