// Memory and the standard library's streams as sources and sinks.
#include "strida/byte_streams.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <istream>
#include <ostream>

#include "strida/error.hpp"

namespace strida {
namespace {

class MemorySource final : public ByteSource {
 public:
  explicit MemorySource(std::span<const std::byte> contents) : contents_(contents) {}

  std::size_t read(std::span<std::byte> buffer) override {
    const std::int64_t count = std::min<std::int64_t>(std::ssize(buffer), std::ssize(contents_) - position_);
    if (count > 0) std::memcpy(buffer.data(), &contents_[position_], count);
    position_ += count;
    return count;
  }

  std::optional<std::int64_t> remaining() override { return std::ssize(contents_) - position_; }

  std::optional<std::int64_t> seek(std::int64_t offset, SeekFrom origin) override {
    const std::int64_t size = std::ssize(contents_);
    const std::int64_t base = origin == SeekFrom::Start ? 0 : origin == SeekFrom::End ? size : position_;
    position_ = base + std::clamp(offset, -base, size - base);
    return position_;
  }

 private:
  std::span<const std::byte> contents_;
  std::int64_t position_ = 0;
};

// Goes to the stream's buffer, so that meeting the end sets no flag that would stop a later seek.
class StandardSource final : public ByteSource {
 public:
  explicit StandardSource(std::istream& stream) : stream_(stream) {}

  std::size_t read(std::span<std::byte> buffer) override {
    return static_cast<std::size_t>(contents().sgetn(reinterpret_cast<char*>(buffer.data()), std::ssize(buffer)));
  }

  std::optional<std::int64_t> remaining() override {
    const auto position = seek(0, SeekFrom::Current);
    const auto end = position ? seek(0, SeekFrom::End) : std::nullopt;
    if (!position || !end) return std::nullopt;
    seek(*position, SeekFrom::Start);
    return *end - *position;
  }

  std::optional<std::int64_t> seek(std::int64_t offset, SeekFrom origin) override {
    const auto base = origin == SeekFrom::Start ? std::ios::beg
                      : origin == SeekFrom::End ? std::ios::end
                                                : std::ios::cur;
    const std::int64_t position = contents().pubseekoff(offset, base, std::ios::in);
    return position < 0 ? std::nullopt : std::optional(position);
  }

 private:
  std::streambuf& contents() const {
    if (stream_.fail()) throw FileError("read: the std::istream is in a failed state", EIO);
    return *stream_.rdbuf();
  }

  std::istream& stream_;
};

class StandardSink final : public ByteSink {
 public:
  explicit StandardSink(std::ostream& stream) : stream_(stream) {}

  void write(std::span<const std::byte> bytes) override {
    check(stream_.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes)));
  }

  void flush() override { check(stream_.flush()); }

 private:
  static void check(const std::ostream& stream) {
    if (stream.fail()) throw FileError("write: the std::ostream is in a failed state", EIO);
  }

  std::ostream& stream_;
};

}  // namespace

Input::Input(std::span<const std::byte> contents) : source_(std::make_shared<MemorySource>(contents)) {}
Input::Input(std::istream& stream) : source_(std::make_shared<StandardSource>(stream)) {}
Output::Output(std::ostream& stream) : sink_(std::make_shared<StandardSink>(stream)) {}

}  // namespace strida
