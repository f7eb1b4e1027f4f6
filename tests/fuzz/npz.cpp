// Fuzzes `load_archive` on zip files. All but the first byte is a file. If that byte is odd, the harness first makes
// each member's checksum and size true, so that changed members are read to their ends.
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <sstream>

#include "harness.hpp"
#include "io/fields.hpp"

namespace strida::fuzz {
namespace {

using io::field_at;

/// As much of the start as can be inflated.
std::string inflated(std::string_view packed) {
  std::string bytes(std::size_t{1} << 14U, '\0');
  z_stream stream{};
  stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
  stream.avail_in = packed.size();
  stream.next_out = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_out = bytes.size();
  require(inflateInit2(&stream, -MAX_WBITS) == Z_OK, "zlib starts");
  inflate(&stream, Z_FINISH);
  bytes.resize(stream.total_out);
  inflateEnd(&stream);
  return bytes;
}

void set_field(std::string& file, std::size_t offset, std::uint64_t value) {
  std::string field;
  io::append_field(field, value, 4);
  file.replace(offset, field.size(), field);
}

void repair_members(std::string& file) {
  constexpr std::size_t central_bytes = 46;
  constexpr std::size_t local_bytes = 30;
  for (std::size_t record = 0; record + central_bytes <= file.size(); ++record) {
    record = file.find("PK\1\2", record);
    if (record > file.size() - central_bytes) return;
    const std::size_t local = field_at(file, record + 42, 4);
    if (local + local_bytes > file.size()) continue;
    const std::size_t start = local + local_bytes + field_at(file, local + 26, 2) + field_at(file, local + 28, 2);
    std::string member = file.substr(std::min(start, file.size()), field_at(file, record + 20, 4));
    if (field_at(file, record + 10, 2) == Z_DEFLATED) member = inflated(member);
    set_field(file, record + 16, crc32_z(0, reinterpret_cast<const Bytef*>(member.data()), member.size()));
    set_field(file, record + 24, member.size());
  }
}

}  // namespace

bool exercise(std::string_view input) {
  const unsigned mode = take_byte(input);
  std::string file(input);
  if (mode % 2 == 1) repair_members(file);
  std::optional<Unpacked> contents = unpack(file);
  if (!contents || contents->arrays.empty()) return false;

  // A file may have names that no save allows.
  const auto is_unusual = [](char c) { return c == '\0' || static_cast<unsigned char>(c) >= 0x80U; };
  std::erase_if(contents->arrays, [&](const auto& entry) { return std::ranges::any_of(entry.first, is_unusual); });
  contents->metadata.clear();
  std::ostringstream saved;
  (mode % 4 < 2 ? savez : savez_compressed)(saved, contents->arrays);
  require_contents(saved.view(), *contents);
  return true;
}

}  // namespace strida::fuzz
