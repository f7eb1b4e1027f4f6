// Sources of bytes, and comparisons, for the harnesses.
#include "harness.hpp"

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <sstream>

#include "strida/memory.hpp"
#include "strida/settings.hpp"

namespace strida::fuzz {
namespace {

class Trickle final : public ByteSource {
 public:
  Trickle(std::string_view bytes, std::size_t most) : rest_(bytes), most_(most) {}

  std::size_t read(std::span<std::byte> buffer) override {
    const std::size_t count = rest_.copy(reinterpret_cast<char*>(buffer.data()), std::min(buffer.size(), most_));
    rest_.remove_prefix(count);
    return count;
  }

 private:
  std::string_view rest_;
  std::size_t most_;
};

std::optional<Unpacked> unpack_from(const Input& input) {
  const std::optional<Archive> archive = unless_refused([&] { return load_archive(input); });
  if (!archive) return std::nullopt;
  Unpacked result{.arrays = {}, .metadata = archive->metadata()};
  for (const std::string& name : archive->files()) {
    if (const auto array = unless_refused([&] { return (*archive)[name]; })) result.arrays.emplace_back(name, *array);
  }
  return result;
}

bool alike(const std::optional<Unpacked>& a, const std::optional<Unpacked>& b) {
  if (!a || !b) return !a && !b;
  const auto same = [](const auto& x, const auto& y) { return x.first == y.first && identical(x.second, y.second); };
  return a->metadata == b->metadata && std::ranges::equal(a->arrays, b->arrays, same);
}

}  // namespace

void prepare() {
  set_default_device("cpu");
  memory_pool().set_limit(std::int64_t{64} << 20U);
  // A block that the pool kept for reuse would be out of AddressSanitizer's sight.
  memory_pool().set_enabled(false);
}

void require(bool holds, std::string_view what) {
  if (holds) return;
  std::cerr << "Not so: " << what << '\n';
  std::abort();
}

unsigned take_byte(std::string_view& input) {
  if (input.empty()) return 0;
  const auto byte = static_cast<unsigned char>(input.front());
  input.remove_prefix(1);
  return byte;
}

std::string_view take_until(std::string_view& input, char mark) {
  const std::string_view start = input.substr(0, input.find(mark));
  input.remove_prefix(std::min(start.size() + 1, input.size()));
  return start;
}

Input in_memory(std::string_view bytes) { return std::as_bytes(std::span(bytes)); }

Input trickling(std::string_view bytes, std::size_t most) { return std::make_shared<Trickle>(bytes, most); }

std::string bytes_of(const Array& array) {
  std::ostringstream bytes;
  tofile(bytes, array);
  return std::move(bytes).str();
}

bool identical(const Array& a, const Array& b) {
  return a.dtype() == b.dtype() && a.shape() == b.shape() && bytes_of(a) == bytes_of(b);
}

std::optional<Unpacked> unpack(std::string_view file) {
  std::optional<Unpacked> result = unpack_from(in_memory(file));
  require(alike(result, unpack_from(trickling(file, 61))), "a pipe gives the arrays that memory does");
  return result;
}

void require_contents(std::string_view file, const Unpacked& expected) {
  require(alike(unpack_from(in_memory(file)), expected), "what is saved loads again unchanged");
}

}  // namespace strida::fuzz
