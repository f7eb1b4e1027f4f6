// The one file that includes NumPy's headers.
#include "numpy_bridge.hpp"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>
#include <numpy/arrayscalars.h>

#include <array>
#include <cstdint>
#include <memory>
#include <string>

#include "interpreter.hpp"
#include "probing.hpp"
#include "strida/error.hpp"
#include "strida/interop.hpp"

namespace strida::python {
namespace {

// Filled on first use and never released.
std::array<nb::handle, all_dtypes.size()> dtype_objects;

PyArray_Descr* as_descr(nb::handle object) { return reinterpret_cast<PyArray_Descr*>(object.ptr()); }
PyArrayObject* as_ndarray(nb::handle object) { return reinterpret_cast<PyArrayObject*>(object.ptr()); }

// For the NumPy functions that take over a reference.
PyArray_Descr* new_descr(DType dtype) { return as_descr(numpy_dtype(dtype).release()); }

char kind_letter(DType dtype) {
  if (dtype == bool_) return 'b';
  if (is_integer(dtype)) return is_signed_integer(dtype) ? 'i' : 'u';
  return is_complex(dtype) ? 'c' : 'f';
}

// Ignores byte order.
std::optional<DType> match_dtype(const PyArray_Descr* descr) {
  if (descr->type_num >= NPY_NTYPES_LEGACY) {
    if (std::string_view(descr->typeobj->tp_name).ends_with("bfloat16")) return bfloat16;
    return std::nullopt;
  }
  const auto size = static_cast<std::size_t>(PyDataType_ELSIZE(descr));
  for (const DType dtype : all_dtypes) {
    if (size == itemsize(dtype) && descr->kind == kind_letter(dtype)) return dtype;
  }
  return std::nullopt;
}

DType require_dtype(std::string_view operation, PyArray_Descr* descr) {
  if (const auto dtype = match_dtype(descr)) return *dtype;
  const nb::str name(nb::handle(reinterpret_cast<PyObject*>(descr)));
  fail<TypeError>(operation, std::string("dtype ") + name.c_str() +
                                 " is not supported: elements are bools, or integers, reals or complex numbers of up "
                                 "to 64 bits a part");
}

// Whether kernels can address the elements where they are.
bool is_addressable(PyArrayObject* array) {
  const npy_intp size = PyArray_ITEMSIZE(array);
  if (!PyArray_ISNOTSWAPPED(array) || reinterpret_cast<std::intptr_t>(PyArray_DATA(array)) % size != 0) return false;
  for (int axis = 0; axis < PyArray_NDIM(array); ++axis) {
    if (PyArray_DIM(array, axis) > 1 && PyArray_STRIDE(array, axis) % size != 0) return false;
  }
  return true;
}

}  // namespace

void import_numpy() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
}

nb::object numpy_dtype(DType dtype) {
  nb::handle& cached = dtype_objects[static_cast<std::size_t>(dtype)];
  if (!cached.is_valid()) {
    // Importing it registers the name with NumPy. It takes tens of milliseconds, so it waits until it is needed.
    if (dtype == bfloat16) nb::module_::import_("ml_dtypes");
    const std::string_view name = to_string(dtype);
    cached = nb::module_::import_("numpy").attr("dtype")(nb::str(name.data(), name.size())).release();
  }
  return nb::borrow(cached);
}

DType to_dtype(std::string_view operation, nb::handle object) {
  if (PyUnicode_Check(object.ptr()) && PyUnicode_CompareWithASCIIString(object.ptr(), "bfloat16") == 0) return bfloat16;
  // The package's scalar types derive from NumPy's, which NumPy is slow to find out.
  auto* type = reinterpret_cast<PyTypeObject*>(object.ptr());
  if (PyType_Check(object.ptr()) && PyType_HasFeature(type, Py_TPFLAGS_HEAPTYPE) != 0) {
    for (const DType dtype : all_dtypes) {
      if (dtype != bfloat16 && as_descr(numpy_dtype(dtype))->typeobj == type->tp_base) return dtype;
    }
  }
  PyArray_Descr* descr = nullptr;
  if (PyArray_DescrConverter(object.ptr(), &descr) == 0) {
    clear_ordinary_error();
    reject(operation, "a dtype", object);
  }
  const nb::object owner = nb::steal(reinterpret_cast<PyObject*>(descr));
  return require_dtype(operation, descr);
}

std::optional<Scalar> from_numpy_scalar(nb::handle object) {
  // The common types skip NumPy's look-ups, which cost more than a whole operation.
  PyObject* pointer = object.ptr();
  if (Py_IS_TYPE(pointer, &PyDoubleArrType_Type)) return Scalar::typed(PyArrayScalar_VAL(pointer, Double));
  if (Py_IS_TYPE(pointer, &PyFloatArrType_Type)) return Scalar::typed(PyArrayScalar_VAL(pointer, Float));
  if (Py_IS_TYPE(pointer, &PyLongArrType_Type)) return Scalar::typed(PyArrayScalar_VAL(pointer, Long));
  if (!PyArray_IsScalar(pointer, Generic)) return std::nullopt;
  const nb::object descr = owned(reinterpret_cast<PyObject*>(PyArray_DescrFromScalar(object.ptr())));
  const auto dtype = match_dtype(as_descr(descr));
  if (!dtype) return std::nullopt;
  alignas(16) std::array<std::byte, 16> element{};
  if (*dtype == bfloat16) {
    // For a type that is not NumPy's own, the call below would give the value's address.
    const nb::object array = owned(PyArray_FromScalar(object.ptr(), nullptr));
    return Scalar::from_bytes(bfloat16, PyArray_DATA(reinterpret_cast<PyArrayObject*>(array.ptr())));
  }
  PyArray_ScalarAsCtype(object.ptr(), element.data());
  return Scalar::from_bytes(*dtype, element.data());
}

nb::object to_numpy_scalar(const Scalar& value) {
  return owned(PyArray_Scalar(const_cast<void*>(value.data()), as_descr(numpy_dtype(value.dtype())), nullptr));
}

bool is_ndarray(nb::handle object) noexcept { return PyArray_Check(object.ptr()); }

bool is_from_numpy(nb::handle object) noexcept { return is_ndarray(object) || PyArray_IsScalar(object.ptr(), Generic); }

bool is_plain_ndarray(nb::handle object) {
  return is_ndarray(object) && match_dtype(PyArray_DESCR(as_ndarray(object))) &&
         PyArray_GetPriority(object.ptr(), NPY_PRIORITY) <= NPY_PRIORITY;
}

Array from_host_object(std::string_view operation, nb::handle object, const AsarrayOptions& options) {
  const bool may_copy = options.copy.value_or(true);
  // Python numbers are converted straight to the dtype, so that one which does not fit is an error.
  PyArray_Descr* wanted = options.dtype && !is_ndarray(object) ? new_descr(*options.dtype) : nullptr;
  const int flags = NPY_ARRAY_FORCECAST | (may_copy ? 0 : NPY_ARRAY_ENSURENOCOPY);
  nb::object host = owned(PyArray_FromAny(object.ptr(), wanted, 0, 0, flags, nullptr));
  const DType found = require_dtype(operation, PyArray_DESCR(as_ndarray(host)));
  if (!is_addressable(as_ndarray(host))) {
    if (!may_copy) fail<ValueError>(operation, "unaligned or byte-swapped memory cannot be shared without a copy");
    host = owned(PyArray_FromArray(as_ndarray(host), new_descr(found), NPY_ARRAY_ENSURECOPY));
  }

  PyArrayObject* array = as_ndarray(host);
  Shape shape;
  Strides strides;
  for (int axis = 0; axis < PyArray_NDIM(array); ++axis) {
    shape.push_back(PyArray_DIM(array, axis));
    strides.push_back(PyArray_STRIDE(array, axis) / PyArray_ITEMSIZE(array));
  }
  if (may_copy) {
    return asarray(
        PyArray_DATA(array), shape, found,
        {.strides = std::move(strides), .dtype = options.dtype, .device = options.device, .order = options.order});
  }
  const Array shared = wrap(PyArray_DATA(array), shape, found,
                            {.strides = std::move(strides),
                             .writable = PyArray_ISWRITEABLE(array) != 0,
                             .release = reference_dropper(host.ptr())});
  host.release();
  return asarray(shared, options);
}

Dims byte_strides(const Array& x) {
  Dims strides = x.strides();
  for (std::int64_t& stride : strides) stride *= static_cast<std::int64_t>(itemsize(x.dtype()));
  return strides;
}

nb::object to_numpy(const Array& array, bool writable) {
  auto memory = std::make_unique<Export>(array, ExportOptions{.writable = writable});
  void* data = memory->data();
  nb::capsule owner(memory.get(), [](void* pointer) noexcept { delete static_cast<Export*>(pointer); });
  static_cast<void>(memory.release());

  const Dims strides = byte_strides(array);
  nb::object result =
      owned(PyArray_NewFromDescr(&PyArray_Type, new_descr(array.dtype()), array.ndim(), array.shape().data(),
                                 strides.data(), data, writable ? NPY_ARRAY_WRITEABLE : 0, nullptr));
  if (PyArray_SetBaseObject(as_ndarray(result), owner.release().ptr()) < 0) throw nb::python_error();
  return result;
}

}  // namespace strida::python
