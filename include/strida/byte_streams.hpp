// Where the functions for files read and write: a path, a standard stream, memory, or a stream of the caller's own.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "strida/api.hpp"

namespace strida {

enum class SeekFrom : std::uint8_t { Start, Current, End };

/// Bytes to read. Its methods may throw anything, and may be called inside the long-work wrapper.
class STRIDA_API ByteSource {
 public:
  ByteSource() = default;
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  virtual ~ByteSource() = default;

  /// Fills the start of `buffer`, which is not empty, and returns the number of bytes: 0 only at the end.
  virtual std::size_t read(std::span<std::byte> buffer) = 0;
  /// The number of bytes left, if that is known without reading them.
  virtual std::optional<std::int64_t> remaining() { return std::nullopt; }
  /// Moves, and returns the new position. A source that cannot move returns nothing.
  virtual std::optional<std::int64_t> seek(std::int64_t /*offset*/, SeekFrom /*origin*/) { return std::nullopt; }
};

/// Takes written bytes. Its methods may throw anything, and may be called inside the long-work wrapper.
class STRIDA_API ByteSink {
 public:
  ByteSink() = default;
  ByteSink(const ByteSink&) = delete;
  ByteSink& operator=(const ByteSink&) = delete;
  virtual ~ByteSink() = default;

  /// Takes all of `bytes`.
  virtual void write(std::span<const std::byte> bytes) = 0;
  /// Called after a file's last byte.
  virtual void flush() {}
};

/// A parameter that says what to read. Reading a stream starts at its position.
class STRIDA_API Input {
 public:
  template <std::convertible_to<std::string_view> Text>
  Input(const Text& path) : path_(std::string_view(path)) {}
  /// A `std::filesystem::path`.
  template <class Path>
    requires requires(const Path& path) { std::string(path.native()); }
  Input(const Path& path) : path_(path.native()) {}
  /// The contents of a file. They are not copied, and must outlive whatever reads them.
  Input(std::span<const std::byte> contents);
  /// The stream must outlive whatever reads it.
  Input(std::istream& stream);
  template <std::derived_from<ByteSource> Source>
  Input(std::shared_ptr<Source> source) : source_(std::move(source)) {}

  /// Empty for a stream.
  const std::string& path() const noexcept { return path_; }
  /// Null for a path.
  const std::shared_ptr<ByteSource>& source() const noexcept { return source_; }

 private:
  std::string path_;
  std::shared_ptr<ByteSource> source_;
};

/// A parameter that says where to write. A file that a path names is replaced atomically.
class STRIDA_API Output {
 public:
  template <std::convertible_to<std::string_view> Text>
  Output(const Text& path) : path_(std::string_view(path)) {}
  /// A `std::filesystem::path`.
  template <class Path>
    requires requires(const Path& path) { std::string(path.native()); }
  Output(const Path& path) : path_(path.native()) {}
  Output(std::ostream& stream);
  template <std::derived_from<ByteSink> Sink>
  Output(std::shared_ptr<Sink> sink) : sink_(std::move(sink)) {}

  /// Empty for a stream.
  const std::string& path() const noexcept { return path_; }
  /// Null for a path.
  const std::shared_ptr<ByteSink>& sink() const noexcept { return sink_; }

 private:
  std::string path_;
  std::shared_ptr<ByteSink> sink_;
};

}  // namespace strida
