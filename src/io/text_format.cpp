// Parses a format once, and writes numbers with `to_chars`, which no locale affects.
#include "io/text_format.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/fail.hpp"
#include "io/text_cells.hpp"
#include "strida/print.hpp"

namespace strida::io::txt {
namespace {

// Enough for every digit of any double.
constexpr int most_digits = 1100;

bool is_one_of(char c, std::string_view choices) { return choices.find(c) != std::string_view::npos; }

/// Takes what follows a "%" from `rest`.
void parse_conversion(std::string_view format, std::string_view& rest, Conversion& conversion) {
  const auto take = [&](std::string_view choices) {
    const char next = !rest.empty() && is_one_of(rest.front(), choices) ? rest.front() : '\0';
    rest.remove_prefix(next != 0 ? 1 : 0);
    return next;
  };
  const auto take_count = [&] {
    int count = 0;
    while (const char digit = take("0123456789")) {
      count = 10 * count + (digit - '0');
      if (count > most_digits) {
        fail<ValueError>("savetxt: fmt {} has a width or precision over {}", excerpt(format), most_digits);
      }
    }
    return count;
  };
  while (const char flag = take("-+ #0")) {
    conversion.aligns_left |= flag == '-';
    conversion.pads_with_zeros |= flag == '0';
    conversion.is_alternate |= flag == '#';
    if (flag == '+' || (flag == ' ' && conversion.plus.empty())) conversion.plus = flag == '+' ? "+" : " ";
  }
  conversion.width = take_count();
  if (take(".") != 0) conversion.precision = take_count();
  take("hlL");
  conversion.type = take("diuoxXeEfFgGcsra");
  if (conversion.type == 0) fail<ValueError>("savetxt: fmt {} has a conversion that is not supported", excerpt(format));
}

void append_digits(double magnitude, std::chars_format form, int precision, std::string& text) {
  std::array<char, most_digits + 400> buffer;
  text.append(buffer.data(),
              std::to_chars(buffer.data(), buffer.data() + buffer.size(), magnitude, form, precision).ptr);
}

void append_real(double magnitude, const Conversion& conversion, std::string& text) {
  using enum std::chars_format;
  if (!std::isfinite(magnitude)) {
    text += std::isnan(magnitude) ? "nan" : "inf";
    return;
  }
  const std::size_t start = text.size();
  const char type = static_cast<char>(conversion.type | ' ');
  const int precision = conversion.precision < 0 ? 6 : conversion.precision;
  if (type != 'g' || !conversion.is_alternate) {
    append_digits(magnitude, type == 'e' ? scientific : type == 'f' ? fixed : general, precision, text);
  } else {
    // "%#g" keeps the zeros that "%g" drops.
    const int digits = std::max(precision, 1);
    append_digits(magnitude, scientific, digits - 1, text);
    const int exponent = std::stoi(text.substr(text.find('e', start) + 1));
    if (exponent >= -4 && exponent < digits) {
      text.resize(start);
      append_digits(magnitude, fixed, digits - 1 - exponent, text);
    }
  }
  if (conversion.is_alternate && text.find('.', start) == std::string::npos) {
    text.insert(std::min(text.find('e', start), text.size()), 1, '.');
  }
}

/// Appends the sign and the digits, and returns where zeros may go between them.
std::size_t append_number(const Scalar& number, const Conversion& conversion, std::string& text) {
  const std::size_t start = text.size();
  const bool as_real = is_one_of(conversion.type, "eEfFgG");
  double value = number.to<double>();
  if (!as_real && std::isnan(value)) fail<ValueError>("savetxt: '%{}' cannot format nan", conversion.type);
  if (!as_real && std::isinf(value)) fail<OverflowError>("savetxt: '%{}' cannot format {}", conversion.type, value);
  if (!as_real) value = std::trunc(value);
  const bool negative = as_real ? std::signbit(value) && !std::isnan(value) : value < 0;
  text += negative ? "-" : conversion.plus;
  const int base = conversion.type == 'o' ? 8 : is_one_of(conversion.type, "xX") ? 16 : 10;
  if (conversion.is_alternate && base != 10) text += base == 8 ? "0o" : "0x";

  const std::size_t digits = text.size();
  if (as_real) {
    append_real(std::fabs(value), conversion, text);
  } else if (is_floating(number.dtype())) {
    append_digits(std::fabs(value), std::chars_format::fixed, 0, text);
  } else {
    const std::uint64_t magnitude =
        negative ? 0 - static_cast<std::uint64_t>(number.to<std::int64_t>()) : number.to<std::uint64_t>();
    std::array<char, 24> buffer;
    text.append(buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), magnitude, base).ptr);
  }
  const auto count = static_cast<int>(text.size() - digits);
  if (!as_real && count < conversion.precision) text.insert(digits, conversion.precision - count, '0');
  if (is_one_of(conversion.type, "EFGX")) {
    for (std::size_t i = start; i < text.size(); ++i) text[i] = is_letter(text[i]) ? text[i] & ~' ' : text[i];
  }
  return digits;
}

std::string character_of(const Scalar& number) {
  const double value = number.to<double>();
  if (value < 0 || value > 0x10FFFF) fail<OverflowError>("savetxt: '%c' cannot format {}", value);
  auto code = static_cast<unsigned>(value);
  std::string bytes(code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4, '\0');
  for (std::size_t i = bytes.size() - 1; i > 0; --i, code >>= 6U) bytes[i] = static_cast<char>(0x80U | (code & 0x3FU));
  bytes[0] = static_cast<char>(bytes.size() == 1 ? code : (0xFF00U >> bytes.size()) | code);
  return bytes;
}

/// Python's `str` or `repr` of a NumPy scalar.
std::string word_of(const Scalar& number, const Conversion& conversion) {
  std::string word = to_string(number);
  const DType dtype = number.dtype();
  if (conversion.type != 's' && dtype != bfloat16) {
    word = dtype == bool_ ? fmt::format("np.{}_", word) : fmt::format("np.{}({})", dtype, word);
  }
  if (conversion.precision >= 0 && std::ssize(word) > conversion.precision) word.resize(conversion.precision);
  return word;
}

}  // namespace

RowFormat::RowFormat(std::string_view format, std::size_t count, DType dtype) : dtype_(dtype) {
  for (std::string_view rest = format; !rest.empty();) {
    const bool converts = rest.starts_with('%') && !rest.starts_with("%%");
    if (!converts) after_ += rest.front();
    rest.remove_prefix(rest.starts_with("%%") ? 2 : 1);
    if (!converts) continue;
    Conversion& conversion = conversions_.emplace_back();
    conversion.before = std::exchange(after_, {});
    parse_conversion(format, rest, conversion);
    if (is_one_of(conversion.type, "oxXc") && !is_integer(dtype)) {
      fail<TypeError>("savetxt: '%{}' needs integers, but got {}", conversion.type, dtype);
    }
  }
  if (conversions_.size() != count) {
    fail<TypeError>("savetxt: fmt {} takes {} numbers, but a row has {}", excerpt(format), conversions_.size(), count);
  }
}

void RowFormat::append(const std::byte* row, std::string& text) const {
  for (const Conversion& conversion : conversions_) {
    const Scalar number = Scalar::from_bytes(dtype_, row);
    row += itemsize(dtype_);
    text += conversion.before;
    const std::size_t start = text.size();
    std::size_t zeros_position = std::string::npos;
    if (conversion.type == 'c') {
      text += character_of(number);
    } else if (is_one_of(conversion.type, "sra")) {
      text += word_of(number, conversion);
    } else {
      zeros_position = append_number(number, conversion, text);
    }
    const std::size_t length = conversion.type == 'c' ? 1 : text.size() - start;
    if (length >= conversion.width) continue;
    if (conversion.aligns_left) {
      text.append(conversion.width - length, ' ');
    } else if (conversion.pads_with_zeros && zeros_position != std::string::npos) {
      text.insert(zeros_position, conversion.width - length, '0');
    } else {
      text.insert(start, conversion.width - length, ' ');
    }
  }
  text += after_;
}

}  // namespace strida::io::txt
