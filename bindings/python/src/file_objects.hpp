// Paths and Python's file objects as the library's Input and Output.
#pragma once

#include <cstdint>
#include <string_view>

#include "define.hpp"
#include "strida/byte_streams.hpp"

namespace strida::python {

/// With `Text`, a file object may also be open in text mode, and its characters pass as UTF-8.
enum class Contents : std::uint8_t { Binary, Text };

/// A path, or an object with `read`.
Input to_input(const Call& call, nb::handle object, Contents contents = Contents::Binary);
/// A path, or an object with `write`.
Output to_output(const Call& call, nb::handle object, Contents contents = Contents::Binary);

/// A file's names and text need not be UTF-8, and must encode back to the same bytes.
inline nb::str decoded(std::string_view text) {
  return nb::borrow<nb::str>(
      owned(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "surrogateescape")));
}

template <>
struct Parameter<Input> {
  static constexpr auto name = const_name("PathLike | Readable");
  static Input convert(const Call& call, nb::handle object) { return to_input(call, object); }
};

template <>
struct Parameter<Output> {
  static constexpr auto name = const_name("PathLike | Writable");
  static Output convert(const Call& call, nb::handle object) { return to_output(call, object); }
};

}  // namespace strida::python
