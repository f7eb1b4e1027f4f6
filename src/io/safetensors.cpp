// .safetensors files: the length of a header, the header, and little-endian tensors in C order with no gaps.
#include <algorithm>
#include <array>
#include <bit>

#include "io/archive.hpp"
#include "io/elements.hpp"
#include "io/fields.hpp"
#include "io/safetensors_header.hpp"
#include "io/utf8.hpp"
#include "io/writer.hpp"

namespace strida {
namespace io {
namespace {

static_assert(std::endian::native == std::endian::little, "elements are written as they are in memory");

constexpr std::int64_t length_bytes = 8;
// The format's own limit.
constexpr std::uint64_t longest_header = 100'000'000;

// In the order of `all_dtypes`. The format has no complex128.
constexpr std::array<std::string_view, all_dtypes.size() - 1> dtype_names = {
    "BOOL", "I8", "I16", "I32", "I64", "U8", "U16", "U32", "U64", "F16", "BF16", "F32", "F64", "C64"};

/// Nothing if Strida lacks the dtype, which keeps no other tensor from being read.
std::optional<StoredArray> stored_as(const TensorEntry& tensor) {
  const auto* found = std::ranges::find(dtype_names, tensor.dtype);
  if (found == dtype_names.end()) return std::nullopt;
  return StoredArray{.dtype = all_dtypes[found - dtype_names.begin()], .shape = tensor.shape};
}

// The tensors must fill the data exactly, so that none is read twice over and nothing hides between them.
void check_ranges(const Reader& reader, const std::vector<TensorEntry>& tensors, std::int64_t data_bytes) {
  std::vector<const TensorEntry*> ordered;
  ordered.reserve(tensors.size());
  for (const TensorEntry& tensor : tensors) ordered.push_back(&tensor);
  std::ranges::sort(ordered, {}, [](const TensorEntry* tensor) { return std::pair(tensor->begin, tensor->end); });
  std::int64_t next = 0;
  for (const TensorEntry* tensor : ordered) {
    const std::string name = member_name(reader, tensor->name);
    if (tensor->begin != next || tensor->end < next) {
      fail<ValueError>("load: {} is damaged: it has bytes {} to {}, but the tensors before it end at {}", name,
                       tensor->begin, tensor->end, next);
    }
    if (const auto stored = stored_as(*tensor); stored && checked_bytes(*stored, name) != tensor->end - next) {
      fail<ValueError>("load: {} is damaged: {} of shape {} does not take {} bytes", name, stored->dtype, stored->shape,
                       tensor->end - next);
    }
    next = tensor->end;
  }
  if (next != data_bytes) {
    fail<ValueError>("load: {} is {}: its tensors need {} bytes, but {} are left", reader.name(),
                     next > data_bytes ? "cut short" : "damaged", next, data_bytes);
  }
}

Array read_tensor(Reader& file, std::int64_t data_position, const TensorEntry& tensor, const LoadOptions& options) {
  Reader reader("load", member_name(file, tensor.name),
                part_of(file, data_position + tensor.begin, tensor.end - tensor.begin));
  const std::optional<StoredArray> stored = stored_as(tensor);
  if (!stored) {
    fail<ValueError>("load: {} has the dtype '{}', which is not supported", reader.name(), printable(tensor.dtype));
  }
  return read_elements(reader, *stored, options);
}

TensorEntry entry_for(const std::string& name, const Array& array) {
  if (name == metadata_key) fail<ValueError>("save_safetensors: the format reserves the name '{}'", name);
  const auto index = static_cast<std::size_t>(array.dtype());
  if (index >= dtype_names.size()) {
    fail<TypeError>("save_safetensors: '{}' is {}, which the format lacks", printable(name), array.dtype());
  }
  return {.name = name, .dtype = std::string(dtype_names[index]), .shape = array.shape()};
}

}  // namespace

Contents open_safetensors(Reader& reader) {
  const Reader::Extent file = reader.start_random_access();
  const std::uint64_t length = field_at(read_exactly(reader, file.begin, length_bytes), 0, length_bytes);
  if (length > longest_header) {
    fail<ValueError>("load: {} claims a header of {} bytes, but the limit is {}", reader.name(), length,
                     longest_header);
  }
  const std::int64_t header_position = file.begin + length_bytes;
  const std::int64_t data_position = header_position + static_cast<std::int64_t>(length);
  if (data_position > file.end) {
    fail<ValueError>("load: {} is cut short: the header needs {} bytes, but {} are left", reader.name(), length,
                     file.end - header_position);
  }
  SafetensorsHeader header =
      parse_safetensors_header(read_exactly(reader, header_position, data_position - header_position), reader.name());
  check_ranges(reader, header.tensors, file.end - data_position);

  Contents contents;
  contents.metadata = std::move(header.metadata);
  for (const TensorEntry& tensor : header.tensors) contents.names.push_back(tensor.name);
  contents.read = [tensors = std::move(header.tensors), data_position](Reader& opened, std::size_t index,
                                                                       const LoadOptions& options) {
    return read_tensor(opened, data_position, tensors[index], options);
  };
  return contents;
}

}  // namespace io

void save_safetensors(const Output& file, const NamedArrays& arrays, const SafetensorsOptions& options) {
  io::check_names("save_safetensors", arrays);
  for (const auto& [key, value] : options.metadata) {
    if (!io::is_utf8(key) || !io::is_utf8(value)) {
      fail<ValueError>("save_safetensors: the metadata under '{}' is not UTF-8", io::printable(key));
    }
  }
  io::SafetensorsHeader header{.tensors = {}, .metadata = options.metadata};
  std::vector<std::size_t> order;
  for (const auto& [name, array] : arrays) {
    order.push_back(order.size());
    header.tensors.push_back(io::entry_for(name, array));
  }
  // With the widest elements first, every tensor is aligned for a reader that maps the file.
  std::ranges::sort(order, {},
                    [&](std::size_t i) { return std::pair(-static_cast<int>(itemsize(arrays[i].second.dtype())), i); });
  std::int64_t next = 0;
  for (const std::size_t i : order) {
    header.tensors[i].begin = next;
    if (__builtin_add_overflow(next, arrays[i].second.nbytes(), &next)) {
      fail<ValueError>("save_safetensors: the arrays are too big for one file");
    }
    header.tensors[i].end = next;
  }
  std::string text = io::format_safetensors_header(header);
  text.append(-text.size() % io::length_bytes, ' ');
  if (text.size() > io::longest_header) {
    fail<ValueError>("save_safetensors: the header needs {} bytes, but the limit is {}", text.size(),
                     io::longest_header);
  }

  io::Writer writer("save_safetensors", file);
  std::string length;
  io::append_field(length, text.size(), io::length_bytes);
  writer.write(length + text);
  writer.reserve(next);
  for (const std::size_t i : order) {
    io::for_each_block(arrays[i].second, [&](std::span<const std::byte> block) { writer.write(block); });
  }
  writer.commit();
}

}  // namespace strida
