#include "collection.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>

#include "guard.hpp"
#include "strida/control.hpp"
#include "strida/cuda.hpp"
#include "strida/memory.hpp"

namespace strida::ruby {
namespace {

using Clock = std::chrono::steady_clock;

// Everything here is a hint, on which Ractors may race.

/// When to run one kind of collection: after some growth if it would take a hundredth of the time, and after four
/// times that growth at any cost.
class Pace {
 public:
  bool is_due(std::int64_t in_use, std::int64_t allowance) {
    if (in_use < floor_) floor_ = in_use;
    const std::int64_t growth = in_use - floor_;
    return growth >= 4 * allowance || (growth >= allowance && Clock::now() >= cheap_from_.load());
  }

  void restart(std::int64_t in_use, Clock::time_point collection_began) {
    floor_ = in_use;
    cheap_from_ = collection_began + 100 * (Clock::now() - collection_began);
  }

 private:
  /// The least that was in use since the last collection.
  std::atomic<std::int64_t> floor_ = 0;
  std::atomic<Clock::time_point> cheap_from_;
};

struct Watch {
  /// The growth that may start a minor collection, or 0 while this kind of memory is not in use.
  std::atomic<std::int64_t> allowance;
  Pace young{};
  /// Garbage that an old object once held needs a full collection, which takes milliseconds.
  Pace full{};
};

Watch host{std::clamp<std::int64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 256, 16 << 20, 64 << 20)};
Watch gpus{0};

std::int64_t bytes_in(const Watch& watch) {
  if (gpus.allowance == 0) return stats().bytes_in_use;
  const std::int64_t on_host = memory_pool(Device::cpu()).used_bytes();
  return &watch == &host ? on_host : stats().bytes_in_use - on_host;
}

bool collector_is_disabled() {
  if (RTEST(rb_gc_disable())) return true;
  rb_gc_enable();
  return false;
}

void collect_young_objects() {
  const VALUE options = rb_hash_new();
  rb_hash_aset(options, ID2SYM(rb_intern("full_mark")), Qfalse);
  rb_funcallv_kw(rb_mGC, rb_intern("start"), 1, &options, RB_PASS_KEYWORDS);
}

void relieve(Watch& watch) {
  if (!watch.young.is_due(bytes_in(watch), watch.allowance)) return;
  const bool may_collect = !collector_is_disabled();
  const Clock::time_point minor_began = Clock::now();
  if (may_collect) collect_young_objects();
  watch.young.restart(bytes_in(watch), minor_began);

  if (!may_collect || !watch.full.is_due(bytes_in(watch), 4 * watch.allowance)) return;
  const Clock::time_point full_began = Clock::now();
  rb_gc_start();
  watch.full.restart(bytes_in(watch), full_began);
}

}  // namespace

void relieve_memory_pressure() {
  relieve(host);
  if (gpus.allowance != 0) relieve(gpus);
}

// A GPU fills memory so quickly that collecting as often as for the host would leave it idle.
void watch_memory_of(Device device) {
  if (device.is_cpu() || gpus.allowance != 0 || device.index() >= cuda::device_count()) return;
  gpus.allowance = cuda::properties(device).memory_bytes / 128;
}

}  // namespace strida::ruby
