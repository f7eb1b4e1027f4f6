// Reading regular files, pipes and sources.
#include "io/reader.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>

#include "core/layout.hpp"
#include "core/thread_pool.hpp"
#include "engine/blocking.hpp"
#include "strida/settings.hpp"

namespace strida::io {
namespace {

// One core copies from the page cache at a fraction of memory's speed, so a large read is shared out in blocks.
constexpr std::int64_t block_bytes = std::int64_t{4} << 20U;
constexpr int most_threads = 4;

// Calls `read_some(rest)` until `buffer` is full or it returns 0.
template <class ReadSome>
std::size_t fill(std::span<std::byte> buffer, const ReadSome& read_some) {
  std::size_t done = 0;
  while (done < buffer.size()) {
    const std::size_t count = read_some(buffer.subspan(done));
    if (count == 0) break;
    done += count;
  }
  return done;
}

std::size_t fill_from(ByteSource& source, std::span<std::byte> buffer) {
  return fill(buffer, [&](std::span<std::byte> rest) { return source.read(rest); });
}

}  // namespace

Reader::Reader(std::string_view operation, std::string name, std::shared_ptr<ByteSource> source)
    : operation_(operation), name_(std::move(name)), source_(std::move(source)) {}

Reader::Reader(std::string_view operation, const Input& input, bool writable)
    : Reader(operation, "the stream", input.source()) {
  if (source_) return;
  check_path(operation, input.path());
  name_ = fmt::format("'{}'", input.path());
  engine::run_blocking([&] {
    file_ = Descriptor(::open(input.path().c_str(), (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC));
    struct stat status{};
    if (!file_ || ::fstat(file_.get(), &status) != 0) raise(errno);
    if (S_ISDIR(status.st_mode)) raise(EISDIR);
    // The files of /proc claim to be empty, and are read as pipes are.
    is_regular_ = S_ISREG(status.st_mode) && status.st_size > 0;
  });
}

void Reader::raise(int error) const { fail_with_errno(fmt::format("{}: cannot read {}", operation_, name_), error); }

std::size_t Reader::read_regular(std::int64_t position, std::span<std::byte> buffer) const {
  const std::int64_t size = std::ssize(buffer);
  std::atomic<std::int64_t> total = 0;
  std::atomic<int> error = 0;
  const auto read_block = [&](std::int64_t block, int /*thread*/) {
    const std::int64_t end = std::min(size, (block + 1) * block_bytes);
    for (std::int64_t next = block * block_bytes; next < end && error == 0;) {
      const ssize_t count = ::pread(file_.get(), &buffer[next], static_cast<std::size_t>(end - next), position + next);
      if (count == 0) return;
      if (count < 0 && errno != EINTR) error = errno;
      next += std::max<ssize_t>(count, 0);
      total += std::max<ssize_t>(count, 0);
    }
  };
  engine::run_blocking([&] {
    if (size <= block_bytes) return read_block(0, 0);
    parallel_for(ceil_div(size, block_bytes), std::min(num_threads(), most_threads), read_block);
  });
  if (error != 0) raise(error);
  return static_cast<std::size_t>(total);
}

std::size_t Reader::read_pipe(std::span<std::byte> buffer) const {
  std::size_t done = 0;
  engine::run_blocking([&] {
    done = fill(buffer, [&](std::span<std::byte> rest) {
      for (;;) {
        const ssize_t count = ::read(file_.get(), rest.data(), rest.size());
        if (count >= 0) return static_cast<std::size_t>(count);
        if (errno != EINTR) raise(errno);
      }
    });
  });
  return done;
}

std::size_t Reader::read_unpeeked(std::span<std::byte> buffer) {
  if (buffer.empty()) return 0;
  const std::size_t done = source_       ? fill_from(*source_, buffer)
                           : is_regular_ ? read_regular(position_, buffer)
                                         : read_pipe(buffer);
  position_ += static_cast<std::int64_t>(done);
  return done;
}

std::int64_t Reader::skip(std::int64_t count) {
  if (const auto left = peeked_.empty() ? remaining() : std::nullopt) {
    count = std::min(count, *left);
    if (is_regular_ || source_->seek(count, SeekFrom::Current)) {
      position_ += count;
      return count;
    }
  }
  std::string block(std::min(count, block_bytes), '\0');
  std::int64_t done = 0;
  while (const std::size_t size = read(writable_bytes(block).first(std::min(count - done, block_bytes)))) {
    done += static_cast<std::int64_t>(size);
  }
  return done;
}

std::size_t Reader::read(std::span<std::byte> buffer) {
  const std::size_t early = std::min(buffer.size(), peeked_.size());
  if (early > 0) std::memcpy(buffer.data(), peeked_.data(), early);
  peeked_.erase(0, early);
  return early + read_unpeeked(buffer.subspan(early));
}

std::string_view Reader::peek(std::size_t count) {
  if (peeked_.size() < count) {
    std::string more(count - peeked_.size(), '\0');
    peeked_.append(more, 0, read_unpeeked(writable_bytes(more)));
  }
  return std::string_view(peeked_).substr(0, count);
}

std::optional<std::int64_t> Reader::remaining() {
  std::optional<std::int64_t> left = source_ ? source_->remaining() : std::nullopt;
  if (is_regular_) {
    struct stat status{};
    if (::fstat(file_.get(), &status) != 0) raise(errno);
    left = status.st_size - position_;
  }
  if (!left) return std::nullopt;
  return std::max<std::int64_t>(*left, 0) + std::ssize(peeked_);
}

Reader::Extent Reader::start_random_access() {
  if (is_regular_) return {.begin = position(), .end = position() + remaining().value_or(0)};
  if (const auto current = source_ ? source_->seek(0, SeekFrom::Current) : std::nullopt) {
    if (const auto end = source_->seek(0, SeekFrom::End)) {
      return {.begin = *current - std::ssize(peeked_), .end = *end};
    }
  }
  std::string block(std::size_t{1} << 20U, '\0');
  while (const std::size_t count = read(writable_bytes(block))) contents_.append(block, 0, count);
  source_ = Input(writable_bytes(contents_)).source();
  return {.begin = 0, .end = std::ssize(contents_)};
}

std::size_t Reader::read_at(std::int64_t position, std::span<std::byte> buffer) {
  if (is_regular_) return read_regular(position, buffer);
  std::size_t done = 0;
  // Whoever has the mutex may need the interpreter's lock, so nobody waits for it while holding that.
  engine::run_blocking([&] {
    const std::scoped_lock lock(mutex_);
    if (source_->seek(position, SeekFrom::Start) != position) raise(ESPIPE);
    done = fill_from(*source_, buffer);
  });
  return done;
}

}  // namespace strida::io
