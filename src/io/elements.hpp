// Moves an array's elements between a file and either device, with little memory besides the array's own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "core/function_ref.hpp"
#include "io/reader.hpp"
#include "strida/io.hpp"

namespace strida::io {

/// How a file holds an array.
struct StoredArray {
  DType dtype = float64;
  /// Whether the byte order is not this machine's.
  bool swapped = false;
  bool fortran_order = false;
  Shape shape;
};

/// The size of the elements. Throws unless an array can have the shape. `file` is the name for messages.
std::int64_t checked_bytes(const StoredArray& stored, std::string_view file);

/// Reads the elements, which come next, or maps them if `options` say so. A size that the reader cannot vouch for is
/// not believed until a fair part of it has arrived.
Array read_elements(Reader& reader, const StoredArray& stored, const LoadOptions& options);

using BlockConsumer = FunctionRef<void(std::span<const std::byte>)>;

/// Gives `consume` all the elements in C order, on the host, in blocks of whole elements. What is contiguous in
/// the CPU's memory is one block. `consume` runs with no lock of the engine's.
void for_each_block(const Array& array, BlockConsumer consume);

}  // namespace strida::io
