// NumPy's format for one array, alone in a .npy file or as a member of a .npz file.
#pragma once

#include <string>
#include <string_view>

#include "io/elements.hpp"

namespace strida::io {

inline constexpr std::string_view npy_signature = "\x93NUMPY";

/// Reads all that comes before the elements.
StoredArray read_npy_header(Reader& reader);

/// An array as a .npy file holds it.
struct NpyParts {
  explicit NpyParts(const Array& array);

  /// All that comes before the elements.
  std::string header;
  /// The file has these in C order.
  Array elements;
};

}  // namespace strida::io
