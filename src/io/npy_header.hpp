// The header of a .npy file: a Python dict literal with the keys 'descr', 'fortran_order' and 'shape'.
#pragma once

#include <string>
#include <string_view>

#include "io/elements.hpp"

namespace strida::io {

/// Throws a ValueError that names `file` if the text is malformed or its dtype is not one of Strida's.
/// The shape is not checked for size.
StoredArray parse_npy_header(std::string_view text, std::string_view file);

/// The dict as NumPy spells it, for this machine's byte order.
std::string format_npy_header(DType dtype, bool fortran_order, const Shape& shape);

}  // namespace strida::io
