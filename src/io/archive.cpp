// Tells the formats apart by their first bytes, and gives access to an archive's arrays by name.
#include "io/archive.hpp"

#include <algorithm>
#include <mutex>
#include <set>

#include "engine/engine.hpp"
#include "io/fields.hpp"
#include "io/npy.hpp"
#include "io/utf8.hpp"
#include "io/zip.hpp"
#include "ops/checks.hpp"

namespace strida {

struct detail::ArchiveState {
  io::Contents contents;
  LoadOptions options;
  std::string file_name;
  /// The names, each once, and their positions in `contents`.
  std::vector<std::string> files;
  std::map<std::string, std::size_t, std::less<>> positions;
  /// Guards only the pointer, which is null once closed. A read that is under way has its own.
  std::mutex mutex;
  std::shared_ptr<io::Reader> reader;

  std::optional<std::size_t> find(std::string_view name) const {
    auto found = positions.find(name);
    if (found == positions.end() && name.ends_with(contents.suffix)) {
      found = positions.find(name.substr(0, name.size() - contents.suffix.size()));
    }
    return found == positions.end() ? std::nullopt : std::optional(found->second);
  }
};

namespace io {
namespace {

class Part final : public ByteSource {
 public:
  Part(Reader& reader, std::int64_t position, std::int64_t size) : reader_(reader), position_(position), left_(size) {}

  std::size_t read(std::span<std::byte> buffer) override {
    const auto size = static_cast<std::size_t>(std::min<std::int64_t>(std::ssize(buffer), left_));
    if (size > 0 && reader_.read_at(position_, buffer.first(size)) < size) {
      fail<ValueError>("load: {} shrank while it was open", reader_.name());
    }
    position_ += static_cast<std::int64_t>(size);
    left_ -= static_cast<std::int64_t>(size);
    return size;
  }

  std::optional<std::int64_t> remaining() override { return left_; }

 private:
  Reader& reader_;
  std::int64_t position_;
  std::int64_t left_;
};

enum class Format : std::uint8_t { Npy, Npz, Safetensors };

Format format_of(Reader& reader) {
  // No .npy file is shorter, so this takes nothing from a next one in the same stream.
  constexpr std::size_t enough = 9;
  const std::string_view start = reader.peek(enough);
  if (start.empty()) fail<EOFError>("load: {} is cut short: no data is left in it", reader.name());
  if (npy_signature.starts_with(start.substr(0, npy_signature.size()))) return Format::Npy;
  // This format has no signature, and its first field, a length, may look like any other's.
  if (start.size() == enough && start.back() == '{' && start[enough - 2] == '\0') return Format::Safetensors;
  if (start.starts_with(zip::local_signature) || start.starts_with(zip::end_signature)) return Format::Npz;
  const bool is_pickle = start.size() > 1 && start[0] == '\x80' && start[1] >= 2 && start[1] <= 5;
  fail<ValueError>("load: {} is not a .npy file, nor a .npz or .safetensors one{}", reader.name(),
                   is_pickle ? ": it is a pickle, and Strida never unpickles a file" : "");
}

// The device is settled, and found missing, before a long read.
LoadOptions settled(LoadOptions options) {
  options.device = ops::device_or_default(options.device);
  engine::backend_for(*options.device);
  if (options.max_bytes && *options.max_bytes < 0) {
    fail<ValueError>("load: max_bytes must not be negative, but is {}", *options.max_bytes);
  }
  return options;
}

/// A file whose format is known, and of which nothing has been taken yet.
struct Opened {
  Opened(const Input& file, const LoadOptions& given)
      : options(settled(given)),
        reader(std::make_shared<Reader>("load", file, options.mmap_mode == MapMode::ReadWrite)),
        format(format_of(*reader)) {}

  Array array() const { return read_elements(*reader, read_npy_header(*reader), options); }

  Archive archive() const {
    auto state = std::make_shared<detail::ArchiveState>();
    state->contents = format == Format::Npz ? open_npz(*reader) : open_safetensors(*reader);
    state->options = options;
    state->options.mmap_mode.reset();
    state->file_name = reader->name();
    state->reader = reader;
    for (std::size_t position = 0; const std::string& name : state->contents.names) {
      if (state->positions.insert_or_assign(name, position++).second) state->files.push_back(name);
    }
    return Archive(std::move(state));
  }

  LoadOptions options;
  std::shared_ptr<Reader> reader;
  Format format;
};

}  // namespace

std::string read_exactly(Reader& reader, std::int64_t position, std::int64_t size) {
  std::string bytes(static_cast<std::size_t>(size), '\0');
  Part(reader, position, size).read(writable_bytes(bytes));
  return bytes;
}

std::shared_ptr<ByteSource> part_of(Reader& reader, std::int64_t position, std::int64_t size) {
  return std::make_shared<Part>(reader, position, size);
}

std::string member_name(const Reader& reader, std::string_view name) {
  return fmt::format("'{}' in {}", printable(name), reader.name());
}

void check_names(std::string_view operation, const NamedArrays& arrays) {
  std::set<std::string_view> seen;
  for (const auto& [name, array] : arrays) {
    if (!is_utf8(name)) fail<ValueError>("{}: the name '{}' is not UTF-8", operation, printable(name));
    if (!seen.insert(name).second) fail<ValueError>("{}: two arrays have the name '{}'", operation, printable(name));
  }
}

}  // namespace io

const std::vector<std::string>& Archive::files() const noexcept { return state_->files; }
const Metadata& Archive::metadata() const noexcept { return state_->contents.metadata; }
bool Archive::contains(std::string_view name) const { return state_->find(name).has_value(); }

Array Archive::operator[](std::string_view name) const {
  const std::optional<std::size_t> position = state_->find(name);
  if (!position) fail<IndexError>("load: {} has no array named '{}'", state_->file_name, io::printable(name));
  std::unique_lock lock(state_->mutex);
  const std::shared_ptr<io::Reader> reader = state_->reader;
  lock.unlock();
  if (!reader) fail<ValueError>("load: cannot read '{}', since {} is closed", io::printable(name), state_->file_name);
  return state_->contents.read(*reader, *position, state_->options);
}

void Archive::close() const {
  // Letting go of a source may wait for an interpreter's lock, so that happens after the mutex is released.
  std::shared_ptr<io::Reader> reader;
  const std::scoped_lock lock(state_->mutex);
  reader.swap(state_->reader);
}

Array load(const Input& file, const LoadOptions& options) {
  const io::Opened opened(file, options);
  if (opened.format == io::Format::Npy) return opened.array();
  fail<ValueError>("load: {} holds named arrays; open it with load_archive", opened.reader->name());
}

Archive load_archive(const Input& file, const LoadOptions& options) {
  const io::Opened opened(file, options);
  if (opened.format != io::Format::Npy) return opened.archive();
  fail<ValueError>("load_archive: {} holds one array; read it with load", opened.reader->name());
}

std::variant<Array, Archive> load_any(const Input& file, const LoadOptions& options) {
  const io::Opened opened(file, options);
  if (opened.format == io::Format::Npy) return opened.array();
  return opened.archive();
}

}  // namespace strida
