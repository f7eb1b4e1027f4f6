// Sharing memory with other Python libraries.
#pragma once

#include "arguments.hpp"

namespace strida::python {

/// An array over the memory of a DLPack capsule, or of an object with a `__dlpack__` method.
Array import_dlpack(const Call& call, nb::handle object);

bool has_cuda_array_interface(nb::handle object);
/// An array over the memory that the object describes, which is kept alive meanwhile.
Array import_cuda_array(const Call& call, nb::handle object);
void bind_cuda_array_interface();

}  // namespace strida::python
