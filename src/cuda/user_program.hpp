// Compiles the caller's own source, with its options, headers and templates, through the disk cache. Needs no GPU.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "strida/cuda_compiler.hpp"

namespace strida::cuda {

struct Nvrtc;

struct UserSource {
  /// Starts every message.
  std::string operation;
  std::string text;
  /// Its `arch` is empty only if its options name one, and they have the last word.
  CompileOptions options;
  std::vector<std::string> name_expressions = {};
  /// The result is PTX if this is `Ptx`, or if the options name a virtual architecture.
  CodeKind wanted = CodeKind::Cubin;
  /// See `Nvrtc::common_options`.
  bool minimal = false;
};

struct UserBuild {
  std::string code;
  CodeKind kind = CodeKind::Cubin;
  std::string log;
  /// The symbol of each name expression.
  std::vector<std::string> symbols;
};

/// The architecture that NVRTC's options name, if they do.
std::optional<std::string> architecture_in(const std::vector<std::string>& options);

class UserProgram {
 public:
  explicit UserProgram(UserSource source);

  /// Everything that decides the result. Nothing if that cannot be told, so that the result must not be kept.
  const std::optional<std::string>& key() const { return key_; }
  /// Throws CompileError.
  UserBuild build() const;

  /// Whether the options ask for code that must be linked before it is loaded.
  bool is_relocatable() const;
  /// The library that launches kernels from kernels, if the code calls it and it is installed.
  std::optional<LinkInput> device_runtime_for(const UserBuild& build) const;

 private:
  std::optional<std::string> find_key() const;
  UserBuild compile() const;

  UserSource source_;
  const Nvrtc* nvrtc_ = nullptr;
  CodeKind kind_ = CodeKind::Cubin;
  std::vector<std::string> nvidia_folders_;
  std::vector<std::string> options_;
  std::optional<std::string> key_;
};

}  // namespace strida::cuda
