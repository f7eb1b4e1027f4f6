// Streams text through zlib and iconv.
#include "io/text_bytes.hpp"

#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>

#include "io/text_cells.hpp"

namespace strida::io::txt {
namespace {

constexpr std::size_t block_bytes = std::size_t{1} << 16U;

bool names_gzip(const std::string& path) { return path.ends_with(".gz") || path.ends_with(".GZ"); }

}  // namespace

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
  if (names_gzip(input.path())) gzip_.emplace("loadtxt", Compression::Direction::Unpack, Framing::Gzip);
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
    if (gzip_->is_complete()) {
      // A file may be several, joined, and padded with zeros.
      rest.remove_prefix(std::min(rest.find_first_not_of('\0'), rest.size()));
      if (!rest.empty()) gzip_->restart();
    }
    if (!gzip_->is_complete()) {
      destination.resize(before + std::min(bytes, 4 * block_bytes));
      destination.resize(before + gzip_->step(rest, writable_bytes(destination).subspan(before)));
    }
    const bool is_sound = gzip_->damage().empty();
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
    : recoder_(encoding ? std::make_unique<Recoder>(*encoding, true) : nullptr), writer_("savetxt", output) {
  if (names_gzip(output.path())) gzip_.emplace(writer_, Framing::Gzip);
}

TextWriter::~TextWriter() = default;

// With no text, this writes what the encoder holds back.
void TextWriter::put(std::string_view text) {
  std::string encoded;
  if (recoder_) {
    if (!recoder_->step(text, encoded) || !text.empty()) {
      fail<ValueError>("savetxt: the encoding {} cannot spell the start of {}", recoder_->name, excerpt(text));
    }
    text = encoded;
  }
  gzip_ ? gzip_->write(std::as_bytes(std::span(text))) : writer_.write(text);
}

void TextWriter::commit() {
  put({});
  if (gzip_) gzip_->finish();
  writer_.commit();
}

}  // namespace strida::io::txt
