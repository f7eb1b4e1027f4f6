// What reading and writing files share: an owned file descriptor, and the system's errors.
#pragma once

#include <unistd.h>

#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "core/fail.hpp"

namespace strida::io {

class Descriptor {
 public:
  explicit Descriptor(int number = -1) noexcept : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  explicit operator bool() const noexcept { return number_ >= 0; }
  int get() const noexcept { return number_; }
  int release() noexcept { return std::exchange(number_, -1); }

 private:
  int number_;
};

/// Throws FileError: "`what`: the system's words for `error`".
[[noreturn]] inline void fail_with_errno(std::string_view what, int error) {
  throw FileError(fmt::format("{}: {}", what, std::generic_category().message(error)), error);
}

inline void check_path(std::string_view operation, const std::string& path) {
  if (path.find('\0') != std::string::npos) fail<ValueError>("{}: the path has a null character in it", operation);
}

}  // namespace strida::io
