// What a harness provides, and what all of them share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "strida/error.hpp"
#include "strida/io.hpp"

namespace strida::fuzz {

/// Gives one input to a parser, checks the outcome, and returns whether it was accepted. Each harness defines this.
bool exercise(std::string_view input);

/// Caps the memory of arrays, which libFuzzer's own limit on `malloc` does not see.
void prepare();

/// Ends the program, as a sanitizer's finding does, unless `holds`.
void require(bool holds, std::string_view what);

/// Removes the first byte of `input`, and returns it. Zero if there is none.
unsigned take_byte(std::string_view& input);
/// Removes the start of `input` up to and including `mark`, and returns what came before the mark.
std::string_view take_until(std::string_view& input, char mark);

/// Bytes in memory, which can seek and whose size is known.
Input in_memory(std::string_view bytes);
/// The same bytes as a pipe gives them: `most` at a time, with no size and no way back.
Input trickling(std::string_view bytes, std::size_t most);

/// The elements' bytes in C order.
std::string bytes_of(const Array& array);
/// Whether the dtypes, the shapes and every bit are equal.
bool identical(const Array& a, const Array& b);

/// What `call` returns, or nothing if it throws ValueError. Any other exception is a finding.
template <class Call>
auto unless_refused(const Call& call) -> std::optional<decltype(call())> {
  try {
    return call();
  } catch (const ValueError&) {
    return std::nullopt;
  }
}

/// The arrays that can be read from an archive.
struct Unpacked {
  NamedArrays arrays;
  Metadata metadata;
};

/// Reads every array, from memory and as from a pipe, which must agree. Nothing if the archive is refused as a whole.
std::optional<Unpacked> unpack(std::string_view file);
/// Requires that `file` holds just these arrays and this metadata.
void require_contents(std::string_view file, const Unpacked& expected);

}  // namespace strida::fuzz
