// What the caller's source can include, and how the disk cache notices a change in that.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cuda/library.hpp"
#include "strida/cuda_compiler.hpp"

namespace strida::cuda {

/// <strida/half.cuh>, <strida/complex.cuh>, and what generated kernels include.
const std::vector<Header>& builtin_headers();

/// The folders of NVIDIA's headers that go with this NVRTC, or none if they are not installed.
std::vector<std::string> nvidia_include_folders(const Library& nvrtc);

/// Empty if the file cannot be read.
std::string contents_of(const std::string& path);

struct IncludeSearch {
  /// The source's name, whose folder is searched too.
  std::string_view name;
  std::span<const Header> headers;
  /// NVRTC's options, which may name folders and files.
  std::span<const std::string> options;
  /// Their files change only as a whole, so those that they include in turn are not read.
  std::span<const std::string> nvidia_folders;
};

/// A text that changes with any header that `source` may reach, whatever its conditions and the order of search.
/// Nothing if that cannot be told, because a macro names a header.
std::optional<std::string> fingerprint_includes(std::string_view source, const IncludeSearch& search);

}  // namespace strida::cuda
