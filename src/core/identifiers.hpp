// Names in C++ source that users write.
#pragma once

#include <cctype>

namespace strida {

inline bool is_in_identifier(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

}  // namespace strida
