// The header of a .safetensors file: a JSON object that gives each tensor's dtype, shape and range of bytes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "strida/io.hpp"

namespace strida::io {

inline constexpr std::string_view metadata_key = "__metadata__";

struct TensorEntry {
  std::string name;
  /// In the format's spelling, such as "F32".
  std::string dtype;
  Shape shape;
  /// Counted from the header's end.
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

struct SafetensorsHeader {
  std::vector<TensorEntry> tensors;
  Metadata metadata;
};

/// Throws a ValueError that names `file` if the text is malformed. No number is negative, and no name comes twice.
SafetensorsHeader parse_safetensors_header(std::string_view text, std::string_view file);

/// All its text is UTF-8.
std::string format_safetensors_header(const SafetensorsHeader& header);

}  // namespace strida::io
