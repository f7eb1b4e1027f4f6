// Loads NVRTC and compiles with it, unless the disk cache has the result.
#include "cuda/compiler.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "core/counters.hpp"
#include "core/fail.hpp"
#include "cuda/kernel_cache.hpp"
#include "cuda/nvrtc.hpp"
#include "strida/cuda.hpp"
#include "strida/settings.hpp"

namespace strida::cuda {
namespace {

constexpr std::pair oldest_nvrtc = {12, 1};

std::optional<Nvrtc> load_nvrtc(int major) {
  const auto found = Library::find(fmt::format("libnvrtc.so.{}", major));
  if (!found) return std::nullopt;
  const Library& library = *found;
  NvrtcApi api;
  STRIDA_NVRTC_ENTRY_POINTS(STRIDA_BIND_ENTRY_POINT)
  std::pair<int, int> version;
  check_nvrtc(api, api.version(&version.first, &version.second));
  // NVRTC opens this by name at its first compile, and the loader does not search pip's folders.
  library.open_neighbour(fmt::format("libnvrtc-builtins.so.{}.{}", version.first, version.second));
  return Nvrtc{library, api, version};
}

std::vector<std::string> architectures_of(const NvrtcApi& api) {
  int count = 0;
  check_nvrtc(api, api.architecture_count(&count));
  std::vector<int> numbers(static_cast<std::size_t>(count));
  check_nvrtc(api, api.architectures(numbers.data()));
  std::vector<std::string> names;
  names.reserve(numbers.size());
  for (const int number : numbers) names.push_back(fmt::format("sm_{}", number));
  return names;
}

/// The newest NVRTC that knows the architecture: each major version drops some old GPUs.
Nvrtc choose_nvrtc(const std::string& architecture) {
  std::string rejected;
  int advised_major = usable_majors().front();
  for (const int major : usable_majors()) {
    const std::optional<Nvrtc> nvrtc = load_nvrtc(major);
    if (!nvrtc) continue;
    const std::vector<std::string> known = architectures_of(nvrtc->api);
    if (nvrtc->version >= oldest_nvrtc && std::ranges::find(known, architecture) != known.end()) return *nvrtc;
    const bool gpu_is_too_old = architecture.size() <= known.front().size() && architecture < known.front();
    if (gpu_is_too_old) advised_major = std::max(major - 1, oldest_cuda_major);
    rejected += fmt::format(" Version {}.{} is installed, and knows {} to {}.", nvrtc->version.first,
                            nvrtc->version.second, known.front(), known.back());
  }
  fail<DeviceError>("cuda: found no NVRTC (libnvrtc.so, version {}.{} or later) that compiles for '{}'.{} {}",
                    oldest_nvrtc.first, oldest_nvrtc.second, architecture, rejected,
                    installation_advice("nvidia-cuda-nvrtc", advised_major));
}

std::string with_line_numbers(std::string_view source) {
  std::string text;
  for (int line = 1; !source.empty(); ++line) {
    const std::size_t length = std::min(source.find('\n'), source.size());
    text += fmt::format("{:4} {}\n", line, source.substr(0, length));
    source.remove_prefix(std::min(length + 1, source.size()));
  }
  return text;
}

}  // namespace

struct CompileError::Details {
  std::string log;
  std::string source;
};

CompileError::CompileError(const std::string& summary, std::string log, std::string source)
    : DeviceError(fmt::format("{}\n{}{}{}", summary, log, source.empty() ? "" : "\n", with_line_numbers(source))),
      details_(std::make_shared<Details>(Details{std::move(log), std::move(source)})) {}

const std::string& CompileError::log() const noexcept { return details_->log; }
const std::string& CompileError::source() const noexcept { return details_->source; }

void check_nvrtc(const NvrtcApi& api, Status status) {
  if (status != 0) fail<DeviceError>("cuda: NVRTC failed: {}", api.error_text(status));
}

const Nvrtc& nvrtc_for(const std::string& architecture) {
  static std::mutex mutex;
  // Never destroyed, since another thread may be compiling as the process ends.
  static auto* const chosen = new std::map<std::string, Nvrtc>;
  const std::scoped_lock lock(mutex);
  const auto found = chosen->find(architecture);
  if (found != chosen->end()) return found->second;
  return chosen->emplace(architecture, choose_nvrtc(architecture)).first->second;
}

std::vector<std::string> Nvrtc::common_options(bool minimal) const {
  std::vector<std::string> options = {"-default-device"};
  if (minimal && version >= std::pair{12, 4}) options.emplace_back("-minimal");
  // NVRTC's own cache would repeat ours, and it starts the driver, which a later fork does not survive.
  if (version >= std::pair{12, 9}) options.emplace_back("-no-cache");
  return options;
}

std::string Nvrtc::key_for(const std::vector<std::string>& options) const {
  std::string key = fmt::format("NVRTC {}.{}", version.first, version.second);
  for (const std::string& option : options) key.append(1, '\0').append(option);
  return key.append("\n");
}

NvrtcProgram::NvrtcProgram(const NvrtcApi& api, const std::string& source, const std::string& name,
                           std::span<const Header> headers)
    : api_(api), source_(source) {
  std::vector<const char*> texts;
  std::vector<const char*> names;
  for (const Header& header : headers) {
    texts.push_back(header.source.c_str());
    names.push_back(header.name.c_str());
  }
  check_nvrtc(api, api.create_program(&handle_, source.c_str(), name.c_str(), static_cast<int>(headers.size()),
                                      texts.data(), names.data()));
}

std::string NvrtcProgram::compile(const std::vector<std::string>& options, std::string_view failure) {
  std::vector<const char*> arguments;
  arguments.reserve(options.size());
  for (const std::string& option : options) arguments.push_back(option.c_str());
  const Status status = api_.compile_program(handle_, static_cast<int>(arguments.size()), arguments.data());
  std::string log = output(api_.log_size, api_.log);
  log.resize(std::strlen(log.c_str()));
  if (status != 0) throw CompileError(fmt::format("{}: {}", failure, api_.error_text(status)), log, source_);
  return log;
}

std::string NvrtcProgram::output(Status (*get_size)(Handle, std::size_t*), Status (*get)(Handle, char*)) const {
  std::size_t size = 0;
  check_nvrtc(api_, get_size(handle_, &size));
  std::string bytes(size, '\0');
  if (size > 0) check_nvrtc(api_, get(handle_, bytes.data()));
  return bytes;
}

Version nvrtc_version() {
  for (const int major : usable_majors()) {
    if (const auto nvrtc = load_nvrtc(major)) return {.major = nvrtc->version.first, .minor = nvrtc->version.second};
  }
  fail<DeviceError>("cuda: found no NVRTC. {}", installation_advice("nvidia-cuda-nvrtc", usable_majors().front()));
}

void require_compiler(const std::string& architecture) { nvrtc_for(architecture); }

std::vector<char> compile(const std::string& source, const std::string& architecture) {
  const Nvrtc& nvrtc = nvrtc_for(architecture);
  std::vector<std::string> options = nvrtc.common_options(true);
  // The defaults already keep subnormals, and round division and square roots correctly.
  options.insert(options.end(), {"-arch=" + architecture, "-std=c++17", "--fmad=false"});
  const std::string key = nvrtc.key_for(options) + source;

  const KernelCache cache(cache_dir());
  if (auto cached = cache.find(key)) {
    ++counters::kernels_loaded;
    return *std::move(cached);
  }
  NvrtcProgram program(nvrtc.api, source, "strida_kernel.cu", {});
  program.compile(options, "cuda: cannot compile a kernel");
  const std::string bytes = program.output(nvrtc.api.cubin_size, nvrtc.api.cubin);
  std::vector<char> cubin(bytes.begin(), bytes.end());
  ++counters::kernels_compiled;
  cache.store(key, cubin);
  return cubin;
}

}  // namespace strida::cuda
