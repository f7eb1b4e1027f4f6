#include "io/npy_header.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <string>

#include "core/fail.hpp"
#include "io/fields.hpp"

namespace strida::io {

namespace {

// NumPy has no code for bfloat16, and saves that of `ml_dtypes` as two opaque bytes.
char kind_code(DType dtype) {
  if (dtype == bfloat16) return 'V';
  if (is_integer(dtype)) return is_signed_integer(dtype) ? 'i' : 'u';
  return dtype == bool_ ? 'b' : is_complex(dtype) ? 'c' : 'f';
}

class Parser {
 public:
  Parser(std::string_view text, std::string_view file) : rest_(text), file_(file) {}

  StoredArray parse() {
    StoredArray header;
    unsigned seen = 0;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = quoted();
      expect(":");
      if (key == "descr") {
        read_descriptor(header);
        seen |= 1U;
      } else if (key == "fortran_order") {
        header.fortran_order = accept("True");
        if (!header.fortran_order) expect("False");
        seen |= 2U;
      } else if (key == "shape") {
        header.shape = tuple();
        seen |= 4U;
      } else {
        fail<ValueError>("load: the header of {} has the unknown key '{}'", file_, printable(key));
      }
      if (!next_is("}")) expect(",");
    }
    skip_space();
    if (!rest_.empty()) malformed("its end");
    if (seen != 7) fail<ValueError>("load: the header of {} lacks 'descr', 'fortran_order' or 'shape'", file_);
    return header;
  }

 private:
  [[noreturn]] void malformed(std::string_view expected) const {
    fail<ValueError>("load: the header of {} is malformed: expected {} at \"{}\"", file_, expected, printable(rest_));
  }

  void skip_space() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool next_is(std::string_view token) {
    skip_space();
    return rest_.starts_with(token);
  }

  bool accept(std::string_view token) {
    if (!next_is(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) malformed(fmt::format("'{}'", token));
  }

  std::string_view quoted() {
    const std::size_t end = next_is("'") || next_is("\"") ? rest_.find(rest_[0], 1) : std::string_view::npos;
    if (end == std::string_view::npos) malformed("a string");
    const std::string_view text = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return text;
  }

  Shape tuple() {
    Shape shape;
    expect("(");
    while (!accept(")")) {
      std::int64_t extent = 0;
      const auto [stop, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      if (error != std::errc()) malformed("a 64-bit length");
      rest_.remove_prefix(static_cast<std::size_t>(stop - rest_.data()));
      accept("L");  // as Python 2 wrote long integers
      if (shape.size() == max_ndim) fail<ValueError>("load: {} has more than {} axes", file_, max_ndim);
      shape.push_back(extent);
      if (shape.size() == 1 || !next_is(")")) expect(",");
    }
    return shape;
  }

  void read_descriptor(StoredArray& header) {
    if (next_is("[")) fail<ValueError>("load: {} holds records, which are not supported", file_);
    const std::string_view descriptor = quoted();
    header.swapped = descriptor.starts_with(std::endian::native == std::endian::little ? '>' : '<');
    const std::string_view code = descriptor.substr(descriptor.find_first_of("<>|=") == 0 ? 1 : 0);
    if (code.starts_with('O')) {
      fail<ValueError>("load: {} holds Python objects ('{}'), and Strida never unpickles a file", file_,
                       printable(descriptor));
    }
    for (const DType dtype : all_dtypes) {
      if (code == to_string(dtype) || code == fmt::format("{}{}", kind_code(dtype), itemsize(dtype))) {
        header.dtype = dtype;
        return;
      }
    }
    fail<ValueError>("load: {} has the dtype '{}', which is not supported", file_, printable(descriptor));
  }

  std::string_view rest_;
  std::string_view file_;
};

}  // namespace

StoredArray parse_npy_header(std::string_view text, std::string_view file) { return Parser(text, file).parse(); }

std::string format_npy_header(DType dtype, bool fortran_order, const Shape& shape) {
  const char byte_order = itemsize(dtype) == 1 ? '|' : std::endian::native == std::endian::little ? '<' : '>';
  return fmt::format("{{'descr': '{}{}{}', 'fortran_order': {}, 'shape': {}, }}", byte_order, kind_code(dtype),
                     itemsize(dtype), fortran_order ? "True" : "False", shape);
}

}  // namespace strida::io
