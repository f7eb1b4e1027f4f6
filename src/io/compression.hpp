// zlib's streams, for the members of zip files and for gzip files.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "io/writer.hpp"

struct z_stream_s;

namespace strida::io {

enum class Framing : std::uint8_t { Bare, Gzip };

/// One deflate stream, being made or being unpacked.
class Compression {
 public:
  enum class Direction : std::uint8_t { Pack, Unpack };

  /// `operation` starts every message, and must outlive this.
  Compression(std::string_view operation, Direction direction, Framing framing);
  Compression(const Compression&) = delete;
  Compression& operator=(const Compression&) = delete;
  ~Compression();

  /// Takes from the start of `input`, fills the start of `output`, and returns the number of bytes filled.
  /// When packing, `finish` says that all input has been taken. Runs inside `engine::run_blocking`.
  std::size_t step(std::string_view& input, std::span<std::byte> output, bool finish = false);
  /// Whether the last step reached the stream's end.
  bool is_complete() const noexcept { return is_complete_; }
  /// What the last step found wrong with the packed bytes. Empty if nothing.
  std::string_view damage() const noexcept { return damage_; }
  /// Starts to unpack another stream.
  void restart();

 private:
  [[noreturn]] void out_of_memory() const;

  std::string_view operation_;
  Direction direction_;
  std::unique_ptr<z_stream_s> stream_;
  bool is_complete_ = false;
  std::string_view damage_;
};

/// Packs bytes on their way to a Writer.
class Packer {
 public:
  Packer(Writer& writer, Framing framing);

  void write(std::span<const std::byte> bytes);
  /// Ends the stream. Call it once, after the last write.
  void finish();

 private:
  void step(std::string_view& input, bool finish);

  Writer& writer_;
  Compression stream_;
  std::string output_;
};

/// zip's CRC-32 of `bytes`, going on from that of the bytes before them.
std::uint64_t checksum(std::span<const std::byte> bytes, std::uint64_t before = 0);

}  // namespace strida::io
