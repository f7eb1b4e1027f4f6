// NumPy's .npz files: zip files whose members are .npy files.
#include <limits>

#include "io/archive.hpp"
#include "io/fields.hpp"
#include "io/npy.hpp"
#include "io/zip.hpp"

namespace strida {
namespace io {
namespace {

constexpr std::string_view member_suffix = ".npy";
constexpr std::size_t longest_name = std::numeric_limits<std::uint16_t>::max() - member_suffix.size();

Array read_member(Reader& archive, const zip::Member& member, const LoadOptions& options) {
  Reader reader("load", member_name(archive, member.name), zip::open_member(archive, member));
  const StoredArray stored = read_npy_header(reader);
  // The checksum is compared at the member's end, so the elements must reach it.
  const std::int64_t bytes = checked_bytes(stored, reader.name());
  if (const std::int64_t left = member.size - reader.position(); bytes != left) {
    fail<ValueError>("load: {} is {}: {} of shape {} needs {} bytes, but {} are left", reader.name(),
                     bytes > left ? "cut short" : "damaged", stored.dtype, stored.shape, bytes, left);
  }
  return read_elements(reader, stored, options);
}

void write_npz(std::string_view operation, const Output& file, const NamedArrays& arrays, std::uint64_t method) {
  check_names(operation, arrays);
  for (const auto& [name, array] : arrays) {
    if (name.size() > longest_name || name.find('\0') != std::string::npos) {
      fail<ValueError>("{}: the name '{}' has a null character, or more than {} bytes", operation, printable(name),
                       longest_name);
    }
  }
  Writer writer(operation, file, ".npz");
  zip::Builder builder(writer, method);
  for (const auto& [name, array] : arrays) {
    const NpyParts parts(array);
    builder.add(std::string(name).append(member_suffix), std::ssize(parts.header) + array.nbytes(),
                [&](BlockConsumer consume) {
                  consume(std::as_bytes(std::span(parts.header)));
                  for_each_block(parts.elements, consume);
                });
  }
  builder.finish();
  writer.commit();
}

}  // namespace

Contents open_npz(Reader& reader) {
  std::vector<zip::Member> members = zip::read_directory(reader);
  std::erase_if(members, [](const zip::Member& member) { return member.name.ends_with('/'); });  // folders
  Contents contents;
  contents.suffix = member_suffix;
  for (const zip::Member& member : members) {
    const std::size_t cut = member.name.ends_with(member_suffix) ? member_suffix.size() : 0;
    contents.names.push_back(member.name.substr(0, member.name.size() - cut));
  }
  contents.read = [members = std::move(members)](Reader& archive, std::size_t index, const LoadOptions& options) {
    return read_member(archive, members[index], options);
  };
  return contents;
}

}  // namespace io

void savez(const Output& file, const NamedArrays& arrays) { io::write_npz("savez", file, arrays, io::zip::stored); }

void savez_compressed(const Output& file, const NamedArrays& arrays) {
  io::write_npz("savez_compressed", file, arrays, io::zip::deflated);
}

}  // namespace strida
