// NVRTC itself, for the two callers that compile with it: compiler.cpp, which defines this, and user_program.cpp.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cuda/entry_points.hpp"
#include "cuda/library.hpp"
#include "strida/cuda_compiler.hpp"

namespace strida::cuda {

struct Nvrtc {
  Library library;
  NvrtcApi api;
  /// Major and minor.
  std::pair<int, int> version;

  /// `minimal` saves time by leaving out the declarations of textures and of the device runtime.
  std::vector<std::string> common_options(bool minimal) const;
  /// How a key of the disk cache starts.
  std::string key_for(const std::vector<std::string>& options) const;
};

/// The newest one that knows an architecture such as "sm_90". A DeviceError says what to install.
const Nvrtc& nvrtc_for(const std::string& architecture);

void check_nvrtc(const NvrtcApi& api, Status status);

class NvrtcProgram {
 public:
  /// `source` must outlive it.
  NvrtcProgram(const NvrtcApi& api, const std::string& source, const std::string& name,
               std::span<const Header> headers);
  NvrtcProgram(const NvrtcProgram&) = delete;
  NvrtcProgram& operator=(const NvrtcProgram&) = delete;
  ~NvrtcProgram() { api_.destroy_program(&handle_); }

  Handle handle() const { return handle_; }
  /// Returns the log, or throws a CompileError that starts with `failure`.
  std::string compile(const std::vector<std::string>& options, std::string_view failure);
  /// One of its results, read with that result's two entry points.
  std::string output(Status (*get_size)(Handle, std::size_t*), Status (*get)(Handle, char*)) const;

 private:
  const NvrtcApi& api_;
  const std::string& source_;
  Handle handle_ = nullptr;
};

}  // namespace strida::cuda
