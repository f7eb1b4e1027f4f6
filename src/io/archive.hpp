// What the formats that hold several named arrays have in common.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "io/reader.hpp"
#include "strida/io.hpp"

namespace strida::io {

/// An archive's table of contents, checked against the file's size.
struct Contents {
  /// If one comes twice, the later counts, as in a zip file that was appended to.
  std::vector<std::string> names;
  /// An ending that the file gives to each name, and that a caller may give too.
  std::string_view suffix;
  Metadata metadata;
  /// Reads the array at a position in `names`, from the reader that was opened. Any threads may call it at once.
  std::function<Array(Reader&, std::size_t, const LoadOptions&)> read;
};

Contents open_npz(Reader& reader);
Contents open_safetensors(Reader& reader);

/// The `size` bytes at `position`, which the file has been seen to have.
std::string read_exactly(Reader& reader, std::int64_t position, std::int64_t size);

/// Those bytes as a source, which refers to `reader`.
std::shared_ptr<ByteSource> part_of(Reader& reader, std::int64_t position, std::int64_t size);

/// How messages refer to one array.
std::string member_name(const Reader& reader, std::string_view name);

/// Throws unless the names are UTF-8 and all differ.
void check_names(std::string_view operation, const NamedArrays& arrays);

}  // namespace strida::io
