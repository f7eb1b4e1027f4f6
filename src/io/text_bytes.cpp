// Streams text through zlib and iconv.
#include "io/text_bytes.hpp"

#include <iconv.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>

#include "engine/blocking.hpp"
#include "io/text_cells.hpp"

namespace strida::io::txt {
namespace {

constexpr std::size_t block_bytes = std::size_t{1} << 16U;

bool names_gzip(const std::string& path) { return path.ends_with(".gz") || path.ends_with(".GZ"); }

}  // namespace

class Gzip {
 public:
  explicit Gzip(bool compresses) : compresses_(compresses) {
    constexpr int window = MAX_WBITS + 16;  // with gzip's header
    const int status = compresses
                           ? deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, window, 8, Z_DEFAULT_STRATEGY)
                           : inflateInit2(&stream_, window);
    if (status != Z_OK) fail<OutOfMemoryError>("{}: zlib cannot start", compresses ? "savetxt" : "loadtxt");
  }
  Gzip(const Gzip&) = delete;
  Gzip& operator=(const Gzip&) = delete;
  ~Gzip() { compresses_ ? deflateEnd(&stream_) : inflateEnd(&stream_); }

  /// Takes from the start of `input`, and adds at most `room` bytes to `output`. False if the input is damaged.
  bool step(std::string_view& input, std::string& output, std::size_t room, bool finish = false) {
    if (!compresses_ && is_complete_) {
      // A file may be several, joined, and padded with zeros.
      input.remove_prefix(std::min(input.find_first_not_of('\0'), input.size()));
      if (input.empty()) return true;
      inflateReset(&stream_);
    }
    const std::size_t offered = std::min<std::size_t>(input.size(), INT32_MAX);
    room = std::min<std::size_t>(room, INT32_MAX);
    output.resize(output.size() + room);
    stream_.next_in = reinterpret_cast<const Bytef*>(input.data());
    stream_.avail_in = offered;
    stream_.next_out = reinterpret_cast<Bytef*>(output.data() + output.size() - room);
    stream_.avail_out = room;
    int status = Z_OK;
    engine::run_blocking([&] {
      status = compresses_ ? deflate(&stream_, finish ? Z_FINISH : Z_NO_FLUSH) : inflate(&stream_, Z_NO_FLUSH);
    });
    input.remove_prefix(offered - stream_.avail_in);
    output.resize(output.size() - stream_.avail_out);
    is_complete_ = status == Z_STREAM_END;
    return status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR;
  }
  bool is_complete() const noexcept { return is_complete_; }

 private:
  z_stream stream_{};
  bool compresses_;
  bool is_complete_ = false;
};

class Recoder {
 public:
  Recoder(const std::string& encoding, bool encodes)
      : name(excerpt(encoding)),
        handle_(encodes ? iconv_open(encoding.c_str(), "UTF-8") : iconv_open("UTF-8", encoding.c_str())) {
    if (reinterpret_cast<std::intptr_t>(handle_) == -1) {
      fail<ValueError>("{}: iconv does not know the encoding {}", encodes ? "savetxt" : "loadtxt", name);
    }
  }
  Recoder(const Recoder&) = delete;
  Recoder& operator=(const Recoder&) = delete;
  ~Recoder() { iconv_close(handle_); }

  /// Moves the whole characters of `input` to `output`, or with no input, whatever iconv holds back.
  /// False at a character that cannot be converted.
  bool step(std::string_view& input, std::string& output) {
    for (const bool flushes = input.empty();;) {
      std::size_t room = 2 * input.size() + 64;
      output.resize(output.size() + room);
      char* from = const_cast<char*>(input.data());
      char* to = output.data() + output.size() - room;
      std::size_t left = input.size();
      const int error = iconv(handle_, flushes ? nullptr : &from, &left, &to, &room) == SIZE_MAX ? errno : 0;
      input.remove_prefix(input.size() - left);
      output.resize(output.size() - room);
      if (error != E2BIG) return error != EILSEQ;
    }
  }

  const std::string name;

 private:
  iconv_t handle_;
};

LineReader::LineReader(const Input& input, const std::optional<std::string>& encoding, bool thrifty)
    : reader_("loadtxt", input), stream_(thrifty ? input.source() : nullptr) {
  if (names_gzip(input.path())) gzip_ = std::make_unique<Gzip>(false);
  if (encoding) recoder_ = std::make_unique<Recoder>(*encoding, false);
}

LineReader::~LineReader() = default;

/// Appends at most `bytes`, decompressed. False at the end.
bool LineReader::read_bytes(std::string& destination, std::size_t bytes) {
  const auto append = [&](std::string& buffer, std::size_t count) {
    const std::size_t size = buffer.size();
    buffer.resize(size + count);
    buffer.resize(size + reader_.read(writable_bytes(buffer).subspan(size)));
    return buffer.size() > size;
  };
  const std::size_t before = destination.size();
  if (stream_) {
    piece_.resize(block_bytes);
    destination.append(piece_, 0, stream_->read(writable_bytes(piece_)));
    return destination.size() > before;
  }
  if (!gzip_) return append(destination, bytes);
  while (destination.size() == before) {
    const bool has_input = !compressed_.empty() || append(compressed_, block_bytes);
    std::string_view rest = compressed_;
    const bool is_sound = gzip_->step(rest, destination, std::min(bytes, 4 * block_bytes));
    compressed_.erase(0, compressed_.size() - rest.size());
    const bool has_ended = !has_input && destination.size() == before;
    if (!is_sound || (has_ended && !gzip_->is_complete())) {
      fail<ValueError>("loadtxt: {} is {}", name(), is_sound ? "cut short" : "not a gzip file, or is damaged");
    }
    if (has_ended) return false;
  }
  return true;
}

bool LineReader::read_piece(std::size_t bytes) {
  if (!recoder_) return read_bytes(text_, bytes);
  const bool has_more = read_bytes(encoded_, bytes);
  std::string_view rest = encoded_;
  if (!recoder_->step(rest, text_) || (!has_more && !rest.empty())) {
    const std::size_t line = text_.find_last_of("\r\n") + 1;
    fail<ValueError>("loadtxt: {} is not text in the encoding {} after {}; give another encoding", name(),
                     recoder_->name, excerpt(std::string_view(text_).substr(line)));
  }
  encoded_.erase(0, encoded_.size() - rest.size());
  return has_more;
}

bool LineReader::extend(std::size_t bytes, std::int64_t pieces) {
  if (has_ended_) return false;
  text_.erase(0, start_);
  end_ -= std::exchange(start_, 0);
  const std::size_t old_end = end_;
  const std::size_t wanted = text_.size() + bytes;
  while (end_ == old_end || (text_.size() < wanted && (!stream_ || pieces > 0))) {
    const std::size_t searched = text_.empty() ? 0 : text_.size() - 1;
    --pieces;
    if (!read_piece(text_.size() < wanted ? wanted - text_.size() : bytes)) {
      has_ended_ = true;
      added_line_end_ = !text_.empty() && !is_line_end(text_.back());
      if (added_line_end_) text_ += '\n';
      end_ = text_.size();
      break;
    }
    // A CR at the very end may be half of a CRLF.
    std::string_view fresh = std::string_view(text_).substr(searched);
    if (fresh.ends_with('\r')) fresh.remove_suffix(1);
    if (const std::size_t last = fresh.find_last_of("\r\n"); last != std::string_view::npos) end_ = searched + last + 1;
  }
  // An editor may put a mark before one that is there already.
  while (!has_begun_ && lines().starts_with("\uFEFF")) start_ += 3;
  has_begun_ = true;
  return end_ > old_end;
}

void LineReader::put_back() {
  const std::int64_t unread = std::ssize(text_) - static_cast<std::int64_t>(start_) - (added_line_end_ ? 1 : 0);
  if (stream_ && !recoder_ && unread > 0) stream_->seek(-unread, SeekFrom::Current);
}

TextWriter::TextWriter(const Output& output, const std::optional<std::string>& encoding)
    : recoder_(encoding ? std::make_unique<Recoder>(*encoding, true) : nullptr),
      gzip_(names_gzip(output.path()) ? std::make_unique<Gzip>(true) : nullptr),
      writer_("savetxt", output) {}

TextWriter::~TextWriter() = default;

void TextWriter::put(std::string_view text, bool is_last) {
  if (text.empty() && !is_last) return;
  std::string encoded;
  if (recoder_) {
    if (!recoder_->step(text, encoded) || !text.empty()) {
      fail<ValueError>("savetxt: the encoding {} cannot spell the start of {}", recoder_->name, excerpt(text));
    }
    text = encoded;
  }
  if (!gzip_) return writer_.write(text);
  std::string compressed;
  while (is_last ? !gzip_->is_complete() : !text.empty()) {
    compressed.clear();
    if (!gzip_->step(text, compressed, block_bytes, is_last)) fail<Error>("savetxt: zlib failed");
    writer_.write(compressed);
  }
}

void TextWriter::commit() {
  put({}, true);
  writer_.commit();
}

}  // namespace strida::io::txt
