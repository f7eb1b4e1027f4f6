// What the text of one cell means.
#pragma once

#include <fast_float/fast_float.h>

#include <cstddef>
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
std::size_t character_count(std::string_view text);
/// For a message: in quotes, shortened, and with control characters spelled out.
std::string excerpt(std::string_view text);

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

const char* scan_other(const char* first, const char* last, char decimal, DType dtype, std::byte* element);

inline const char* scan_element(const char* first, const char* last, char decimal, DType dtype, std::byte* element) {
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
