// NVTX 3 has no library. A profiler names one of its own in the environment, and that fills in tables of functions for
// each client that asks. NVIDIA's header does the asking; it is done here so that a build with no toolkit has ranges
// too. A test drives this from a profiler that is built on the real header.
#include "core/profiler.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>

namespace strida {
namespace {

constexpr std::uint32_t nvtx_version = 3;

/// The size of the table for each `NvtxCallbackModule`. A profiler may insist on filling them all. Module 0 and each
/// table's slot 0 are unused.
constexpr std::array<unsigned, 7> slot_counts = {0, 16, 9, 15, 7, 16, 7};
constexpr unsigned most_slots = std::ranges::max(slot_counts);
constexpr std::size_t domain_module = 5;

/// `NvtxCallbackIdCore2`.
constexpr std::size_t push_slot = 4;
constexpr std::size_t pop_slot = 5;
constexpr std::size_t create_domain_slot = 12;

/// `nvtxEventAttributes_t`, preset to a message in ASCII.
struct Attributes {
  std::uint16_t version = nvtx_version;
  std::uint16_t size = sizeof(Attributes);
  std::array<std::uint32_t, 7> category_colour_and_payload{};
  std::int32_t message_type = 1;
  const char* message = nullptr;
};

using Slot = void (*)();

struct Table {
  std::array<Slot, most_slots> slots{};
  std::array<Slot*, most_slots + 1> addresses{};
};

std::array<Table, slot_counts.size()> tables;
void* domain = nullptr;

int get_function_table(unsigned module, Slot*** addresses, unsigned* size) {
  if (module == 0 || module >= tables.size()) return 0;
  Table& table = tables[module];
  for (unsigned slot = 1; slot < slot_counts[module]; ++slot) table.addresses[slot] = &table.slots[slot];
  if (addresses != nullptr) *addresses = table.addresses.data();
  if (size != nullptr) *size = slot_counts[module];
  return 1;
}

const void* get_export_table(std::uint32_t id) {
  static constexpr struct {
    std::size_t size = sizeof(*this);
    decltype(&get_function_table) get = get_function_table;
  } callbacks;
  static constexpr struct {
    std::size_t size = sizeof(*this);
    std::uint32_t version = nvtx_version;
    std::uint32_t reserved = 0;
    void (*set_profiler_version)(std::uint32_t) = [](std::uint32_t /*version*/) {};
  } versions;
  if (id == 1) return &callbacks;
  return id == 3 ? &versions : nullptr;
}

template <class Signature>
Signature* function_at(std::size_t slot) {
  return reinterpret_cast<Signature*>(tables[domain_module].slots[slot]);
}

bool load_profiler() {
  const char* const path = secure_getenv("NVTX_INJECTION64_PATH");
  void* const library = path != nullptr && *path != '\0' ? dlopen(path, RTLD_LAZY) : nullptr;
  if (library == nullptr) return false;
  auto* const initialize =
      reinterpret_cast<int (*)(decltype(&get_export_table))>(dlsym(library, "InitializeInjectionNvtx2"));
  if (initialize == nullptr || initialize(get_export_table) == 0) return false;
  if (function_at<void()>(push_slot) == nullptr || function_at<void()>(pop_slot) == nullptr) return false;
  if (auto* const create = function_at<void*(const char*)>(create_domain_slot)) domain = create("Strida");
  return true;
}

}  // namespace

bool ProfilerRange::attach() noexcept {
  static const bool is_attached = load_profiler();
  return is_attached;
}

void ProfilerRange::open(const std::string& name) noexcept {
  const Attributes attributes{.message = name.c_str()};
  function_at<int(void*, const Attributes*)>(push_slot)(domain, &attributes);
  is_open_ = true;
}

void ProfilerRange::close() noexcept { function_at<int(void*)>(pop_slot)(domain); }

}  // namespace strida
