// Process-wide settings. Nothing here takes a lock, so reads are cheap and a forked child cannot hang on one.
//
// A variable is read when its setting is first needed, unless the setter came first. An empty one counts as unset.
#include "strida/settings.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

#include "core/fail.hpp"
#include "core/layout.hpp"
#include "core/precompile.hpp"
#include "core/thread_device.hpp"
#include "strida/cuda.hpp"

namespace strida {

namespace {

constexpr int max_threads = 4096;

std::string_view environment(const char* variable) {
  const char* value = std::getenv(variable);  // safe on any thread: Strida never changes the environment
  return value != nullptr ? value : "";
}

/// A setting whose values are not negative.
class NumberSetting {
 public:
  constexpr explicit NumberSetting(std::int64_t (*initial)()) : initial_(initial) {}

  std::int64_t get() {
    const std::int64_t value = value_.load(std::memory_order_relaxed);
    return value != unset ? value : initialise();
  }
  void set(std::int64_t value) { value_.store(value, std::memory_order_relaxed); }

 private:
  static constexpr std::int64_t unset = -1;

  [[gnu::cold, gnu::noinline]] std::int64_t initialise() {
    std::int64_t expected = unset;
    const std::int64_t value = initial_();
    return value_.compare_exchange_strong(expected, value) ? value : expected;
  }

  std::int64_t (*initial_)();
  std::atomic<std::int64_t> value_ = unset;
};

/// Keeps every value it has had, because another thread may still be reading an old one.
class TextSetting {
 public:
  constexpr explicit TextSetting(std::string (*initial)()) : initial_(initial) {}

  const std::string& get() {
    const Version* version = latest_.load(std::memory_order_acquire);
    return version != nullptr ? version->text : initialise();
  }
  void set(const std::string& text) {
    auto* version = new Version{text, latest_.load()};
    while (!latest_.compare_exchange_weak(version->previous, version)) {
    }
  }

 private:
  struct Version {
    std::string text;
    const Version* previous;
  };

  [[gnu::cold, gnu::noinline]] const std::string& initialise() {
    const Version* expected = nullptr;
    const auto* version = new Version{initial_(), nullptr};
    if (latest_.compare_exchange_strong(expected, version)) return version->text;
    delete version;
    return expected->text;
  }

  std::string (*initial_)();
  std::atomic<const Version*> latest_ = nullptr;
};

std::int64_t read_flag(const char* variable, bool fallback) {
  const std::string_view text = environment(variable);
  if (text.empty()) return fallback ? 1 : 0;
  if (text != "0" && text != "1") fail<ValueError>("{}: expected 0 or 1, got '{}'", variable, text);
  return text == "1" ? 1 : 0;
}

/// The CPU is 0, and GPU `i` is `i + 1`.
std::int64_t device_code(Device device) { return device.is_cpu() ? 0 : std::int64_t{device.index()} + 1; }

std::int64_t initial_device() {
  const std::string_view text = environment("STRIDA_DEVICE");
  try {
    // Parsing "cuda" asks for this very setting.
    return text.empty() ? 0 : device_code(text == "cuda" ? Device::cuda() : Device(text));
  } catch (const ValueError& error) {
    fail<ValueError>("STRIDA_DEVICE: {}", error.what());
  }
}

std::int64_t usable_cores() {
  cpu_set_t allowed;
  std::int64_t cores = std::thread::hardware_concurrency();
  if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) cores = CPU_COUNT(&allowed);
  // A container often sees every core of its host, but is throttled if it keeps more busy than its quota allows.
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (std::ifstream limit("/sys/fs/cgroup/cpu.max"); limit >> quota >> period && quota > 0 && period > 0) {
    cores = std::min(cores, ceil_div(quota, period));
  }
  return std::clamp<std::int64_t>(cores, 1, max_threads);
}

std::int64_t initial_threads() {
  const std::string_view text = environment("STRIDA_NUM_THREADS");
  if (text.empty()) return usable_cores();
  int count = 0;
  const char* stop = std::from_chars(text.data(), text.data() + text.size(), count).ptr;
  if (stop != text.data() + text.size() || count < 1 || count > max_threads) {
    fail<ValueError>("STRIDA_NUM_THREADS: expected a whole number from 1 to {}, got '{}'", max_threads, text);
  }
  return count;
}

/// Absolute, so that changing the working folder does not move the cache.
std::string absolute_path(std::string_view path) {
  std::error_code error;
  const std::filesystem::path absolute = std::filesystem::absolute(path, error);
  return error ? std::string(path) : absolute.string();
}

std::string initial_cache_dir() {
  if (const auto chosen = environment("STRIDA_CACHE_DIR"); !chosen.empty()) return absolute_path(chosen);
  if (const auto caches = environment("XDG_CACHE_HOME"); caches.starts_with('/')) {
    return fmt::format("{}/strida", caches);
  }
  return fmt::format("{}/.cache/strida", environment("HOME"));
}

std::string checked_architecture(std::string_view name, std::string_view text) {
  std::string_view number = text.starts_with("sm_") ? text.substr(3) : "";
  if (number.ends_with('a') || number.ends_with('f')) number.remove_suffix(1);
  if (!text.empty() && (number.size() < 2 || number.find_first_not_of("0123456789") != std::string_view::npos)) {
    fail<ValueError>("{}: expected a GPU architecture such as 'sm_90', got '{}'", name, text);
  }
  return std::string(text);
}

constinit NumberSetting device_setting(initial_device);
constinit NumberSetting fusion_setting([] { return read_flag("STRIDA_FUSION", true); });
constinit NumberSetting threads_setting(initial_threads);
constinit NumberSetting log_setting([] { return read_flag("STRIDA_LOG", false); });
constinit NumberSetting tf32_setting([] { return read_flag("STRIDA_TF32", false); });
constinit NumberSetting sync_setting([] { return read_flag("STRIDA_WARN_SYNC", false); });
constinit TextSetting cache_setting(initial_cache_dir);
constinit TextSetting precompile_setting([] {
  return checked_architecture("STRIDA_PRECOMPILE", environment("STRIDA_PRECOMPILE"));
});

}  // namespace

Device default_device() {
  if (thread_device) return *thread_device;
  const std::int64_t code = device_setting.get();
  return code == 0 ? Device::cpu() : Device::cuda(static_cast<int>(code - 1));
}

void set_default_device(Device device) {
  if (device.index() < 0) fail<ValueError>("set_default_device: {} has a negative index", device);
  device_setting.set(device_code(device));
}

Device cuda::current_device() {
  const Device device = default_device();
  return device.is_cpu() ? Device::cuda() : device;
}

bool fusion_enabled() { return fusion_setting.get() != 0; }
void set_fusion_enabled(bool enabled) { fusion_setting.set(enabled ? 1 : 0); }

int num_threads() { return static_cast<int>(threads_setting.get()); }

void set_num_threads(int count) {
  if (count < 1 || count > max_threads) {
    fail<ValueError>("set_num_threads: expected a count from 1 to {}, got {}", max_threads, count);
  }
  threads_setting.set(count);
}

std::string cache_dir() { return cache_setting.get(); }

void set_cache_dir(const std::string& path) {
  if (path.empty()) fail<ValueError>("set_cache_dir: the path is empty");
  cache_setting.set(absolute_path(path));
}

bool log_enabled() { return log_setting.get() != 0; }
void set_log_enabled(bool enabled) { log_setting.set(enabled ? 1 : 0); }

bool cuda::sync_warnings_enabled() { return sync_setting.get() != 0; }
void cuda::set_sync_warnings_enabled(bool enabled) { sync_setting.set(enabled ? 1 : 0); }

bool cuda::tf32_enabled() { return tf32_setting.get() != 0; }
void cuda::set_tf32_enabled(bool enabled) { tf32_setting.set(enabled ? 1 : 0); }

std::string precompile_architecture() { return precompile_setting.get(); }
bool precompile_enabled() { return !precompile_setting.get().empty(); }

void set_precompile_architecture(const std::string& architecture) {
  precompile_setting.set(checked_architecture("set_precompile_architecture", architecture));
}

}  // namespace strida
