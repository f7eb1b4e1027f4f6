// Making arrays, reading them back, and their views.
#include <complex>
#include <vector>

#include "handles.hpp"
#include "strida/control.hpp"
#include "strida/conversion.hpp"
#include "strida/creation.hpp"
#include "strida/indexing.hpp"
#include "strida/manipulation.hpp"

namespace strida::c {
namespace {

void check_alignment(const void* data, DType dtype) {
  const std::size_t alignment = itemsize(dtype) / (is_complex(dtype) ? 2 : 1);
  if (reinterpret_cast<std::uintptr_t>(data) % alignment != 0) {
    refuse("data is not aligned for " + std::string(to_string(dtype)), STRIDA_ERROR_BUFFER);
  }
}

/// Copies as the one of `Values` that is the element type of `dtype`.
template <Element... Values>
void copy_as(const Array& array, DType dtype, void* data) {
  const auto count = static_cast<std::size_t>(array.size());
  ((dtype == dtype_of<Values> ? array.copy_to(std::span(static_cast<Values*>(data), count)) : void()), ...);
}

void copy_to_host(const Array& array, DType dtype, void* data, std::int64_t bytes) {
  check_list(data, bytes, "data");
  check_alignment(data, dtype);
  if (bytes / static_cast<std::int64_t>(itemsize(dtype)) < array.size()) {
    refuse(std::to_string(bytes) + " bytes cannot hold shape " + to_string(array.shape()) + " as " +
               std::string(to_string(dtype)),
           STRIDA_ERROR_VALUE);
  }
  copy_as<bool, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t, Float16, BFloat16, float,
          double, std::complex<float>, std::complex<double>>(array, dtype, data);
}

Array copy_between(const Place& source, const Array& array, const Place& target) {
  // What the caller's own kernels wrote is ordered only by the source's stream.
  if (source.stream && source.device == target.device) target.stream->wait(*source.stream);
  const Scope scope(target);
  return asarray(array, {.device = target.device, .copy = true});
}

Array slice_along(const Array& array, std::int64_t axis, const Slice& slice) {
  if (axis < -array.ndim() || axis >= array.ndim()) {
    refuse("axis " + std::to_string(axis) + " is out of range for shape " + to_string(array.shape()),
           STRIDA_ERROR_AXIS);
  }
  std::vector<Index> subscript(axis < 0 ? axis + array.ndim() : axis, whole);
  subscript.emplace_back(slice);
  return index(array, subscript);
}

}  // namespace
}  // namespace strida::c

using namespace strida;
using namespace strida::c;

strida_status strida_array_retain(strida_array* array) { return retain(__func__, array); }
strida_status strida_array_release(strida_array* array) { return release(__func__, array); }

strida_status strida_array_describe(const strida_array* array, strida_array_info* info) {
  return guarded(__func__, [&] {
    const Array& x = checked(array, "array").array;
    write_struct(info,
                 {.struct_size = 0,
                  .dtype = from_dtype(x.dtype()),
                  .device_kind = kind_of(x.device()),
                  .device_index = x.device().index(),
                  .flags = x.is_writable() ? 0U : std::uint32_t{STRIDA_READ_ONLY},
                  .size = x.size(),
                  .ndim = x.ndim(),
                  .shape = x.shape().data(),
                  .strides = x.strides().data()},
                 "info");
  });
}

strida_status strida_array_empty(const strida_context* context, strida_dtype dtype, int64_t ndim, const int64_t* shape,
                                 strida_array** array) {
  return give_array(__func__, context, array, [&](const Scope& scope) {
    return empty(to_dims(shape, ndim, "shape"), {to_dtype(dtype), scope.device()});
  });
}

strida_status strida_array_from_host(const strida_context* context, const void* data, strida_dtype dtype, int64_t ndim,
                                     const int64_t* shape, const int64_t* strides, strida_array** array) {
  return give_array(__func__, context, array, [&](const Scope& scope) {
    HostOptions options = {.device = scope.device()};
    if (strides != nullptr) options.strides = to_dims(strides, ndim, "strides");
    return asarray(data, to_dims(shape, ndim, "shape"), to_dtype(dtype), options);
  });
}

strida_status strida_array_to_host(const strida_context* context, const strida_array* array, strida_dtype dtype,
                                   void* data, int64_t bytes) {
  return guarded(__func__, [&] {
    const Scope scope(context);
    copy_to_host(scope.array(array), to_dtype(dtype), data, bytes);
  });
}

strida_status strida_array_to_device(const strida_context* context, const strida_array* array,
                                     const strida_context* target, strida_array** copy) {
  return give_array(__func__, context, copy, [&](const Scope& scope) {
    return copy_between(context->place, scope.array(array), checked(target, "target").place);
  });
}

strida_status strida_eval(const strida_context* context, strida_array* const* arrays, int64_t count) {
  return guarded(__func__, [&] {
    const Scope scope(context);
    std::vector<Array> wanted;
    for (const strida_array* array : list_of(arrays, count, "arrays")) wanted.push_back(scope.array(array));
    eval(wanted);
  });
}

strida_status strida_array_slice(const strida_context* context, const strida_array* array, int64_t axis, int64_t start,
                                 int64_t stop, int64_t step, strida_array** view) {
  return give_array(__func__, context, view,
                    [&](const Scope& scope) { return slice_along(scope.array(array), axis, {start, stop, step}); });
}

strida_status strida_array_transpose(const strida_context* context, const strida_array* array, int64_t ndim,
                                     const int64_t* axes, strida_array** view) {
  return give_array(__func__, context, view, [&](const Scope& scope) {
    const Dims order = to_dims(axes, ndim, "axes");
    return transpose(scope.array(array), axes == nullptr ? Axes(std::nullopt) : Axes(order));
  });
}

strida_status strida_array_reshape(const strida_context* context, const strida_array* array, int64_t ndim,
                                   const int64_t* shape, strida_array** view) {
  return give_array(__func__, context, view,
                    [&](const Scope& scope) { return reshape(scope.array(array), to_dims(shape, ndim, "shape")); });
}

strida_status strida_array_broadcast(const strida_context* context, const strida_array* array, int64_t ndim,
                                     const int64_t* shape, strida_array** view) {
  return give_array(__func__, context, view, [&](const Scope& scope) {
    return broadcast_to(scope.array(array), to_dims(shape, ndim, "shape"));
  });
}
