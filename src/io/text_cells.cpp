// Numbers as NumPy spells them, and as people do.
#include "io/text_cells.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <initializer_list>
#include <memory>

#include "io/utf8.hpp"
#include "strida/scalar.hpp"

namespace strida::io::txt {
namespace {

using Words = std::initializer_list<std::string_view>;

bool is_among(std::string_view word, Words words) { return std::ranges::find(words, word) != words.end(); }

std::size_t prefix_size(std::string_view text, Words prefixes) {
  const auto* found = std::ranges::find_if(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
  return found == prefixes.end() ? 0 : found->size();
}

std::string lowered(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = is_letter(c) ? static_cast<char>(c | ' ') : c;
  return result;
}

const char* scan_complex(const char* first, const char* last, char decimal, std::complex<double>& value) {
  const auto take = [&](char c) {
    const bool found = first != last && *first == c;
    if (found) ++first;
    return found;
  };
  const bool bracketed = take('(');
  double real = 0;
  double imaginary = 0;
  first = scan_real(first, last, decimal, real);
  if (first == nullptr) return nullptr;
  if (take('j')) {
    std::swap(real, imaginary);
  } else if (take('+') || (first != last && *first == '-')) {
    first = scan_real(first, last, decimal, imaginary);
    if (first == nullptr || !take('j')) return nullptr;
  }
  value = {real, imaginary};
  return bracketed && !take(')') ? nullptr : first;
}

bool scans_whole(std::string_view text, char decimal, DType dtype, std::byte* element) {
  const char* last = std::to_address(text.end());
  return !text.empty() && scan_element(&text.front(), last, decimal, dtype, element) == last;
}

std::string_view without_quotes(std::string_view cell) {
  cell = trim(cell);
  const bool quoted = cell.size() >= 2 && cell.front() == cell.back() && (cell.front() == '"' || cell.front() == '\'');
  return quoted ? trim(cell.substr(1, cell.size() - 2)) : cell;
}

/// The text with the minus sign and the full-width forms replaced by their ASCII twins.
std::string narrowed(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const unsigned third = text.size() >= 3 ? static_cast<unsigned char>(text[2]) : 0;
    const bool is_minus = text.starts_with("\u2212");
    const bool is_wide = text.starts_with("\xEF\xBC") && third >= 0x8B && third <= 0x99;  // from '+' to '9'
    result += is_minus ? '-' : is_wide ? static_cast<char>(third - 0x60) : text.front();
    text.remove_prefix(is_minus || is_wide ? 3 : 1);
  }
  return result;
}

std::size_t digits_at(std::string_view text, std::size_t position) {
  return std::min(text.find_first_not_of("0123456789", position), text.size()) - position;
}

/// Removes the marks between groups of digits, as far as the groups are regular.
void ungroup(std::string& number, const NumberStyle& style) {
  std::size_t position = prefix_size(number, {"-", "+"});
  const std::size_t leading = digits_at(number, position);
  if (leading == 0 || leading > 3 || number[position] == '0') return;
  position += leading;
  const std::string_view rest = std::string_view(number).substr(position);
  std::size_t size = prefix_size(rest, {"\u00A0", "\u202F", "\u2009", "'", "\u2019", style.thousands});
  if (style.spaces_group && rest.starts_with(' ')) size = 1;
  const std::string mark(rest.substr(0, size));
  std::string joined = number.substr(0, position);
  while (size > 0 && number.compare(position, size, mark) == 0 && digits_at(number, position + size) == 3) {
    joined.append(number, position + size, 3);
    position += size + 3;
  }
  number.replace(0, position, joined);
}

/// The cell as the scanners expect it.
std::string respelled(std::string_view cell, const NumberStyle& style) {
  cell = without_quotes(cell);
  if (cell.starts_with('(') && cell.ends_with(')')) return fmt::format("({})", trim(cell.substr(1, cell.size() - 2)));
  std::string number = narrowed(cell);
  ungroup(number, style);
  // Fortran writes the exponent of a double as "D+03".
  const std::size_t letter = number.find_first_of("dD");
  if (letter != std::string::npos && prefix_size(std::string_view(number).substr(letter + 1), {"-", "+"}) > 0) {
    number[letter] = 'e';
  }
  return number;
}

/// An integer that was written as a real number, such as "12.0".
bool parse_whole_real(const std::string& number, char decimal, DType dtype, std::byte* element) {
  // "1.000" may be a thousand.
  std::string grouped = number;
  ungroup(grouped, {.thousands = {decimal}});
  double value = 0;
  if (grouped != number || !scans_whole(number, decimal, float64, reinterpret_cast<std::byte*>(&value))) return false;
  return std::fabs(value) < 0x1p53 && value == std::trunc(value) &&
         store_integer(value < 0, static_cast<std::uint64_t>(std::fabs(value)), dtype, element);
}

DType widest(DType dtype) { return is_complex(dtype) ? complex128 : float64; }

bool word_resembles_number(std::string_view word) {
  const auto* digit = std::ranges::find_if(word, is_digit);
  if (digit == word.end()) return false;
  const auto letters = std::count_if(word.begin(), digit, is_letter);
  // "x1" is a name, but "O.5" is a slip.
  if (letters > 0) return letters == 1 && (digit[-1] == '.' || digit[-1] == ',');
  // Before the digits come a sign, a bracket or a currency; other scripts' letters are not among those.
  std::string_view before(word.begin(), digit);
  before.remove_prefix(prefix_size(before, {"\u20AC", "\u00A3", "\u00A5", "\u2013", "\u2248", "\u00B1", "\uFEFF"}));
  return std::ranges::all_of(before, [](char c) { return static_cast<unsigned char>(c) < 0x80U; });
}

}  // namespace

std::size_t space_size(std::string_view text) {
  if (text.empty()) return 0;
  const auto first = static_cast<unsigned char>(text.front());
  if (first < 0x80U) return (first >= '\t' && first <= '\r') || (first >= 0x1CU && first <= ' ') ? 1 : 0;
  if (text.size() >= 3 && text.starts_with("\xE2\x80") && continues_character(text[2]) &&
      static_cast<unsigned char>(text[2]) <= 0x8AU) {
    return 3;
  }
  return prefix_size(text, {"\xC2\x85", "\u00A0", "\u1680", "\u2028", "\u2029", "\u202F", "\u205F", "\u3000"});
}

std::string_view trim(std::string_view text) {
  while (const std::size_t size = space_size(text)) text.remove_prefix(size);
  while (!text.empty()) {
    std::size_t size = 1;
    while (size < std::min<std::size_t>(text.size(), 3) && continues_character(text[text.size() - size])) ++size;
    if (space_size(text.substr(text.size() - size)) != size) break;
    text.remove_suffix(size);
  }
  return text;
}

bool is_text(std::string_view bytes) { return bytes.find('\0') == std::string_view::npos && is_utf8(bytes); }

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string result = "'";
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if (i >= longest + (continues_character(text[i]) ? 3 : 0)) return result + "...'";
    result += byte == '\t' ? "\\t" : byte < ' ' ? fmt::format("\\x{:02x}", byte) : std::string(1, text[i]);
  }
  return result + "'";
}

const char* scan_other(const char* first, const char* last, char decimal, DType dtype, std::byte* element) {
  if (is_complex(dtype)) {
    std::complex<double> value;
    const char* end = scan_complex(first, last, decimal, value);
    dtype == complex128 ? store(element, value) : store(element, std::complex<float>(value));
    return end;
  }
  double value = 0;
  const char* end = scan_real(first, last, decimal, value);
  dtype == float16 ? store(element, Float16(value)) : store(element, BFloat16(value));
  return end;
}

bool parse_element(std::string_view cell, const NumberStyle& style, DType dtype, std::byte* element) {
  if (scans_whole(cell, style.decimal, dtype, element)) return true;
  const std::string number = respelled(cell, style);
  if (scans_whole(number, style.decimal, dtype, element)) return true;
  if (dtype == bool_) {
    const std::string word = lowered(number);
    store(element, word == "true");
    if (word == "true" || word == "false") return true;
  }
  return (dtype == bool_ || is_integer(dtype)) && parse_whole_real(number, style.decimal, dtype, element);
}

bool is_number(std::string_view cell, const NumberStyle& style, DType dtype) {
  std::array<std::byte, itemsize(complex128)> element{};
  return parse_element(cell, style, widest(dtype), element.data()) ||
         (dtype == bool_ && parse_element(cell, style, dtype, element.data()));
}

bool is_plain_number(std::string_view cell, DType dtype) {
  std::array<std::byte, itemsize(complex128)> element{};
  cell = trim(cell);
  return scans_whole(cell.starts_with('(') ? respelled(cell, {}) : cell, '.', widest(dtype), element.data());
}

std::size_t spreadsheet_error_size(std::string_view text) {
  return prefix_size(text, {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!",
                            "#ERROR!", "#NV", "#WERT!", "#ZAHL!", "#BEZUG!", "#N/D", "#VALEUR!"});
}

bool is_missing(std::string_view cell) {
  cell = without_quotes(cell);
  // "Na" is sodium.
  return spreadsheet_error_size(cell) == cell.size() ||
         is_among(cell, {"NA", "N/A", "n/a", "<NA>", "NULL", "null", "None", "?"});
}

bool resembles_value(std::string_view cell) {
  const std::string text = lowered(narrowed(without_quotes(cell)));
  if (text.empty()) return false;
  if (is_missing(cell) || is_plain_number(text, float64) ||
      is_among(text, {"-", "--", "\u2013", "\u2014", ".", "true", "false", "n.a.", "missing", "unknown"})) {
    return true;
  }
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find(' ', start), text.size());
    if (word_resembles_number(std::string_view(text).substr(start, end - start))) return true;
    start = end + 1;
  }
  return false;
}

}  // namespace strida::io::txt
