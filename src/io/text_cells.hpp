// What the text of one cell means.
#pragma once

#include <fast_float/fast_float.h>

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "strida/dtype.hpp"

namespace strida::io::txt {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
inline bool is_line_end(char c) { return c == '\n' || c == '\r'; }

/// The size in bytes of the character that starts `text` if Unicode calls it white space, and otherwise 0.
std::size_t space_size(std::string_view text);
std::string_view trim(std::string_view text);
/// Whether these are well-formed UTF-8 characters, none of them null.
bool is_text(std::string_view bytes);
/// For a message: in quotes, shortened, and with control characters spelled out.
std::string excerpt(std::string_view text);

template <class T>
void store(std::byte* element, T value) {
  std::memcpy(element, &value, sizeof value);
}

/// False if the dtype cannot hold the number.
inline bool store_integer(bool negative, std::uint64_t magnitude, DType dtype, std::byte* element) {
  if (dtype == bool_) {
    store(element, magnitude != 0);
    return true;
  }
  const std::size_t size = itemsize(dtype);
  const std::uint64_t all_bits = ~std::uint64_t{0} >> (64 - 8 * size);
  const std::uint64_t largest = is_signed_integer(dtype) ? all_bits / 2 + (negative ? 1 : 0) : negative ? 0 : all_bits;
  if (magnitude > largest) return false;
  const std::uint64_t bits = negative ? 0 - magnitude : magnitude;
  if (size == 8) store(element, bits);
  if (size == 4) store(element, static_cast<std::uint32_t>(bits));
  if (size == 2) store(element, static_cast<std::uint16_t>(bits));
  if (size == 1) store(element, static_cast<std::uint8_t>(bits));
  return true;
}

// The scanners read a number as NumPy spells it from the start of [first, last), and return its end, or null.

inline const char* scan_real(const char* first, const char* last, char decimal, double& value) {
  if (last - first > 1 && first[0] == '+' && first[1] != '-' && first[1] != '+') ++first;
  const auto [end, error] = fast_float::from_chars_advanced(
      first, last, value, fast_float::parse_options(fast_float::chars_format::general, decimal));
  // A number out of range has become an infinity or a zero, as it should.
  if (error == std::errc::invalid_argument || end[-1] == ')') return nullptr;
  // A comma with no digit on one side separates.
  return decimal == ',' && (first[0] == ',' || end[-1] == ',') ? nullptr : end;
}

inline const char* scan_integer(const char* first, const char* last, DType dtype, std::byte* element) {
  const bool negative = first != last && *first == '-';
  if (negative || (first != last && *first == '+')) ++first;
  std::uint64_t magnitude = 0;
  const char* end = first;
  for (; end != last && is_digit(*end); ++end) magnitude = 10 * magnitude + static_cast<unsigned>(*end - '0');
  // Fewer digits cannot overflow.
  if (end - first > 19 && std::from_chars(first, end, magnitude).ec != std::errc()) return nullptr;
  return end != first && store_integer(negative, magnitude, dtype, element) ? end : nullptr;
}

const char* scan_other(const char* first, const char* last, char decimal, DType dtype, std::byte* element);

[[gnu::always_inline]] inline const char* scan_element(const char* first, const char* last, char decimal, DType dtype,
                                                       std::byte* element) {
  if (dtype == bool_ || is_integer(dtype)) return scan_integer(first, last, dtype, element);
  if (dtype != float64 && dtype != float32) return scan_other(first, last, decimal, dtype, element);
  double value = 0;
  const char* end = scan_real(first, last, decimal, value);
  if (dtype == float64) {
    std::memcpy(element, &value, sizeof value);
  } else {
    const auto narrow = static_cast<float>(value);  // rounded twice, as in NumPy
    std::memcpy(element, &narrow, sizeof narrow);
  }
  return end;
}

struct NumberStyle {
  char decimal = '.';
  /// No-break spaces and apostrophes can mean nothing else, and always group digits.
  std::string thousands = {};
  bool spaces_group = false;
};

/// Reads a whole cell, which may have spaces, quotes, grouped digits and typographic signs.
bool parse_element(std::string_view cell, const NumberStyle& style, DType dtype, std::byte* element);
/// Whether the cell is a number in this style, of the kind that `dtype` holds: its range does not matter.
bool is_number(std::string_view cell, const NumberStyle& style, DType dtype);
/// Whether NumPy takes it for such a number.
bool is_plain_number(std::string_view cell, DType dtype);

/// The size of the spreadsheet's error, such as "#DIV/0!", that starts `text`, or 0.
std::size_t spreadsheet_error_size(std::string_view text);
/// Whether the cell is empty, or says that it has no value.
bool is_missing(std::string_view cell);
/// Whether the cell is more like a value, perhaps a damaged one, than like the name of a column.
bool resembles_value(std::string_view cell);

}  // namespace strida::io::txt
