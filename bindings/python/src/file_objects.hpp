// Paths and Python's file objects as the library's Input and Output.
#pragma once

#include <cstdint>

#include "define.hpp"
#include "strida/byte_streams.hpp"

namespace strida::python {

/// With `Text`, a file object may also be open in text mode, and its characters pass as UTF-8.
enum class Contents : std::uint8_t { Binary, Text };

/// A path, or an object with `read`.
Input to_input(const Call& call, nb::handle object, Contents contents = Contents::Binary);
/// A path, or an object with `write`.
Output to_output(const Call& call, nb::handle object, Contents contents = Contents::Binary);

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
