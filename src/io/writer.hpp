// Writes to an Output, whichever kind it is.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "io/descriptor.hpp"
#include "strida/byte_streams.hpp"

namespace strida::io {

/// A path gets a new file that takes the old one's place in `commit`. If that is never reached, nothing has changed.
/// Pipes, devices and sinks get the bytes as they come. Waits for files inside `engine::run_blocking`.
class Writer {
 public:
  /// `operation` starts every message. `suffix` is added to a path that lacks it, unless that names a pipe or device.
  Writer(std::string_view operation, const Output& output, std::string_view suffix = {});
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer();

  const std::string& operation() const noexcept { return operation_; }

  /// Small writes are gathered. None is ever split between two calls of a sink.
  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  /// Says that this many bytes come next, so that a full disk is found at once and the writes are quicker.
  void reserve(std::int64_t bytes);
  /// The number of bytes written so far.
  std::int64_t position() const noexcept { return position_; }

  bool can_overwrite() const noexcept { return static_cast<bool>(folder_); }
  /// Replaces bytes that have been written.
  void overwrite(std::int64_t position, std::string_view bytes);

  /// Completes the file. Call it once, after the last write.
  void commit();

 private:
  void open(std::string path, std::string_view suffix);
  void create_beside(const std::string& path);
  void flush();
  void put(std::span<const std::byte> bytes, std::int64_t position);
  void put_in_place();
  [[noreturn]] void raise(int error, std::string_view detail = {}) const;

  std::string operation_;
  std::string path_;
  /// Null for a path.
  std::shared_ptr<ByteSink> sink_;
  Descriptor file_;
  /// Open if `file_` is a new file that is to become `target_` in this folder.
  Descriptor folder_;
  std::string target_;
  /// The new file's name in the folder, while it has one of its own.
  std::string temporary_;
  bool replaces_ = false;
  std::string gathered_;
  std::int64_t position_ = 0;
};

}  // namespace strida::io
