// The small parts of binary headers: little-endian integers, and damaged text as messages show it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace strida::io {

/// The integer in the `size` bytes at `offset`, which the caller knows to be there.
inline std::uint64_t field_at(std::string_view bytes, std::size_t offset, std::size_t size) {
  std::uint64_t value = 0;
  for (std::size_t i = size; i-- > 0;) value = (value << 8U) | static_cast<unsigned char>(bytes[offset + i]);
  return value;
}

inline void append_field(std::string& bytes, std::uint64_t value, std::size_t size) {
  for (std::size_t i = 0; i < size; ++i) bytes.push_back(static_cast<char>(value >> (8 * i)));
}

/// The start of a file's text, without the control characters that would cut a message short or upset a terminal.
inline std::string printable(std::string_view text) {
  constexpr std::size_t longest = 100;
  std::string shown(text.substr(0, longest));
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c == '\x7F'; }, '?');
  return shown;
}

}  // namespace strida::io
