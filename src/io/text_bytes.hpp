// Between a file's bytes and UTF-8 text: gzip through zlib, and encodings through iconv.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "io/compression.hpp"
#include "io/reader.hpp"
#include "io/writer.hpp"

namespace strida::io::txt {

class Recoder;

/// Whole lines of UTF-8, with no byte-order mark. The last line is given a line end if it has none.
class LineReader {
 public:
  /// A `thrifty` reader asks a stream for one piece at a time, so that a stream of lines loses none that are not used.
  LineReader(const Input& input, const std::optional<std::string>& encoding, bool thrifty);
  ~LineReader();

  const std::string& name() const noexcept { return reader_.name(); }
  /// The lines that have been read and not yet consumed. `extend` moves them.
  std::string_view lines() const noexcept { return std::string_view(text_).substr(start_, end_ - start_); }
  void consume(std::size_t bytes) noexcept { start_ += bytes; }
  /// Adds at least one line, or returns false. It stops after about `bytes`, or if thrifty, after that many `pieces`.
  bool extend(std::size_t bytes, std::int64_t pieces = 1);
  /// Returns what was not consumed to a stream that can take it back.
  void put_back();

 private:
  bool read_piece(std::size_t bytes);
  bool read_bytes(std::string& destination, std::size_t bytes);

  Reader reader_;
  /// Set if pieces are taken one at a time.
  std::shared_ptr<ByteSource> stream_;
  std::optional<Compression> gzip_;
  std::unique_ptr<Recoder> recoder_;
  /// Bytes that wait for `gzip_`, and for `recoder_`.
  std::string compressed_;
  std::string encoded_;
  /// What `stream_` reads into.
  std::string piece_;
  std::string text_;
  std::size_t start_ = 0;
  std::size_t end_ = 0;
  bool has_begun_ = false;
  bool has_ended_ = false;
  bool added_line_end_ = false;
};

/// Encodes and compresses text on its way to a Writer.
class TextWriter {
 public:
  TextWriter(const Output& output, const std::optional<std::string>& encoding);
  ~TextWriter();

  /// Takes whole characters.
  void write(std::string_view text) {
    if (!text.empty()) put(text);
  }
  void commit();

 private:
  void put(std::string_view text);

  std::unique_ptr<Recoder> recoder_;
  Writer writer_;
  std::optional<Packer> gzip_;
};

}  // namespace strida::io::txt
