// Fuzzes `load_archive` on .safetensors files. If the first byte is even, the rest is a file. Otherwise it is a header,
// to which the harness adds the length, and data up to the largest number in it.
#include <algorithm>
#include <sstream>

#include "harness.hpp"
#include "io/fields.hpp"

namespace strida::fuzz {
namespace {

std::string framed(std::string_view header) {
  constexpr std::size_t most_bytes = 4096;
  std::size_t largest = 0;
  std::size_t number = 0;
  for (const char c : header) {
    if (c == ']' && number <= most_bytes) largest = std::max(largest, number);
    number = c >= '0' && c <= '9' ? std::min(10 * number + (c - '0'), most_bytes + 1) : 0;
  }
  std::string file;
  io::append_field(file, header.size(), 8);
  file += header;
  for (std::size_t i = 0; i < largest; ++i) file.push_back(static_cast<char>(i * 37));
  return file;
}

}  // namespace

bool exercise(std::string_view input) {
  const std::string file = take_byte(input) % 2 == 0 ? std::string(input) : framed(input);
  // The other harness has these, whose names and dtypes need not suit this format.
  if (file.starts_with("PK")) return false;
  const std::optional<Unpacked> contents = unpack(file);
  if (!contents) return false;

  std::int64_t total = 0;
  for (const auto& [name, array] : contents->arrays) total += array.nbytes();
  require(total < std::ssize(file), "the file has room for all the arrays");
  std::ostringstream saved;
  save_safetensors(saved, contents->arrays, {.metadata = contents->metadata});
  require_contents(saved.view(), *contents);
  return true;
}

}  // namespace strida::fuzz
