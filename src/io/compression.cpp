// The only file that calls zlib.
#include "io/compression.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>

#include "core/fail.hpp"
#include "engine/blocking.hpp"

namespace strida::io {

Compression::Compression(std::string_view operation, Direction direction, Framing framing)
    : operation_(operation), direction_(direction), stream_(std::make_unique<z_stream>()) {
  // zlib takes the framing from the range that the window's size lies in.
  const int window = framing == Framing::Gzip ? MAX_WBITS + 16 : -MAX_WBITS;
  constexpr int default_memory_level = 8;
  const int status = direction == Direction::Unpack ? inflateInit2(stream_.get(), window)
                                                    : deflateInit2(stream_.get(), Z_DEFAULT_COMPRESSION, Z_DEFLATED,
                                                                   window, default_memory_level, Z_DEFAULT_STRATEGY);
  if (status != Z_OK) out_of_memory();
}

Compression::~Compression() { direction_ == Direction::Pack ? deflateEnd(stream_.get()) : inflateEnd(stream_.get()); }

void Compression::out_of_memory() const { fail<OutOfMemoryError>("{}: zlib cannot allocate its memory", operation_); }

std::size_t Compression::step(std::string_view& input, std::span<std::byte> output, bool finish) {
  const std::size_t offered = std::min<std::size_t>(input.size(), INT32_MAX);
  const std::size_t room = std::min<std::size_t>(output.size(), INT32_MAX);
  z_stream& stream = *stream_;
  stream.next_in = reinterpret_cast<const Bytef*>(input.data());
  stream.avail_in = offered;
  stream.next_out = reinterpret_cast<Bytef*>(output.data());
  stream.avail_out = room;
  int status = Z_OK;
  engine::run_blocking([&] {
    status = direction_ == Direction::Unpack ? inflate(&stream, Z_NO_FLUSH)
                                             : deflate(&stream, finish ? Z_FINISH : Z_NO_FLUSH);
  });
  if (status == Z_MEM_ERROR) out_of_memory();
  input.remove_prefix(offered - stream.avail_in);
  is_complete_ = status == Z_STREAM_END;
  // A buffer error means only that the input or the room has run out.
  const bool is_sound = status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR;
  damage_ = is_sound ? "" : stream.msg != nullptr ? stream.msg : "it cannot be inflated";
  return room - stream.avail_out;
}

void Compression::restart() {
  inflateReset(stream_.get());
  is_complete_ = false;
}

Packer::Packer(Writer& writer, Framing framing)
    : writer_(writer),
      stream_(writer.operation(), Compression::Direction::Pack, framing),
      output_(std::size_t{128} << 10U, '\0') {}

void Packer::step(std::string_view& input, bool finish) {
  const auto room = std::as_writable_bytes(std::span(output_));
  writer_.write(room.first(stream_.step(input, room, finish)));
  if (!stream_.damage().empty()) fail<Error>("{}: zlib failed", writer_.operation());
}

void Packer::write(std::span<const std::byte> bytes) {
  std::string_view rest(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  while (!rest.empty()) step(rest, false);
}

void Packer::finish() {
  for (std::string_view nothing; !stream_.is_complete();) step(nothing, true);
}

std::uint64_t checksum(std::span<const std::byte> bytes, std::uint64_t before) {
  // A null pointer would start the sum again.
  return bytes.empty() ? before : crc32_z(before, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace strida::io
