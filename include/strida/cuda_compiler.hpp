// Compiling and linking CUDA code. Results are kept in the kernel cache.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "strida/api.hpp"
#include "strida/device.hpp"
#include "strida/error.hpp"

namespace strida::cuda {

/// CUDA code does not compile, link or load. The message has the log and the numbered source.
class STRIDA_API CompileError : public DeviceError {
 public:
  /// `summary` is the first line of the message.
  CompileError(const std::string& summary, std::string log, std::string source = "");

  /// What the compiler or the linker said.
  const std::string& log() const noexcept;
  /// The text that was compiled, without line numbers. Empty for a failure to link or load.
  const std::string& source() const noexcept;

 private:
  struct Details;
  std::shared_ptr<const Details> details_;
};

/// A file that the source can include, though it is not on disk.
struct Header {
  std::string name;
  std::string source;
};

struct CompileOptions {
  /// NVRTC's options, such as "--use_fast_math" or "-DN=4".
  std::vector<std::string> options = {};
  /// Such as "sm_90". If empty, the one that `options` names, or else the current GPU's.
  std::string arch = {};
  /// What the log calls the source.
  std::string name = "kernel.cu";
  std::vector<Header> headers = {};
};

/// What a compiler gives: PTX text or the bytes of a cubin, and its warnings.
struct Compilation {
  std::string code;
  std::string log;
};

/// Compiles CUDA source to PTX. Given an architecture, it needs no GPU.
STRIDA_API Compilation compile_ptx(const std::string& source, const CompileOptions& options = {});
/// Compiles CUDA source to a cubin. Given an architecture, it needs no GPU.
STRIDA_API Compilation compile_cubin(const std::string& source, const CompileOptions& options = {});

/// The forms of compiled code. An object is what `nvcc -dc` writes, and a library is an archive of those.
enum class CodeKind : std::uint8_t { Cubin, Ptx, Fatbin, Object, Library };

/// Compiled code for the linker.
struct STRIDA_API LinkInput {
  std::string code;
  /// Told from the first bytes if absent.
  std::optional<CodeKind> kind = std::nullopt;
  /// What the log calls it.
  std::string name = {};

  /// The contents of a file, named by its path.
  static LinkInput from_file(const std::string& path, std::optional<CodeKind> kind = std::nullopt);
};

/// Links compiled code into the bytes of one cubin for a GPU, the current one by default.
STRIDA_API std::string link(const std::vector<LinkInput>& inputs, std::optional<Device> device = std::nullopt);

}  // namespace strida::cuda
