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

// Garbage that an old object once held needs a full collection, which takes milliseconds. One runs when that much
// survives, in allowances, and it would take a small share of the time; or when much more survives, at any cost.
constexpr std::int64_t patient_allowances = 4;
constexpr std::int64_t most_allowances = 16;
constexpr int time_between_full_collections = 50;

// Everything here is a hint, on which Ractors may race.
struct Watch {
  /// The growth that starts a minor collection, or 0 while this kind of memory is not in use.
  std::atomic<std::int64_t> allowance;
  /// The least that was in use since the last collection of any kind, and since the last full one.
  std::atomic<std::int64_t> floor = 0;
  std::atomic<std::int64_t> full_floor = 0;
};

Watch host{std::clamp<std::int64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 256, 16 << 20, 64 << 20)};
Watch gpus{0};
std::atomic<Clock::time_point> next_cheap_full_collection;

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

void collect(Watch& watch) {
  const VALUE options = rb_hash_new();
  rb_hash_aset(options, ID2SYM(rb_intern("full_mark")), Qfalse);
  rb_funcallv_kw(rb_mGC, rb_intern("start"), 1, &options, RB_PASS_KEYWORDS);

  const Clock::time_point start = Clock::now();
  const std::int64_t allowances = start >= next_cheap_full_collection.load() ? patient_allowances : most_allowances;
  if (bytes_in(watch) - watch.full_floor < allowances * watch.allowance) return;
  rb_gc_start();
  next_cheap_full_collection = start + time_between_full_collections * (Clock::now() - start);
  watch.full_floor = bytes_in(watch);
}

void relieve(Watch& watch) {
  const std::int64_t in_use = bytes_in(watch);
  if (in_use < watch.floor) watch.floor = in_use;
  if (in_use < watch.full_floor) watch.full_floor = in_use;
  if (in_use - watch.floor < watch.allowance) return;
  if (!collector_is_disabled()) collect(watch);
  watch.floor = bytes_in(watch);
}

}  // namespace

void relieve_memory_pressure() {
  relieve(host);
  if (gpus.allowance != 0) relieve(gpus);
}

// A GPU fills memory so quickly that collecting as often as for the host would leave it idle.
void watch_memory_of(Device device) {
  if (device.is_cpu() || gpus.allowance != 0 || device.index() >= cuda::device_count()) return;
  gpus.allowance = cuda::properties(device).memory_bytes / (4 * most_allowances);
}

}  // namespace strida::ruby
