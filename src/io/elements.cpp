// Elements on their way from a file to an array, and back.
#include "io/elements.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <deque>
#include <limits>

#include "cpu/allocator.hpp"
#include "engine/blocking.hpp"
#include "engine/engine.hpp"
#include "engine/graph.hpp"
#include "engine/view.hpp"
#include "io/writer.hpp"
#include "ops/checks.hpp"
#include "strida/control.hpp"
#include "strida/interop.hpp"

namespace strida::io {
namespace {

// What passes through the host at a time, and the most that is allocated on a header's word alone.
constexpr std::int64_t block_bytes = std::int64_t{16} << 20U;
// A larger array is allocated once this fraction of its bytes has arrived.
constexpr std::int64_t trust_ratio = 8;

std::int64_t bytes_per_element(DType dtype) { return static_cast<std::int64_t>(itemsize(dtype)); }

Strides strides_of(const StoredArray& stored) {
  return stored.fortran_order ? f_strides(stored.shape) : c_strides(stored.shape);
}

[[noreturn]] void cut_short(const Reader& reader, const StoredArray& stored, std::int64_t left) {
  fail<ValueError>("{}: {} is cut short: {} of shape {} needs {} bytes, but {} are left", reader.operation(),
                   reader.name(), stored.dtype, stored.shape,
                   element_count(stored.shape) * bytes_per_element(stored.dtype), left);
}

/// A reader's bytes, the first of which may be taken in before there is an array to put them in.
class Intake {
 public:
  explicit Intake(Reader& reader) : reader_(reader) {}

  /// Holds up to `wanted` bytes, in memory that grows only as they arrive. Returns how many there were.
  std::int64_t read_ahead(std::int64_t wanted) {
    constexpr std::int64_t smallest = std::int64_t{64} << 10U;
    std::int64_t held = 0;
    while (held < wanted) {
      const std::int64_t size = std::min(wanted - held, std::clamp(held, smallest, 4 * block_bytes));
      std::string& piece = pieces_.emplace_back(size, '\0');
      piece.resize(reader_.read(writable_bytes(piece)));
      held += std::ssize(piece);
      if (std::ssize(piece) < size) break;
    }
    return held;
  }

  /// False if the bytes ran out.
  bool fill(std::span<std::byte> buffer) {
    while (!pieces_.empty() && !buffer.empty()) {
      const std::size_t count = pieces_.front().copy(reinterpret_cast<char*>(buffer.data()), buffer.size(), taken_);
      buffer = buffer.subspan(count);
      given_ += static_cast<std::int64_t>(count);
      taken_ += count;
      if (taken_ < pieces_.front().size()) break;
      pieces_.pop_front();
      taken_ = 0;
    }
    const std::size_t count = reader_.read(buffer);
    given_ += static_cast<std::int64_t>(count);
    return count == buffer.size();
  }

  std::int64_t given() const { return given_; }
  const Reader& reader() const { return reader_; }

 private:
  Reader& reader_;
  std::deque<std::string> pieces_;
  /// Of the first piece.
  std::size_t taken_ = 0;
  std::int64_t given_ = 0;
};

template <class Word, class Swap>
void swap_each(std::span<std::byte> bytes, const Swap& swap) {
  for (std::size_t i = 0; i < bytes.size(); i += sizeof(Word)) {
    Word word = 0;
    std::memcpy(&word, &bytes[i], sizeof(Word));
    word = swap(word);
    std::memcpy(&bytes[i], &word, sizeof(Word));
  }
}

/// Turns elements as the file has them into elements as kernels expect them.
void decode(const StoredArray& stored, std::span<std::byte> bytes) {
  if (stored.dtype == bool_) {
    for (std::byte& byte : bytes) byte = static_cast<std::byte>(byte != std::byte{0});
  }
  const std::size_t size = stored.swapped ? itemsize(real_dtype(stored.dtype)) : 1;
  if (size == 2) swap_each<std::uint16_t>(bytes, [](std::uint16_t word) { return __builtin_bswap16(word); });
  if (size == 4) swap_each<std::uint32_t>(bytes, [](std::uint32_t word) { return __builtin_bswap32(word); });
  if (size == 8) swap_each<std::uint64_t>(bytes, [](std::uint64_t word) { return __builtin_bswap64(word); });
}

Array take_array(Intake& intake, const StoredArray& stored, Device device) {
  Array array = engine::allocate(stored.shape, strides_of(stored), stored.dtype, device);
  const std::int64_t bytes = array.nbytes();
  if (bytes == 0) return array;
  const auto take = [&](void* destination, std::int64_t size) {
    const std::span block(static_cast<std::byte*>(destination), static_cast<std::size_t>(size));
    engine::run_blocking([&] {
      if (!intake.fill(block)) cut_short(intake.reader(), stored, intake.given());
      decode(stored, block);
    });
  };
  if (device.is_cpu()) {
    const Export memory(array);
    take(memory.data(), bytes);
    return array;
  }
  const cpu::Scratch block(std::min(bytes, block_bytes));
  for (std::int64_t done = 0; done < bytes; done += block_bytes) {
    const std::int64_t size = std::min(bytes - done, block_bytes);
    take(block.at(0), size);
    engine::run_kernel("load", {}, array, size, [&](Backend& backend, auto /*inputs*/, void* result) {
      backend.upload(static_cast<std::byte*>(result) + done, block.at(0), static_cast<std::size_t>(size));
    });
  }
  return array;
}

/// Empty if nothing stands in the way.
std::string_view obstacle_to_mapping(const Reader& reader, const StoredArray& stored, Device device) {
  if (reader.regular_file() < 0) return "it is not a regular file named by its path";
  if (!device.is_cpu()) return "only the CPU can map a file";
  if (stored.swapped && itemsize(stored.dtype) > 1) return "its byte order is not this machine's";
  if (reader.position() % bytes_per_element(real_dtype(stored.dtype)) != 0) return "its elements are not aligned";
  return {};
}

Array map_elements(const Reader& reader, const StoredArray& stored, std::int64_t bytes, MapMode mode) {
  const auto length = static_cast<std::size_t>(reader.position() + bytes);
  const bool writable = mode != MapMode::ReadOnly;
  // A foreign library may write through an export that it was told is read-only, which must not be a fault.
  const int sharing = mode == MapMode::ReadWrite ? MAP_SHARED : MAP_PRIVATE | MAP_NORESERVE;
  void* start = ::mmap(nullptr, length, PROT_READ | PROT_WRITE, sharing, reader.regular_file(), 0);
  if (start == MAP_FAILED) {
    const int error = errno;
    fail_with_errno(fmt::format("load: cannot map {}", reader.name()), error);
  }
  std::shared_ptr<void> mapping(start, [length](void* address) { ::munmap(address, length); });
  return wrap(
      static_cast<std::byte*>(start) + reader.position(), stored.shape, stored.dtype,
      {.strides = strides_of(stored), .writable = writable, .release = [mapping]() mutable { mapping.reset(); }});
}

/// Whether the elements are in memory, in C order.
bool is_ready(const Array& array) {
  const engine::Lock lock;
  return array.is_c_contiguous() && !engine::view_of(array).storage->is_pending();
}

}  // namespace

std::int64_t checked_bytes(const StoredArray& stored, std::string_view file) {
  ops::check_shape(fmt::format("load: {}", file), stored.shape, stored.dtype);
  return element_count(stored.shape) * bytes_per_element(stored.dtype);
}

Array read_elements(Reader& reader, const StoredArray& stored, const LoadOptions& options) {
  const Device device = ops::device_or_default(options.device);
  const std::int64_t bytes = checked_bytes(stored, reader.name());
  if (options.max_bytes && bytes > *options.max_bytes) {
    fail<ValueError>("load: {} has {} of shape {}, which is {} bytes, but max_bytes is {}", reader.name(), stored.dtype,
                     stored.shape, bytes, *options.max_bytes);
  }
  const std::optional<std::int64_t> left = reader.remaining();
  if (left && *left < bytes) cut_short(reader, stored, *left);

  if (options.mmap_mode) {
    const std::string_view obstacle = obstacle_to_mapping(reader, stored, device);
    if (obstacle.empty()) return map_elements(reader, stored, bytes, *options.mmap_mode);
    if (options.mmap_mode == MapMode::ReadWrite) {
      fail<ValueError>("load: cannot map {} for writing: {}", reader.name(), obstacle);
    }
  }
  Intake intake(reader);
  if (!left && bytes > block_bytes) {
    const std::int64_t arrived = intake.read_ahead(bytes / trust_ratio);
    if (arrived < bytes / trust_ratio) cut_short(reader, stored, arrived);
  }
  const Array array = take_array(intake, stored, device);
  return options.mmap_mode == MapMode::ReadOnly ? engine::view(array, engine::layout(array), false) : array;
}

void for_each_block(const Array& array, BlockConsumer consume) {
  if (array.size() == 0) return;
  const bool on_cpu = array.device().is_cpu();
  const cpu::Scratch buffer(on_cpu ? 0 : std::min(array.nbytes(), block_bytes));
  const auto give = [&](const Array& block) {
    const auto size = static_cast<std::size_t>(block.nbytes());
    if (on_cpu) {
      const Export memory(block, {.writable = false});
      return consume({static_cast<const std::byte*>(memory.data()), size});
    }
    eval(block);  // or else a download would look through a pending copy, and evaluate all of its source
    engine::to_host(block, buffer.at(0));
    consume({buffer.at(0), size});
  };
  // Computing just this block leaves it to the planner whether the whole of a pending array is worth storing.
  const auto gather_and_give = [&](const Array& block) {
    give(is_ready(block) ? block : engine::cast(block, block.dtype(), c_strides(block.shape())));
  };
  if (array.nbytes() <= block_bytes && array.is_c_contiguous()) return give(array);
  if (array.nbytes() <= block_bytes || (on_cpu && is_ready(array))) return gather_and_give(array);

  // A block has one position on each axis before `cut`, a range on that axis, and the whole of those after it.
  const Layout& whole = engine::layout(array);
  Layout block = whole;
  std::size_t cut = 0;
  std::int64_t step_bytes = array.nbytes() / whole.shape[0];
  while (step_bytes > block_bytes) {
    block.shape[cut] = 1;
    step_bytes /= whole.shape[++cut];
  }
  const std::int64_t length = whole.shape[cut];
  const std::int64_t steps = array.nbytes() / step_bytes;
  for (std::int64_t step = 0; step < steps; step += block.shape[cut]) {
    block.shape[cut] = std::min(block_bytes / step_bytes, length - step % length);
    block.offset = whole.offset;
    std::int64_t rest = step;
    for (std::size_t axis = cut + 1; axis-- > 0; rest /= whole.shape[axis]) {
      block.offset += rest % whole.shape[axis] * whole.strides[axis];
    }
    gather_and_give(engine::view(array, block, false));
  }
}

}  // namespace strida::io

namespace strida {

Array fromfile(const Input& file, const FromfileOptions& options) {
  if (options.offset < 0) fail<ValueError>("fromfile: the offset must not be negative, but is {}", options.offset);
  const Device device = ops::device_or_default(options.device);
  engine::backend_for(device);
  io::Reader reader("fromfile", file);
  if (reader.skip(options.offset) < options.offset) {
    fail<ValueError>("fromfile: the offset {} is past the end of {}", options.offset, reader.name());
  }

  const std::int64_t size = io::bytes_per_element(options.dtype);
  const std::int64_t most = std::numeric_limits<std::int64_t>::max() / size;
  const std::int64_t wanted = (options.count < 0 ? most : std::min(options.count, most)) * size;
  io::Intake intake(reader);
  const std::optional<std::int64_t> left = reader.remaining();
  const std::int64_t bytes = left ? std::min(*left, wanted) : intake.read_ahead(wanted);
  const bool swapped = options.byte_order != std::endian::native;
  return io::take_array(intake, {.dtype = options.dtype, .swapped = swapped, .shape = {bytes / size}}, device);
}

void tofile(const Output& file, const Array& array) {
  io::Writer writer("tofile", file);
  writer.reserve(array.nbytes());
  io::for_each_block(array, [&](std::span<const std::byte> block) { writer.write(block); });
  writer.commit();
}

}  // namespace strida
