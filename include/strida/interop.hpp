// Sharing memory with other code, which may read or change it at any time.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <type_traits>

#include "strida/api.hpp"
#include "strida/array.hpp"
#include "strida/error.hpp"
#include "strida/manipulation.hpp"

namespace strida {

struct WrapOptions {
  /// C order if absent.
  std::optional<Strides> strides = std::nullopt;
  Device device = Device::cpu();
  bool writable = true;
  /// Called once, from any thread, when Strida no longer needs the memory. Not called if `wrap` throws.
  std::function<void()> release = nullptr;
};

/// An array over the caller's memory, with no copy. `data` is the first element, aligned for `dtype`.
/// The owner may change the memory at any time, so operations that read it are not deferred: see Borrow.
/// On a GPU the elements must be ready in the order of the current stream.
STRIDA_API Array wrap(void* data, const Shape& shape, DType dtype, WrapOptions options = {});

/// The same over a span, with as many elements as `shape` has, or in one axis. A span of const elements is read-only.
template <class T, std::size_t Extent>
Array wrap(std::span<T, Extent> elements, const std::optional<Shape>& shape = std::nullopt,
           Device device = Device::cpu()) {
  using Element = std::remove_const_t<T>;
  const Array flat = wrap(const_cast<Element*>(elements.data()), Shape{std::ssize(elements)}, dtype_of<Element>,
                          {.device = device, .writable = !std::is_const_v<T>});
  return shape ? reshape(flat, *shape) : flat;
}

struct ExportOptions {
  /// Whether the holder may write through the pointer.
  bool writable = true;
  /// False if the holder will write every element and read none. A pending array then need not be computed.
  bool readable = true;
};

/// Keeps an array's elements at a fixed address for as long as it lives. On a GPU the elements are ready in the
/// order of the current stream. While a writable export lives, operations that read the array are not deferred.
class STRIDA_API Export {
 public:
  explicit Export(Array array, ExportOptions options = {});
  Export(Export&& other) noexcept;
  Export(const Export&) = delete;
  Export& operator=(const Export&) = delete;
  Export& operator=(Export&&) = delete;
  ~Export();

  /// The first element. The others follow `array().strides()`.
  void* data() const noexcept { return data_; }
  const Array& array() const noexcept { return array_; }

  /// For a holder that cannot tell when it is done. The export lasts as long as the memory, but does not keep it alive.
  void leave_open() noexcept { active_ = false; }

 private:
  Array array_;
  void* data_ = nullptr;
  void* stream_ = nullptr;
  bool writable_;
  bool active_ = true;
};

/// An Export with typed elements. Use it as `ReadAccess`, `WriteAccess` or `ReadWriteAccess`.
template <class T, bool Readable>
class ScopedAccess {
 public:
  /// Evaluates the array. Before a write, it also computes the pending arrays that read it.
  explicit ScopedAccess(const Array& array)
      : export_(checked(array), {.writable = !std::is_const_v<T>, .readable = Readable}) {}

  /// The view's first element, in the memory of its device.
  T* data() const noexcept { return static_cast<T*>(export_.data()); }
  const Shape& shape() const noexcept { return export_.array().shape(); }
  /// In elements.
  const Strides& strides() const noexcept { return export_.array().strides(); }

 private:
  static Array checked(Array array) {
    constexpr DType wanted = dtype_of<std::remove_const_t<T>>;
    if (array.dtype() == wanted) return array;
    throw TypeError(std::string("access: the array holds ")
                        .append(to_string(array.dtype()))
                        .append(", not ")
                        .append(to_string(wanted)));
  }

  Export export_;
};

template <class T>
using ReadAccess = ScopedAccess<const T, true>;
/// Every element of the view must be written, and none read before that.
template <class T>
using WriteAccess = ScopedAccess<T, false>;
template <class T>
using ReadWriteAccess = ScopedAccess<T, true>;

/// The owner's promise to leave a shared array's memory alone, so that operations on it are deferred and fused.
class STRIDA_API Borrow {
 public:
  explicit Borrow(Array array);
  Borrow(const Borrow&) = delete;
  Borrow& operator=(const Borrow&) = delete;
  /// Calls `end`. A failure is thrown unless another exception is in flight.
  ~Borrow() noexcept(false);

  const Array& array() const noexcept { return array_; }
  /// Computes whatever still depends on the memory, after which the owner may change it.
  void end();

 private:
  Array array_;
  bool active_ = true;
};

/// Calls `work(context)` once, on the calling thread. `work` does not throw.
using LongWorkWrapper = void (*)(void (*work)(void*), void* context);

/// For language bindings. Strida passes everything slow (compiling, waiting, a large CPU kernel) through `wrapper`,
/// which can release the interpreter's lock around it. Short operations then never pay for that.
STRIDA_API void set_long_work_wrapper(LongWorkWrapper wrapper) noexcept;

}  // namespace strida
