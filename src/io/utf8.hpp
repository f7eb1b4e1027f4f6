// The structure of UTF-8.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

namespace strida::io {

inline bool continues_character(char c) { return (static_cast<unsigned char>(c) & 0xC0U) == 0x80U; }

inline std::size_t character_count(std::string_view text) {
  return text.size() - std::ranges::count_if(text, continues_character);
}

/// Whether `text` is well-formed: no character is cut short, longer than it need be, a surrogate or beyond Unicode.
inline bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    const auto first = static_cast<unsigned char>(text.front());
    const std::size_t size = first < 0x80U ? 1 : first < 0xE0U ? 2 : first < 0xF0U ? 3 : 4;
    if (text.size() < size || !std::ranges::all_of(text.substr(1, size - 1), continues_character)) return false;
    // Characters sort as their bytes do.
    const auto is_between = [character = text.substr(0, size)](std::string_view least, std::string_view greatest) {
      return least <= character && character <= greatest;
    };
    if (size > 1 && !is_between("\u0080", "\u07FF") && !is_between("\u0800", "\uD7FF") &&
        !is_between("\uE000", "\uFFFF") && !is_between("\U00010000", "\U0010FFFF")) {
      return false;
    }
    text.remove_prefix(size);
  }
  return true;
}

}  // namespace strida::io
