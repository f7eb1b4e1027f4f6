// An entry of the disk cache holds the log and each symbol, all ended by a zero byte, and then the code.
#include "cuda/user_program.hpp"

#include <algorithm>
#include <cstring>

#include "core/counters.hpp"
#include "core/fail.hpp"
#include "cuda/includes.hpp"
#include "cuda/kernel_cache.hpp"
#include "cuda/module_entry_points.hpp"
#include "cuda/nvrtc.hpp"
#include "strida/settings.hpp"

namespace strida::cuda {
namespace {

/// "sm_90a" is the number "90" and the suffix "a".
struct Architecture {
  bool is_virtual = false;
  std::string number;
  std::string suffix;
};

Architecture parse_architecture(const std::string& operation, std::string_view name) {
  const bool is_virtual = name.starts_with("compute_");
  const std::string_view rest = is_virtual || name.starts_with("sm_") ? name.substr(name.find('_') + 1) : name;
  const std::size_t digits = std::min(rest.find_first_not_of("0123456789"), rest.size());
  if (digits < 2 || rest.size() > digits + 1) {
    fail<ValueError>("{}: expected an architecture such as 'sm_90', but got '{}'", operation, name);
  }
  return {is_virtual, std::string(rest.substr(0, digits)), std::string(rest.substr(digits))};
}

// NVRTC takes C strings, and would quietly drop what follows a zero byte.
void check_text(const UserSource& source) {
  const auto check = [&](const std::string& text, const char* what) {
    if (text.find('\0') != std::string::npos) fail<ValueError>("{}: {} has a zero byte", source.operation, what);
  };
  check(source.text, "the source");
  check(source.options.name, "the name");
  for (const std::string& option : source.options.options) check(option, "an option");
  for (const std::string& name : source.name_expressions) check(name, "a name expression");
  for (const Header& header : source.options.headers) check(header.name + header.source, "a header");
}

std::vector<char> to_entry(const UserBuild& build) {
  std::string entry = build.log + '\0';
  for (const std::string& symbol : build.symbols) entry.append(symbol).append(1, '\0');
  entry += build.code;
  return {entry.begin(), entry.end()};
}

UserBuild from_entry(const std::vector<char>& entry, CodeKind kind, std::size_t symbols) {
  auto position = entry.begin();
  const auto next_text = [&] {
    const auto end = std::find(position, entry.end(), '\0');
    return std::string(std::exchange(position, end == entry.end() ? end : end + 1), end);
  };
  UserBuild build{.code = {}, .kind = kind, .log = next_text(), .symbols = {}};
  while (build.symbols.size() < symbols) build.symbols.push_back(next_text());
  build.code.assign(position, entry.end());
  return build;
}

}  // namespace

std::optional<std::string> architecture_in(const std::vector<std::string>& options) {
  std::optional<std::string> name;
  for (std::size_t i = 0; i < options.size(); ++i) {
    const std::string& option = options[i];
    if (!option.starts_with("-arch") && !option.starts_with("--gpu-architecture")) continue;
    const std::size_t separator = option.find_last_of("= ");
    name = separator == std::string::npos && i + 1 < options.size() ? options[i + 1] : option.substr(separator + 1);
  }
  return name;
}

UserProgram::UserProgram(UserSource source) : source_(std::move(source)) {
  check_text(source_);
  const std::optional<std::string> named = architecture_in(source_.options.options);
  const Architecture architecture = parse_architecture(source_.operation, named.value_or(source_.options.arch));
  nvrtc_ = &nvrtc_for("sm_" + architecture.number);
  kind_ = named && architecture.is_virtual ? CodeKind::Ptx : source_.wanted;

  options_ = nvrtc_->common_options(source_.minimal);
  if (!named) {
    options_.push_back(fmt::format("-arch={}_{}{}", kind_ == CodeKind::Ptx ? "compute" : "sm", architecture.number,
                                   architecture.suffix));
  }
  options_.insert(options_.end(), source_.options.options.begin(), source_.options.options.end());
  if (!source_.minimal) nvidia_folders_ = nvidia_include_folders(nvrtc_->library);
  for (const std::string& folder : nvidia_folders_) options_.push_back("-I" + folder);
  key_ = find_key();
}

std::optional<std::string> UserProgram::find_key() const {
  const CompileOptions& given = source_.options;
  const std::optional<std::string> includes = fingerprint_includes(
      source_.text,
      {.name = given.name, .headers = given.headers, .options = options_, .nvidia_folders = nvidia_folders_});
  if (!includes) return std::nullopt;
  std::string key = fmt::format("user code 1, {}, {}", static_cast<int>(kind_), nvrtc_->key_for(options_));
  const auto add = [&](const std::string& text) { key.append(text).append(1, '\0'); };
  add(given.name);
  add(*includes);
  add(source_.text);
  add(std::to_string(source_.name_expressions.size()));
  for (const std::string& name : source_.name_expressions) add(name);
  for (const Header& header : given.headers) add(header.name + '\0' + header.source);
  return key;
}

UserBuild UserProgram::build() const {
  const KernelCache cache(cache_dir());
  if (const auto entry = key_ ? cache.find(*key_) : std::nullopt) {
    ++counters::kernels_loaded;
    return from_entry(*entry, kind_, source_.name_expressions.size());
  }
  UserBuild result = compile();
  ++counters::kernels_compiled;
  // A header may have been saved while the compiler ran.
  if (key_ && find_key() == key_) cache.store(*key_, to_entry(result));
  return result;
}

UserBuild UserProgram::compile() const {
  const Library& library = nvrtc_->library;
  UserNvrtcApi api;
  STRIDA_USER_NVRTC_ENTRY_POINTS(STRIDA_BIND_ENTRY_POINT)

  std::vector<Header> headers = source_.options.headers;
  for (const Header& header : builtin_headers()) {
    if (std::ranges::find(headers, header.name, &Header::name) == headers.end()) headers.push_back(header);
  }
  NvrtcProgram program(nvrtc_->api, source_.text, source_.options.name, headers);
  for (const std::string& name : source_.name_expressions) {
    check_nvrtc(nvrtc_->api, api.add_name(program.handle(), name.c_str()));
  }
  UserBuild result;
  result.kind = kind_;
  result.log = program.compile(options_, source_.operation + ": cannot compile");
  if (kind_ == CodeKind::Ptx) {
    result.code = program.output(api.ptx_size, api.ptx);
    result.code.resize(std::strlen(result.code.c_str()));
  } else {
    result.code = program.output(nvrtc_->api.cubin_size, nvrtc_->api.cubin);
  }
  if (result.code.empty()) {
    throw CompileError(source_.operation + ": these options give neither PTX nor a cubin", result.log, source_.text);
  }
  for (const std::string& name : source_.name_expressions) {
    const char* symbol = nullptr;
    check_nvrtc(nvrtc_->api, api.lowered_name(program.handle(), name.c_str(), &symbol));
    result.symbols.emplace_back(symbol);
  }
  return result;
}

bool UserProgram::is_relocatable() const {
  return std::ranges::any_of(source_.options.options, [](const std::string& option) {
    return option == "-dc" || option == "--device-c" || option == "-rdc=true" ||
           option == "--relocatable-device-code=true";
  });
}

std::optional<LinkInput> UserProgram::device_runtime_for(const UserBuild& build) const {
  const auto calls = [&](const char* prefix) { return build.code.find(prefix) != std::string::npos; };
  if (!calls("cudaCDP") && !calls("cudaLaunchDevice") && !calls("cudaCG")) return std::nullopt;
  const std::optional<std::string> path = nvrtc_->library.find_file({"libcudadevrt.a"});
  return path ? std::optional(LinkInput{.code = contents_of(*path), .name = *path}) : std::nullopt;
}

}  // namespace strida::cuda
