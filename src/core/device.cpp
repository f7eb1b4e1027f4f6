// The names of devices.
#include "strida/device.hpp"

#include <charconv>
#include <ostream>

#include "core/fail.hpp"
#include "strida/cuda.hpp"

namespace strida {

Device::Device(std::string_view name) {
  if (name == "cpu") return;
  kind_ = Kind::Cuda;
  if (name == "cuda") {
    index_ = cuda::current_device().index();
    return;
  }
  constexpr std::string_view prefix = "cuda:";
  if (name.starts_with(prefix)) {
    const char* end = name.data() + name.size();
    const auto [stop, error] = std::from_chars(name.data() + prefix.size(), end, index_);
    if (error == std::errc() && stop == end && index_ >= 0) return;
  }
  fail<ValueError>("device: expected 'cpu', 'cuda' or a numbered GPU such as 'cuda:1', got '{}'", name);
}

std::string to_string(Device device) { return device.is_cpu() ? "cpu" : fmt::format("cuda:{}", device.index()); }

std::ostream& operator<<(std::ostream& stream, Device device) { return stream << to_string(device); }

}  // namespace strida
