// Double-buffered copies through pinned memory.
#include "cuda/transfer.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <future>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

#include "core/counters.hpp"
#include "core/layout.hpp"
#include "core/mapped_blocks.hpp"
#include "core/thread_pool.hpp"
#include "strida/error.hpp"
#include "strida/settings.hpp"

namespace strida::cuda {
namespace {

constexpr std::size_t buffer_bytes = std::size_t{2} << 20U;
constexpr int most_threads = 16;
/// From this size a thread has a lane to itself. Below it, starting those threads costs more than it saves.
constexpr std::size_t least_bytes_for_lanes = std::size_t{64} << 20U;
constexpr std::size_t least_bytes_per_lane = std::size_t{8} << 20U;
constexpr std::size_t bytes_per_task = std::size_t{64} << 10U;
constexpr std::size_t least_shared_bytes = 4 * bytes_per_task;
/// An upload that fits a lane's buffers returns without waiting for the GPU, which a direct one cannot.
constexpr std::size_t least_direct_bytes = 2 * buffer_bytes;

std::function<void()> lock_pages(const PrimaryContext& context, void* data, std::size_t bytes) {
  if (context.api.pin(data, bytes, constants::pinned_for_all_contexts) != 0) return nullptr;
  return [&context, data] {
    try {
      const ContextScope scope(context);
      context.api.unpin(data);
    } catch (const DeviceError&) {
      // The driver has shut down, and taken its locks with it.
      return;
    }
  };
}

void copy_cached(char* destination, const char* source, std::size_t bytes) { std::memcpy(destination, source, bytes); }

/// The bus reads from memory about twice as fast as from the cores' caches. `destination` is aligned to 16 bytes.
void copy_past_caches(char* destination, const char* source, std::size_t bytes) {
  std::size_t done = 0;
#ifdef __x86_64__
  for (; done + sizeof(__m128i) <= bytes; done += sizeof(__m128i)) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(destination + done),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(source + done)));
  }
  // Nothing else orders such stores before the GPU's reads.
  _mm_sfence();
#endif
  std::memcpy(destination + done, source + done, bytes - done);
}

/// Fills or empties a pinned buffer: by `copy_task` on the pool's threads, if there is enough to share.
void copy_on_host(char* destination, const char* source, std::size_t bytes, int threads,
                  decltype(copy_cached)* copy_task) {
  if (threads == 1 || bytes < least_shared_bytes) return copy_cached(destination, source, bytes);
  const std::int64_t tasks = ceil_div(static_cast<std::int64_t>(bytes), bytes_per_task);
  parallel_for(tasks, threads, [&](std::int64_t task, int /*thread*/) {
    const std::size_t offset = static_cast<std::size_t>(task) * bytes_per_task;
    copy_task(destination + offset, source + offset, std::min(bytes_per_task, bytes - offset));
  });
}

}  // namespace

/// Two pinned buffers, used by one copy at a time: the host works on one while the bus works on the other.
/// Like the context, they last as long as the process.
class Transfers::Lane {
 public:
  explicit Lane(const DriverApi& api) : api_(api) {
    void* memory = nullptr;
    check(api_, api_.allocate_pinned(&memory, buffers_.size() * buffer_bytes, 0), "pin host memory for copies");
    for (std::size_t i = 0; i < buffers_.size(); ++i) {
      buffers_[i].data = static_cast<char*>(memory) + (i * buffer_bytes);
      check(api_, api_.create_event(&buffers_[i].done, constants::event_without_timing), "create an event");
    }
  }

  void upload(Handle stream, char* destination, const char* host, std::size_t bytes, int threads) {
    for (std::size_t offset = 0; offset < bytes; offset += buffer_bytes) {
      const std::size_t size = std::min(buffer_bytes, bytes - offset);
      // Small uploads pile up in one buffer, so most of them need no event.
      if (filled_ + size > buffer_bytes) {
        mark(buffers_[current_], stream);
        wait(buffers_[1 - current_]);
        current_ = 1 - current_;
        filled_ = 0;
      }
      char* staged = buffers_[current_].data + filled_;
      copy_on_host(staged, host + offset, size, threads, copy_past_caches);
      filled_ += (size + 255) / 256 * 256;
      check(api_, api_.copy_to_device(destination + offset, staged, size, stream), "copy to the GPU");
    }
  }

  /// Earlier uploads come first in the stream, so both buffers are free by the time they are written.
  void download(Handle stream, char* host, const char* source, std::size_t bytes, int threads) {
    const auto size_at = [&](std::size_t offset) { return std::min(buffer_bytes, bytes - offset); };
    const auto buffer_at = [&](std::size_t offset) -> const Buffer& { return buffers_[offset / buffer_bytes % 2]; };
    const auto start = [&](std::size_t offset) {
      check(api_, api_.copy_to_host(buffer_at(offset).data, source + offset, size_at(offset), stream),
            "copy from the GPU");
    };
    start(0);
    for (std::size_t offset = 0; offset < bytes; offset += buffer_bytes) {
      if (offset + buffer_bytes < bytes) {
        mark(buffer_at(offset), stream);
        start(offset + buffer_bytes);
        wait(buffer_at(offset));
      } else {
        check(api_, api_.wait_for_stream(stream), "finish the GPU's work");
      }
      copy_on_host(host + offset, buffer_at(offset).data, size_at(offset), threads, copy_cached);
    }
    filled_ = 0;
  }

 private:
  struct Buffer {
    char* data = nullptr;
    /// Reached once the GPU is done with the buffer. An event that was never recorded counts as reached.
    Handle done = nullptr;
  };

  void mark(const Buffer& buffer, Handle stream) {
    check(api_, api_.record_event(buffer.done, stream), "record an event");
  }
  void wait(const Buffer& buffer) { check(api_, api_.wait_for_event(buffer.done), "finish the GPU's work"); }

  const DriverApi& api_;
  std::array<Buffer, 2> buffers_;
  std::size_t current_ = 0;
  /// How much of the current buffer uploads may still be reading.
  std::size_t filled_ = 0;
};

Transfers::Transfers(const PrimaryContext& context) : context_(context) {}
Transfers::~Transfers() = default;

void Transfers::upload(Handle stream, void* destination, const void* host, std::size_t bytes) {
  if (bytes >= least_direct_bytes) ++counters::waits_for_gpu;
  const auto start = [&] { return context_.api.copy_to_device(destination, host, bytes, stream); };
  if (copy_directly(stream, host, bytes, start)) return;
  copy_in_parts(bytes, [&](Lane& lane, std::size_t offset, std::size_t size, int threads) {
    lane.upload(stream, static_cast<char*>(destination) + offset, static_cast<const char*>(host) + offset, size,
                threads);
  });
}

void Transfers::download(Handle stream, void* host, const void* source, std::size_t bytes) {
  ++counters::waits_for_gpu;
  const auto start = [&] { return context_.api.copy_to_host(host, source, bytes, stream); };
  if (copy_directly(stream, host, bytes, start)) return;
  copy_in_parts(bytes, [&](Lane& lane, std::size_t offset, std::size_t size, int threads) {
    lane.download(stream, static_cast<char*>(host) + offset, static_cast<const char*>(source) + offset, size, threads);
  });
}

bool Transfers::copy_directly(Handle stream, const void* host, std::size_t bytes, FunctionRef<Status()> start) const {
  if (bytes < least_direct_bytes) return false;
  const ContextScope scope(context_);
  const DriverApi& api = context_.api;
  mapped_blocks::note_copy(host, bytes, [&](void* data, std::size_t size) { return lock_pages(context_, data, size); });
  // Another library may have locked it too. The driver refuses a copy of which only a part is locked.
  if (!locate(api, host).is_page_locked || start() != 0) return false;
  check(api, api.wait_for_stream(stream), "finish the GPU's work");
  return true;
}

void Transfers::copy_in_parts(std::size_t bytes, CopyPart copy) {
  if (bytes == 0) return;
  const int threads = std::min(num_threads(), most_threads);
  if (bytes < least_bytes_for_lanes) {
    copy_on_idle_lane(0, bytes, threads, copy);
    return;
  }
  const std::size_t parts = std::min(bytes / least_bytes_per_lane, static_cast<std::size_t>(threads));
  const std::size_t part_bytes = bytes / parts / buffer_bytes * buffer_bytes;
  // A future waits in its destructor, so no thread outlives an exception. If none can start, the part is deferred.
  std::vector<std::future<void>> helpers;
  for (std::size_t part = 0; part + 1 < parts; ++part) {
    helpers.push_back(std::async(std::launch::async | std::launch::deferred,
                                 [&, part] { copy_on_idle_lane(part * part_bytes, part_bytes, 1, copy); }));
  }
  const std::size_t last_offset = (parts - 1) * part_bytes;
  copy_on_idle_lane(last_offset, bytes - last_offset, 1, copy);
  for (std::future<void>& helper : helpers) helper.get();
}

void Transfers::copy_on_idle_lane(std::size_t offset, std::size_t bytes, int threads, CopyPart copy) {
  const ContextScope scope(context_);
  std::unique_ptr<Lane> lane;
  {
    const std::scoped_lock lock(mutex_);
    if (!idle_lanes_.empty()) {
      lane = std::move(idle_lanes_.back());
      idle_lanes_.pop_back();
    }
  }
  if (!lane) lane = std::make_unique<Lane>(context_.api);
  // After a failure the lane's state is unknown, and it is dropped.
  copy(*lane, offset, bytes, threads);
  const std::scoped_lock lock(mutex_);
  idle_lanes_.push_back(std::move(lane));
}

}  // namespace strida::cuda
