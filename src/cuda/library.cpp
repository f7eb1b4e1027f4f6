// The search for NVIDIA's libraries in the system's toolkit and in pip's folders.
#include "cuda/library.hpp"

#include <dlfcn.h>
#include <glob.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>

#include "core/fail.hpp"
#include "strida/cuda.hpp"

namespace strida::cuda {
namespace {

struct AddedFolders {
  std::mutex mutex;
  std::vector<std::string> paths;
};

AddedFolders& added_folders() {
  static auto* const folders = new AddedFolders;
  return *folders;
}

/// Adds the folders that match `pattern` under the folder that an environment variable names.
void add_from_environment(std::vector<std::string>& folders, const char* variable, const char* pattern) {
  const char* root = std::getenv(variable);
  if (root == nullptr || *root == '\0') return;
  glob_t matches{};
  if (glob((std::string(root) + pattern).c_str(), 0, nullptr, &matches) == 0) {
    folders.insert(folders.end(), matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  }
  globfree(&matches);
}

/// In order of preference. The empty name stands for the loader's own search.
std::vector<std::string> search_folders() {
  std::vector<std::string> folders;
  {
    const std::scoped_lock lock(added_folders().mutex);
    folders = added_folders().paths;
  }
  add_from_environment(folders, "VIRTUAL_ENV", "/lib/python3*/site-packages/nvidia/*/lib");
  add_from_environment(folders, "CUDA_HOME", "/lib*");
  add_from_environment(folders, "CUDA_PATH", "/lib*");
  add_from_environment(folders, "CONDA_PREFIX", "/lib");
  folders.insert(folders.end(), {"", "/usr/local/cuda/lib64", "/opt/cuda/lib64"});
  return folders;
}

}  // namespace

std::optional<Library> Library::open(const std::string& path, int flags) {
  void* handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL | flags);
  if (handle == nullptr) return std::nullopt;
  return Library(handle);
}

std::optional<Library> Library::find(const std::string& file_name, const std::string& needed) {
  // A second copy beside one that another framework loaded would bind to that one's dependencies.
  if (const auto loaded = open(file_name, RTLD_NOLOAD)) return loaded;
  for (const std::string& folder : search_folders()) {
    const std::string prefix = folder.empty() ? "" : folder + "/";
    if (!folder.empty()) {
      if (access((prefix + file_name).c_str(), R_OK) != 0) continue;
      if (!needed.empty()) open(prefix + needed);
    }
    if (const auto library = open(prefix + file_name)) return library;
  }
  return std::nullopt;
}

std::optional<Library> Library::find_driver() { return open("libcuda.so.1"); }

void Library::open_neighbour(const std::string& file_name) const {
  const std::string own_path = path();
  open(own_path.substr(0, own_path.rfind('/') + 1) + file_name);
}

std::optional<std::string> Library::find_file(const std::vector<std::string>& relative_paths) const {
  const std::string own_path = path();
  std::vector<std::string> folders = search_folders();
  folders.insert(folders.begin(), own_path.substr(0, own_path.rfind('/')));
  for (const std::string& folder : folders) {
    for (const std::string& relative : relative_paths) {
      std::string candidate = fmt::format("{}/{}", folder, relative);
      if (!folder.empty() && access(candidate.c_str(), R_OK) == 0) return candidate;
    }
  }
  return std::nullopt;
}

bool Library::has(const char* symbol) const { return dlsym(handle_, symbol) != nullptr; }

void* Library::address_of(const char* symbol) const {
  void* address = dlsym(handle_, symbol);
  if (address == nullptr) fail<DeviceError>("cuda: {} has no {}: install a newer version of it", path(), symbol);
  return address;
}

std::string Library::path() const {
  link_map* map = nullptr;
  return dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0 ? map->l_name : "";
}

int driver_major() {
  const auto library = Library::find_driver();
  if (!library) return 0;
  int (*get_version)(int*) = nullptr;
  library->bind(get_version, "cuDriverGetVersion");
  int version = 0;
  return get_version(&version) == 0 ? version / 1000 : 0;
}

std::vector<int> usable_majors() {
  const int driver = driver_major();
  // With no usable driver, kernels are only compiled, and any version will do.
  const int newest = driver < oldest_cuda_major ? newest_cuda_major : std::min(driver, newest_cuda_major);
  std::vector<int> majors;
  for (int major = newest; major >= oldest_cuda_major; --major) majors.push_back(major);
  return majors;
}

std::string installation_advice(std::string_view package, int major, std::optional<int> own_major) {
  // NVIDIA's packages carried the major version in their names until CUDA 13.
  const std::string requirement =
      major == 12 ? fmt::format("{}-cu12", package) : fmt::format("'{}=={}.*'", package, own_major.value_or(major));
  return fmt::format("Run `pip install {}`, or install the CUDA {} toolkit and point CUDA_HOME at it", requirement,
                     major);
}

void add_library_dirs(const std::vector<std::string>& folders) {
  const std::scoped_lock lock(added_folders().mutex);
  added_folders().paths.insert(added_folders().paths.end(), folders.begin(), folders.end());
}

}  // namespace strida::cuda
