// Finds and opens NVIDIA's shared libraries.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace strida::cuda {

/// An open shared library. It is never closed.
class Library {
 public:
  /// Looks in the places that docs/cuda.md lists. `needed`, if given, is opened first from the same folder.
  static std::optional<Library> find(const std::string& file_name, const std::string& needed = "");
  /// The driver belongs to the system, so only the loader's own search is used for it.
  static std::optional<Library> find_driver();

  std::string path() const;
  bool has(const char* symbol) const;
  /// Throws a DeviceError if the library has no such symbol.
  template <class Signature>
  void bind(Signature*& entry_point, const char* symbol) const {
    entry_point = reinterpret_cast<Signature*>(address_of(symbol));
  }

  /// Opens a file from this library's folder, if it is there, so that the library later finds it by name.
  void open_neighbour(const std::string& file_name) const;
  /// The first of these paths that exists, from this library's folder or else from one in which `find` looks.
  std::optional<std::string> find_file(const std::vector<std::string>& relative_paths) const;

 private:
  explicit Library(void* handle) : handle_(handle) {}
  static std::optional<Library> open(const std::string& path, int flags = 0);
  void* address_of(const char* symbol) const;

  void* handle_;
};

inline constexpr int oldest_cuda_major = 12;
inline constexpr int newest_cuda_major = 13;

/// The major version of CUDA that the installed driver runs, or 0 with no driver. Does not start the driver.
int driver_major();

/// The major versions of the toolkit's libraries that suit the driver, newest first.
std::vector<int> usable_majors();

/// How to install a toolkit library, given the stem of its pip package's name, such as "nvidia-cublas", and the
/// library's own major version if that is not CUDA's.
std::string installation_advice(std::string_view package, int major, std::optional<int> own_major = std::nullopt);

}  // namespace strida::cuda
