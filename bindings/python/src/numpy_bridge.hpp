// Everything that touches NumPy's C API: dtypes, scalars and host arrays.
#pragma once

#include <optional>
#include <string_view>

#include "errors.hpp"
#include "strida/array.hpp"
#include "strida/conversion.hpp"

namespace strida::python {

void import_numpy();

/// The `numpy.dtype`. The first use of bfloat16 imports `ml_dtypes`.
nb::object numpy_dtype(DType dtype);
/// Accepts whatever `numpy.dtype` does, and "bfloat16".
DType to_dtype(std::string_view operation, nb::handle object);

/// The value of a NumPy scalar whose dtype Strida has.
std::optional<Scalar> from_numpy_scalar(nb::handle object);
nb::object to_numpy_scalar(const Scalar& value);

bool is_ndarray(nb::handle object) noexcept;
/// Whether this is a NumPy array or scalar. Scalars have `__dlpack__` too from NumPy 2.6, whatever their dtype.
bool is_from_numpy(nb::handle object) noexcept;
/// Whether this is a NumPy array of numbers that gives its operators no meaning of their own, as a masked array does.
bool is_plain_ndarray(nb::handle object);

/// A copy of `numpy.asarray(object)`, or with `copy` false, a CPU array over `object`'s own memory.
Array from_host_object(std::string_view operation, nb::handle object, const AsarrayOptions& options);

/// The strides as NumPy counts them.
Dims byte_strides(const Array& x);

/// A NumPy array over a CPU array's memory.
nb::object to_numpy(const Array& array, bool writable);

}  // namespace strida::python
