// NVRTC does not tell which files it read, so they are found here from the text, erring on the side of too many.
#include "cuda/includes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "cuda/compiler.hpp"

namespace strida::cuda {
namespace {

namespace fs = std::filesystem;

/// `hidden` files go in a namespace, to keep their short names away from the caller's code.
Header make_header(std::string name, std::string_view needs, std::initializer_list<std::string_view> hidden,
                   std::string_view visible = "") {
  std::string guard = "_" + name;
  std::ranges::replace_if(guard, [](char letter) { return letter == '/' || letter == '.'; }, '_');
  std::string text = fmt::format("#ifndef {0}\n#define {0}\n", guard);
  if (!needs.empty()) text += fmt::format("#include <{}>\n", needs);
  text += "namespace _strida {";
  for (const std::string_view file : hidden) text += prelude_file(file);
  text += "}\n";
  if (!visible.empty()) text += prelude_file(visible);
  return {std::move(name), text + "#endif\n"};
}

std::string_view without_leading(std::string_view text, std::string_view letters) {
  return text.substr(std::min(text.find_first_not_of(letters), text.size()));
}

/// The values of the option with these two spellings, whether joined to it or next in the list.
std::vector<std::string> values_of(std::span<const std::string> options, std::string_view brief,
                                   std::string_view full) {
  std::vector<std::string> values;
  for (std::size_t i = 0; i < options.size(); ++i) {
    const std::string_view option = without_leading(options[i], " ");
    if (!option.starts_with(brief) && !option.starts_with(full)) continue;
    const std::string_view value =
        without_leading(option.substr((option.starts_with(full) ? full : brief).size()), " =");
    values.emplace_back(value.empty() && i + 1 < options.size() ? options[i + 1] : value);
  }
  return values;
}

/// Whether only a `#` stands before the end of `text` on its line.
bool ends_in_directive(std::string_view text) {
  const std::string_view line = without_leading(text.substr(text.rfind('\n') + 1), " \t");
  return line.starts_with('#') && without_leading(line.substr(1), " \t").empty();
}

class Fingerprint {
 public:
  explicit Fingerprint(const IncludeSearch& search)
      : search_(search), folders_(values_of(search.options, "-I", "--include-path")) {
    folders_.emplace_back(".");
  }

  std::optional<std::string> of(std::string_view source) {
    const fs::path folder = fs::path(search_.name).parent_path();
    for (const std::string& name : values_of(search_.options, "-include", "--pre-include")) follow(name, folder);
    scan(source, folder);
    return is_complete_ ? std::optional(std::move(text_)) : std::nullopt;
  }

 private:
  // Takes `#include`, `#include_next` and `__has_include` alike.
  void scan(std::string_view text, const fs::path& folder) {
    constexpr std::string_view word = "include";
    for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
      std::string_view rest = text.substr(at + word.size());
      if (rest.starts_with("_next")) rest = rest.substr(5);
      rest = without_leading(rest, " \t(");
      if (rest.starts_with('"') || rest.starts_with('<')) {
        follow(std::string(rest.substr(1, rest.find_first_of("\">\n", 1) - 1)), folder);
      } else if (ends_in_directive(text.substr(0, at))) {
        is_complete_ = false;
      }
    }
  }

  void follow(const std::string& name, const fs::path& includer_folder) {
    for (const std::span<const Header> headers : {search_.headers, std::span(builtin_headers())}) {
      const auto header = std::ranges::find(headers, name, &Header::name);
      if (header == headers.end()) continue;
      if (seen_.insert("header " + name).second) add(name, header->source);
      return;
    }
    follow_file(includer_folder / name);
    for (const std::string& folder : folders_) follow_file(fs::path(folder) / name);
  }

  void follow_file(const fs::path& given) {
    std::error_code error;
    if (!fs::is_regular_file(given, error)) return;
    const std::string path = fs::canonical(given, error).string();
    if (!seen_.insert(path).second) return;
    const auto holds_it = [&](const std::string& folder) { return path.starts_with(folder + "/"); };
    if (std::ranges::any_of(search_.nvidia_folders, holds_it)) {
      text_ += fmt::format("{} {} {}\n", path, fs::file_size(path, error),
                           fs::last_write_time(path, error).time_since_epoch().count());
      return;
    }
    add(given, contents_of(path));
  }

  void add(const fs::path& path, std::string_view contents) {
    text_ += fmt::format("{} {} {:x}\n", path.string(), contents.size(), std::hash<std::string_view>{}(contents));
    scan(contents, path.parent_path());
  }

  const IncludeSearch& search_;
  std::vector<std::string> folders_;
  std::set<std::string> seen_;
  std::string text_;
  bool is_complete_ = true;
};

}  // namespace

const std::vector<Header>& builtin_headers() {
  constexpr const char* base = "strida/detail/base.cuh";
  static const auto* const headers = new std::vector<Header>{
      make_header(base, "", {"scalar_rules.hpp", "types.cuh", "memory.cuh"}),
      make_header("strida/detail/map.cuh", base, {"custom_arguments.cuh", "custom_map.cuh"}),
      make_header("strida/detail/reduce.cuh", base, {"custom_arguments.cuh", "custom_reduce.cuh"}),
      make_header("strida/half.cuh", base, {}, "custom_half.cuh"),
      make_header("strida/complex.cuh", base, {"real.cuh", "complex.cuh"}, "custom_complex.cuh"),
  };
  return *headers;
}

std::vector<std::string> nvidia_include_folders(const Library& nvrtc) {
  std::vector<std::string> folders;
  // pip has a package for each of these, so some may be there and the others in a toolkit.
  for (const std::string_view marker : {"cuda_fp16.h", "crt/mma.h", "nv/target", "cub/cub.cuh"}) {
    // From a folder of libraries: in a toolkit, in CUDA 13's, in Debian's, and among CUDA 12's pip packages.
    std::vector<std::string> places = {"../include/", "../include/cccl/", "../../include/", "../../cuda_cccl/include/",
                                       "../../cuda_nvcc/include/"};
    for (std::string& place : places) place += marker;
    const std::optional<std::string> found = nvrtc.find_file(places);
    if (!found) continue;
    std::error_code error;
    const std::string folder = fs::canonical(found->substr(0, found->size() - marker.size()), error).string();
    if (!error && std::ranges::count(folders, folder) == 0) folders.push_back(folder);
  }
  return folders;
}

std::string contents_of(const std::string& path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(contents).str();
}

std::optional<std::string> fingerprint_includes(std::string_view source, const IncludeSearch& search) {
  return Fingerprint(search).of(source);
}

}  // namespace strida::cuda
