// Reads an Input, whichever kind it is.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "io/descriptor.hpp"
#include "strida/byte_streams.hpp"

namespace strida::io {

/// Takes no more from a stream than it is asked for, so whatever follows is left for the next reader.
/// Waits for files inside `engine::run_blocking`.
class Reader {
 public:
  /// Opens the file, if `input` is a path. `operation` starts every message. `writable` is for a shared mapping.
  Reader(std::string_view operation, const Input& input, bool writable = false);
  /// Reads a part of some file, which messages call `name`.
  Reader(std::string_view operation, std::string name, std::shared_ptr<ByteSource> source);

  const std::string& operation() const noexcept { return operation_; }
  /// For messages: the path in quotes, or "the stream".
  const std::string& name() const noexcept { return name_; }

  /// Fills `buffer`, and returns less than its size only at the end.
  std::size_t read(std::span<std::byte> buffer);
  /// The next `count` bytes, or all that are left, which `read` will give again.
  std::string_view peek(std::size_t count);
  /// Passes over `count` bytes, and returns fewer only at the end.
  std::int64_t skip(std::int64_t count);
  /// The number of bytes read or skipped so far.
  std::int64_t position() const noexcept { return position_ - std::ssize(peeked_); }
  /// The number of bytes left, if that is known without reading them.
  std::optional<std::int64_t> remaining();

  /// The positions of the next byte and of the end, for `read_at`.
  struct Extent {
    std::int64_t begin = 0;
    std::int64_t end = 0;
  };
  /// Ends reading in order, and allows `read_at`. What cannot seek is first read into memory.
  Extent start_random_access();
  /// As `read`, from any threads at once.
  std::size_t read_at(std::int64_t position, std::span<std::byte> buffer);

  /// The descriptor of a regular file that was named by its path, or else -1.
  int regular_file() const noexcept { return is_regular_ ? file_.get() : -1; }

 private:
  std::size_t read_unpeeked(std::span<std::byte> buffer);
  std::size_t read_pipe(std::span<std::byte> buffer) const;
  std::size_t read_regular(std::int64_t position, std::span<std::byte> buffer) const;
  [[noreturn]] void raise(int error) const;

  std::string operation_;
  std::string name_;
  /// Null if `file_` is open.
  std::shared_ptr<ByteSource> source_;
  Descriptor file_;
  bool is_regular_ = false;
  /// Kept here and not by the system, which would share it with a forked child.
  std::int64_t position_ = 0;
  std::string peeked_;
  /// All of an input that cannot seek.
  std::string contents_;
  /// Keeps a source's seek and read together.
  std::mutex mutex_;
};

inline std::span<std::byte> writable_bytes(std::string& text) { return std::as_writable_bytes(std::span(text)); }

}  // namespace strida::io
