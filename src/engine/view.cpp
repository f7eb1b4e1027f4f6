// Array handles and the views they point to.
#include "engine/view.hpp"

#include "cpu/backend.hpp"
#include "engine/engine.hpp"
#include "engine/free_list.hpp"
#include "engine/graph.hpp"

namespace strida {
namespace engine {
namespace {

constinit FreeList<View> views;

View* retain(View* view) noexcept {
  if (view != nullptr) view->refs.fetch_add(1, std::memory_order_relaxed);
  return view;
}

// True if that was the last reference. A sole owner has nobody to race with, and skips the atomic update.
bool drop_reference(View& view) noexcept {
  return view.refs.load(std::memory_order_acquire) == 1 || view.refs.fetch_sub(1, std::memory_order_acq_rel) == 1;
}

void destroy_view(View& view) noexcept {
  Storage& storage = *view.storage;
  View* origin = view.origin;
  views.recycle(&view);
  --storage.handles;
  note_if_orphan(storage);
  release(storage);
  if (origin != nullptr && drop_reference(*origin)) destroy_view(*origin);
}

}  // namespace

const View& empty_view() noexcept {
  static const View& empty = *[] {
    // NOLINTBEGIN(bugprone-unhandled-exception-at-new): made once and never freed, for callers that cannot throw
    auto* view = new View;
    view->storage = new Storage;
    // NOLINTEND(bugprone-unhandled-exception-at-new)
    view->storage->refs = view->storage->handles = 1;
    view->storage->backend = &cpu::backend();
    view->layout = {.shape = {0}, .strides = {1}};
    return view;
  }();
  return empty;
}

Array make_array(Storage& storage, const Shape& shape, const Strides& strides, std::int64_t offset, DType dtype,
                 bool writable) {
  View& view = *views.make();
  view.layout.shape = shape;
  view.layout.strides = strides;
  view.size = element_count(shape);
  view.layout.offset = view.size == 0 ? 0 : offset;
  view.dtype = dtype;
  view.device = storage.device;
  view.writable = writable;
  view.c_contiguous = is_c_contiguous(shape, strides);
  view.storage = &storage;
  ++storage.refs;
  ++storage.handles;
  return detail::ArrayAccess::adopt(&view);
}

const Layout& layout(const Array& array) noexcept { return view_of(array).layout; }

bool same_storage(const Array& a, const Array& b) noexcept { return view_of(a).storage == view_of(b).storage; }

std::intptr_t shared_address(const Array& array) {
  const Storage& storage = *view_of(array).storage;
  const Lock lock;
  return storage.is_shared() ? reinterpret_cast<std::intptr_t>(storage.data) : 0;
}

Array view(const Array& base, const Layout& layout, bool writable) {
  const View& from = view_of(base);
  const Lock lock;
  return make_array(*from.storage, layout.shape, layout.strides, layout.offset, from.dtype, writable && from.writable);
}

Array view_as(const Array& base, const Layout& layout, DType dtype) {
  const View& from = view_of(base);
  const Lock lock;
  return make_array(*from.storage, layout.shape, layout.strides, layout.offset, dtype, from.writable);
}

Array assignable_copy(const Array& element) {
  Array copy = cast(element, element.dtype(), {});
  detail::ArrayAccess::pointer(copy)->origin = retain(detail::ArrayAccess::pointer(element));
  return copy;
}

Array with_origin(const Array& copy, std::unique_ptr<const Origin> origin) {
  Array result = view(copy, layout(copy));
  detail::ArrayAccess::pointer(result)->picked_from = std::move(origin);
  return result;
}

const Origin* origin_of(const Array& array) noexcept { return view_of(array).picked_from.get(); }

}  // namespace engine

Array::Array(const Array& other) noexcept : view_(engine::retain(other.view_)) {}

Array& Array::operator=(const Array& other) & noexcept {
  Array copy(other);
  std::swap(view_, copy.view_);
  return *this;
}

Array& Array::operator=(Array&& other) & noexcept {
  Array moved(std::move(other));
  std::swap(view_, moved.view_);
  // A variable is no temporary, and need not keep alive what it was copied from.
  if (view_ != nullptr && view_->picked_from && view_->refs.load(std::memory_order_acquire) == 1) {
    view_->picked_from.reset();
  }
  return *this;
}

void Array::release() noexcept {
  if (!engine::drop_reference(*view_)) return;
  view_->picked_from.reset();
  const engine::Lock lock;
  engine::destroy_view(*view_);
}

Array& Array::target() noexcept {
  if (view_ != nullptr && view_->origin != nullptr) *this = detail::ArrayAccess::adopt(engine::retain(view_->origin));
  return *this;
}

DType Array::dtype() const noexcept { return engine::view_of(*this).dtype; }
Device Array::device() const noexcept { return engine::view_of(*this).device; }
const Shape& Array::shape() const noexcept { return engine::view_of(*this).layout.shape; }
const Strides& Array::strides() const noexcept { return engine::view_of(*this).layout.strides; }
std::int64_t Array::size() const noexcept { return engine::view_of(*this).size; }
bool Array::is_writable() const noexcept { return engine::view_of(*this).writable; }
bool Array::is_c_contiguous() const noexcept { return engine::view_of(*this).c_contiguous; }
bool Array::is_f_contiguous() const noexcept { return strida::is_f_contiguous(shape(), strides()); }

}  // namespace strida
