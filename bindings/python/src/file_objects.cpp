// Sources and sinks that call the methods of a Python file object.
#include "file_objects.hpp"

#include <cxxabi.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include "interpreter.hpp"
#include "probing.hpp"

namespace strida::python {
namespace {

// The most that passes through one `bytes` object.
constexpr std::size_t piece_bytes = std::size_t{1} << 20U;

[[noreturn]] void park() {
  for (;;) pause();
}

// At shutdown a daemon thread that wants the interpreter's lock is ended by unwinding its stack, which would drop
// references without the lock. This stops it before it has left a frame of ours.
template <class Work>
auto parking_at_shutdown(const Work& work) {
  try {
    return work();
  } catch (const abi::__forced_unwind&) {
    park();
  }
}

// The library calls sources and sinks both with and without the interpreter's lock.
template <class Work>
auto with_interpreter(const Work& work) {
  if (Py_IsInitialized() == 0 && PyGILState_GetThisThreadState() == nullptr) park();
  PyGILState_STATE state = parking_at_shutdown(PyGILState_Ensure);
  const auto release = [](const PyGILState_STATE* held) { PyGILState_Release(*held); };
  const std::unique_ptr<PyGILState_STATE, decltype(release)> scope(&state, release);
  return work();
}

template <class... Arguments>
nb::object call_method(nb::handle object, const char* name, const Arguments&... arguments) {
  const nb::object method = object.attr(name);
  const nb::tuple values = nb::make_tuple(arguments...);
  return owned(parking_at_shutdown([&] { return PyObject_CallObject(method.ptr(), values.ptr()); }));
}

nb::object io_type(const char* name) { return nb::module_::import_("io").attr(name); }

bool is_text(nb::handle file) {
  if (nb::isinstance(file, io_type("TextIOBase"))) return true;
  // Wrappers, such as those of `tempfile`, pass on the attributes of the file inside.
  return nb::isinstance<nb::str>(nb::getattr(file, "encoding", nb::none()));
}

// The interpreter's own files and memory: they keep no view that they are given, and seek without reading.
bool is_plain(nb::handle file) {
  const auto is = [&](const char* name) { return file.type().is(io_type(name)); };
  if (is("BufferedReader") || is("BufferedWriter") || is("BufferedRandom")) return is_plain(file.attr("raw"));
  return is("BytesIO") || is("FileIO");
}

nb::object view_of(const std::byte* data, std::size_t size, int access) {
  char* start = reinterpret_cast<char*>(const_cast<std::byte*>(data));
  return owned(PyMemoryView_FromMemory(start, static_cast<Py_ssize_t>(size), access));
}

// A file object that any thread may let go of.
class FileObject {
 public:
  FileObject(const Call& call, nb::handle file, Contents contents)
      : operation(call.name), object(file), plain(is_plain(file)), text(is_text(file)) {
    if (text && contents == Contents::Binary) reject(operation, "a file that is open in binary mode", file);
    drop_ = reference_dropper(file.ptr());
    file.inc_ref();
  }
  FileObject(const FileObject&) = delete;
  FileObject& operator=(const FileObject&) = delete;
  ~FileObject() { drop_(); }

  // What `readinto` or `write` returned, when given `offered` bytes.
  std::size_t checked_count(nb::handle result, std::size_t offered) const {
    if (result.is_none()) would_block();
    const std::int64_t count = to_integer({operation}, result);
    if (count < 0 || static_cast<std::size_t>(count) > offered) {
      fail<ValueError>(operation,
                       "the file object reports " + describe(result) + " of " + std::to_string(offered) + " bytes");
    }
    return static_cast<std::size_t>(count);
  }

  [[noreturn]] void would_block() const {
    throw FileError(std::string(operation) + ": the file object is non-blocking, and not ready", EAGAIN);
  }

  const char* const operation;
  const nb::handle object;
  const bool plain;
  const bool text;

 private:
  std::function<void()> drop_;
};

class PythonSource final : public ByteSource {
 public:
  PythonSource(const Call& call, nb::handle file, Contents contents)
      : file_(call, file, contents), takes_text_(contents == Contents::Text) {}

  std::size_t read(std::span<std::byte> buffer) override {
    return with_interpreter([&] {
      if (file_.plain) {
        const nb::object view = view_of(buffer.data(), buffer.size(), PyBUF_WRITE);
        return file_.checked_count(call_method(file_.object, "readinto", view), buffer.size());
      }
      if (taken_ == piece_.size()) read_piece(std::min(buffer.size(), piece_bytes));
      const std::size_t count = piece_.copy(reinterpret_cast<char*>(buffer.data()), buffer.size(), taken_);
      taken_ += count;
      return count;
    });
  }

  std::optional<std::int64_t> remaining() override {
    const auto position = file_.plain ? seek(0, SeekFrom::Current) : std::nullopt;
    if (!position) return std::nullopt;
    const auto end = seek(0, SeekFrom::End);
    seek(*position, SeekFrom::Start);
    return end.value_or(0) - *position;
  }

  std::optional<std::int64_t> seek(std::int64_t offset, SeekFrom origin) override {
    return with_interpreter([&]() -> std::optional<std::int64_t> {
      const nb::handle file = file_.object;
      if (file_.text || !has_attribute(file, "seek") || !has_attribute(file, "tell")) return std::nullopt;
      if (has_attribute(file, "seekable") && !to_truth({file_.operation}, call_method(file, "seekable")))
        return std::nullopt;
      call_method(file, "seek", offset, static_cast<int>(origin));
      taken_ = piece_.size();
      return to_integer({file_.operation}, call_method(file, "tell"));
    });
  }

 private:
  void read_piece(std::size_t count) {
    nb::object piece = call_method(file_.object, "read", count);
    if (piece.is_none()) file_.would_block();
    if (takes_text_ && nb::isinstance<nb::str>(piece)) piece = piece.attr("encode")("utf-8", "surrogateescape");
    if (PyObject_CheckBuffer(piece.ptr()) == 0) reject(file_.operation, "bytes from the file object's read", piece);
    const auto bytes = nb::borrow<nb::bytes>(owned(PyBytes_FromObject(piece.ptr())));
    piece_.assign(bytes.c_str(), bytes.size());
    taken_ = 0;
  }

  FileObject file_;
  bool takes_text_;
  // What `read` last returned. Characters may need more bytes than were asked for.
  std::string piece_;
  std::size_t taken_ = 0;
};

class PythonSink final : public ByteSink {
 public:
  PythonSink(const Call& call, nb::handle file, Contents contents)
      : file_(call, file, contents), is_raw_(nb::isinstance(file, io_type("RawIOBase"))) {}

  void write(std::span<const std::byte> bytes) override {
    while (!bytes.empty()) bytes = bytes.subspan(with_interpreter([&] { return write_some(bytes); }));
  }

  void flush() override {
    with_interpreter(
        [&] { return has_attribute(file_.object, "flush") && call_method(file_.object, "flush").is_valid(); });
  }

 private:
  std::size_t write_some(std::span<const std::byte> bytes) const {
    const auto* characters = reinterpret_cast<const char*>(bytes.data());
    if (file_.text) {
      call_method(file_.object, "write", owned(PyUnicode_DecodeUTF8(characters, std::ssize(bytes), "surrogateescape")));
      return bytes.size();
    }
    const std::size_t size = file_.plain ? bytes.size() : std::min(bytes.size(), piece_bytes);
    const nb::object result = call_method(
        file_.object, "write", file_.plain ? view_of(bytes.data(), size, PyBUF_READ) : nb::bytes(characters, size));
    // Only a raw file may take less than it is given. Others return all manner of things.
    if (!is_raw_) return size;
    const std::size_t count = file_.checked_count(result, size);
    if (count == 0) file_.would_block();
    return count;
  }

  FileObject file_;
  bool is_raw_;
};

std::string path_of(const Call& call, nb::handle object) {
  const bool is_path = nb::isinstance<nb::str>(object) || nb::isinstance<nb::bytes>(object);
  if (!is_path && !has_attribute(object, "__fspath__")) reject(call.name, "a path or a file object", object);
  return to_path(call, object).bytes;
}

// Some path classes have `read` and `write` of their own.
bool is_file_with(nb::handle object, const char* method) {
  return has_attribute(object, method) && (!has_attribute(object, "__fspath__") || has_attribute(object, "seek"));
}

}  // namespace

Input to_input(const Call& call, nb::handle object, Contents contents) {
  if (is_file_with(object, "read")) return std::make_shared<PythonSource>(call, object, contents);
  return path_of(call, object);
}

Output to_output(const Call& call, nb::handle object, Contents contents) {
  if (is_file_with(object, "write")) return std::make_shared<PythonSink>(call, object, contents);
  return path_of(call, object);
}

}  // namespace strida::python
