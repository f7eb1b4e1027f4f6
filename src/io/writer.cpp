// Atomic saving: a new file is written in the target's folder, and renamed over the target once it is whole.
#include "io/writer.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/xattr.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <climits>
#include <cstdio>

#include "engine/blocking.hpp"

namespace strida::io {
namespace {

constexpr std::size_t gathered_bytes = std::size_t{64} << 10U;
constexpr std::int64_t least_reserved_bytes = std::int64_t{16} << 20U;
constexpr int most_links = 40;
constexpr mode_t everyone = 0666;
constexpr std::string_view why_a_new_file =
    " (an atomic save renames a new file over it; pass an open file to write in place)";

// With its last slash. Empty for the working folder.
std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

struct Target {
  /// Where the symbolic links lead, whether or not anything is there.
  std::string path;
  /// A pipe, a device or an open descriptor, for which no other file can stand in.
  bool is_stream = false;
};

Target find_target(std::string path) {
  std::array<char, PATH_MAX> link{};
  for (int links = 0; links < most_links; ++links) {
    const ssize_t length = ::readlink(path.c_str(), link.data(), link.size());
    if (length <= 0) break;
    // /dev/stdout and /dev/fd/N lead to links in /proc, which stand for descriptors.
    struct statfs system{};
    if (::statfs((folder_of(path) + ".").c_str(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC) {
      return {.path = path, .is_stream = true};
    }
    path = (link[0] == '/' ? "" : folder_of(path)).append(link.data(), static_cast<std::size_t>(length));
  }
  struct stat status{};
  const bool exists = ::stat(path.c_str(), &status) == 0;
  return {.path = path, .is_stream = exists && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)};
}

int open_stream(const std::string& path) {
  // Opened afresh, a standard stream that is redirected to a file would lose what it has been given so far.
  for (const int standard : {STDOUT_FILENO, STDERR_FILENO}) {
    if (path == fmt::format("/proc/self/fd/{}", standard) || path == fmt::format("/dev/fd/{}", standard)) {
      return ::fcntl(standard, F_DUPFD_CLOEXEC, 0);
    }
  }
  return ::open(path.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC | O_NOCTTY);
}

std::string path_of(const Descriptor& file) { return fmt::format("/proc/self/fd/{}", file.get()); }

// Tries names until `claim` succeeds with one, which is returned. Empty, with `errno` set, on another failure.
template <class Claim>
std::string claim_temporary_name(const Claim& claim) {
  static std::atomic<unsigned> counter = 0;
  for (;;) {
    const auto now = std::chrono::system_clock::now().time_since_epoch().count();
    std::string name = fmt::format(".strida-{}-{:x}-{}.tmp", ::getpid(), now, counter++);
    if (claim(name.c_str())) return name;
    if (errno != EEXIST) return {};
  }
}

// As far as this user and this file system allow.
void copy_permissions(const std::string& old_path, const struct stat& old, int file) {
  const bool same_group =
      ::fchown(file, old.st_uid, old.st_gid) == 0 || ::fchown(file, static_cast<uid_t>(-1), old.st_gid) == 0;
  constexpr const char* access_list = "system.posix_acl_access";
  std::string list(XATTR_SIZE_MAX, '\0');
  if (const ssize_t size = ::getxattr(old_path.c_str(), access_list, list.data(), list.size()); size > 0) {
    ::fsetxattr(file, access_list, list.data(), static_cast<std::size_t>(size), 0);
  } else {
    ::fremovexattr(file, access_list);
  }
  // Another group gets no more than everyone had.
  const mode_t mode = old.st_mode & ACCESSPERMS;
  ::fchmod(file, same_group ? mode : (mode & ~S_IRWXG) | ((mode & S_IRWXO) << 3U));
}

}  // namespace

Writer::Writer(std::string_view operation, const Output& output, std::string_view suffix)
    : operation_(operation), sink_(output.sink()) {
  if (sink_) return;
  check_path(operation, output.path());
  engine::run_blocking([&] { open(output.path(), suffix); });
}

Writer::~Writer() {
  if (!temporary_.empty()) ::unlinkat(folder_.get(), temporary_.c_str(), 0);
}

void Writer::raise(int error, std::string_view detail) const {
  fail_with_errno(fmt::format("{}: cannot write '{}'{}", operation_, path_, detail), error);
}

void Writer::open(std::string path, std::string_view suffix) {
  path_ = std::move(path);
  Target target = find_target(path_);
  if (!target.is_stream && !path_.ends_with(suffix)) target = find_target(path_.append(suffix));
  if (!target.is_stream) return create_beside(target.path);
  file_ = Descriptor(open_stream(target.path));
  if (!file_) raise(errno);
}

void Writer::create_beside(const std::string& path) {
  struct stat old{};
  replaces_ = ::stat(path.c_str(), &old) == 0;
  if (!replaces_ && (errno != ENOENT || path.empty())) raise(errno);
  if (replaces_ && S_ISDIR(old.st_mode)) raise(EISDIR);
  // A rename would replace even a file that is protected from writing.
  if (replaces_ && ::faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0) raise(errno);

  target_ = path.substr(folder_of(path).size());
  folder_ = Descriptor(::open((folder_of(path) + ".").c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!folder_) raise(errno);
  const mode_t mode = replaces_ ? S_IRUSR | S_IWUSR : everyone;
  // A file with no name vanishes if the process is killed. Not every file system has them, and naming one needs /proc.
  file_ = Descriptor(::openat(folder_.get(), ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, mode));
  if (!file_ || ::access(path_of(file_).c_str(), F_OK) != 0) {
    temporary_ = claim_temporary_name([&](const char* name) {
      const int number = ::openat(folder_.get(), name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
      if (number >= 0) file_ = Descriptor(number);
      return number >= 0;
    });
    if (temporary_.empty()) raise(errno, replaces_ && errno == EACCES ? why_a_new_file : "");
  }
  if (replaces_) copy_permissions(path, old, file_.get());
}

void Writer::put(std::span<const std::byte> bytes, std::int64_t position) {
  if (bytes.empty()) return;
  if (sink_) return sink_->write(bytes);
  engine::run_blocking([&] {
    while (!bytes.empty()) {
      const ssize_t count = can_overwrite() ? ::pwrite(file_.get(), bytes.data(), bytes.size(), position)
                                            : ::write(file_.get(), bytes.data(), bytes.size());
      if (count >= 0) {
        bytes = bytes.subspan(static_cast<std::size_t>(count));
        position += count;
      } else if (errno == EAGAIN) {  // whoever shares a standard stream may have made it non-blocking
        pollfd waited{.fd = file_.get(), .events = POLLOUT, .revents = 0};
        ::poll(&waited, 1, -1);
      } else if (errno != EINTR) {
        raise(errno);
      }
    }
  });
}

void Writer::flush() {
  put(std::as_bytes(std::span(gathered_)), position_ - std::ssize(gathered_));
  gathered_.clear();
}

void Writer::write(std::span<const std::byte> bytes) {
  if (gathered_.size() + bytes.size() > gathered_bytes) flush();
  if (bytes.size() > gathered_bytes) {
    put(bytes, position_);
  } else {
    gathered_.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  }
  position_ += std::ssize(bytes);
}

void Writer::reserve(std::int64_t bytes) {
  if (!folder_ || bytes < least_reserved_bytes) return;
  engine::run_blocking([&] {
    if (::fallocate(file_.get(), FALLOC_FL_KEEP_SIZE, position_, bytes) != 0 && errno == ENOSPC) raise(errno);
  });
}

void Writer::overwrite(std::int64_t position, std::string_view bytes) {
  if (const std::int64_t flushed = position_ - std::ssize(gathered_); position >= flushed) {
    gathered_.replace(static_cast<std::size_t>(position - flushed), bytes.size(), bytes);
    return;
  }
  flush();
  put(std::as_bytes(std::span(bytes)), position);
}

void Writer::put_in_place() {
  // Only an old file has anything to lose if the power fails with the rename on the disk and the contents not.
  if (replaces_ && ::fdatasync(file_.get()) != 0 && errno != EINVAL) raise(errno);
  if (temporary_.empty()) {
    const std::string unnamed = path_of(file_);
    temporary_ = claim_temporary_name([&](const char* name) {
      return ::linkat(AT_FDCWD, unnamed.c_str(), folder_.get(), name, AT_SYMLINK_FOLLOW) == 0;
    });
    if (temporary_.empty()) raise(errno);
  }
  // A network file system may report a full disk only now.
  if (::close(file_.release()) != 0 && errno != EINTR) raise(errno);
  if (::renameat(folder_.get(), temporary_.c_str(), folder_.get(), target_.c_str()) != 0) {
    raise(errno, errno == EBUSY || errno == EPERM ? why_a_new_file : "");
  }
  temporary_.clear();
}

void Writer::commit() {
  flush();
  if (sink_) sink_->flush();
  if (folder_) engine::run_blocking([&] { put_in_place(); });
}

}  // namespace strida::io
