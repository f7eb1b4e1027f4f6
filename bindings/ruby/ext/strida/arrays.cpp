// Making arrays, moving their elements to and from Ruby, viewing them and writing to them.
#include <cstring>

#include "define.hpp"
#include "parts.hpp"
#include "strida/conversion.hpp"
#include "strida/creation.hpp"
#include "strida/error.hpp"
#include "strida/indexing.hpp"
#include "strida/manipulation.hpp"
#include "strida/striding.hpp"
#include "strida/taking.hpp"

namespace strida::ruby {
namespace {

Array converted(const Array& x, DType dtype, Device device) {
  return astype(x, dtype, {.device = device, .order = Order::C});
}

/// An array on the device of `destination`, or a number of its dtype.
Value value_for(const Array& destination, Object value) {
  const Array* array = find_array(value.value);
  return array != nullptr ? Value(Array(*array).to_device(destination.device()))
                          : Value(to_element(value.value, destination.dtype()));
}

/// From an Array of these: a position, true for a whole axis, nil for a new one, `[start, count, step]`, or indices.
/// The axes that are left over are whole, so that even a position on every axis gives a view.
class Subscript {
 public:
  explicit Subscript(const std::vector<Object>& entries) {
    arrays_.reserve(entries.size());
    for (const Object entry : entries) indices_.push_back(index_for(entry.value));
    indices_.emplace_back(ellipsis);
  }

  std::span<const Index> indices() const { return indices_; }

 private:
  Index index_for(VALUE entry) {
    if (entry == Qtrue) return whole;
    if (NIL_P(entry)) return newaxis;
    if (const Array* array = find_array(entry)) return arrays_.emplace_back(*array);
    if (!RB_TYPE_P(entry, T_ARRAY)) return from_ruby<std::int64_t>(entry);
    const auto part = [&](long i) { return from_ruby<std::int64_t>(rb_ary_entry(entry, i)); };
    if (part(1) <= 1) return Slice{part(0), part(0) + part(1)};
    const std::int64_t stop = part(0) + part(1) * part(2);
    return Slice{part(0), stop < 0 ? std::nullopt : std::optional(stop), part(2)};
  }

  std::vector<Array> arrays_;
  std::vector<Index> indices_;
};

/// One element, by a position for each axis or by one that counts through them all.
std::vector<Index> element_at(const Array& x, const Dims& positions) {
  std::vector<Index> indices(positions.begin(), positions.end());
  if (indices.size() == x.shape().size()) return indices;
  if (positions.size() != 1) {
    throw IndexError("expected one subscript or " + std::to_string(x.ndim()) + ", but got " + to_string(positions));
  }
  if (positions[0] < -x.size() || positions[0] >= x.size()) {
    throw IndexError("index " + std::to_string(positions[0]) + " is out of range for size " + std::to_string(x.size()));
  }
  std::int64_t rest = positions[0] < 0 ? positions[0] + x.size() : positions[0];
  indices.assign(x.shape().size(), 0);
  for (int axis = x.ndim(); axis-- > 0; rest /= x.shape(axis)) indices[axis] = rest % x.shape(axis);
  return indices;
}

void download(const Array& x, void* destination) {
  if (x.size() == 0) return;
  view(ravel(x), uint8).copy_to(std::span(static_cast<std::uint8_t*>(destination), x.nbytes()));
}

/// Nested Arrays for the axes from `axis` on. It may raise.
VALUE nest(const Shape& shape, std::size_t axis, DType dtype, const std::byte*& next) {
  if (axis == shape.size()) return to_ruby(Scalar::from_bytes(dtype, std::exchange(next, next + itemsize(dtype))));
  const VALUE list = rb_ary_new_capa(shape[axis]);
  for (std::int64_t i = 0; i < shape[axis]; ++i) rb_ary_push(list, nest(shape, axis + 1, dtype, next));
  return list;
}

void define_creation() {
  define("full", [](const Shape& shape, Object number, DType dtype, Device device) {
    return full(shape, to_element(number.value, dtype), {.dtype = dtype, .device = device});
  });
  define("arange", [](std::int64_t count, DType dtype, Device device) {
    return arange(count, {.dtype = dtype, .device = device});
  });
  define("copy", [](const Array& x) { return x.copy(); });
  define("cast", [](const Array& x, DType dtype, std::optional<Device> device) {
    return converted(x, dtype, device.value_or(x.device()));
  });
  define("stack", [](const std::vector<Array>& arrays, std::int64_t axis) { return stack(arrays, {.axis = axis}); });
  // The object is left holding an empty array. Calls in progress have handles of their own.
  define("release", [](Object object) {
    if (Array* array = find_array(object.value)) *array = Array();
  });
}

void define_transfers() {
  define("element_of", [](Object number, DType dtype) { return to_element(number.value, dtype); });
  define("from_list", [](Object list, const Shape& shape, DType dtype, Device device) {
    if (!RB_TYPE_P(list.value, T_ARRAY)) fail_to_convert(list.value, "an Array");
    const long count = RARRAY_LEN(list.value);
    const std::size_t width = itemsize(dtype);
    std::vector<std::byte> bytes(count * width);
    for (long i = 0; i < count; ++i) {
      std::memcpy(&bytes[i * width], to_element(rb_ary_entry(list.value, i), dtype).data(), width);
    }
    return reshape(asarray(bytes.data(), count, dtype, {.device = device}), shape);
  });
  define("to_list", [](const Array& x, const Shape& shape) {
    const Array shaped = reshape(x, shape);
    std::vector<std::byte> bytes(x.nbytes());
    download(x, bytes.data());
    const std::byte* next = bytes.data();
    return Object{protect([&] { return nest(shaped.shape(), 0, x.dtype(), next); })};
  });
  define("from_bytes", [](Object text, std::int64_t count, DType dtype, Device device) {
    // Other threads run during the copy, and only a frozen String is sure to stay where it is.
    if (!RB_TYPE_P(text.value, T_STRING) || !RB_OBJ_FROZEN(text.value)) fail_to_convert(text.value, "a frozen String");
    if (count > RSTRING_LEN(text.value) / static_cast<long>(itemsize(dtype))) throw ValueError("too few bytes");
    return asarray(RSTRING_PTR(text.value), count, dtype, {.device = device});
  });
  define("to_bytes", [](const Array& x) {
    VALUE text = protect([&] { return rb_str_new(nullptr, x.nbytes()); });
    download(x, RSTRING_PTR(text));
    return Object{RB_GC_GUARD(text)};
  });
  define("item", [](const Array& x) { return x.item(); });
  define("element", [](const Array& x, const Dims& positions) { return index(x, element_at(x, positions)).item(); });
}

void define_views() {
  define("subscript",
         [](const Array& x, const std::vector<Object>& entries) { return index(x, Subscript(entries).indices()); });
  define("reshape", [](const Array& x, const Shape& shape) { return reshape(x, shape); });
  define("flat_view", [](const Array& x) -> std::optional<Array> {
    try {
      return reshape(x, x.size(), {.copy = false});
    } catch (const ValueError&) {
      return std::nullopt;
    }
  });
  define("permute", [](const Array& x, const Dims& axes) { return permute_dims(x, axes); });
  define("flip", [](const Array& x, const Axes& axes) { return flip(x, {.axis = axes}); });
  define("as_strided",
         [](const Array& x, const Shape& shape, const Strides& strides) { return as_strided(x, shape, strides); });
  define("reinterpret", [](const Array& x, DType dtype) { return view(x, dtype); });
  define("broadcast",
         [](const Array& x, const Shape& shape) { return check_shapes([&] { return broadcast_to(x, shape); }); });
  // The indices are in range, so that a GPU need not be waited for.
  define("take", [](const Array& x, const Array& indices, std::int64_t axis) {
    return take(x, indices, {.axis = axis, .mode = IndexMode::Clip});
  });
}

void define_writes() {
  define("store", [](const Array& x, Object value) {
    check_shapes([&] { copyto(x, value_for(x, value), {.casting = Casting::Unsafe}); });
  });
  define("assign", [](const Array& x, const std::vector<Object>& entries, Object value) {
    check_shapes([&] { assign(x, Subscript(entries).indices(), value_for(x, value)); });
  });
  define("assign_element", [](const Array& x, const Dims& positions, Object value) {
    check_shapes([&] { assign(x, element_at(x, positions), value_for(x, value)); });
  });
}

}  // namespace

void define_arrays(VALUE array_class) {
  define_query(array_class, "shape", [](const Array& x) { return x.shape(); });
  define_query(array_class, "strides", [](const Array& x) { return x.strides(); });
  define_query(array_class, "size", [](const Array& x) { return x.size(); });
  define_query(array_class, "ndim", [](const Array& x) { return x.ndim(); });
  define_query(array_class, "dtype", [](const Array& x) { return x.dtype(); });
  define_query(array_class, "device", [](const Array& x) { return to_string(x.device()); });
  define_query(array_class, "contiguous?", [](const Array& x) { return x.is_c_contiguous(); });
  define_query(array_class, "fortran_contiguous?", [](const Array& x) { return x.is_f_contiguous(); });
  define_creation();
  define_transfers();
  define_views();
  define_writes();
}

}  // namespace strida::ruby
