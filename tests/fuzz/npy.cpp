// Fuzzes `load`. If the first byte is even, the rest is a file. Otherwise it is a header's line and some elements,
// which the harness frames, so that a header can change its length and its shape.
#include <sstream>

#include "harness.hpp"
#include "io/fields.hpp"

namespace strida::fuzz {
namespace {

std::string framed(std::string_view input) {
  const std::string_view header = take_until(input, '\n');
  std::string file("\x93NUMPY\2\0", 8);
  io::append_field(file, header.size(), 4);
  constexpr std::size_t spare_bytes = 1024;
  return file.append(header).append(input).append(spare_bytes, '\2');
}

}  // namespace

bool exercise(std::string_view input) {
  const std::string file = take_byte(input) % 2 == 0 ? std::string(input) : framed(input);
  const std::optional<Array> array = unless_refused([&] { return load(in_memory(file)); });
  const std::optional<Array> piped = unless_refused([&] { return load(trickling(file, 7)); });
  require(array ? piped && identical(*array, *piped) : !piped, "a pipe gives the array that memory does");
  if (!array) return false;

  require(array->nbytes() < std::ssize(file), "the file has room for the array");
  if (array->dtype() == bool_) {
    require(bytes_of(*array).find_first_not_of(std::string_view("\0\1", 2)) == std::string::npos, "a bool is 0 or 1");
  }
  std::ostringstream saved;
  save(saved, *array);
  require(identical(load(in_memory(saved.view())), *array), "what is saved loads again unchanged");
  return true;
}

}  // namespace strida::fuzz
