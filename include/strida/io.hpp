// Arrays in `.npy`, `.npz` and `.safetensors` files, and as bare bytes. Nothing is ever unpickled.
#pragma once

#include <bit>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "strida/api.hpp"
#include "strida/array.hpp"
#include "strida/byte_streams.hpp"
#include "strida/error.hpp"

namespace strida {

namespace detail {
struct ArchiveState;
}  // namespace detail

/// There was not one byte to load, as after the last of several arrays in a stream.
class STRIDA_API EOFError : public ValueError {
 public:
  using ValueError::ValueError;
};

/// NumPy's `mmap_mode`: "r", "r+" and "c".
enum class MapMode : std::uint8_t { ReadOnly, ReadWrite, CopyOnWrite };

struct LoadOptions {
  std::optional<Device> device = std::nullopt;
  /// Maps a `.npy` file into memory instead of reading it. That needs a path, the CPU and this machine's byte order:
  /// otherwise `ReadWrite` is an error and the other modes read the file. Archives ignore it.
  std::optional<MapMode> mmap_mode = std::nullopt;
  /// Refuses any array of more bytes than this.
  std::optional<std::int64_t> max_bytes = std::nullopt;
};

/// Arrays with their names, in order.
using NamedArrays = std::vector<std::pair<std::string, Array>>;
/// The free text of a `.safetensors` file.
using Metadata = std::map<std::string, std::string>;

/// An open `.npz` or `.safetensors` file. Copies share it, and any threads may read from it at once.
class STRIDA_API Archive {
 public:
  explicit Archive(std::shared_ptr<detail::ArchiveState> state) noexcept : state_(std::move(state)) {}
  // There is no move, which would leave an archive without a file.
  Archive(const Archive&) = default;
  Archive& operator=(const Archive&) = default;

  /// The arrays' names, in the file's order.
  const std::vector<std::string>& files() const noexcept;
  bool contains(std::string_view name) const;
  /// Reads an array, anew at each call. An unknown name is an IndexError.
  Array operator[](std::string_view name) const;
  /// Empty for a `.npz` file.
  const Metadata& metadata() const noexcept;
  /// Lets go of the file now, and not with the last copy. Arrays that have been read are unaffected.
  void close() const;

 private:
  std::shared_ptr<detail::ArchiveState> state_;
};

/// The array in a `.npy` file, in this machine's byte order; a stream is left just after it.
STRIDA_API Array load(const Input& file, const LoadOptions& options = {});
/// Opens a `.npz` or `.safetensors` file, whose arrays are read when they are asked for.
STRIDA_API Archive load_archive(const Input& file, const LoadOptions& options = {});
/// What `load` or `load_archive` gives, as the file's contents decide.
STRIDA_API std::variant<Array, Archive> load_any(const Input& file, const LoadOptions& options = {});

/// Writes a `.npy` file, adding that suffix to a path that lacks it.
STRIDA_API void save(const Output& file, const Array& array);
/// Writes an uncompressed `.npz` file, adding that suffix to a path that lacks it.
STRIDA_API void savez(const Output& file, const NamedArrays& arrays);
/// Writes a deflated `.npz` file, adding that suffix to a path that lacks it.
STRIDA_API void savez_compressed(const Output& file, const NamedArrays& arrays);

struct SafetensorsOptions {
  Metadata metadata = {};
};

/// Writes a `.safetensors` file, at exactly the path given.
STRIDA_API void save_safetensors(const Output& file, const NamedArrays& arrays, const SafetensorsOptions& options = {});

struct FromfileOptions {
  DType dtype = float64;
  /// The most elements to read. Negative for all.
  std::int64_t count = -1;
  /// The bytes to skip first.
  std::int64_t offset = 0;
  std::endian byte_order = std::endian::native;
  std::optional<Device> device = std::nullopt;
};

/// A vector of the whole elements in a file that has no header.
STRIDA_API Array fromfile(const Input& file, const FromfileOptions& options = {});
/// Writes the elements in C order, with no header.
STRIDA_API void tofile(const Output& file, const Array& array);

}  // namespace strida
