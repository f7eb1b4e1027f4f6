// The framing of a .npy file: signature, version, and the header's length and padding.
#include "io/npy.hpp"

#include <algorithm>

#include "io/fields.hpp"
#include "io/npy_header.hpp"
#include "io/writer.hpp"

namespace strida::io {
namespace {

constexpr std::size_t longest_header = std::size_t{1} << 20U;
constexpr std::size_t alignment = 64;
// NumPy leaves room for the slowest axis to grow to this many digits, so that a file can be appended to in place.
constexpr std::size_t growth_digits = 21;

std::string read_part(Reader& reader, std::size_t bytes, std::string_view what) {
  std::string text(bytes, '\0');
  if (const std::size_t left = reader.read(writable_bytes(text)); left < bytes) {
    fail<ValueError>("load: {} is cut short: {} needs {} bytes, but {} are left", reader.name(), what, bytes, left);
  }
  return text;
}

}  // namespace

StoredArray read_npy_header(Reader& reader) {
  const std::string_view first = reader.peek(npy_signature.size());
  if (!npy_signature.starts_with(first)) fail<ValueError>("load: {} is not a .npy file", reader.name());
  const std::string start = read_part(reader, npy_signature.size() + 2, "the signature of a .npy file");
  const std::uint64_t major = field_at(start, npy_signature.size(), 1);
  const std::uint64_t minor = field_at(start, npy_signature.size() + 1, 1);
  if (major < 1 || major > 3 || minor != 0) {
    fail<ValueError>("load: {} has format version {}.{}, not 1.0, 2.0 or 3.0", reader.name(), major, minor);
  }
  const std::size_t width = major == 1 ? 2 : 4;
  const std::uint64_t length = field_at(read_part(reader, width, "the header's length"), 0, width);
  if (length > longest_header) {
    fail<ValueError>("load: {} claims a header of {} bytes, but the limit is {}", reader.name(), length,
                     longest_header);
  }
  return parse_npy_header(read_part(reader, length, "the header"), reader.name());
}

NpyParts::NpyParts(const Array& array) : header(npy_signature) {
  const bool fortran_order = array.is_f_contiguous() && !array.is_c_contiguous();
  elements = fortran_order ? array.T() : array;
  std::string text = format_npy_header(array.dtype(), fortran_order, array.shape());
  if (array.ndim() > 0) text.append(growth_digits - std::to_string(elements.shape()[0]).size(), ' ');
  // Version 1.0 has room for any shape.
  append_field(header, 1, 2);
  text.append(alignment - (header.size() + 2 + text.size() + 1) % alignment, ' ').push_back('\n');
  append_field(header, text.size(), 2);
  header += text;
}

}  // namespace strida::io

void strida::save(const Output& file, const Array& array) {
  const io::NpyParts parts(array);
  io::Writer writer("save", file, ".npy");
  writer.write(parts.header);
  writer.reserve(array.nbytes());
  io::for_each_block(parts.elements, [&](std::span<const std::byte> block) { writer.write(block); });
  writer.commit();
}
